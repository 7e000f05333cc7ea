id: advanced.hidden-dependency
title: A client's dependency is named only in its configuration file, and is paused
description: Nothing that Docker knows links the two, so they look like two faults.
services:
  back:
  front:
    files:
      /etc/app/app.conf: UPSTREAMS=${back.host}:${back.port}
faults:
  - {kind: pause, target: back, shows: front}
