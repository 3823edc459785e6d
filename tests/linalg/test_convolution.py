"""`convolve`, `correlate` and `corrcoef` against NumPy and exact arithmetic."""

import itertools
import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.against_numpy import assert_matches_numpy, call, same_with_plain_nans

MODES = ["full", "same", "valid"]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtypes", ["dd", "ef", "FD", "hB", "??", "?l"])
def test_every_length_and_mode(device, dtypes):
    rng = np.random.default_rng(0)
    for n, m, mode, name in itertools.product([1, 2, 5], [1, 4, 5, 7], MODES, ["convolve", "correlate"]):
        a, v = (
            (rng.integers(0, 2 if code == "?" else 9, k) + (1j if code in "FD" else 0)).astype(code)
            for k, code in zip((n, m), dtypes, strict=True)
        )
        got, want = call(name)(ib, ib.asarray(a), ib.asarray(v), mode), getattr(np, name)(a, v, mode)
        np.testing.assert_array_equal(got.get(), want, strict=True)


def test_sums_are_exact(device):
    rng = np.random.default_rng(1)
    a, v = (rng.normal(size=n) * 10.0 ** rng.integers(-9, 9, n) for n in (70, 40))
    want = np.convolve(*(np.array([Fraction(x) for x in vector]) for vector in (a, v)))
    assert_same(ib.convolve(ib.asarray(a[::-1])[::-1], ib.asarray(v)), want.astype(float))


@pytest.mark.slow_on_gpu(keep=0)
@pytest.mark.parametrize("dtype", ["f4", "f8", "c16", "i8"])
@pytest.mark.parametrize("mode", MODES)
def test_long_sums_are_exact(device, dtype, mode):
    rng, most = np.random.default_rng(3), 2**20 if dtype in ("f4", "i8") else 2**26
    a, v = rng.integers(-most, most, 30_011), rng.integers(-most, most, 600)
    a[100:2000] = 0
    unit = 1j if dtype == "c16" else 1
    with ib.strict_transfers():
        got = ib.convolve(ib.asarray(a * unit, dtype), ib.asarray(v, dtype), mode)
    np.testing.assert_array_equal(got.get(), np.convolve(a, v, mode).astype(dtype) * unit, strict=True)


def test_an_infinity_in_a_long_signal_spoils_only_the_sums_that_it_enters(cpu):
    a, v = np.ones(30_000, "f4"), np.ones(300, "f4")
    a[5000] = np.inf
    assert_same(ib.convolve(ib.asarray(a), ib.asarray(v)), np.convolve(a, v))


def test_an_infinite_tap_spoils_only_the_sums_that_it_enters(device):
    for taps in ([np.inf, 1, 1], [1, 1, np.nan]):
        assert_matches_numpy(call("convolve"), np.ones(4), np.array(taps), compare=same_with_plain_nans)


def test_integers_must_fit(cpu):
    for a in ([200, 1, 1], [1, 200, 1], [1, 1, 200]):
        with pytest.raises(ib.IntegerOverflowError):
            ib.convolve(ib.asarray(a, "u1"), ib.asarray([2, 0, 2], "u1"))


def test_the_products_are_not_stored(cpu):
    x = ib.ones(4000, "f4")
    ib.free_cached_memory()
    assert_same(ib.correlate(x, x, "full"), (4000 - abs(np.arange(-3999, 4000))).astype("f4"))
    assert ib.memory_info().cached < x.size**2


def test_bad_arguments(cpu):
    for arguments in [(ib.ones(0), 1), (ib.ones((2, 2)), 1), (ib.ones(2), 1, "wrap")]:
        with pytest.raises(ValueError, match="convolve"):
            ib.convolve(*arguments)


@pytest.mark.slow_on_gpu
def test_corrcoef(device):
    x = np.random.default_rng(2).normal(size=(3, 18))
    for m, options in itertools.product([x, x.view(complex), x[0]], [{}, {"rowvar": False}]):
        np.testing.assert_allclose(
            ib.corrcoef(ib.asarray(m), **options), np.corrcoef(m, **options), atol=1e-15
        )
    got = np.corrcoef(ib.asarray(x[0] * 2.0**600), ib.asarray(x[1:] * 2.0**-600))
    assert_same(got, ib.corrcoef(ib.asarray(x)).get())
    assert_same(got.diagonal(), np.ones(3))
    assert math.isnan(ib.corrcoef(ib.full(18, 0.1), ib.asarray(x[0]))[0, 1].item())
    assert ib.corrcoef(ib.arange(3) + 2**60, -ib.arange(3))[0, 1].item() == -1
