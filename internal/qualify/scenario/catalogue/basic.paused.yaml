id: basic.paused
title: A service was left paused
services:
  api:
  other:
faults:
  - {kind: pause, target: api}
