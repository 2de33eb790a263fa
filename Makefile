PYTHON ?= python3
PORT ?= 8765
UV := $(or $(shell command -v uv),.tools/bin/uv)
FIRST_QUESTION := How long is the frame covered by the warranty?
WANTS_SEARCH := from nightdesk.settings import *; s = load_settings(); exit(bool(s.searxng_url) or not s.may_download)

.PHONY: run test lint up bench install

# Where Docker answers and no SearXNG is set, one is started for this machine alone.
run: install .env
	@if .venv/bin/python -c "$(WANTS_SEARCH)" && docker info >/dev/null 2>&1 \
		&& docker compose -f compose.yaml -f searxng/loopback.yaml up --detach --wait searxng; then \
		export NIGHTDESK_SEARXNG_URL=http://127.0.0.1:8888; \
	fi; \
	exec .venv/bin/nightdesk serve --port $(PORT) --ask "$(FIRST_QUESTION)" --in examples

test: install
	.venv/bin/pytest $(ARGS)

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

up: .env
	docker compose up --build --detach --wait
	@echo "nightdesk is at http://127.0.0.1:8765/docs. Its key: docker compose exec nightdesk cat /data/home/admin.key"

bench: $(UV)
	$(UV) run --frozen --group bench python -m benchmarks $(ARGS)

install: $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv==0.14.0 || \
		{ $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv==0.14.0; }

.env:
	@umask 077; $(PYTHON) -c "import secrets; print('SEARXNG_SECRET=' + secrets.token_hex(32))" > $@
