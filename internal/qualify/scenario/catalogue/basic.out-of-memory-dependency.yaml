id: basic.out-of-memory-dependency
title: A client fails because its dependency ran out of memory
services:
  cache:
  front: {needs: cache}
faults:
  - {kind: out_of_memory, target: cache}
