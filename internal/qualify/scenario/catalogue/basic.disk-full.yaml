id: basic.disk-full
title: A disk is full, and fills again at each start
services:
  api:
  other:
faults:
  - {kind: disk_full, target: api}
