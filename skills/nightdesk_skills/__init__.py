"""What nightdesk can do: Agent Skills folders, the sandboxes that run code, and the built-in skills."""
