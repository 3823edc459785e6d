"""Arrays past 2^31 and 2^32 elements, in each family of ops. Each process frees its memory."""

import pytest
from scripts.huge_arrays import CHECKS
from support import ROOT, python

pytestmark = pytest.mark.no_asan


def run(names, **environment):
    assert python(ROOT / "tests/scripts/huge_arrays.py", *names, **environment).split() == names


@pytest.mark.slow
def test_reading_on_the_cpu():
    run([name for name, (_, cpu, _) in CHECKS.items() if cpu == "quick"], ISOBIT_DEVICE="cpu")


@pytest.mark.heavy
@pytest.mark.xdist_group("gigabytes")
@pytest.mark.parametrize("name", [name for name, (_, cpu, _) in CHECKS.items() if cpu == "heavy"])
def test_heavy_work_on_the_cpu(name):
    run([name], ISOBIT_DEVICE="cpu")


@pytest.mark.slow
@pytest.mark.simulator
def test_chosen_blocks_on_the_simulator():
    """With so many multiprocessors, even the kernels that stride over an array have big grids."""
    names = [name for name, (_, _, simulated) in CHECKS.items() if simulated]
    run(names, GPUSIM_SAMPLE=1, GPUSIM_MEMORY="200G", GPUSIM_MULTIPROCESSORS=1024)
