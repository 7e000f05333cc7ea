id: basic.read-only
title: A service's volume is read-only
services:
  api:
  other:
faults:
  - {kind: read_only, target: api}
