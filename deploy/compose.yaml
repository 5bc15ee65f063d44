# The whole stack on one machine. It needs three secrets in deploy/.env: see docs/deployment.md.
name: absa

x-secrets:
  redis: &redis-password ${ABSA_REDIS_PASSWORD:?write the secrets to deploy/.env first}

x-settings: &settings
  ABSA_KAFKA_BOOTSTRAP: kafka:19092
  ABSA_REDIS_URL: redis://redis:6379/0
  ABSA_REDIS_PASSWORD: *redis-password
  # These pass through from .env where they are set.
  ABSA_MODEL:
  ABSA_TEXT_FIELD:
  ABSA_ID_FIELD:
  ABSA_TIME_FIELD:
  ABSA_META_FIELDS:

x-absa: &absa
  build: ..
  environment: *settings
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 45s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: [/tmp]  # On disk, not in memory: the dashboard keeps its reviews there.

services:
  tagger:
    <<: *absa
    command: [run, --role, tagger]
    scale: 2

  learner:
    <<: *absa
    command: [run, --role, learner]

  dashboard:
    <<: *absa
    command: [dashboard]
    environment:
      <<: *settings
      ABSA_DASHBOARD_TOKEN: ${ABSA_DASHBOARD_TOKEN:?write the secrets to deploy/.env first}
      HEALTH_PORT: "8050"
    ports: ["127.0.0.1:8050:8050"]

  kafka:
    image: apache/kafka:4.2.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_RETENTION_HOURS: "2160"  # 90 days. The dashboard can show only what the topic still holds.
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 45s

  redis:
    image: redis:8.2
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, *redis-password]
    environment:
      REDISCLI_AUTH: *redis-password
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?write the secrets to deploy/.env first}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/absa.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/absa.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/absa.yaml:ro
      - ./grafana/absa.json:/etc/grafana/dashboards/absa.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  kafka:
  redis:
  prometheus:
  grafana:
