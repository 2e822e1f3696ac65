PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
# Each test process keeps to one thread, so that they do not fight over the cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
PORTRAIT := "$$($(BIN)/python -c 'from matplotlib.cbook import get_sample_data as path; \
	print(path("grace_hopper.jpg", asfileobj=False))')"

.PHONY: demo test test-slow test-mobile test-web lint

demo: $(READY)
	$(BIN)/toolkit export --target all --shades toolkit/assets/shades.csv --out build/demo
	$(BIN)/toolkit check build/demo
	$(BIN)/toolkit predict $(PORTRAIT) --model build/demo --picture build/prediction.png

test: $(READY)
	$(PYTEST) -m 'not slow and not mobile and not web'

test-slow: $(READY)
	$(PYTEST) -m slow

test-mobile: $(READY)
	$(BIN)/toolkit setup all
	$(BIN)/python tests/apps/toolchains.py
	$(PYTEST) -m mobile --dist worksteal

test-web: $(READY) node_modules
	$(BIN)/toolkit setup browser firefox webkit
	npx biome ci --error-on-warnings
	$(PYTEST) -m web

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

node_modules: package.json package-lock.json
	npm ci --ignore-scripts
	touch $@

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
