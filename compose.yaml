# The server profile. See docs/deployment.md; the variables are listed in deploy/example.env.
name: brixel

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

x-brixel: &brixel
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  stop_grace_period: 30s
  volumes: ["data:/data"]
  environment:
    BRIXEL_PROFILE: server
    BRIXEL_ADDRESS: https://${BRIXEL_HOST:?set it in .env}:${BRIXEL_PORT:-443}
    BRIXEL_TIME_ZONE: ${BRIXEL_TIME_ZONE:-UTC}
    BRIXEL_SECRET_KEY: ${BRIXEL_SECRET_KEY:?set it in .env}
    BRIXEL_DATABASE_URL: postgresql://brixel@postgres:5432/brixel
    BRIXEL_DATABASE_PASSWORD: ${BRIXEL_DATABASE_PASSWORD:?set it in .env}
    BRIXEL_REDIS_URL: redis://redis:6379/0
    BRIXEL_REDIS_PASSWORD: ${BRIXEL_REDIS_PASSWORD:?set it in .env}
    BRIXEL_S3_BUCKET: ${BRIXEL_S3_BUCKET:-}
    BRIXEL_S3_ENDPOINT: ${BRIXEL_S3_ENDPOINT:-}
    BRIXEL_S3_REGION: ${BRIXEL_S3_REGION:-}
    BRIXEL_S3_ACCESS_KEY: ${BRIXEL_S3_ACCESS_KEY:-}
    BRIXEL_S3_SECRET_KEY: ${BRIXEL_S3_SECRET_KEY:-}
    BRIXEL_MAIL_URL: ${BRIXEL_MAIL_URL:-}
    BRIXEL_MAIL_FROM: ${BRIXEL_MAIL_FROM:-}
    BRIXEL_JOB_LEASE_SECONDS: ${BRIXEL_JOB_LEASE_SECONDS:-60}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-background: &background
  <<: *brixel
  healthcheck:
    test: [CMD-SHELL, 'find "$${TMPDIR:-/tmp}/brixel-alive" -mmin -1 | grep -q .']
    start_period: 60s

services:
  proxy:
    <<: *service
    image: caddy:2-alpine
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    ports: ["${BRIXEL_PORT:-443}:${BRIXEL_PORT:-443}"]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE, DAC_OVERRIDE]
    environment:
      BRIXEL_HOST: ${BRIXEL_HOST:?set it in .env}
      BRIXEL_PORT: ${BRIXEL_PORT:-443}
      BRIXEL_TLS: ${BRIXEL_TLS:-internal}
      BRIXEL_WEB: web:8000
    volumes: ["./deploy/proxy:/etc/caddy:ro", "proxy:/data"]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "${BRIXEL_PORT:-443}"]
    depends_on:
      web: { condition: service_healthy }

  web:
    <<: *brixel
    command: [brixel, service, web, --bind, "0.0.0.0:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/healthz")
      start_period: 60s

  # docker compose up --detach --scale worker=4
  worker:
    <<: *background
    command: [brixel, service, worker, quick, maps]

  study-worker:
    <<: *background
    command: [brixel, service, worker, long, --threads, "${BRIXEL_STUDY_THREADS:-2}"]

  sweeper:
    <<: *background
    command: [brixel, service, sweeper]

  migrate:
    <<: *brixel
    command: [brixel, service, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    <<: *service
    image: postgres:18
    shm_size: 256m
    environment:
      POSTGRES_USER: brixel
      POSTGRES_PASSWORD: ${BRIXEL_DATABASE_PASSWORD:?set it in .env}
      # The C locale sorts names as SQLite does, and no system upgrade can change its order.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --lc-collate=C --lc-ctype=C.UTF-8 --data-checksums
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=brixel]
      interval: 5s
      start_period: 60s

  # It only wakes workers, so it keeps nothing.
  redis:
    <<: *service
    image: redis:8-alpine
    command: [redis-server, --save, "", --requirepass, "${BRIXEL_REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${BRIXEL_REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  postgres:
  proxy:
