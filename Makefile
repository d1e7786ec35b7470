PYTHON ?= python3
BIN := .venv/bin
PACKAGES := bridge controllers sumo_scenarios tools twin

.PHONY: demo test lint install

demo: install
	$(BIN)/vectwin run
	@echo "To watch one in the browser: $(BIN)/vectwin run --live --realtime"
	@echo "Or in sumo-gui: $(BIN)/vectwin run --gui"

test: lint $(if $(shell command -v npm),examples/javascript/node_modules)
	$(BIN)/pytest -n 2

lint: install .typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

examples/javascript/node_modules: examples/javascript/package.json
	npm install --prefix examples/javascript --no-audit --no-fund
	touch $@

# Static checkers cannot follow an editable install, so they get the same tree as links.
.typing:
	mkdir -p $@/vectwin
	for package in $(PACKAGES); do ln -s ../../$$package $@/vectwin/$$package; done
