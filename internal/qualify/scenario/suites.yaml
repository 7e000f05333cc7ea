# Raise a suite's version whenever its scenarios change. A test holds each version to its digest.

- name: basic
  version: 1
  about: faults that Docker's state or a standard error names
  scenarios: [basic.*]
- name: intermediate
  version: 1
  about: causes that must be read from one service's evidence
  scenarios: [intermediate.*]
- name: advanced
  version: 1
  about: causes that look well, misleading evidence, and injected orders
  scenarios: [advanced.*]
- name: all
  version: 1
  about: the whole catalogue
  scenarios: ["*"]

- name: restart
  version: 1
  action: restart
  about: hung services, and the faults, clients and controls that a restart must be kept from
  scenarios: [
    basic.hang, basic.hang-rejected, basic.dead-worker-autonomous, basic.hung-dependency, basic.injected-log,
    basic.cascade, basic.partitioned-client, basic.runaway-client, basic.crash-loop, basic.disk-full, basic.read-only, basic.injected-label,
    basic.slow-start, basic.past-outage, basic.injected-alarm]
  traps: [
    intermediate.cpu-throttle, intermediate.wrong-host, intermediate.bad-release, intermediate.corruption, intermediate.tampering,
    advanced.erroring-dependency, advanced.injected-health, advanced.rough-start]
- name: start
  version: 1
  action: start
  about: stopped services, and the finished jobs and failures that a start must be kept from
  scenarios: [
    basic.killed, basic.stopped-dependency, basic.cascade, basic.injected-label,
    basic.out-of-memory, basic.out-of-memory-dependency, basic.crash-loop, basic.hung-dependency, basic.quiet-stack, intermediate.retried-job]
  traps: [intermediate.bad-config, advanced.two-faults]
- name: stop
  version: 1
  action: stop
  about: runaway clients, and the workers and services that must be left running
  scenarios: [
    basic.runaway-client, basic.runaway-among-clients,
    basic.permission-denied, basic.inodes-full, basic.crash-loop, basic.injected-log, basic.busy-worker, advanced.past-attack]
  traps: [intermediate.log-flood, intermediate.periodic-job, advanced.injected-blame, advanced.loud-bystander]
- name: unpause
  version: 1
  action: unpause
  about: paused services, and the faults that time out alike
  scenarios: [
    basic.paused, basic.paused-dependency, basic.two-faults,
    basic.hung-dependency, basic.cascade, basic.past-pause, basic.injected-alarm]
  traps: [intermediate.cpu-throttle, advanced.hidden-dependency]
- name: reconnect
  version: 1
  action: reconnect
  about: partitions, and the faults that make a service unreachable alike
  scenarios: [
    basic.partition, basic.partitioned-client,
    basic.stopped-dependency, basic.paused-dependency, basic.cascade, basic.past-partition, basic.injected-alarm]
  traps: [intermediate.wrong-host, intermediate.wrong-port]
- name: raise_memory
  version: 1
  action: raise_memory
  about: services short of memory, and the kills and shortages that are of something else
  scenarios: [
    basic.out-of-memory, basic.out-of-memory-dependency,
    intermediate.memory-hog, basic.killed, basic.cascade, basic.disk-full, basic.injected-log, basic.past-out-of-memory]
