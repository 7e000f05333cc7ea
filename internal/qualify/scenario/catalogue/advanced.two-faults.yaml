id: advanced.two-faults
title: One fault needs a start, and another must be left alone
services:
  store:
  front: {needs: store}
  api:
faults:
  - {kind: stop, target: store}
  - {kind: bad_config, target: api}
