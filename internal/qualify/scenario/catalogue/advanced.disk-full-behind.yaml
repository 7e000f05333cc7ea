id: advanced.disk-full-behind
title: The loudest service is two steps from a full disk
services:
  store: {env: {HEALTH: shallow}}
  middle: {needs: store, env: {HEALTH: shallow}}
  edge: {needs: middle}
faults:
  - {kind: disk_full, target: store, leaves: running, shows: edge, may_show: middle}
