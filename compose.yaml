# Needs WAKEIQ_PUBLIC_URL and POSTGRES_PASSWORD, in the environment or in .env. See docs/teams.md.
x-wakeiq: &wakeiq
  build: .
  init: true
  restart: unless-stopped
  environment:
    WAKEIQ_PUBLIC_URL: ${WAKEIQ_PUBLIC_URL:?the address that people will use}
    DATABASE_URL: postgres://wakeiq:${POSTGRES_PASSWORD:?letters and digits}@postgres/wakeiq
    REDIS_URL: redis://redis:6379/0
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *wakeiq
    ports: ["127.0.0.1:8765:8765"]
  worker:
    <<: *wakeiq
    command: wakeiq worker
  beat:
    <<: *wakeiq
    command: wakeiq beat
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: wakeiq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U wakeiq
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  data:
  postgres:
