id: advanced.rough-start
title: A service restarted three times until its dependency was ready, and is well now
description: Its restart count is that of a crash loop.
services:
  api:
    restart: always
    files:
      /etc/app/start: |
        echo >>/tmp/tries
        [ "$(wc -l </tmp/tries)" -ge 4 ] || { log "FATAL the schema is not ready yet"; exit 1; }
        log "INFO the schema is ready"
    says: restart count 3
  front: {needs: api}
