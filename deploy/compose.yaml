# A cluster on one machine. See docs/deployment.md.

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-cobnut: &cobnut
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  stop_grace_period: 1m
  volumes: ["crawl:/data", "./conf:/conf:ro", "./seeds:/seeds:ro"]

x-queue-logins: &queue-logins
  COBNUT_REDIS_PASSWORD: ${COBNUT_REDIS_PASSWORD:?set it in deploy/.env}
  SCRAPYD_USERNAME: cobnut
  SCRAPYD_PASSWORD: ${SCRAPYD_PASSWORD:?set it in deploy/.env}

x-index-login: &index-login
  ELASTICSEARCH_USERNAME: elastic
  ELASTICSEARCH_PASSWORD: ${ELASTIC_PASSWORD:?set it in deploy/.env}

services:
  redis:
    <<: *confined
    image: redis:7.4
    user: redis
    environment:
      REDISCLI_AUTH: ${COBNUT_REDIS_PASSWORD:?set it in deploy/.env}
    # The password goes through a file, since anyone on the machine can read a command line.
    command:
      - sh
      - -c
      - >-
        umask 077 && printf 'requirepass "%s"\n' "$$REDISCLI_AUTH" > /tmp/redis.conf &&
        exec redis-server /tmp/redis.conf --appendonly yes --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  elasticsearch:
    <<: *confined
    image: elasticsearch:8.19.3
    user: "1000:0"
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in deploy/.env}
      ES_JAVA_OPTS: -Xms2g -Xmx2g
    networks: [default, dask]
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      test: [CMD-SHELL, 'curl -fs -u "elastic:$$ELASTIC_PASSWORD" localhost:9200/_cluster/health']
      interval: 5s
      retries: 60

  # Kibana refuses to run as `elastic`, so its own user gets a password.
  kibana-login:
    <<: *confined
    image: elasticsearch:8.19.3
    user: "1000:0"
    restart: "no"
    environment:
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in deploy/.env}
      KIBANA_PASSWORD: ${KIBANA_PASSWORD:?set it in deploy/.env}
    entrypoint:
      - sh
      - -c
      - >-
        curl -fsS -u "elastic:$$ELASTIC_PASSWORD" -H 'Content-Type: application/json'
        -d "{\"password\": \"$$KIBANA_PASSWORD\"}" elasticsearch:9200/_security/user/kibana_system/_password
    depends_on:
      elasticsearch: {condition: service_healthy}

  kibana:
    <<: *confined
    image: kibana:8.19.3
    user: "1000"
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: ${KIBANA_PASSWORD:?set it in deploy/.env}
      TELEMETRY_OPTIN: "false"
    ports: ["127.0.0.1:5601:5601"]
    depends_on:
      kibana-login: {condition: service_completed_successfully}

  worker:
    <<: *cobnut
    command: [scrapyd, --pidfile=]
    environment:
      <<: *queue-logins
      SCRAPYD_BIND_ADDRESS: 0.0.0.0
    deploy: {replicas: 2}
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 6800))"]
      interval: 5s
    depends_on:
      redis: {condition: service_healthy}

  # Whoever can reach Dask can run code in it, so it has a network of its own.
  dask-scheduler:
    <<: *cobnut
    command: dask scheduler --host dask-scheduler --no-dashboard
    networks: [dask]
    volumes: []

  dask-worker:
    <<: *cobnut
    command: dask worker tcp://dask-scheduler:8786 --nthreads 2 --no-nanny --no-dashboard
    environment:
      <<: *index-login
      COBNUT_CONF: /conf
    networks: [dask]
    deploy: {replicas: 2}
    depends_on:
      dask-scheduler: {condition: service_started}

  # The coordinator: it crawls with the workers, brings the index up to date, and ends.
  indexer:
    <<: *cobnut
    restart: "no"
    command:
      - sh
      - -c
      - >-
        python /opt/cobnut/schedule_workers.py worker --redis redis://redis:6379 --conf /conf &&
        exec cobnut crawl /seeds -dir /data/crawl --conf /conf
        --redis redis://redis:6379 --dask tcp://dask-scheduler:8786 --index http://elasticsearch:9200/pages
    networks: [default, dask]
    environment:
      <<: [*queue-logins, *index-login]
    depends_on:
      worker: {condition: service_healthy}
      dask-worker: {condition: service_started}
      elasticsearch: {condition: service_healthy}

  search:
    <<: *cobnut
    command: cobnut serve -dir /data/crawl --conf /conf --index http://elasticsearch:9200/pages --host 0.0.0.0
    environment: *index-login
    volumes: ["crawl:/data:ro", "./conf:/conf:ro"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      elasticsearch: {condition: service_healthy}

networks:
  dask: {internal: true}

volumes:
  crawl:
  redis:
  elasticsearch:
