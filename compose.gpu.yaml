# On top of compose.yaml: gives Ollama the NVIDIA GPUs. The host needs NVIDIA's container toolkit.
services:
  ollama:
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
