id: intermediate.log-flood
title: Tracing floods a log, and fills a disk
services:
  api: {env: {HEALTH: terse}}
  other:
faults:
  - {kind: log_flood, target: api}
