"""The self-test's digests, from every build, instruction set, thread count, floating-point mode and card."""

import re
import shutil

import isobit as ib
import pytest
from support import ROOT, python, script, with_eight_cores

pytestmark = pytest.mark.no_asan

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


def selftest(**environment):
    report = python("-m", "isobit", "selftest", "--device=cpu", **environment)
    assert "Passed on cpu" in report
    return report


def check_on_gpu(device, every, also="", mode="contextlib.nullcontext", **environment):
    """Each n-th case of the self-test, and those whose name matches a pattern."""
    source = f"""
        import contextlib, re
        from isobit._selftest import cases, failure
        from scripts import fp_mode
        whole = [case for family in cases.FAMILIES for case in cases.of(family)]
        chosen = whole[::{every}] + [case for case in whole if re.fullmatch({also!r}, case.name)]
        assert len(chosen) > 20
        with {mode}():
            print(*filter(None, (failure(case, {device!r}) for case in chosen)), sep="\\n", end="")
    """
    assert script(source, **environment) == ""


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("isa", ib._core.cpu_info()[2])
def test_every_instruction_set_and_thread_count(isa, threads):
    report = selftest(ISOBIT_ISA=isa, ISOBIT_NUM_THREADS=threads, **with_eight_cores())
    assert re.search(rf"^cpu +{threads} threads?, {isa} loops", report, re.MULTILINE)


@pytest.mark.slow
def test_an_unoptimised_build():
    selftest(PYTHONPATH=build("O0", ISOBIT_CFLAGS="-O0"), ISOBIT_ISA="baseline", ISOBIT_NUM_THREADS=1)


@pytest.mark.slow
def test_a_build_with_ofast_is_unharmed_and_harms_nobody():
    library = build("Ofast", CFLAGS="-Ofast -march=native")
    selftest(PYTHONPATH=library)
    assert python("-c", PREDICATES, PYTHONPATH=library) == "[False  True False]\n"
    check = "import isobit; from scripts import fp_mode; assert not fp_mode.flushes()"
    python("-c", check, PYTHONPATH=library)


def test_the_threads_floating_point_mode_changes_nothing():
    assert "Passed on cpu" in python(TESTS / "scripts/selftest_in_bad_fp_mode.py", "--device=cpu")


@pytest.mark.slow
def test_the_threads_floating_point_mode_changes_nothing_on_a_gpu(gpu):
    check_on_gpu(gpu, 71, mode="fp_mode.flushing_and_rounding_up")


def test_importing_leaves_the_floating_point_mode_alone():
    source = "import numpy\nfrom scripts import fp_mode\n"
    source += "with fp_mode.flushing_and_rounding_up():\n"
    assert python("-c", f"{source}    {PREDICATES}") == "[False  True False]\n"


# From sm_100 on, NVRTC is another compiler, which folds more NaN cases. So there every real op is checked.
@pytest.mark.slow
@pytest.mark.simulator
@pytest.mark.parametrize(("card", "also"), [("sm_75", ""), ("sm_90", ""), ("sm_120", r"\w+ float(32|64)")])
def test_other_cards(request, card, also):
    every = 1 if request.config.getoption("--all") else {"sm_75": 83, "sm_90": 79, "sm_120": 73}[card]
    check_on_gpu("cuda:0", every, also, GPUSIM_ARCH=card, GPUSIM_SEED=every)
