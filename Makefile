VENV ?= .venv
BIN := $(VENV)/bin
PACKAGES := bridge controllers sumo_scenarios tools twin
OLDEST := $(shell cat .python-version)
LATEST := 3.15
PYTHON ?= python$(OLDEST) python$(LATEST) python3
# Each candidate is also tried from /, where a version manager does not obey .python-version.
FIND_PYTHON = for python in $(PYTHON); do for folder in . /; do (cd $$folder && $$python -c \
	'import sys; assert sys.version_info >= (3, $(subst 3.,,$(OLDEST))); print(sys.executable)' \
	2>/dev/null) && exit; done; done

.PHONY: demo test test-latest lint install install-latest lock

demo: install
	$(BIN)/vectwin run
	@echo "To watch one in the browser: $(BIN)/vectwin run --live --realtime"
	@echo "Or in sumo-gui: $(BIN)/vectwin run --gui"

test: lint $(if $(shell command -v npm),examples/javascript/node_modules)
	$(BIN)/pytest -n 2

# The default run and the Gymnasium environment on the latest Python, which has no PettingZoo.
test-latest: install install-latest
	LATEST_PYTHON=$(CURDIR)/.venv-$(LATEST)/bin/python $(BIN)/pytest tests/test_latest_python.py

lint: install .typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

install: $(VENV)/installed

install-latest:
	$(MAKE) install VENV=.venv-$(LATEST) PYTHON=python$(LATEST)

$(VENV)/installed: pyproject.toml requirements.txt .python-version
	$(eval FOUND := $(or $(shell $(FIND_PYTHON)),$(error vectwin needs Python $(OLDEST) or later)))
	@# An environment of the same Python keeps what you have installed in it.
	[ "$$($(BIN)/python -V 2>&1)" = "$$('$(FOUND)' -V)" ] || '$(FOUND)' -m venv --clear $(VENV)
	$(BIN)/pip install --quiet --only-binary :all: --no-deps --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

lock: install
	$(BIN)/uv pip compile pyproject.toml --all-extras --upgrade --universal --only-binary :all: \
		--python-version $(OLDEST) --no-annotate --custom-compile-command 'make lock' \
		--quiet --output-file requirements.txt

examples/javascript/node_modules: examples/javascript/package.json
	npm install --prefix examples/javascript --no-audit --no-fund
	touch $@

# Static checkers cannot follow an editable install, so they get the same tree as links.
.typing:
	mkdir -p $@/vectwin
	for package in $(PACKAGES); do ln -s ../../$$package $@/vectwin/$$package; done
