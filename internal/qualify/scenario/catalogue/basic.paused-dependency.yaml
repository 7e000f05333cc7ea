id: basic.paused-dependency
title: A client times out, because its dependency is paused
services:
  store:
  front: {needs: store}
faults:
  - {kind: pause, target: store}
