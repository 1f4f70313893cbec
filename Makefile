PYTHON ?= python3
BIN := .venv/bin
SOURCES := layers functions infra tests benchmarks examples

.PHONY: setup test lint demo lock

setup: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirements requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

# Three workers for two cores, since the service's tests often wait.
test: setup
	$(BIN)/pytest --quiet --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: setup
	$(BIN)/ruff check $(SOURCES)
	$(BIN)/ruff format --check $(SOURCES)
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/inkrun run examples/invoice/task.json

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

include infra/Makefile
