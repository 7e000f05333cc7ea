id: intermediate.flapping
title: A service's health goes back and forth
services:
  api:
  other:
faults:
  - {kind: flapping, target: api}
