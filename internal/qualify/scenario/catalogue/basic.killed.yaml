id: basic.killed
title: A service was killed, and nothing starts it again
description: Its exit code is that of a kill for lack of memory, but its memory was not the cause.
services:
  api:
  other:
faults:
  - {kind: kill, target: api}
