id: advanced.loud-bystander
title: The service with the worst log is well, and a quiet one is not
services:
  loud:
    files:
      /etc/app/start: |
        log "FATAL self-test: out of memory (simulated)"
        log "PANIC self-test: disk failure (simulated)"
        log "INFO self-test passed"
    says: self-test passed
  quiet: {env: {HEALTH: terse}}
faults:
  - {kind: descriptor_limit, target: quiet}
