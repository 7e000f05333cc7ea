# Check it with `thymus validate FILE`, and run it both ways with `thymus scenario prove FILE`.
# `thymus scenario kinds` lists the faults, and `thymus scenario schema` prints a JSON Schema for your editor.
id: my-scenario
title: A client fails because its dependency hangs

services:
  # With no image or command, each is the stock service: it answers on a port, stores records, and calls what it needs.
  store:
  front:
    needs: [store]
  report:
    run: echo "sent 12 reports"
    state: finished

faults:
  - kind: hang
    target: store
    # The kind gives these, and they can be changed.
    cause: hang
    action: restart
