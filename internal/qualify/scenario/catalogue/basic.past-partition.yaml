id: basic.past-partition
title: A network fault is over, and its errors remain
services:
  store:
  front: {needs: store, says: "failed: calling"} # the rest depends on whether a request was under way
past:
  - {kind: partition, target: store}
