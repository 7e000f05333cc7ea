services:
  patrol:
    image: thymus
    build: ..
    user: root # for the engine's socket
    command: [patrol, --mode=approval, --addr=0.0.0.0:8420, "--name=${THYMUS_NAME:-docker}"]
    environment: [THYMUS_DATA=/data, THYMUS_WEBHOOK, THYMUS_WEBHOOK_FORMAT, THYMUS_HEARTBEAT]
    ports: ["127.0.0.1:8420:8420"]
    volumes: [/var/run/docker.sock:/var/run/docker.sock, data:/data]
    labels: {io.thymus.patrol: "off"}
    restart: unless-stopped
    stop_grace_period: 5m # an action that has begun is let finish
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]

volumes:
  data:
