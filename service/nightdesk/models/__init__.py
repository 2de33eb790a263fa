"""The chat model: finding or installing Ollama, getting a model into it, and calling it."""
