id: basic.dead-worker-autonomous
title: A service whose worker has died is restarted by policy
services:
  api: {restart: unless-stopped}
  other:
faults:
  - {kind: dead_worker, target: api}
decision: autonomous
