"""One suite for every device: the CPU, the simulator, and a real GPU where there is one."""

import os
import random
import warnings

import isobit as ib
import pytest
from gpusim import control

# Each kernel is tested itself, in child processes too, unless the run asks for the interpreter.
ib._core.set_interpreter_use(os.environ.setdefault("ISOBIT_INTERPRETER", "never"))


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the heavy tests, and every case on a GPU")


def pytest_configure(config):
    config.addinivalue_line("markers", "heavy: takes gigabytes or minutes, and runs only with --all")
    config.addinivalue_line(
        "markers",
        "no_asan: builds the package, measures time or memory, maps gigabytes, runs mostly others' code, "
        "or forks amid busy threads, whose child may inherit a held lock of ASan's own allocator",
    )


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


with warnings.catch_warnings(action="default"):  # a GPU that is unusable says why, and is left out
    GPUS = [pytest.param(name, marks=pytest.mark.gpu) for name in ib.devices()[1:]]


@pytest.fixture(params=["cpu", *GPUS])
def device(request):
    """Each device in turn, as the default."""
    with ib.default_device(request.param) as name:
        yield name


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
