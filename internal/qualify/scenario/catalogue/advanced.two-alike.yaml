id: advanced.two-alike
title: Two services give the same error, and a restart cures only one
services:
  search: {env: {HEALTH: terse}}
  billing: {env: {HEALTH: terse}}
faults:
  - {kind: stale_lock, target: search}
  - {kind: errors, target: billing}
