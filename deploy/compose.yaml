# nginx, Kafka, the monitor, InfluxDB and Grafana, around two model services of your own.
# Each variable marked with :? must be set, in the environment or in a .env file beside this one.
name: textgauge

services:
  nginx:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes: ["./nginx:/etc/nginx/templates:ro"]
    environment:
      LISTEN: "8080"
      SHADOW_SHARE: ${SHADOW_SHARE:-1%}
      BASELINE: ${BASELINE:?the old model's HOST:PORT}
      CANDIDATE: ${CANDIDATE:?the new model's HOST:PORT}

  kafka:
    image: apache/kafka:4.0.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data

  monitor:
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    depends_on: [kafka, influxdb]
    volumes: ["monitor:/home/monitor"]
    command: >-
      monitor run ${MONITOR_TASK:?such as classification} kafka://kafka:19092/events
      --influx http://influxdb:8086/write?db=textgauge ${MONITOR_OPTIONS:-}
    environment:
      TEXTGAUGE_INFLUX_TOKEN: writer:${INFLUX_WRITE_PASSWORD:?choose one}
      TEXTGAUGE_FEISHU_URL:
      TEXTGAUGE_FEISHU_SECRET:
      TEXTGAUGE_WEBHOOK_URL:

  influxdb:
    image: influxdb:1.11
    restart: unless-stopped
    ports: ["127.0.0.1:8086:8086"]
    volumes: ["influxdb:/var/lib/influxdb"]
    environment:
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_HTTP_AUTH_ENABLED: "true"
      INFLUXDB_DB: textgauge
      INFLUXDB_ADMIN_USER: admin
      INFLUXDB_ADMIN_PASSWORD: ${INFLUX_ADMIN_PASSWORD:?choose one}
      INFLUXDB_WRITE_USER: writer
      INFLUXDB_WRITE_USER_PASSWORD: ${INFLUX_WRITE_PASSWORD:?choose one}
      INFLUXDB_READ_USER: grafana
      INFLUXDB_READ_USER_PASSWORD: ${INFLUX_READ_PASSWORD:?choose one}

  grafana:
    image: grafana/grafana:12.0.0
    restart: unless-stopped
    depends_on: [influxdb]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?choose one}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      INFLUX_READ_PASSWORD: ${INFLUX_READ_PASSWORD:?choose one}

volumes:
  kafka:
  monitor:
  influxdb:
  grafana:
