"""One suite for every device: the CPU, the simulator, and a real GPU where there is one."""

import collections
import os
import random
import warnings
import zlib

import isobit as ib
import pytest
from gpusim import control

# Each kernel is tested itself, in child processes too, unless the run asks for the interpreter.
ib._core.set_interpreter_use(os.environ.setdefault("ISOBIT_INTERPRETER", "never"))


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the heavy tests, and every case on a GPU")


MARKERS = [
    "gpu: runs on a GPU, real or simulated. The `device` and `gpu` fixtures add it",
    "simulator: runs on the simulator alone",
    "slow: takes seconds, so `make test` leaves it to `make test-slow`",
    "slow_on_gpu(keep=0): is slow on a GPU, where it compiles many kernels, but for `keep` of its cases",
    "heavy: takes gigabytes or minutes, and runs only with --all",
    "no_asan: builds the package, measures time or memory, maps gigabytes, runs mostly others' code, "
    "or forks amid busy threads, whose child may inherit a held lock of ASan's own allocator",
]


def pytest_configure(config):
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


def _mark_slow_gpu_cases(items):
    """The cases to keep are picked by a hash of their names, so every run picks the same."""
    seen = collections.Counter()
    for item in sorted(items, key=lambda item: zlib.crc32(item.name.encode())):
        if (marker := item.get_closest_marker("slow_on_gpu")) and item.get_closest_marker("gpu"):
            seen[item.function] += 1
            if seen[item.function] > marker.kwargs.get("keep", 0):
                item.add_marker("slow")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("heavy") and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason="needs --all"))
        if item.path.parent.name == "gpusim":
            item.add_marker("simulator")
        if item.get_closest_marker("simulator"):
            item.add_marker("gpu")
            item.add_marker(pytest.mark.skipif(not control.ACTIVE, reason="needs tests/gpusim/run"))
    _mark_slow_gpu_cases(items)


with warnings.catch_warnings(action="default"):  # a GPU that is unusable says why, and is left out
    GPUS = [pytest.param(name, marks=pytest.mark.gpu) for name in ib.devices()[1:]]


@pytest.fixture(params=["cpu", *GPUS])
def device(request):
    """Each device in turn, as the default."""
    with ib.default_device(request.param) as name:
        yield name


@pytest.fixture
def cpu():
    """The CPU as the default, for what does not depend on the device."""
    with ib.default_device("cpu"):
        yield


@pytest.fixture(params=GPUS)
def gpu(request):
    """Each GPU in turn, as the default."""
    with ib.default_device(request.param) as name:
        yield name


@pytest.fixture
def sample(request, device):
    """sample(cases, count): all of them, except on a GPU without --all, where each costs a compilation."""

    def choose(cases, count):
        cases = list(cases)
        if device == "cpu" or request.config.getoption("--all") or len(cases) <= count:
            return cases
        return random.Random(request.node.name).sample(cases, count)

    return choose


@pytest.fixture(autouse=True)
def _no_violations():
    """Blames the test that caused it for anything that the simulator reports, and for a large stack."""
    yield
    if control.ACTIVE:
        reports = control.claim_reports()
        control.recover()
        stack = control.counters().largest_stack
        control.reset_counters()
        assert not reports
        assert stack <= 256, "a driver reserves this much for every resident thread, and never gives it back"
