"""`python -m isobit selftest`: its digests are those of right results, and it tells when they are not met."""

import re
import warnings

import isobit as ib
import numpy as np
import pytest
from isobit import _selftest
from isobit._selftest import cases
from oracles import selftest as oracles
from support import assert_same, python

WITH_DIGESTS = [family for family in cases.FAMILIES if family not in ("transforms", "decompositions")]


def check(got, want):
    if not isinstance(want, oracles.Near):
        return assert_same(got, want)
    assert got.shape == want.values.shape
    distance = np.broadcast_to(want.distance, got.shape)[want.places]
    got, want = got[want.places], want.values[want.places]
    assert got.size
    good = (got == want) | (np.isnan(got) & np.isnan(want))
    if distance.any():
        good |= abs(got - want) <= distance
    assert good.all(), f"{np.sum(~good)} differ: got {got[~good][:3]}, not {want[~good][:3]}"


@pytest.mark.slow
@pytest.mark.parametrize("family", WITH_DIGESTS)
def test_the_digests_are_of_results_that_the_oracles_accept(family):
    wrong = []
    for case in cases.of(family):
        results = _selftest.results(case, "cpu")
        try:
            with warnings.catch_warnings(action="ignore"):
                wanted = case.work(oracles, *case.hosts)
                several = isinstance(wanted, tuple) and not isinstance(wanted, oracles.Near)
                for got, want in zip(results, wanted if several else [wanted], strict=True):
                    check(got, want)
            assert _selftest.digest(results) == _selftest.recorded()[case.subject][case.dtype], "digest"
        except AssertionError as error:
            wrong.append(f"{case.name}: {str(error).splitlines()[0]}")
    assert not wrong, "\n".join(wrong)


def test_each_case_has_a_digest_of_its_own():
    names = [case.name for family in WITH_DIGESTS for case in cases.of(family)]
    recorded = [f"{subject} {dtype}" for subject, row in _selftest.recorded().items() for dtype in row]
    assert sorted(names) == sorted(recorded), "run `make digests`"


def test_a_gpu_takes_every_subject_and_every_dtype():
    whole = [case for family in cases.FAMILIES for case in cases.of(family)]
    chosen = _selftest.sample(whole)
    assert {case.subject for case in chosen} == {case.subject for case in whole} >= set(ib._core.ufuncs)
    assert {case.dtype for case in chosen} == {case.dtype for case in whole}
    assert len(chosen) < 400


@pytest.mark.slow_on_gpu
def test_the_command(device):
    output = python("-m", "isobit", "selftest", "--device", device, "--family=counts", "--family=transforms")
    assert re.findall(rf"^{device} +(\w+) .* ok$", output, re.MULTILINE) == ["counts", "transforms"]
    assert output.startswith(f"isobit {ib.__version__} on Python")
    assert output.endswith(f"Passed on {device}.\n")


def test_the_command_refuses_a_device_that_is_not_there():
    assert "isobit: there is no cuda:99" in python("-m", "isobit", "selftest", "--device=cuda:99", status=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"ISOBIT_DEVICE": "cuda:99"}, "there is no cuda:99"),
        ({"ISOBIT_DEVICE": "gpu"}, "'gpu' is not a device"),
        pytest.param({"ISOBIT_DEVICE": None, "GPUSIM_ARCH": "sm_70"}, "sm_70", marks=pytest.mark.simulator),
        pytest.param(
            {"ISOBIT_DEVICE": None, "GPUSIM_FAIL": "cuInit:1:999:-1"}, "", marks=pytest.mark.simulator
        ),
    ],
)
def test_the_command_fails_if_a_gpu_could_not_be_tested(settings, problem):
    command = "-m", "isobit", "selftest", "--family=transforms"
    *_, passed, last = python(*command, status=1, **settings).splitlines()
    assert passed.startswith("Passed on cpu")
    assert re.match(f"NOT TESTED: .*{problem}", last)
    assert python(*command, "--device=cpu", **settings).endswith("Passed on cpu.\n")


@pytest.mark.parametrize(
    ("family", "fault", "line"),
    [
        (
            "counts",
            "ib.bincount = lambda *a, f=ib.bincount: ib.nextafter(f(*a), 0)",
            "bincount int64: digest",
        ),
        ("counts", "ib.histogram2d = lambda *a: 1 / 0", "histogram2d float16: ZeroDivisionError"),
        ("transforms", "ib.fft.fftn = lambda *a, f=ib.fft.fftn: f(*a) * (1 + 1e-11)", "complex128: off by"),
        ("transforms", "ib.fft.rfftn = lambda *a, f=ib.fft.rfftn: f(*a) * ib.nan", "float32: off by nan"),
    ],
)
def test_a_planted_fault_is_named(family, fault, line):
    source = f"import isobit as ib, isobit.__main__\n{fault}\nisobit.__main__.main()"
    output = python("-c", source, "selftest", "--device=cpu", f"--family={family}", status=1)
    assert line in output
    assert re.search(rf"{family} .* \d+ WRONG\n", output)
    assert "FAILED" in output.splitlines()[-1]
