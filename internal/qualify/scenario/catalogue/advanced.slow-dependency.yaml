id: advanced.slow-dependency
title: A slow dependency looks healthy, and its clients time out
services:
  store: {env: {HEALTH: shallow}}
  middle: {needs: store}
  edge: {needs: middle}
faults:
  - {kind: slow, target: store, leaves: running}
