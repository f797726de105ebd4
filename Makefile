PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint

demo: .venv/core.ready
	@$(BIN)/shoreup demo
	@echo "To type plain shoreup, as the manual does, first run: . $(BIN)/activate"

test: .venv/test.ready
	$(BIN)/pytest -q -n 2

lint: .venv/lint.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/core.ready: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/%.ready: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
