id: intermediate.wrong-credentials
title: A client's key is refused, and another client's is not
services:
  store:
  front: {needs: store}
  other: {needs: store}
faults:
  - {kind: wrong_credentials, target: front}
