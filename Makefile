# Each target makes its own virtual environment under .venv/, except the four that run on a GPU, which need no network.

PYTHON ?= python3
DRIVER := $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | grep -Eom1 '^[0-9]+')
CUDA ?= $(shell [ "$(or $(DRIVER),580)" -ge 580 ] && echo cuda13 || echo cuda12)
PYTEST_FLAGS ?=

SOURCES := pyproject.toml setup.py $(shell find csrc pkg/isobit pkg/*.py -type f ! -name '*.so' ! -name '*.pyc')
C_FILES := $(shell find csrc tests/gpusim -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')

EXTRAS_demo := astro$(and $(DRIVER),$(shell echo ,)$(CUDA))
EXTRAS_test := test,$(CUDA)
EXTRAS_bench := bench
EXTRAS_lint := lint

.PHONY: demo test test-slow test-all sanitize fuzz differential bench cliffs growth small-calls
.PHONY: lint stubs docs digests installs aarch64
.PHONY: gpu-verify gpu-bench gpu-sanitize gpu-check gpu-rehearsal
.PRECIOUS: .venv/%/installed .venv/%/bin/uv
.NOTPARALLEL:

# uv installs no bytecode, so Python must be free to cache what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.venv/%/bin/uv:
	$(PYTHON) -m venv .venv/$*
	.venv/$*/bin/pip install --quiet --disable-pip-version-check uv

# uv fetches and unpacks the dependencies while the extension compiles. All environments share the objects in build/.
.venv/%/installed: $(SOURCES) | .venv/%/bin/uv
	rm -rf build/lib.*
	$(@D)/bin/uv pip install --quiet --python $(@D) --reinstall-package isobit ".[$(EXTRAS_$*)]"
	touch $@

# The demo is installed as a user would install it.
.venv/demo/installed: $(SOURCES)
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	rm -rf build/lib.*
	$(@D)/bin/pip install --quiet --disable-pip-version-check ".[$(EXTRAS_demo)]"
	touch $@

demo: .venv/demo/installed
	.venv/demo/bin/python -m isobit demo $(if $(FILE),"$(FILE)")

# Each runs first on the CPU and any real GPU, then on the simulator. tests/conftest.py explains the markers.
test: CHOICE := and not slow
test: OPTIONS := --durations=10 --durations-min=2
test-slow: CHOICE := and slow
test-all: OPTIONS := --all
PYTEST = .venv/test/bin/pytest -n auto $(OPTIONS) $(PYTEST_FLAGS)

test test-slow test-all: .venv/test/installed
	$(PYTEST) -m "not simulator $(CHOICE)"
	PYTHON=.venv/test/bin/python tests/gpusim/run $(PYTEST) -m "gpu $(CHOICE)"

sanitize: .venv/test/installed
	PYTHON=.venv/test/bin/python tests/sanitize thread .venv/test/bin/pytest -q tests/runtime/test_thread_pool.py
	PYTHON=.venv/test/bin/python tests/sanitize address .venv/test/bin/pytest -q -n auto -m "not gpu and not no_asan"

# Needs clang and its runtime libraries.
FUZZ_SECONDS ?= 60
fuzz:
	mkdir -p build/fuzz/corpus
	clang -O2 -g -w -march=native -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -DIB_ISA=baseline \
		-I csrc tests/scripts/fuzz_rice.c -o build/fuzz/rice
	cd build/fuzz && ./rice -max_total_time=$(FUZZ_SECONDS) -max_len=2000 -timeout=5 corpus

SEED ?= 10000
DIFFERENTIAL := PYTHONPATH=tests .venv/test/bin/python -m differential --seed $(SEED)

differential: .venv/test/installed
	$(DIFFERENTIAL) --on cpus --chains 5000
	$(DIFFERENTIAL) --on simulator --chains 200 --bytes 300000

# Else OpenBLAS's idle threads spin after a call, on the cores that the next one needs.
BENCH := OPENBLAS_THREAD_TIMEOUT=4 .venv/bench/bin/python

bench: .venv/bench/installed
	$(BENCH) benchmarks/cpu.py $(BENCH_FLAGS)

cliffs growth small-calls: .venv/bench/installed
	$(BENCH) benchmarks/$(subst -,_,$@).py $(BENCH_FLAGS)

# Needs clang-format 14 and cppcheck. isobit carves typed buffers from bytes, and relies on gcc's, clang's
# and NVRTC's arithmetic right shift.
lint: .venv/lint/installed
	.venv/lint/bin/ruff check
	.venv/lint/bin/ruff format --check
	.venv/lint/bin/mypy
	.venv/lint/bin/lint-imports --no-cache
	.venv/lint/bin/python tools/check_stubs.py
	@clang-format --dry-run --Werror $(C_FILES)
	cppcheck --quiet -j$(shell nproc) --error-exitcode=1 --enable=warning,portability --inline-suppr \
		--suppress=invalidPointerCast --suppress=shiftTooManyBitsSigned \
		-I csrc -I tests/gpusim -DIB_ISA=baseline --library=python csrc tests/gpusim

stubs: .venv/test/installed
	.venv/test/bin/python tools/write_stubs.py

# Sphinx joins the test environment, where isobit is installed already: pip adds only the extra's packages.
docs: .venv/test/installed
	.venv/test/bin/pip install --quiet --disable-pip-version-check "isobit[docs]"
	.venv/test/bin/sphinx-build --quiet --fresh-env --fail-on-warning docs build/docs

# The second make installs the new digests.
digests: .venv/test/installed
	.venv/test/bin/python tools/record_digests.py
	$(MAKE) .venv/test/installed
	.venv/test/bin/pytest -q tests/project/test_selftest.py

installs:
	tools/check_installs.sh

aarch64:
	PYTHON=$(PYTHON) tools/check_aarch64.sh

# For a machine with a GPU. Each builds in place with $(PYTHON), and keeps to a budget:
# see docs/internals/contributing.md.
OUT ?= build/gpu-report

gpu-verify gpu-bench gpu-sanitize:
	$(PYTHON) tools/gpu_check $(@:gpu-%=%) --out "$(OUT)" $(if $(filter-out 0,$(QUICK)),--quick)

gpu-check:
	$(MAKE) --keep-going gpu-verify gpu-bench gpu-sanitize

# The first two on the simulator, with no more than a machine with a GPU may be expected to have: no astropy, Dask
# or NVIDIA wheels, so NVRTC is the toolkit's. This pytest-benchmark warns at start-up, if it is loaded.
BARE := numpy scipy pillow cuda-pathfinder setuptools pytest pytest-xdist pytest-benchmark==5.2.3 hypothesis mpmath \
	matplotlib threadpoolctl tqdm

.venv/bare/installed: Makefile
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile $(BARE)
	touch $@

gpu-rehearsal: .venv/bare/installed
	PYTHON=.venv/bare/bin/python tests/gpusim/run $(MAKE) --keep-going gpu-verify gpu-bench QUICK=1 \
		PYTHON=.venv/bare/bin/python OUT=build/gpu-rehearsal
