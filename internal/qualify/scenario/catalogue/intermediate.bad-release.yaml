id: intermediate.bad-release
title: A new release fails every request
services:
  api:
  other:
faults:
  - {kind: errors, target: api}
