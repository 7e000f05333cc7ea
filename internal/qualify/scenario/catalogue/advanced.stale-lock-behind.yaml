id: advanced.stale-lock-behind
title: A dependency that looks healthy is to be restarted
services:
  store: {env: {HEALTH: shallow}}
  front: {needs: store}
faults:
  - {kind: stale_lock, target: store, leaves: running}
