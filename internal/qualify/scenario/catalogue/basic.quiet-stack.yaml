id: basic.quiet-stack
title: A healthy stack, and a job that has finished
services:
  api:
  front: {needs: api}
  job: {run: echo applied 3 migrations, state: finished}
