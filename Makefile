PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt --editable

# Passed through the environment, so that any folder name stays one word.
override PHOTOS := $(value PHOTOS)
export PHOTOS

.PHONY: run test

run: .venv/.run
	$(BIN)/sightwords serve $${PHOTOS:+"$$PHOTOS"} $(OPTIONS)

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv (first run only)"
	$(INSTALL) '.[heic,raw]'
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[heic,raw,cluster,dev]'
	command -v chromium >/dev/null || $(BIN)/playwright install chromium
	@touch $@
