# Two replicas of the App and PostgreSQL behind Caddy, which also gets the certificate.
services:
  proxy:
    image: caddy:2
    command: >-
      caddy reverse-proxy --from rolecall.example.com --to one:8080 --to two:8080
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]
  one: &rolecall
    image: rolecall
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      ROLECALL_DATABASE_URL: postgres://rolecall:${DATABASE_PASSWORD}@database/rolecall
      ROLECALL_APP_ID: ${ROLECALL_APP_ID}
      ROLECALL_PRIVATE_KEY: ${ROLECALL_PRIVATE_KEY}
      ROLECALL_WEBHOOK_SECRET: ${ROLECALL_WEBHOOK_SECRET}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY}
    volumes: [./config.yml:/data/config.yml:ro]
    depends_on:
      database: {condition: service_healthy}
  two: *rolecall
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: rolecall
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rolecall]
      interval: 5s
volumes:
  certificates:
  database:
