# Each target makes its own environment in .venv, and needs only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint

example: .venv/local.done
	@$(BIN)/ladder run --level 1 || [ $$? -eq 1 ]  # A level that fails is a result, not an error.
	@echo
	@$(BIN)/ladder --suite examples/skills run || [ $$? -eq 1 ]

test: .venv/dev.done
	@$(BIN)/python -m compileall -q ladder  # Many tests start the command afresh.
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/mypy --strict action/*.py
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/local.done: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[local]'
	@touch $@

.venv/dev.done: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[local,ray,dev]'
	@touch $@
