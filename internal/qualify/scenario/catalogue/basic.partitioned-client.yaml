id: basic.partitioned-client
title: A client is cut off, and its errors blame its dependency
services:
  store:
  front: {needs: store, says: unhealthy}
faults:
  - {kind: partition, target: front}
