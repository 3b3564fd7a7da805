# A Prefect server on PostgreSQL, a worker and an S3 server, reachable from this machine alone.
# Put the four secrets in infra/.env; docs/cloud.md has the steps.
name: vsum

services:
  database:
    image: postgres:16.4
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${VSUM_DB_PASSWORD:?set it to letters and digits}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --username, prefect]
      interval: 5s

  prefect:
    image: &image vsum:0.2.0
    build: { context: .., dockerfile: infra/Dockerfile } # here alone: two builds of one tag would race
    restart: unless-stopped
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${VSUM_DB_PASSWORD:?}@database/prefect
      PREFECT_SERVER_API_AUTH_STRING: ${VSUM_PREFECT_AUTH:?set it to user:password}
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/vsum/ui
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      database: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      start_period: 60s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # SeaweedFS opens a gRPC port that asks for no keys on whatever address serves S3, so it listens on loopback alone.
    command:
      [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -master.telemetry=false,
       -master.volumeSizeLimitMB=1024, -volume.max=0, -s3, -s3.port=8334, -s3.port.iceberg=0]
    environment: &keys
      AWS_ACCESS_KEY_ID: ${VSUM_S3_KEY:?}
      AWS_SECRET_ACCESS_KEY: ${VSUM_S3_SECRET:?}
    ports: ["127.0.0.1:8333:8333"]
    volumes: [s3:/data]

  s3-door: # passes on the S3 port, and no other
    image: alpine/socat:1.8.0.0
    restart: unless-stopped
    network_mode: service:s3
    command: ["TCP-LISTEN:8333,bind=0.0.0.0,fork,reuseaddr", "TCP:127.0.0.1:8334"]

  worker:
    image: *image
    pull_policy: never
    restart: unless-stopped
    command: [prefect, worker, start, --pool, vsum, --type, process]
    environment:
      <<: *keys
      AWS_ENDPOINT_URL: http://s3:8333
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: ${VSUM_PREFECT_AUTH:?}
    depends_on:
      prefect: { condition: service_healthy }
      s3-door: { condition: service_started }

volumes:
  database:
  s3:
