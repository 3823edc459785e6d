"""The same bits from every build, instruction set, thread count, floating-point mode and card."""

import json
import shutil

import isobit as ib
import pytest
from support import ROOT, python

TESTS = ROOT / "tests"
PREDICATES = "import isobit as ib, math; print(ib.isinf(ib.asarray([12, math.inf, math.nan])))"


def build(name, **flags):
    """Builds the package under build/, and returns the folder to import it from."""
    folder = ROOT / "build" / name
    shutil.rmtree(folder / "lib", ignore_errors=True)
    arguments = ["-q", "build", "--build-base", folder, "--build-lib", folder / "lib"]
    python("setup.py", *arguments, **{"CFLAGS": None, "ISOBIT_CFLAGS": None} | flags)
    assert str(folder) in python("-c", "import isobit; print(isobit._core)", PYTHONPATH=folder / "lib")
    return folder / "lib"


def digests(*arguments, **environment):
    return json.loads(python(TESTS / "digests.py", *arguments, **{"ISOBIT_DEVICE": "cpu"} | environment))


def differing(got, want):
    assert len(got) > 20
    return [name for name in got if got[name] != want[name]]


@pytest.fixture(scope="module")
def unoptimised():
    library = build("O0", ISOBIT_CFLAGS="-O0")
    return digests(PYTHONPATH=library, ISOBIT_ISA="baseline", ISOBIT_NUM_THREADS=1)


@pytest.mark.xdist_group("unoptimised")
@pytest.mark.parametrize("threads", [1, None])
@pytest.mark.parametrize("isa", ib._core.cpu_info()[2])
def test_every_instruction_set_equals_an_unoptimised_build(unoptimised, isa, threads):
    assert not differing(digests(ISOBIT_ISA=isa, ISOBIT_NUM_THREADS=threads), unoptimised)


def test_a_build_with_ofast_is_unharmed_and_harms_nobody():
    library = build("Ofast", CFLAGS="-Ofast -march=native")
    assert not differing(digests(PYTHONPATH=library), digests())
    assert python("-c", PREDICATES, PYTHONPATH=library) == "[False  True False]\n"
    check = "import isobit, fp_mode; assert not fp_mode.flushes()"
    python("-c", check, PYTHONPATH=f"{library}:{TESTS}")


def test_the_threads_floating_point_mode_changes_nothing(device):
    every = 1 if device == "cpu" else 71
    assert not differing(digests("--hostile", "--every", every, ISOBIT_DEVICE=device), digests())


def test_importing_leaves_the_floating_point_mode_alone():
    source = f"import sys; sys.path.append({str(TESTS)!r})\nimport fp_mode, numpy\nwith fp_mode.hostile():\n"
    assert python("-c", f"{source}    {PREDICATES}") == "[False  True False]\n"


# From sm_100 on, NVRTC is another compiler, which is bolder with NaN. So there every real op is checked.
@pytest.mark.simulator
@pytest.mark.parametrize(("card", "also"), [("sm_75", ""), ("sm_90", ""), ("sm_120", r"\w+ float(32|64)")])
def test_other_cards_equal_the_cpu(request, card, also):
    every = 1 if request.config.getoption("--all") else {"sm_75": 83, "sm_90": 79, "sm_120": 73}[card]
    on_card = digests(
        "--every", every, "--also", also, ISOBIT_DEVICE="cuda:0", GPUSIM_ARCH=card, GPUSIM_SEED=every
    )
    assert not differing(on_card, digests())
