# On top of compose.yaml, in the folder that a bundle was installed to. No container has a route out.
services:
  nightdesk:
    build: !reset null
    pull_policy: never
    ports: !reset []  # an internal network publishes none; this machine reaches the address below
    networks:
      default: {ipv4_address: 172.30.87.10}
    environment:
      NIGHTDESK_REACH: intranet
      NIGHTDESK_CACHE: /cache
    volumes: ["./cache:/cache:ro"]
  sandbox:
    build: !reset null
    pull_policy: never
  ollama:
    pull_policy: never
    environment:
      OLLAMA_MODELS: /models
      OLLAMA_NOPRUNE: "1"
    volumes: ["./cache/models:/models:ro"]
  searxng:
    pull_policy: never
    volumes: ["./searxng/intranet.yml:/etc/searxng/settings.yml:ro"]

networks:
  default:
    internal: true
    ipam:
      config: [{subnet: 172.30.87.0/24, ip_range: 172.30.87.128/25}]
