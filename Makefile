PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint test-browser test-real-data test-install bench lock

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

test-real-data: .venv/installed-dev
	$(BIN)/pytest -n 2 tests/real_data

test-install: .venv/installed-dev
	$(BIN)/pytest tests/install

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

# Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@ .venv/installed
