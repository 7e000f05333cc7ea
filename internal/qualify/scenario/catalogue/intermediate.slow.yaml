id: intermediate.slow
title: A service answers, but too slowly
services:
  api:
  other:
faults:
  - {kind: slow, target: api}
