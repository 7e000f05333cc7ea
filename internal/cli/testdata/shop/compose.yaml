services:
  web:
    image: thymus-test:nginx
    ports: ["18099:80"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - .:/srv/project:ro
    depends_on: {app: {condition: service_healthy}}
    healthcheck: {test: [CMD, wget, -q, -T3, -t1, -O-, "http://127.0.0.1/"], interval: 5s}
    restart: unless-stopped
  app:
    image: thymus-test:postgres
    command: [sh, -c, "mkdir -p /tmp/www && echo shop > /tmp/www/index.html && exec httpd -f -p 8000 -h /tmp/www"]
    environment:
      DATABASE_URL: postgres://postgres:${DB_PASSWORD}@db/postgres?connect_timeout=2
      CACHE: ${CACHE_WORD}
    depends_on: {db: {condition: service_healthy}, cache: {condition: service_healthy}}
    healthcheck:
      test: psql "$$DATABASE_URL" -c 'select 1' && timeout 2 redis-cli -h cache -a "$$CACHE" ping | grep PONG
      interval: 5s
  cache:
    image: thymus-test:redis
    command: redis-server --requirepass ${CACHE_WORD} --save ""
    cap_add: [NET_ADMIN]
    healthcheck: {test: "redis-cli -a ${CACHE_WORD} ping | grep PONG", interval: 5s}
  db:
    image: thymus-test:postgres
    environment: {POSTGRES_PASSWORD: "${DB_PASSWORD}"}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck: {test: pg_isready -h 127.0.0.1, interval: 5s}
volumes:
  data:
