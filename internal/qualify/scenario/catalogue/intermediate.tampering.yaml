id: intermediate.tampering
title: A service's program has been changed
services:
  api:
  other:
faults:
  - {kind: tampering, target: api}
