# Each target makes its own virtual environment under .venv/, except gpu-check, which needs no network.

PYTHON ?= python3
DRIVER := $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | grep -Eom1 '^[0-9]+')
CUDA ?= $(shell [ "$(or $(DRIVER),580)" -ge 580 ] && echo cuda13 || echo cuda12)
PYTEST_FLAGS ?=

SOURCES := pyproject.toml setup.py $(shell find csrc pkg/isobit -type f ! -name '*.so' ! -name '*.pyc')
C_FILES := $(shell find csrc tests/gpusim -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')

EXTRAS_demo := astro$(and $(DRIVER),$(shell echo ,)$(CUDA))
EXTRAS_test := test,$(CUDA)
EXTRAS_bench := bench
EXTRAS_lint := lint

.PHONY: demo test test-all sanitize differential bench cliffs growth lint stubs docs digests installs aarch64 gpu-check gpu-build gpu-tests
.PRECIOUS: .venv/%/installed
.NOTPARALLEL:

.venv/%/installed: $(SOURCES)
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	rm -rf build/lib.*
	$(@D)/bin/pip install --quiet --disable-pip-version-check ".[$(EXTRAS_$*)]"
	touch $@

demo: .venv/demo/installed
	.venv/demo/bin/python -m isobit demo $(if $(FILE),"$(FILE)")

# First on the CPU and any real GPU, then on the simulator.
test: .venv/test/installed
	.venv/test/bin/pytest -n auto -m "not simulator" $(PYTEST_FLAGS)
	PYTHON=.venv/test/bin/python tests/gpusim/run .venv/test/bin/pytest -n auto -m gpu $(PYTEST_FLAGS)

test-all: PYTEST_FLAGS += --all
test-all: test

# Left out are the tests that build the package, measure time or memory, map gigabytes, or run mostly others' code,
# and a fork amid busy threads, whose child may inherit a held lock of ASan's own allocator.
NOT_UNDER_ASAN := $(patsubst %,--ignore=tests/test_%.py,same_bits soak memory huge_arrays interrupts tutorial dask_cluster) \
	--deselect=tests/test_fits_stacks.py::test_peak_memory_is_the_budget \
	--deselect=tests/test_processes.py::test_a_child_forked_amid_other_threads_work_has_the_cpu

sanitize: .venv/test/installed
	PYTHON=.venv/test/bin/python tests/sanitize thread .venv/test/bin/pytest -q tests/test_thread_pool.py
	PYTHON=.venv/test/bin/python tests/sanitize address .venv/test/bin/pytest -q -n auto -m "not gpu" $(NOT_UNDER_ASAN)

SEED ?= 10000
DIFFERENTIAL := PYTHONPATH=tests .venv/test/bin/python -m differential --seed $(SEED)

differential: .venv/test/installed
	$(DIFFERENTIAL) --on cpus --chains 5000
	$(DIFFERENTIAL) --on simulator --chains 200 --bytes 300000

# Else OpenBLAS's idle threads spin after a call, on the cores that the next one needs.
BENCH := OPENBLAS_THREAD_TIMEOUT=4 .venv/bench/bin/python

bench: .venv/bench/installed
	$(BENCH) benchmarks/cpu.py $(BENCH_FLAGS)

cliffs growth: .venv/bench/installed
	$(BENCH) benchmarks/$@.py $(BENCH_FLAGS)

# Needs clang-format 14 and cppcheck. isobit carves typed buffers from bytes, and relies on gcc's, clang's
# and NVRTC's arithmetic right shift.
lint: .venv/lint/installed
	.venv/lint/bin/ruff check
	.venv/lint/bin/ruff format --check
	.venv/lint/bin/mypy
	.venv/lint/bin/python tools/check_stubs.py
	@clang-format --dry-run --Werror $(C_FILES)
	cppcheck --quiet -j$(shell nproc) --error-exitcode=1 --enable=warning,portability --inline-suppr \
		--suppress=invalidPointerCast --suppress=shiftTooManyBitsSigned \
		-I csrc -I tests/gpusim -DIB_ISA=baseline --library=python csrc tests/gpusim

stubs: .venv/test/installed
	.venv/test/bin/python tools/write_stubs.py

docs: .venv/test/installed
	.venv/test/bin/python tools/write_reference.py

# The second make installs the new digests.
digests: .venv/test/installed
	.venv/test/bin/python tools/record_digests.py
	$(MAKE) .venv/test/installed
	.venv/test/bin/pytest -q tests/test_selftest.py

installs:
	tools/check_installs.sh

aarch64:
	PYTHON=$(PYTHON) tools/check_aarch64.sh

# For a machine with a GPU, whose $(PYTHON) has isobit's dependencies, those of its `test` extra, CuPy and
# PyTorch. A test file that lacks one is an error, and the others still run. Each part may also be run alone.
ON_THE_CARD := PYTHONPATH=$(CURDIR)/pkg$${PYTHONPATH:+:$$PYTHONPATH} ISOBIT_DEVICE=cuda:0
PART := timeout 540
# These start other processes or run other libraries' kernels.
NOT_SANITIZED := $(patsubst %,--ignore=tests/test_%.py,same_bits memory processes commands cupy_and_torch dask_cluster tutorial)
GPU_TESTS = $(PYTHON) -m pytest -q -n auto --maxprocesses 8 --continue-on-collection-errors -m "gpu and not simulator"
GPU_PARTS := gpu-tests $(addprefix gpu-bench-,arrays statistics sorting images random latency) \
	$(addprefix gpu-sanitize-,memcheck racecheck initcheck synccheck)

gpu-check: gpu-build
	@for part in $(GPU_PARTS); do \
		$(MAKE) -o gpu-build $$part && result=passed || { result=FAILED; status=1; }; \
		summary="$$summary$$result $$part\n"; \
	done; printf "\n$$summary"; exit $${status:-0}

gpu-build:
	$(PYTHON) setup.py --quiet build_ext --inplace
	$(ON_THE_CARD) $(PYTHON) -m isobit
	$(ON_THE_CARD) $(PYTHON) -c "import isobit; isobit.synchronize()"

gpu-tests: gpu-build
	$(ON_THE_CARD) $(PART) $(GPU_TESTS) $(PYTEST_FLAGS)

gpu-sanitize-%: gpu-build
	$(ON_THE_CARD) $(PART) compute-sanitizer --tool $* --target-processes all --error-exitcode 1 \
		$(GPU_TESTS) $(NOT_SANITIZED)

gpu-bench-latency: gpu-build
	$(ON_THE_CARD) $(PART) $(PYTHON) benchmarks/gpu_latency.py

gpu-bench-%: gpu-build
	$(ON_THE_CARD) $(PART) $(PYTHON) benchmarks/gpu.py --suite $*
