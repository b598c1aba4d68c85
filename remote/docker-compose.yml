# Workers for a bot that runs on another host. docs/scaling.md has the recipe.

services:
  link: # stands in for Redis and egress, and is the workers' only way out
    extends: {file: ../docker-compose.yml, service: door}
    profiles: !reset []
    ports: !reset []
    command: link
    environment:
      DOOR_HOST: ${DOOR_HOST:?put the address of the bot's host in remote/.env}
    networks: !override
      inside: {aliases: [redis, egress]}
      outside:

  cognition:
    extends: {file: ../docker-compose.yml, service: cognition}
    build: ..
    pull_policy: build
    command: >-
      sh -c 'printenv WORKER_PASSWORD >/var/lib/metabot/keys/cognition
      && exec python -m services.launcher'
    environment:
      WORKER_PASSWORD: ${WORKER_PASSWORD:?put the workers' Redis password in remote/.env}
    volumes: !reset []
    tmpfs: ["/var/lib/metabot/keys:size=1m,uid=10002,mode=700"]
    depends_on: !override [link]

networks:
  inside:
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: "true"
  outside:
