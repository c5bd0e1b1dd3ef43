PYTHON ?= python3
VENV := .venv
BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(shell find cpp -type f)
CPP_FILES := $(shell find cpp tests -name '*.cpp' -o -name '*.hpp')

export PATH := $(BIN):$(PATH)

.PHONY: demo test test-full lint docs format bench clean

demo: $(VENV)/.with-demo
	@$(BIN)/harcore demo

# A file's tests share fixtures and build folders, so each file goes to one worker.
test: $(VENV)/.with-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# The capymoa wheel is wanted only for its copy of MOA.
test-full: $(VENV)/.with-test $(VENV)/.with-bench
	$(PIP) --no-deps capymoa
	$(BIN)/pytest -m '' -p no:faulthandler

lint: $(VENV)/.with-test $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --allowlist .ci/stubtest-allowlist harcore._core
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	.ci/clang-tidy $(BIN)

docs: $(VENV)/.with-docs
	$(BIN)/python docs/api.py build/api

format: $(VENV)/.with-lint
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CPP_FILES)

# The OpenBLAS settings would slow the peers.
bench: $(VENV)/.with-test $(VENV)/.with-bench
	$(PIP) --no-deps capymoa
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/pytest bench -q -W default \
		-p no:faulthandler --benchmark-quiet --publish $(BENCH_ARGS)

clean:
	rm -rf $(VENV) build

$(VENV)/.with-build-tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'scikit-build-core>=0.11' 'pybind11>=3.0' cmake ninja
	touch $@

# Installs the package with one extra. The build folder is kept, so only what changed is compiled.
$(VENV)/.with-%: $(VENV)/.with-build-tools $(BUILD_INPUTS)
	$(PIP) --no-build-isolation --config-settings=build-dir=build/extension --editable '.[$*]'
	touch $@
