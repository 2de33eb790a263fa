"""Where text comes from: SearXNG, web pages and file formats."""
