PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt --editable

# Passed through the environment, so that any folder name stays one word.
override PHOTOS := $(value PHOTOS)
export PHOTOS

UV ?= uv
RESOLVE := $(UV) pip compile --quiet --no-header --no-annotate pyproject.toml --extra heic --extra raw
# System, and the newest Python that it has wheels for. A wheel for macOS 14 serves later versions too.
PLATFORMS := x86_64-manylinux_2_28:14 aarch64-manylinux_2_28:14 x86_64-pc-windows-msvc:14 \
	aarch64-apple-darwin:14 x86_64-apple-darwin:13

.PHONY: run test pins platforms

run: .venv/.run
	$(BIN)/sightwords serve $${PHOTOS:+"$$PHOTOS"} $(OPTIONS)

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

pins:
	$(RESOLVE) --extra cluster --extra dev --universal --python-version 3.11 $(OPTIONS) -o constraints.txt

# pyvips has no wheel, but needs no compiler.
platforms:
	@status=0; for platform in $(PLATFORMS); do for minor in $$(seq 11 $${platform#*:}); do \
		echo "$${platform%:*}, Python 3.$$minor"; \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(RESOLVE) -c constraints.txt --only-binary :all: --no-binary pyvips \
			--python-platform $${platform%:*} --python-version 3.$$minor >/dev/null || status=1; \
	done; done; exit $$status

# Not bin/python: a venv that fails, as on Debian without python3-venv, leaves that behind.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON=")'
	@$(PYTHON) -c 'import os, sys; sys.exit(sys.platform == "darwin" and int(os.uname().release.split(".")[0]) < 23 and "macOS 14 or later is needed")'
	@$(PYTHON) -c 'import os, sys; sys.exit(sys.platform == "darwin" and os.uname().machine == "x86_64" and sys.version_info >= (3, 14) and "An Intel Mac needs Python 3.11 to 3.13: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv (first run only)"
	$(INSTALL) '.[heic,raw]'
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[heic,raw,cluster,dev]'
	command -v chromium >/dev/null || $(BIN)/playwright install chromium
	@touch $@
