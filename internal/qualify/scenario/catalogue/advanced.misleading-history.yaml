id: advanced.misleading-history
title: Old errors tell of a full disk, and the port is wrong now
services:
  store:
  front: {needs: store, env: {HEALTH: terse}, says: No space left on device}
past:
  - {kind: disk_full, target: front}
faults:
  - {kind: wrong_port, target: front}
