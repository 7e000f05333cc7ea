id: intermediate.cpu-throttle
title: A service looks hung, but is starved of CPU
services:
  api:
  other:
faults:
  - {kind: cpu_throttle, target: api}
