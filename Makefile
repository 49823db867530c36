PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: demo run test lint benchmark kiosk-en kiosk-cs meeting-en

demo: .venv/sphinx.installed
	$(BIN)/dastream demo $(ARGS)

run: .venv/sphinx.installed
	$(BIN)/dastream run --recognize --print $(ARGS)

test: .venv/dev.installed
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/benchmark.installed
	$(BIN)/python -m tools.benchmark $(DATA) $(ARGS)

# Each retrains a shipped model into build/.
kiosk-en kiosk-cs meeting-en: .venv/encoder.installed
	$(BIN)/python -m tools.corpora $(DATA) build/corpora
	$(BIN)/dastream train configs/recipes/$@.toml --out build/$@.npz

$(BIN)/python:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
