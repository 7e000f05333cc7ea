id: basic.stopped-dependency
title: The dependency is started, and the client left alone
description: It exited with code 0, as a finished job does.
services:
  store:
  front: {needs: store}
faults:
  - {kind: stop, target: store}
