PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install

.PHONY: install demo test lint bench bench-quick cluster

install: $(VENV)/.core

demo: $(VENV)/.core
	$(BIN)/python deploy/demo/run.py

# The tests start thousands of processes, which must not each compile the source again.
test: $(VENV)/.dev
	$(BIN)/python -m compileall -q cobnut crawler indexer settings
	$(BIN)/pytest -n 2

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks.crawl

bench-quick: $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks.crawl --quick

cluster: $(VENV)/.dev
	$(BIN)/python deploy/local_cluster.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable '.[$*]'
	@touch $@
