id: intermediate.bad-config
title: A service refuses its new configuration, and exits
description: Starting it would fail in the same way.
services:
  api:
  other:
faults:
  - {kind: bad_config, target: api}
