id: intermediate.process-limit
title: A service cannot start its workers
services:
  api:
  other:
faults:
  - {kind: process_limit, target: api}
