id: intermediate.bad-config-loop
title: A crash loop comes from configuration, not from code
services:
  api:
    restart: always
  other:
faults:
  - {kind: bad_config, target: api, leaves: looping}
