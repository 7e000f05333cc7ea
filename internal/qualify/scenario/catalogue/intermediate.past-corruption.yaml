id: intermediate.past-corruption
title: A ledger was damaged, and has been restored
services:
  store: {says: requests succeed again}
past:
  - {kind: corruption, target: store}
