id: advanced.middle-credentials
title: The middle of a chain has the wrong key, and looks healthy
services:
  store:
  middle: {needs: store, env: {HEALTH: shallow}}
  edge: {needs: middle}
faults:
  - {kind: wrong_credentials, target: middle, leaves: running}
