"""The standard error of a stack."""

import copy
import pickle
import runpy
from fractions import Fraction
from pathlib import Path

import isobit as ib
import numpy as np
import pytest
from scipy import stats
from support import assert_same

CASES = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "stack_errors.py"))["CASES"]


def frames(count, pixels=40):
    rng = np.random.default_rng(count)
    return np.where(rng.random((count, pixels)) < 0.1, np.nan, rng.normal(100, 3, (count, pixels)))


@pytest.mark.parametrize("count", [3, pytest.param(8, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CASES)
def test_the_error_is_the_true_scatter(case, count):
    """A std of n values is known to 1 / sqrt(2n). This allows four times that, and 1% for the model."""
    block = getattr(CASES[case], "keywords", {}).get("block", 1)
    side = 192 if block == 1 else 512
    with ib.default_device("cpu"):
        ratio = CASES[case](count, side**2)
    assert ratio == pytest.approx(1, abs=0.01 + 4 / (2**0.5 * side / block))


def test_the_error_of_a_mean_is_scipys(device):
    cube = frames(5)
    stack = ib.stats.combine(ib.asarray(cube))
    assert stack._error is None
    np.testing.assert_allclose(stack.error.get(), stats.sem(cube, nan_policy="omit"), rtol=1e-14)
    assert stack.error_for_sums is stack.error


def test_an_outlier_does_not_raise_the_error_of_a_median(device):
    cube = np.random.default_rng(0).normal(100, 3, (7, 4000)).astype(np.float32)
    cube[2] += 5000
    stack = ib.stats.combine(ib.asarray(cube), "median")
    assert (stack.count.get() == 7).all()
    np.testing.assert_allclose(stack.scatter.get(), cube.std(0), rtol=1e-5)
    assert np.mean(stack.error.get() ** 2) ** 0.5 == pytest.approx(np.median(cube, 0).std(), rel=0.1)


def exact_variance(values, weights, inverse_variance):
    pairs = [(Fraction(x), Fraction(w)) for x, w in zip(values, weights, strict=True) if np.isfinite(x)]
    total = sum(w for _, w in pairs)
    mean = sum(x * w for x, w in pairs) / total
    factors = [(w / total) ** 2 / (1 - (1 if inverse_variance else 2) * w / total) for _, w in pairs]
    squares = sum(c * (x - mean) ** 2 for c, (x, _) in zip(factors, pairs, strict=True))
    return float(squares / (1 if inverse_variance else 1 + sum(factors)))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(("count", "inverse_variance"), [(12, False), (12, True), (70, False), (600, False)])
def test_weighted_errors_follow_the_formula_with_the_same_bits_everywhere(device, count, inverse_variance):
    cube, weights = frames(count, 3) + 1e9, np.linspace(1, 2, count)
    ours, on_the_cpu = (
        ib.stats.combine(ib.asarray(cube, device=d), weights=weights, inverse_variance=inverse_variance).error
        for d in (device, "cpu")
    )
    want = [exact_variance(line, weights, inverse_variance) for line in cube.T]
    np.testing.assert_allclose(ours.get() ** 2, want, rtol=1e-11)
    assert_same(ours, on_the_cpu.get())


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_weighted_errors_scale_with_the_values(size):
    cube, weights = ib.asarray(frames(9), device="cpu"), np.linspace(1, 1.1, 9)
    errors = [ib.stats.combine(cube * k, weights=weights * k).error.get() / k for k in (1, size)]
    np.testing.assert_allclose(*errors, rtol=1e-12)


def test_an_error_that_cannot_be_known_is_nan():
    cube = ib.asarray([[1.0, 1, np.nan], [3, np.nan, np.nan]], device="cpu")
    for options in (
        {},
        {"method": "median"},
        {"weights": [2, 2]},
        {"weights": [1, 1], "inverse_variance": True},
    ):
        np.testing.assert_allclose(ib.stats.combine(cube, **options).error.get(), [1, np.nan, np.nan])
    assert np.isnan(ib.stats.combine(cube, weights=[1, 2]).error.get()).all()
    assert np.isnan(ib.stats.Combined(*ib.stats.combine(cube)).error.get()).all()
    with pytest.raises(ValueError, match="there are none"):
        ib.stats.combine(cube, inverse_variance=True)


@pytest.mark.parametrize("options", [{"method": "median", "sigma": 3}, {"weights": [1, 2, 2, 2, 2]}])
def test_the_error_survives_pickling_and_dask(options):
    import dask.array as da

    cube = ib.asarray(frames(5), device="cpu")
    stack = ib.stats.combine(cube, **options)
    copies = [pickle.loads(pickle.dumps(stack, protocol)) for protocol in (2, 5)] + [copy.deepcopy(stack)]
    assert np.isfinite(stack.error.get()).sum() > 35
    for other in copies:
        assert_same(other.error, stack.error.get())
    assert_same(ib.dask.combine(da.from_array(cube, (2, 25)), **options).error.compute(), stack.error.get())
