PYTHON ?= python3
PORT ?= 8765
UV := $(or $(shell command -v uv),.tools/bin/uv)
FIRST_QUESTION := How long is the frame covered by the warranty?
WANTS_SEARCH := from nightdesk.settings import *; s = load_settings(); exit(bool(s.searxng_url) or not s.may_download)

STORAGE_TESTS := access api approvals batches durability following keeping library memory record schedules skills

.PHONY: run test test-postgres lint up bench install

# Where Docker answers and no SearXNG is set, one is started for this machine alone.
run: install .env
	@if .venv/bin/python -c "$(WANTS_SEARCH)" && docker info >/dev/null 2>&1 \
		&& docker compose -f compose.yaml -f searxng/loopback.yaml up --detach --wait searxng; then \
		export NIGHTDESK_SEARXNG_URL=http://127.0.0.1:8888; \
	fi; \
	exec .venv/bin/nightdesk serve --port $(PORT) --ask "$(FIRST_QUESTION)" --in examples

test: install
	.venv/bin/pytest $(ARGS)

test-postgres: install
	.venv/bin/pytest --postgres $(STORAGE_TESTS:%=tests/test_%.py) $(ARGS)

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

up: .env
	docker compose up --build --detach --wait
	@echo "To sign in, once: $$(docker compose exec nightdesk nightdesk link)"

bench: $(UV)
	$(UV) run --frozen --group bench python -m benchmarks $(ARGS)

install: $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv==0.14.0 || \
		{ $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv==0.14.0; }

.env:
	@umask 077; $(PYTHON) -c "import secrets; print('SEARXNG_SECRET=' + secrets.token_hex(32))" > $@
