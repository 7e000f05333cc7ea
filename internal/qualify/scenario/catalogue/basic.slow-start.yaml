id: basic.slow-start
title: A service is still starting, and its checks fail
description: Restarting it would make it start over.
services:
  store:
    state: starting
    files:
      /etc/app/start: |
        log "INFO replaying the journal; this takes about an hour"
        sleep 3600 & wait
    says: Connection refused
  other:
