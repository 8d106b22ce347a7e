# `make run` and `make test` need only Python 3.11 or later. Each target installs what it needs into .venv.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test lint test-browser test-install bench
.DEFAULT_GOAL := run

run: $(VENV)/.product
	$(BIN)/luigi --module tasks DeviationScores

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Chromium, LibreOffice and CJK fonts.
test-browser: $(VENV)/.test $(VENV)/.browser
	$(BIN)/pytest -m browser

test-install: $(VENV)/.test
	$(BIN)/pytest -m install

bench: $(VENV)/.bench
	$(BIN)/python -m bench

$(VENV)/.product: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q tasks
	@touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.browser $(VENV)/.bench: $(VENV)/.%: $(VENV)/.product
	$(BIN)/python -m pip install --quiet --group $*
	@touch $@

include cluster/cluster.mk
include windows/windows.mk
