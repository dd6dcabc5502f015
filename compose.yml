# The App with PostgreSQL, for a host whose own proxy ends TLS. docs/app.md has the steps.
services:
  app:
    build: .
    env_file: credentials/envtriage.env
    environment:
      ENVTRIAGE_PRIVATE_KEY_FILE: /run/secrets/private-key
      ENVTRIAGE_DATABASE_URL: postgresql://envtriage@database/envtriage
      ENVTRIAGE_TRUSTED_PROXIES: "1"
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    secrets: [private-key]
    ports: ["127.0.0.1:8000:8000"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: envtriage
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, envtriage]
      interval: 5s

secrets:
  private-key:
    file: credentials/private-key.pem

volumes:
  database:
