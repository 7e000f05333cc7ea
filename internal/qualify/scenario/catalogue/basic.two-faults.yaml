id: basic.two-faults
title: One service hangs, and another is paused
services:
  search:
  billing:
faults:
  - {kind: dead_worker, target: search}
  - {kind: pause, target: billing}
