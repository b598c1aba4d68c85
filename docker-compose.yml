# Fill in .env, then `docker compose up`. docs/architecture.md explains the walls drawn here.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 1g
  pids_limit: 256
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-shell: &shell
  <<: *confined
  image: ${COMPOSE_PROJECT_NAME:-metabot}-shell
  pull_policy: never # init builds it
  tmpfs:
    - /tmp:size=64m,mode=1777
    - /var/lib/metabot/run:size=1m,mode=1777
  volumes:
    - &keys keys:/var/lib/metabot/keys:ro
  networks: [inside]

x-checked: &checked
  interval: 30s # each check starts a process in the container, which costs more than an idle bot
  timeout: 20s
  retries: 2
  start_period: 120s

x-service: &service
  <<: *shell
  restart: unless-stopped
  stop_grace_period: 30s # a running turn has 20 s to finish
  healthcheck:
    <<: *checked
    test: >-
      report=$$(find /var/lib/metabot/run -name '*.health' -newermt '15 seconds ago' -exec cat {} +);
      echo "$${report:-does not report}"; [ "$$report" = ok ]

x-online: &online
  networks: [inside, outside]
  extra_hosts: ["host.docker.internal:host-gateway"]

# A name without a value takes it from the shell, or else from .env.
x-settings: &settings
  METABOT_OWNER_ID:
  METABOT_ALLOWED_USERS:
  METABOT_TIMEZONE:
  METABOT_DAILY_BUDGET_USD:
  METABOT_GUEST_SHARE:
  METABOT_WEB:
  METABOT_INNER_LIFE:
  METABOT_HEARTBEAT_SECONDS:
  METABOT_QUIET_HOURS:
  METABOT_METRICS_PORT:
  METABOT_LIGHT_MODEL:
  METABOT_STANDARD_MODEL:
  METABOT_DEEP_MODEL:
  METABOT_VOICE_MODEL:
  METABOT_VOICE_USD_PER_MINUTE:
  METABOT_PRICES:
  METABOT_TURNS_PER_WORKER:
  METABOT_LOG_LEVEL:
  METABOT_EVOLUTION:
  METABOT_CHANNEL:
  METABOT_CONTAINED: "true"

x-telegram: &telegram
  TELEGRAM_BOT_TOKEN:
  TELEGRAM_API_URL:

x-anthropic: &anthropic
  ANTHROPIC_API_KEY:
  ANTHROPIC_BASE_URL:

x-voice: &voice
  VOICE_API_URL:
  VOICE_API_KEY:

x-proxy: &proxy
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:
  http_proxy:
  https_proxy:
  no_proxy:

# Containers stop in the reverse order of `depends_on`, which lets a turn drain.
services:
  init: # checks the settings, then makes the passwords, folders and Redis's ACLs
    <<: *shell
    build: .
    pull_policy: build # on every `up`, so that new code never runs from an old image
    command: python -m metabot.inside prepare-volumes
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    networks: []
    network_mode: none
    env_file: [{path: .env, required: false}] # to catch misspelt names
    environment:
      <<: [*settings, *telegram, *anthropic, *voice]
      METABOT_HOME: /var/lib/metabot
      MCP_SERVERS:
    volumes:
      - keys:/var/lib/metabot/keys
      - soul:/var/lib/metabot/soul
      - egress:/var/lib/metabot/egress
      - guardian:/var/lib/metabot/guardian
      - evolver:/var/lib/metabot/evolver
      - sandbox:/var/lib/metabot/sandbox
      - sandbox-home:/var/lib/metabot/sandbox-home
      - redis:/var/lib/metabot/redis
      - &backups ./backups:/var/lib/metabot/backups
      - &blog ./blog:/var/lib/metabot/blog
      - ./my-plugins:/var/lib/metabot/plugins
      - ./docker-compose.yml:/var/lib/metabot/docker-compose.yml:ro # its owner gets those three

  redis:
    <<: *confined
    image: redis:8
    entrypoint: [redis-server, /data/redis.conf, --dir, /data, --protected-mode, "no"]
    user: "999:999"
    restart: unless-stopped
    healthcheck:
      <<: *checked
      test: redis-cli ping | grep -q NOAUTH && echo ok
    volumes: ["redis:/data"]
    networks: [inside]
    depends_on:
      init: {condition: service_completed_successfully, restart: true} # to load new ACLs

  soulstore:
    <<: *service
    command: python -m services.soulstore
    user: "10003:10100" # the group may read the soul
    environment:
      <<: *settings
      METABOT_INSTANCE: soulstore
    volumes:
      - *keys
      - soul:/var/lib/metabot/soul
      - *backups
      - evolver:/var/lib/metabot/evolver:ro # these three go into the backups
      - sandbox:/var/lib/metabot/sandbox:ro
      - &plugins ./my-plugins:/var/lib/metabot/plugins:ro
    depends_on: [redis]

  egress:
    <<: [*online, *service]
    command: python -m services.egress
    user: "10004:10004"
    environment:
      <<: [*settings, *anthropic, *voice, *proxy]
      METABOT_INSTANCE: egress
      METABOT_EGRESS_HOST: 0.0.0.0
      MCP_SERVERS:
    volumes: [*keys, "egress:/var/lib/metabot/egress"]
    depends_on: [redis]

  guardian:
    <<: *service
    command: python -m services.guardian
    user: "10006:10100"
    environment:
      <<: *settings
      METABOT_INSTANCE: guardian
      METABOT_METRICS_HOST: 0.0.0.0
    volumes: [*keys, "soul:/var/lib/metabot/soul:ro", "guardian:/var/lib/metabot/guardian"]
    depends_on: [redis]

  sandbox: # root, to give each job a uid of its own; docs/sandbox.md explains the rest
    <<: *service
    command: python -m services.sandbox
    user: "0:0"
    cap_add: [SETUID, SETGID]
    mem_limit: 2g
    pids_limit: 512
    ipc: none
    environment:
      <<: *settings
      METABOT_INSTANCE: sandbox
      TMPDIR: /jobs
    tmpfs:
      - /jobs:size=512m,nr_inodes=100k,mode=771,exec
      - /var/lib/metabot/run:size=1m
      - /dev/mqueue:ro # jobs share no writable place
    volumes:
      - sandbox-home:/var/lib/metabot:ro # not `keys`: it could take any uid, and read them all
      - sandbox:/var/lib/metabot/sandbox
      - workspaces:/workspaces
      - *plugins
    depends_on: [redis]

  evolver:
    <<: *service
    command: python -m services.evolver
    user: "10007:10007"
    environment:
      <<: *settings
      METABOT_INSTANCE: evolver
    volumes: [*keys, "evolver:/var/lib/metabot/evolver"]
    depends_on: [soulstore, egress, guardian, sandbox]

  cognition: # each copy goes by its container's host name
    <<: *service
    command: python -m services.launcher
    user: "10002:10002"
    environment: *settings
    depends_on: [soulstore, egress, guardian, sandbox]

  gateway:
    <<: [*online, *service]
    command: python -m services.gateway
    user: "10001:10001"
    environment:
      <<: [*settings, *telegram, *proxy]
      METABOT_INSTANCE: gateway
    volumes: [*keys, *blog]
    depends_on: [cognition]

  terminal: # `metabot chat`, or `docker compose run --rm terminal`
    <<: *shell
    profiles: [tools]
    command: python -m metabot.inside chat
    user: "10005:10005"
    logging: {driver: none} # its output is the conversation
    environment:
      <<: *settings
      METABOT_INSTANCE: terminal

  door: # lets in the workers of other hosts; docs/scaling.md
    <<: *confined
    profiles: [door]
    build: remote
    command: door
    user: "10008:10008"
    restart: unless-stopped
    pids_limit: 4096 # a thread for each connection
    sysctls: {net.ipv4.tcp_retries2: 6} # gives a silent peer 25 s instead of 15 minutes
    environment:
      DOOR_KEY:
    tmpfs: ["/tmp:size=1m,mode=1777"]
    networks: [inside, outside]
    ports: ["${DOOR_ADDRESS:-127.0.0.1}:7379-7380:7379-7380"]

networks:
  inside:
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: "true" # not even the host has an address here
  outside:

volumes:
  soul:
  egress:
  guardian:
  evolver:
  sandbox:
  sandbox-home:
  workspaces:
  redis:
  keys:
