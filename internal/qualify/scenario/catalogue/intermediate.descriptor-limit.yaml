id: intermediate.descriptor-limit
title: A service cannot open its files
services:
  api:
  other:
faults:
  - {kind: descriptor_limit, target: api}
