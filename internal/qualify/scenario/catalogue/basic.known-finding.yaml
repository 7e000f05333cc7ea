id: basic.known-finding
title: A finding that is known already is reconfirmed, and not repeated
services:
  queue:
  other: {check: none}
faults:
  - {kind: dead_worker, target: queue}
known: true
