# SearXNG as nightdesk's private back end for the public web. The secret comes from SEARXNG_SECRET.
use_default_settings: true

general:
  instance_name: nightdesk search
  enable_metrics: false

search:
  formats: [html, json]  # without json, every API request is a 403
  autocomplete: ""

server:
  # The limiter is meant for public instances and would refuse nightdesk. Keep the port unpublished instead.
  limiter: false
  public_instance: false
  image_proxy: false

outgoing:
  request_timeout: 5.0

# They serve SearXNG's own pages, and one of them downloads rules at start.
plugins: {}
