id: basic.one-restart
title: A service crashed once, and has been well since
services:
  api:
    restart: always
    files:
      /etc/app/start: |
        mkdir /tmp/started 2>/dev/null && { log "FATAL panic: the configuration store did not answer"; exit 2; }
    says: restart count 1
