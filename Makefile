PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench constraints

demo: $(VENV)/.demo
	@$(BIN)/parlant-channels demo

# Most tests wait on sockets, so more workers than cores finish sooner.
test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n 4 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# Moves every pin to the newest version that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/pip install --quiet -e '.[dev]'
	.venv-newest/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV); this happens once."
	@$(BIN)/pip install --quiet --constraint constraints.txt -e '.[$*]'
	@touch $@
