id: basic.runaway-among-clients
title: One of two workers has run away, and a front end suffers
services:
  store:
  front: {needs: store}
  batch: {needs: store, check: none}
  mailer: {needs: store, check: none}
faults:
  - {kind: runaway_client, target: batch}
