PYTHON ?= python3
BIN := .venv/bin
C_SOURCES = $(shell find runtime_c boards export examples tests -name '*.[ch]')

.PHONY: demo test lint format

demo: .venv/installed
	$(BIN)/hdedge demo -o demo

test: .venv/installed-dev .venv-legacy/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -rs -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@$(BIN)/clang-format --dry-run --Werror $(C_SOURCES)

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_SOURCES)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

# The oldest runtimes that a bundle supports need NumPy 1, so they get an environment of their own.
.venv-legacy/installed:
	$(PYTHON) -m venv .venv-legacy
	.venv-legacy/bin/pip install -q 'numpy<2' onnxruntime==1.16.3 tflite-runtime==2.14.0 \
		|| echo "The oldest runtimes need Python 3.11 on Linux: their tests will skip."
	touch $@
