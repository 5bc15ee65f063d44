PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo test test-all lint models

demo: $(VENV)/.installed  ## Kafka, Redis, the service and the dashboard, on sample reviews
	$(BIN)/absa demo $(ARGS)

test: $(VENV)/.installed  ## Every test that needs no PyTorch, Chromium or Prometheus
	$(BIN)/pytest -m "not heavy" $(ARGS)

test-all: $(VENV)/.installed-all  ## Those too; chromium, prometheus and promtool must be on PATH
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

models: $(VENV)/.installed  ## Rebuilds the shipped models: make models DATA=folder
	$(BIN)/python -m recipes.models $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(INSTALL) ".[dev]"
	@touch $@

$(VENV)/.installed-all: $(VENV)/.installed
	$(INSTALL) ".[dev,fine-tune,test-all]"
	@touch $@
