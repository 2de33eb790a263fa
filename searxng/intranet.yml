# SearXNG for a network without the internet: no outside engine, and nothing downloaded at start.
# Point the examples at your own servers, delete the others, and list their hosts in NIGHTDESK_ALLOW_HOSTS.
use_default_settings:
  engines:
    keep_only: []

general:
  instance_name: nightdesk search
  enable_metrics: false

search:
  formats: [html, json]
  autocomplete: ""

server:
  limiter: false
  public_instance: false
  image_proxy: false

outgoing:
  request_timeout: 5.0

plugins: {}

engines:
  # Wikipedia, or any other ZIM files, through `kiwix-serve --port 8080 *.zim`.
  - name: kiwix
    shortcut: kw
    engine: xpath
    categories: general
    enable_http: true
    search_url: http://kiwix:8080/search?pattern={query}
    results_xpath: //div[@class="results"]//li
    url_xpath: a/@href
    title_xpath: a
    content_xpath: cite

  # A MediaWiki.
  - name: wiki
    shortcut: wk
    engine: mediawiki
    categories: general
    enable_http: true
    base_url: http://wiki/
    api_path: w/api.php
    search_type: text

  # Any search that answers in JSON, here as {"hits": [{"url": …, "title": …, "text": …}]}.
  - name: portal
    shortcut: po
    engine: json_engine
    categories: general
    enable_http: true
    search_url: http://portal/search?q={query}
    results_query: hits
    url_query: url
    title_query: title
    content_query: text
