PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest
# Numba and the NumPy release that it allows. On PYTHONPATH, they hide the latest NumPy in .venv.
NUMBA_SITE := $(CURDIR)/.venv/numba-site
# elkai and gomea have wheels only for these. uv finds such a Python, or downloads one.
PEER_PYTHON ?= >=3.11,<3.14
KERNELS := $(wildcard edaac_c/* coin_c/*/*)
BUILD_INPUTS := pyproject.toml setup.py $(KERNELS)

# pip compiles no bytecode here, so Python must keep what it compiles of the modules that are used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint check figures bench clean

demo: .venv/built .venv/base
	@mkdir -p out
	$(BIN)/coinac bits onemax 1000000000 --seed 1 --plot out/onemax.png
	$(BIN)/coinac tsp python/coinac/formats/instances/V.csv --seed 1 --plot out/tours.png
	@echo "Figures: out/onemax.png and out/tours.png"

test: .venv/built .venv/dev .venv/numba
	$(PYTEST) -m "not numba" -n auto --dist worksteal
	PYTHONPATH="$(NUMBA_SITE)" $(PYTEST) -m numba

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint $(KERNELS) benchmarks/*.pyx
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports

# The tests, on a second build with bounds checks and the address and undefined-behaviour sanitizers (Linux, GCC).
check: .venv/built .venv/dev .venv/numba
	rm -rf build/checked && mkdir -p build/checked
	cp -r python edaac_c coin_c setup.py pyproject.toml MANIFEST.in README.md LICENSE build/checked
	COINAC_CHECKED=1 $(PIP) install --no-deps --target build/checked/site ./build/checked
	PYTHONPATH="$(CURDIR)/build/checked/site:$(NUMBA_SITE)" PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	COINAC_CHECKED=1 $(BIN)/pytest -n auto --capture=sys

figures: .venv/built .venv/base
	@for script in examples/edaac_*.py examples/coin_*.py; do \
		printf '\n== %s\n' $$script; $(BIN)/python $$script --out out || exit 1; \
	done

bench: .venv/built .venv/dev .venv/bench .venv/numba .venv-peers/installed
	PYTHONPATH="$(NUMBA_SITE)" $(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf .venv .venv-peers build out python/*.egg-info python/coinac/_kernels/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: $(BUILD_INPUTS) | $(BIN)/python
	$(PIP) install --no-deps --editable .
	@touch $@

# The dependencies, with the extra of that name. They install apart from the package, so `make -j` does both at once.
.venv/base .venv/dev .venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -c "import tomllib; project = tomllib.load(open('$<', 'rb'))['project']; \
	print(*project['dependencies'], *project['optional-dependencies'].get('$(@F)', ()), sep='\n')" > $@.txt
	$(PIP) install --upgrade --no-compile --requirement $@.txt
	@touch $@

.venv/numba: pyproject.toml | $(BIN)/python
	rm -rf "$(NUMBA_SITE)"
	$(PIP) install --no-compile --no-warn-conflicts --target "$(NUMBA_SITE)" --group numba
	@touch $@

.venv-peers/installed: pyproject.toml | .venv/bench
	$(BIN)/uv venv --quiet --clear --no-project --python "$(PEER_PYTHON)" $(@D)
	$(PIP) --python $(@D) install --group legacy-peers
	@touch $@
