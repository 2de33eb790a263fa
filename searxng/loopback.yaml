# For `make run`, where the service runs outside Docker: publishes SearXNG to this machine only.
services:
  searxng:
    ports: ["127.0.0.1:8888:8080"]
