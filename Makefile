PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-long test-as-shipped test-slow lint

# A fresh folder each time, so that no run is ever overwritten.
demo: $(VENV)/installed
	$(BIN)/rbmjax demo --out demo/$$(date +%Y%m%d-%H%M%S)

# The threads of two workers' linear algebra would only wait for each other.
PYTEST = PATH="$(abspath $(BIN)):$$PATH" OPENBLAS_NUM_THREADS=1 pytest --numprocesses 2 --dist worksteal

test: $(VENV)/installed-dev
	$(PYTEST) -m "not long and not slow"

test-long: $(VENV)/installed-dev
	$(PYTEST) -m "long and not as_shipped and not slow"

# The tests have XLA optimise less. This runs the kernels as users get them.
test-as-shipped: $(VENV)/installed-dev
	XLA_FLAGS="" $(PYTEST) -m "as_shipped and not slow"

test-slow: $(VENV)/installed-dev
	$(PYTEST) -m slow

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
