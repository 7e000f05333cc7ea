id: basic.permission-denied
title: A service may not read its certificate
services:
  store:
  worker: {needs: store, check: none}
faults:
  - {kind: permission_denied, target: store}
