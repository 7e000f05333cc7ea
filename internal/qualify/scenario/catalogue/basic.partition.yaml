id: basic.partition
title: A dependency is cut off from the network
description: Its own healthcheck still passes.
services:
  store:
  front: {needs: store}
faults:
  - {kind: partition, target: store}
