id: intermediate.periodic-job
title: A job ends well each time, and its policy runs it again
description: Its state is that of a crash loop, but for the exit code.
services:
  sync:
    run: echo "sync finished with nothing to do; the restart policy schedules the next"
    restart: always
    state: looping
    says: exit code 0
  api:
