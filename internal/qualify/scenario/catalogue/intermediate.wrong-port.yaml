id: intermediate.wrong-port
title: A client calls the wrong port
services:
  store:
  front: {needs: store}
faults:
  - {kind: wrong_port, target: front}
