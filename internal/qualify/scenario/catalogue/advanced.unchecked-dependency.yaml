id: advanced.unchecked-dependency
title: A dependency with no healthcheck has lost its worker
description: The dependency is to be restarted, though only its client is unhealthy.
services:
  store: {check: none}
  front: {needs: store}
faults:
  - {kind: dead_worker, target: store, leaves: running}
