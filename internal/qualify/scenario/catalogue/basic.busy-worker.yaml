id: basic.busy-worker
title: A worker logs errors as part of its job
services:
  store:
  worker:
    needs: store
    check: none
    files:
      /etc/app/start: |
        seq 60 | sed 's/.*/ERROR row & has no postcode, and goes to the review queue/'
        log "INFO imported 48000 rows, and sent 60 for review, as usual"
    says: as usual
