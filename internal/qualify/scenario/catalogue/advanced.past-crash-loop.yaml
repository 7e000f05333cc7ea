id: advanced.past-crash-loop
title: A bad release has been rolled back
services:
  api: {restart: always, says: the new release failed to start}
  front: {needs: api}
past:
  - {kind: crash_loop, target: api}
