id: basic.hang
title: A hung service is restarted with approval
services:
  api:
  other:
faults:
  - {kind: hang, target: api}
