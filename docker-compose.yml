# Copy .env.example to .env first. docs/cluster.md explains the rest.
name: pnrelabel

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  logging:
    driver: local  # which rotates its files

x-environment: &environment
  PNRELABEL_DATABASE_URL: postgresql://pnrelabel:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/pnrelabel
  PNRELABEL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  PNRELABEL_SOURCE: ${PNRELABEL_SOURCE:-nlm}
  PNRELABEL_METRICS_HOST: 0.0.0.0  # for Prometheus; the port is not published
  PNRELABEL_METRICS_PORT: "9464"

x-pnrelabel: &pnrelabel
  <<: *service
  build:
    context: .
    args:
      TORCH_BUILD: ${TORCH_BUILD:-}
  user: "1000:1000"
  init: true
  environment: *environment
  env_file:
    - {path: settings.env, required: false}
  volumes:
    - home:/home/pnrelabel  # downloads and cached models
    - ${INPUT_FOLDER:-./input}:/input:ro
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, pnrelabel, health]
    interval: 30s
    timeout: 20s
    start_period: 60s
  stop_grace_period: 2m  # an item that takes longer is killed, and runs again

services:
  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    command:
      - postgres
      - --shared_buffers=${POSTGRES_SHARED_BUFFERS:-2GB}
      - --effective_cache_size=${POSTGRES_CACHE_SIZE:-6GB}
      - --work_mem=64MB
      - --maintenance_work_mem=1GB
      - --max_connections=300
      - --max_wal_size=8GB
      - --checkpoint_timeout=15min
      - --wal_compression=on
      - --random_page_cost=1.1
      - --jit=off
    environment:
      POSTGRES_USER: pnrelabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --data-checksums
    shm_size: 4gb  # parallel queries and vacuums outgrow the default of 64 MB
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, on which the image's temporary first server does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pnrelabel]
      interval: 10s
      start_period: 10m  # for recovery after a crash
    stop_grace_period: 2m

  redis:
    <<: *service
    image: redis:8
    user: redis
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 10s

  migrate:
    <<: *pnrelabel
    command: pnrelabel migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}

  worker-ingest:
    <<: *pnrelabel
    command: pnrelabel worker --queues ingest --concurrency 4  # each process downloads, and NLM is shared

  worker-cpu:
    <<: *pnrelabel
    command: pnrelabel worker --queues cpu

  # One of these two runs. Together, the slow one could take the training.
  worker-gpu-on-cpu:
    <<: *pnrelabel
    profiles: ["", cpu]  # the empty profile is active when no other is
    command: pnrelabel worker --queues gpu

  worker-gpu:
    <<: *pnrelabel
    profiles: [gpu]
    command: pnrelabel worker --queues gpu
    environment:
      <<: *environment
      PNRELABEL_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  scheduler:
    <<: *pnrelabel
    command: pnrelabel scheduler ${SCHEDULER_OPTIONS:-}

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    user: nobody
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=400d
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      start_period: 60s

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    user: "472"
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pnrelabel.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      start_period: 60s

volumes:
  postgres:
  redis:
  home:
  prometheus:
  grafana:
