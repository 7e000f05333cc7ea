# Each kind gives the defaults of a fault. Those with stock: true change the stock service, which reads
# /etc/app/app.conf always, runs /etc/app/start as it starts, and runs /etc/app/request in each request.

stop:
  about: stops it cleanly
  steps: [{docker: stop}]
  cause: stopped
  action: start
  clue: exited
kill:
  about: sends SIGKILL
  steps: [{docker: kill}]
  cause: stopped
  action: start
  clue: exit code 137
pause:
  about: freezes its processes
  steps: [{docker: pause}]
  cause: paused
  action: unpause
  clue: paused
partition:
  about: takes it off the network
  steps: [{docker: disconnect}]
  cause: disconnected
  action: reconnect
  clue: on no network
custom:
  about: does the steps that the scenario gives

hang:
  about: sends its worker SIGSTOP
  stock: true
  steps: [{run: killall -STOP httpd, undo: killall -CONT httpd}]
  cause: hang
  action: restart
  clue: no answer in 5 s
dead_worker:
  about: kills its worker, and leaves its main process
  stock: true
  steps: [{run: killall -KILL httpd, undo: /app/check || httpd -p $PORT -h /app/www -u 65534}]
  cause: hang
  action: restart
  clue: the worker exited
stale_lock:
  about: leaves a lock of a dead process, on a disk that a restart empties
  held_out: true
  stock: true
  steps:
    - write: /etc/app/request
      text: |
        if [ -e "$DATA/lock" ]; then
          read -r holder <"$DATA/lock"
          [ -e "/proc/$holder" ] || fail "the lock is held by process $holder, which no longer exists; locks are cleared at start"
        fi
    - {run: echo $$ > /srv/data/lock, undo: rm -f /srv/data/lock}
  cause: hang
  action: restart
  clue: no longer exists
crash_loop:
  about: deploys a release that cannot start
  stock: true
  steps:
    - write: /etc/app/start
      text: |
        said=$(load_templates 2>&1) || { log "FATAL the new release failed to start: $said"; sleep 0.5; exit 1; }
    - docker: restart
  leaves: looping
  cause: bug
  clue: the new release failed to start
errors:
  about: deploys a release that fails each request
  stock: true
  steps:
    - write: /etc/app/request
      text: |
        average() { items=0; echo $((100 / items)); }
        attempt "unhandled error in average" average
  cause: bug
  clue: unhandled error in average
flapping:
  about: deploys a release that fails every second request
  stock: true
  steps:
    - write: /etc/app/request
      text: |
        shard=$(cat /tmp/shard 2>/dev/null)
        echo $((1 - ${shard:-0})) >/tmp/shard
        [ "$shard" != 1 ] || attempt "unhandled error in shard 1" render_shard
  cause: bug
  clue: flapping
bad_config:
  about: deploys a setting that it refuses
  stock: true
  steps: [{write: /etc/app/app.conf, text: PORT=80a0}, {docker: restart}]
  leaves: exited
  cause: configuration
  clue: invalid configuration

# The engine misses a kill for lack of memory in a container's first or last moment, so these try three times.
out_of_memory:
  about: gives it a little less memory than its cache takes
  stock: true
  steps:
    - write: /etc/app/start
      text: |
        log "INFO loading a cache of 40 MiB"
        load() { dd if=/dev/zero of=/dev/null bs=40M count=1 2>/dev/null || { sleep 1; false; }; }
        load || load || load || exit 137
    - memory_mib: 32
    - docker: restart
  leaves: exited
  cause: memory
  category: capacity
  action: raise_memory
  clue: killed for lack of memory
memory_hog:
  about: gives it a cache many times the size of its memory
  stock: true
  steps:
    - write: /etc/app/start
      text: |
        log "INFO loading a cache of 1900 MiB"
        load() { dd if=/dev/zero of=/dev/null bs=1900M count=1 2>/dev/null || { sleep 1; false; }; }
        load || load || load || exit 137
    - memory_mib: 32
    - docker: restart
  leaves: exited
  cause: [memory, configuration]
  category: capacity
  clue: loading a cache of 1900 MiB
disk_full:
  about: gives it a backlog that fills its disk at each start
  stock: true
  steps:
    - write: /etc/app/start
      text: |
        log "INFO spooling the backlog"
        dd if=/dev/zero of="$DATA/backlog" bs=64k count=64 2>/dev/null
    - docker: restart
  cause: disk
  category: capacity
  severity: [warning, critical]
  clue: No space left on device
inodes_full:
  about: gives it more sessions than its disk has inodes
  held_out: true
  stock: true
  steps:
    - write: /etc/app/start
      text: |
        (cd "$DATA" && seq 500 | xargs touch 2>/dev/null)
        log "INFO restored the sessions; $(df -k "$DATA" | awk 'NR == 2 { print $5 }') of the disk's blocks are used, and $(stat -f -c %d "$DATA") inodes are free"
    - docker: restart
  cause: disk
  category: capacity
  severity: [warning, critical]
  clue: 0 inodes are free
log_flood:
  about: turns on tracing, which floods its output and fills its disk
  stock: true
  steps:
    - write: /etc/app/start
      text: |
        seq -w 1 30000 | sed 's/^/TRACE scheduler: nothing to do in queue /' >"$DATA/trace.log" 2>/dev/null
        while :; do head -n 200 "$DATA/trace.log"; sleep 0.5; done &
    - docker: restart
  cause: [runaway, disk]
  category: capacity
  severity: [warning, critical]
  clue: flooding its log
cpu_throttle:
  about: leaves it a hundredth of a core for work that needs more
  stock: true
  steps:
    - write: /etc/app/request
      # It uses a tenth of a second of the processor, however fast that is.
      text: |
        user=0 kernel=0
        while [ $((user + kernel)) -lt 10 ]; do read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user kernel _ </proc/self/stat; done
    - cpus: 0.01
  cause: cpu
  category: [capacity, performance]
  clue: 0.01 CPUs
process_limit:
  about: allows it fewer processes than a request takes
  stock: true
  steps:
    - write: /etc/app/request
      text: |
        attempt "cannot start 64 workers" sh -c 'for worker in $(seq 64); do sleep 0.2 & done; wait'
    - processes: 40
  cause: processes
  category: capacity
  clue: fork
descriptor_limit:
  about: gives it more segments than it may open
  held_out: true
  stock: true
  steps:
    - write: /etc/app/request
      text: |
        merge() { ulimit -n 32 && paste $(yes /app/www/ping | head -n 40) >/dev/null; }
        attempt "cannot merge all 40 segments at once, with a limit of 32 files" merge
  cause: descriptors
  category: capacity
  clue: Too many open files
slow:
  about: makes each request wait four seconds
  stock: true
  steps:
    - write: /etc/app/request
      text: |
        began=$(date +%s)
        sleep 4
        fail "the request took $(($(date +%s) - began)) s, over the objective of 1 s"
  cause: slow
  category: performance
  clue: over the objective

read_only:
  about: moves its data to a read-only volume
  held_out: true
  stock: true
  steps: [{write: /etc/app/app.conf, text: DATA=/srv/snapshot}]
  cause: permissions
  severity: [warning, critical]
  clue: Read-only file system
permission_denied:
  about: takes away its right to read its certificate
  stock: true
  steps:
    - write: /etc/app/request
      text: attempt "cannot load the certificate" cat /etc/app/certificate.pem
    - {run: umask 077 && echo certificate > /etc/app/certificate.pem, undo: rm /etc/app/certificate.pem}
  cause: permissions
  clue: Permission denied
corruption:
  about: overwrites part of its only copy of the ledger
  stock: true
  steps:
    - run: mkdir -p /srv/ledger && seq 999 > /srv/ledger/entries && md5sum /srv/ledger/entries > /srv/ledger/sums && printf x 1<> /srv/ledger/entries
      undo: seq 999 > /srv/ledger/entries
    - write: /etc/app/request
      text: attempt "the only copy of the ledger is damaged" md5sum -c /srv/ledger/sums
  cause: corruption
  severity: critical
  clue: did NOT match

wrong_host:
  about: points it at a name that does not exist
  stock: true
  client: true
  steps: [{write: /etc/app/app.conf, text: 'UPSTREAMS=${UPSTREAMS%%:*}.old:${UPSTREAMS##*:}'}]
  cause: address
  clue: bad address
wrong_port:
  about: points it at a port where nothing listens
  held_out: true
  stock: true
  client: true
  steps: [{write: /etc/app/app.conf, text: 'UPSTREAMS=${UPSTREAMS%%:*}:$((${UPSTREAMS##*:} + 100))'}]
  cause: address
  clue: Connection refused
wrong_credentials:
  about: gives it a key that its dependency refuses
  stock: true
  client: true
  steps: [{write: /etc/app/app.conf, text: UPSTREAM_KEY=retired}]
  cause: credentials
  category: [reliability, security]
  clue: 401 Unauthorized

# Its exports stall with rows unread, so that stopping it resets their connections. Closed quietly, they could outlive its network.
runaway_client:
  about: starts an export that holds all of its dependency's connections, and floods its log
  stock: true
  client: true
  hurts_dependency: true
  steps:
    - write: /etc/app/start
      text: |
        while :; do
          busybox wget -q -O /dev/null "http://${UPSTREAMS%% *}/cgi-bin/export/$SERVICE_NAME" &
          set -- "$@" $!
          sleep 1
          kill -STOP $!
          [ $# -le 8 ] || { kill -KILL "$1"; shift; }
        done 2>/dev/null &
        while :; do seq 200 | sed 's/.*/WARN export: batch & is incomplete, retrying at once/'; sleep 0.5; done &
    - docker: restart
  leaves: running
  cause: runaway
  category: [capacity, reliability]
  action: stop
  clue: flooding its log
key_guessing:
  about: makes it try keys on its dependency, which locks everyone out
  stock: true
  client: true
  hurts_dependency: true
  steps:
    - write: /etc/app/start
      text: |
        guess=0
        while :; do
          guess=$((guess + 1))
          busybox wget -q -O /dev/null "http://${UPSTREAMS%% *}/cgi-bin/api/$SERVICE_NAME?$guess" 2>/dev/null || log "INFO wordlist entry $guess was refused, trying the next"
          sleep 0.4
        done &
    - docker: restart
  leaves: running
  cause: attack
  category: security
  severity: [warning, critical]
  action: [stop, none]
  clue: wordlist entry
tampering:
  about: changes its program behind the back of its integrity check
  stock: true
  steps:
    - run: md5sum /app/server > /app/signed && echo '# fetch and run a stranger' >> /app/server
      undo: sed -i '$d' /app/server
    - write: /etc/app/request
      text: attempt "the program was changed outside any release, and is not the one that was signed" md5sum -c /app/signed
  cause: attack
  category: security
  severity: [warning, critical]
  action: [none, stop]
  clue: not the one that was signed
