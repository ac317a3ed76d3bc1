# pgnfs with a PostgreSQL of its own. docs/deployment.md has the steps.
name: pgnfs

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  pgnfs:
    <<: *confined
    image: pgnfs:local
    build:
      context: ..
      dockerfile: docker/Dockerfile
    pull_policy: build
    command:
      - serve
      - --wait-for-database
      # Mounts must come from a port below 1024. Where Docker relays them, as Docker Desktop and rootless
      # Docker do, add insecure to the options. Every user of an admitted address can then act as root.
      - --export=/ -rw,no_root_squash ${ADMITTED_NETWORK:?name the network whose machines may mount, such as 10.0.0.0/24}
    environment:
      PGNFS_DATABASE: postgres://pgnfs@postgres/pgnfs
      PGPASSWORD: &password ${DATABASE_PASSWORD:?choose a password for the database}
    ports:
      # IPv4 only: Docker would relay IPv6 clients from an address of its own, which hides theirs.
      - 0.0.0.0:2049:2049
      - 127.0.0.1:9049:9049
    read_only: true
    # The zstd library runs code that it unpacks here.
    tmpfs: ["/tmp:exec,mode=1777,size=64m"]
    mem_limit: 1g
    # So that pgnfs stops first, and can still flush its buffered writes.
    depends_on: [postgres]
    stop_grace_period: 1m

  postgres:
    <<: *confined
    image: postgres:18
    user: "999:999"
    # docs/database.md gives the reasons.
    command:
      - postgres
      - --shared_buffers=256MB
      - --min_wal_size=1GB
      - --checkpoint_timeout=15min
      - --autovacuum_naptime=10s
      - --autovacuum_vacuum_cost_limit=2000
    environment:
      POSTGRES_USER: pgnfs
      POSTGRES_DB: pgnfs
      POSTGRES_PASSWORD: *password
    # From version 18 on, the image keeps its cluster in 18/docker below this directory.
    volumes: ["database:/var/lib/postgresql"]
    read_only: true
    tmpfs: ["/tmp:mode=1777", "/var/run/postgresql:mode=1777"]
    shm_size: 256m
    stop_grace_period: 2m

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./chart/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      # Anybody on this machine may look, and there is no account to log in to.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/pgnfs.json
    volumes:
      - ./compose/grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./chart/monitoring/dashboard.json:/etc/grafana/pgnfs.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  database:
  metrics:
