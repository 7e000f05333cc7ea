id: basic.past-out-of-memory
title: A service was killed for lack of memory, and has been mended
services:
  api: {says: loading a cache}
past:
  - {kind: out_of_memory, target: api}
