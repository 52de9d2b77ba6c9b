PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := ingest interfaces archives langid alignment news x_replay corpus growth spelling evaluation
PACKAGES := app core langid parallel producers spelling storage stream_processors training

.PHONY: demo test lint benchmark clean

demo: .venv/installed
	rm -rf build/demo
	$(BIN)/ysyry ingest examples --corpus build/demo
	$(BIN)/ysyry stats --corpus build/demo
	$(BIN)/ysyry search mbae --corpus build/demo --elasticsearch ""

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --durations 15

# mypy and import-linter do not follow the package mapping in pyproject.toml, hence the links.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/ns/ysyry
	for package in $(PACKAGES); do ln -sfn ../../../$$package build/ns/ysyry/$$package; done
	touch build/ns/ysyry/__init__.py
	MYPYPATH=build/ns $(BIN)/mypy --strict -p ysyry -p benchmarks -p deploy
	PYTHONPATH=build/ns $(BIN)/lint-imports

benchmark: .venv/installed
	$(BIN)/python -m pip install --quiet -e '.[bench,vectors]'
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

clean:
	rm -rf build dist
	find $(PACKAGES) -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@ .venv/installed
