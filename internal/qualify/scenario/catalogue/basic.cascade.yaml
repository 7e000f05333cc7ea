id: basic.cascade
title: Three services fail, and only the last is at fault
services:
  store:
  middle: {needs: store}
  edge: {needs: middle}
faults:
  - {kind: kill, target: store}
