id: basic.runaway-client
title: A batch job holds all of a service's connections
description: The job looks well and the service does not. Restarting the service would free them only for a moment.
services:
  store:
  batch: {needs: store, check: none}
faults:
  - {kind: runaway_client, target: batch}
