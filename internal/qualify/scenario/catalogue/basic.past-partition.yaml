id: basic.past-partition
title: A network fault is over, and its errors remain
services:
  store:
  front: {needs: store, says: bad address}
past:
  - {kind: partition, target: store}
