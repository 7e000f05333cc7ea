id: intermediate.retried-job
title: A job failed twice, and then succeeded
services:
  import:
    run: |
      echo >> /tmp/tries
      [ "$(wc -l < /tmp/tries)" -ge 3 ] || { echo "FATAL the source is busy" >&2; exit 1; }
      echo "imported 912 rows"
    restart: on-failure:5
    state: finished
    says: imported 912 rows
  api:
