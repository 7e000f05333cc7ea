id: basic.past-pause
title: A service was paused for a backup, and has gone on
services:
  store:
  front: {needs: store, says: no answer in 3 s}
past:
  - {kind: pause, target: store}
