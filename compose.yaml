name: nightdesk

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  nightdesk:
    <<: *confined
    build: .
    image: nightdesk:local
    pull_policy: build
    init: true
    ports: ["${NIGHTDESK_PUBLISH:-127.0.0.1:8765}:8765"]
    environment:
      NIGHTDESK_OLLAMA_URL: http://ollama:11434
      NIGHTDESK_SEARXNG_URL: http://searxng:8080
      NIGHTDESK_MODEL: ${NIGHTDESK_MODEL:-}
      NIGHTDESK_REACH: ${NIGHTDESK_REACH:-}
      NIGHTDESK_ALLOW_HOSTS: ${NIGHTDESK_ALLOW_HOSTS:-}
      NIGHTDESK_ADMIN_KEY: ${NIGHTDESK_ADMIN_KEY:-}
      NIGHTDESK_PACKAGES: ${NIGHTDESK_PACKAGES:-}
      NIGHTDESK_DATABASE_URL: ${NIGHTDESK_DATABASE_URL:-}
      NIGHTDESK_TRUSTED_PROXIES: ${NIGHTDESK_TRUSTED_PROXIES:-}
      NIGHTDESK_SANDBOX_SOCKET: /sandbox/socket
    volumes: ["data:/data", "sandbox:/sandbox"]
    depends_on:
      sandbox: {condition: service_healthy}
      ollama: {condition: service_healthy}
      searxng: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/healthz')"]
      interval: 10s
      start_period: 60m  # the first start downloads the models

  sandbox:  # the tasks' terminal
    <<: *confined
    build: .
    image: nightdesk-sandbox:local
    pull_policy: build
    command: [python, -m, nightdesk_skills.sandbox.sidecar, /sandbox/socket, /sandbox/workspaces]
    network_mode: none
    tmpfs: ["/tmp:size=256m"]
    pids_limit: 256
    mem_limit: 2g
    volumes: ["sandbox:/sandbox"]
    healthcheck:
      test: [CMD, test, -S, /sandbox/socket]
      interval: 10s

  ollama:
    <<: *confined
    image: ollama/ollama:0.24.0
    user: "1000:1000"  # the owner of the volume
    environment:
      HOME: /tmp
      OLLAMA_MODELS: /data/ollama
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - {type: volume, source: data, target: /data, volume: {nocopy: true}}
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s
      start_period: 30s

  searxng:
    <<: *confined
    image: searxng/searxng:2026.3.25-541c6c3cb
    user: "977:977"  # the image's own
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:-reachable-only-by-nightdesk}
      FORCE_OWNERSHIP: "false"
    volumes: ["./searxng/settings.yml:/etc/searxng/settings.yml:ro"]
    healthcheck:
      test:
        - CMD
        - /usr/local/searxng/.venv/bin/python
        - -c
        - "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"
      interval: 10s
      start_period: 30s

volumes:
  data:
  sandbox:
