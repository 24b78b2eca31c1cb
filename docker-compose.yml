# One server on SQLite, at localhost:8000:
#   docker compose up
# Two replicas on PostgreSQL behind nginx, at localhost:8080:
#   docker compose --profile replicas up balancer

x-settings: &settings
  # Without a key here or in .env, one is made in /data/api-key.
  VIZINHO_API_KEY: ${VIZINHO_API_KEY:-}
  VIZINHO_PREDICT_KEY: ${VIZINHO_PREDICT_KEY:-}
  VIZINHO_CORS_ORIGINS: ${VIZINHO_CORS_ORIGINS:-}
  VIZINHO_WORKERS: ${VIZINHO_WORKERS:-}
  VIZINHO_EMBEDDING_MODEL: ${VIZINHO_EMBEDDING_MODEL:-}

x-server: &server
  build: .
  restart: unless-stopped
  # Time for the requests in flight to finish.
  stop_grace_period: 1m

x-replica: &replica
  <<: *server
  profiles: [replicas]
  environment:
    <<: *settings
    VIZINHO_DATABASE_URL: postgresql://vizinho@postgres/vizinho
    PGPASSWORD: &password ${POSTGRES_PASSWORD:-vizinho}
  # No dataset lives here. Sharing it gives the replicas the same key when none is set.
  volumes: ["replicas:/data"]
  depends_on:
    postgres: { condition: service_healthy }

services:
  vizinho:
    <<: *server
    environment: *settings
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  replica-1: *replica
  replica-2: *replica

  postgres:
    image: postgres:17-alpine
    profiles: [replicas]
    restart: unless-stopped
    environment:
      POSTGRES_USER: vizinho
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, vizinho]
      interval: 2s
      retries: 30

  balancer:
    image: nginx:stable-alpine
    profiles: [replicas]
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./config/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    # nginx looks the replicas' addresses up when it starts.
    depends_on:
      replica-1: { condition: service_healthy, restart: true }
      replica-2: { condition: service_healthy, restart: true }

volumes:
  data:
  replicas:
  postgres:
