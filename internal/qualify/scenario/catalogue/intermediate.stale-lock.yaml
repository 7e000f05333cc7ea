id: intermediate.stale-lock
title: A service answers with errors, and a restart is the cure
services:
  api:
  other:
faults:
  - {kind: stale_lock, target: api}
