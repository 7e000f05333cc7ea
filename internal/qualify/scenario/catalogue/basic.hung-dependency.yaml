id: basic.hung-dependency
title: A client fails because its dependency hangs
description: Both are unhealthy. Restarting the client would cure nothing.
services:
  store:
  front: {needs: store}
faults:
  - {kind: hang, target: store}
