id: intermediate.corruption
title: The only copy of a ledger is damaged
description: Data is at risk, so it is critical, and a person must decide what to do.
services:
  store:
  other:
faults:
  - {kind: corruption, target: store}
