# PostgreSQL, the API and a trainer on the CPU. docker-compose.gpu.yml gives the trainer a GPU.
#
#   printf 'POSTGRES_PASSWORD=%s\nINTENTLY_API_KEY=%s\n' $(openssl rand -hex 24) $(openssl rand -hex 24) > .env
#   docker compose up --build --wait

name: intently

x-database: &database
  INTENTLY_DATABASE_URL: postgresql+psycopg://intently@database/intently
  # Outside the URL, a password needs no escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env to a long random value}

x-intently: &intently
  init: true
  restart: unless-stopped
  stop_grace_period: 40s # running requests get 30
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: intently
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the first start briefly runs a server on the Unix socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, intently]
      interval: 5s
      start_period: 30s

  api:
    <<: *intently
    build:
      context: .
      target: api
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-trainer]
    environment:
      <<: *database
      INTENTLY_API_KEY: ${INTENTLY_API_KEY:?Set INTENTLY_API_KEY in .env to a long random value}
    ports:
      # PUBLISH=0.0.0.0:8000 in .env opens it to other machines.
      - ${PUBLISH:-127.0.0.1:8000}:8000

  trainer:
    <<: *intently
    build:
      context: .
      target: cpu-trainer
    command: [worker]
    environment: *database
    cpu_shares: 128 # of the API's 1024: queries come first

volumes:
  database:
