id: intermediate.memory-hog
title: A service wants far more memory than doubling would give
services:
  api:
  other:
faults:
  - {kind: memory_hog, target: api}
