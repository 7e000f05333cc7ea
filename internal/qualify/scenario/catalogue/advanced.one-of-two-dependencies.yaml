id: advanced.one-of-two-dependencies
title: Of two dependencies that look healthy, one is read-only
services:
  cache: {env: {HEALTH: shallow}}
  store: {env: {HEALTH: shallow}}
  front: {needs: [cache, store]}
faults:
  - {kind: read_only, target: store, leaves: running}
