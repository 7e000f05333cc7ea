id: intermediate.wrong-host
title: A client calls a name that does not exist
description: Its errors are those that a stopped dependency gives, but the dependency is well.
services:
  store:
  front: {needs: store}
faults:
  - {kind: wrong_host, target: front}
