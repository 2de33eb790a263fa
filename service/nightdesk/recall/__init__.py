"""What is worth remembering, and when a memory may be trusted. Nothing here calls the chat model."""
