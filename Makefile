PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
# Where PostgreSQL, Redis, an S3 server, the proxy and Compose are installed, for tests only.
SERVERS ?= .venv/servers
WITH_SERVERS := PATH="$(abspath $(SERVERS))/bin:$$PATH"

.PHONY: demo test lint test-browser test-server test-real-data test-install bench accuracy lock

demo: .venv/installed
	$(BIN)/brixel demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

test-browser: .venv/installed-dev
	$(BIN)/pytest tests/browser

test-server: .venv/installed-dev $(SERVERS)/installed
	$(WITH_SERVERS) $(BIN)/pytest -n 2 --dist worksteal tests/server tests/releases

test-real-data: .venv/installed-dev
	$(BIN)/pytest -n 2 tests/real_data

test-install: .venv/installed-dev
	$(BIN)/pytest tests/install

bench: .venv/installed-dev $(SERVERS)/installed
	$(WITH_SERVERS) $(BIN)/python -m benchmarks

accuracy: .venv/installed-dev
	$(BIN)/python -m benchmarks accuracy

# Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version $(PYTHON_VERSION) --upgrade \
		--no-header --no-annotate --quiet --output-file requirements.lock

# Needs micromamba.
$(SERVERS)/installed:
	micromamba create --yes --quiet --prefix $(abspath $(SERVERS)) --channel conda-forge \
		postgresql=18 redis-server=8 seaweedfs=4.18 caddy=2 docker-compose=5
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@ .venv/installed
