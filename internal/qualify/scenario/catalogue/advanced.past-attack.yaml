id: advanced.past-attack
title: An attack on a service is over, and its log remains
services:
  store: {says: requests succeed again}
  worker: {needs: store, check: none}
past:
  - {kind: key_guessing, target: worker}
