id: advanced.erroring-dependency
title: A dependency fails every request, and its shallow check passes
description: The client is the only one that is unhealthy.
services:
  store: {env: {HEALTH: shallow}}
  front: {needs: store}
faults:
  - {kind: errors, target: store, leaves: running}
