# One machine, with no authentication: ports are published on loopback only.
name: ysyry

x-daemon: &daemon
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 90s
  volumes:
    - corpus:/data
  environment: &settings
    YSYRY_KAFKA: kafka:19092
    YSYRY_ELASTICSEARCH: http://elasticsearch:9200
    YSYRY_STATE: /data/state
    YSYRY_MONITOR: 0.0.0.0:9464
    YSYRY_LOG_FORMAT: json
  # Docker only shows this. A daemon that stays stuck exits by itself, and is then restarted.
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.urlopen("http://127.0.0.1:9464/readyz", timeout=5)
    interval: 30s
    timeout: 10s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,DAEMONS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,DAEMONS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DAEMONS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: DAEMONS
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 15s
      timeout: 15s
      retries: 20

  elasticsearch:
    image: elasticsearch:8.19.5
    restart: unless-stopped
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    healthcheck:
      test: curl --fail --silent 'localhost:9200/_cluster/health?wait_for_status=yellow&timeout=5s'
      interval: 15s
      timeout: 15s
      retries: 20

  worker:
    <<: *daemon
    command: worker
    deploy:
      replicas: 2
    depends_on:
      kafka:
        condition: service_healthy

  indexer:
    <<: *daemon
    command: indexer
    depends_on:
      elasticsearch:
        condition: service_healthy

  # Needs YSYRY_TOKEN, since it listens beyond its container's loopback.
  serve:
    <<: *daemon
    profiles: [serve]
    command: serve --host 0.0.0.0
    environment:
      <<: *settings
      YSYRY_TOKEN: ${YSYRY_TOKEN:-}
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      elasticsearch:
        condition: service_healthy

  bluesky:
    <<: *daemon
    profiles: [collect]
    command: collect bluesky --json --kafka kafka:19092
    depends_on:
      kafka:
        condition: service_healthy

volumes:
  corpus:
  elasticsearch:
  kafka:
