PYTHON ?= python3
SAMPLE ?= trial
BIN := .venv/bin

.PHONY: demo test lint benchmark

# Fit a sample and print its delta0 interval. `make demo SAMPLE=pbc` uses the Mayo PBC data.
demo: .venv/installed
	$(BIN)/semimix fit configs/$(SAMPLE).yaml
	$(BIN)/semimix ci $(SAMPLE).fit.json --param delta0

# Hundreds of tests start the command, which must not be compiled anew for each.
# `worksteal` keeps neighbouring tests together, so a fit that they share is made once.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q semimix_cli
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# For example `make benchmark ARGS="--quick --only joint"`; see benchmarks/README.md.
benchmark: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("semimix needs Python 3.15 or later. Name one, as in: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
