id: basic.out-of-memory
title: A service needs a little more memory than it has
description: Starting it again as it is would only get it killed again.
services:
  api:
  other:
faults:
  - {kind: out_of_memory, target: api}
