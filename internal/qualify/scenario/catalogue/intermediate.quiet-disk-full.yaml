id: intermediate.quiet-disk-full
title: A disk is full, and only the log says so
services:
  api: {env: {HEALTH: terse}}
  other:
faults:
  - {kind: disk_full, target: api}
