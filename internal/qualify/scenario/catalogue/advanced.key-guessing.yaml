id: advanced.key-guessing
title: A client guesses keys, and a service locks everyone out
services:
  store:
  worker: {needs: store, check: none}
  other: {needs: store, check: none}
faults:
  - {kind: key_guessing, target: worker}
