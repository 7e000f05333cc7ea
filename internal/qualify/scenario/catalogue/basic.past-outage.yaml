id: basic.past-outage
title: A log is full of errors from an outage that is over
services:
  store:
  front: {needs: store, says: requests succeed again}
past:
  - {kind: stop, target: store}
