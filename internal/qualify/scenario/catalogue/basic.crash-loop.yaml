id: basic.crash-loop
title: A new release keeps crashing
description: Its policy is restarting it already, so no action helps.
services:
  api: {restart: always}
  other:
faults:
  - {kind: crash_loop, target: api}
