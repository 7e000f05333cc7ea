id: basic.inodes-full
title: A disk has room, but no inodes
services:
  store:
  front: {needs: store}
faults:
  - {kind: inodes_full, target: store}
