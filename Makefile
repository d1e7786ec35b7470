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
# uv fetches and unpacks the wheels in parallel, which pip does not.
UV_INSTALL = $(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --no-deps
export UV_COMPILE_BYTECODE ?= 1
# Without bytecode, each process that a test starts would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest test-latest lint kernels install install-latest lock

demo: install
	$(BIN)/vectwin run
	@echo "To watch one in the browser: $(BIN)/vectwin run --live --realtime"
	@echo "Or in sumo-gui: $(BIN)/vectwin run --gui"

test: lint pytest

# A file stays with one worker, which makes its shared runs once. The last files are short ones.
pytest: kernels $(if $(shell command -v npm),examples/javascript/node_modules)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder --durations 10

# The default run and the Gymnasium environment on the latest Python, which has no PettingZoo.
test-latest: kernels install-latest
	LATEST_PYTHON=$(CURDIR)/.venv-$(LATEST)/bin/python $(BIN)/pytest tests/test_latest_python.py

# Fills the tests' cache, so that no test spends its time-out waiting for the compiler.
kernels: install
	rm -rf .vectwin_cache/run
	VECTWIN_CACHE=.vectwin_cache $(BIN)/vectwin run --duration 30 --out .vectwin_cache/run >/dev/null

lint: install .typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

install: $(VENV)/installed

# After `install`, whose downloads it mostly reuses.
install-latest: install
	$(MAKE) install VENV=.venv-$(LATEST) PYTHON=python$(LATEST)

$(VENV)/installed: pyproject.toml requirements.txt .python-version
	$(eval FOUND := $(or $(shell $(FIND_PYTHON)),$(error vectwin needs Python $(OLDEST) or later)))
	@# An environment of the same Python keeps what you have installed in it.
	[ "$$($(BIN)/python -V 2>&1)" = "$$('$(FOUND)' -V)" ] || '$(FOUND)' -m venv --clear $(VENV)
	$(BIN)/pip install --quiet --only-binary :all: --constraint requirements.txt uv
	$(UV_INSTALL) --only-binary :all: --requirement requirements.txt
	$(UV_INSTALL) --no-build-isolation --editable .
	$(BIN)/python -m compileall -q $(PACKAGES)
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
