"""`polyfit` against NumPy where that is well conditioned, and otherwise against mpmath."""

import isobit as ib
import mpmath
import numpy as np
import pytest
from support import assert_same


def fit(x, y, degree, w=None, **options):
    return ib.polyfit(ib.asarray(x), ib.asarray(y), degree, w=None if w is None else ib.asarray(w), **options)


def exact_fit(x, y, degree, w):
    with mpmath.workdps(400):
        a = mpmath.matrix(
            [[mpmath.mpf(v) ** k * u for k in range(degree, -1, -1)] for v, u in zip(x, w, strict=True)]
        )
        b = mpmath.matrix([mpmath.mpf(v) * u for v, u in zip(y, w, strict=True)])
        return np.array([float(c) for c in mpmath.lu_solve(a.T * a, a.T * b)])


@pytest.mark.parametrize("options", [{}, {"cov": True}, {"cov": "unscaled"}, {"full": True}])
@pytest.mark.parametrize("shape", [(9,), (9, 4)])
@pytest.mark.parametrize("degree", [0, 1, 3])
def test_numpys_results(shape, degree, options):
    rng = np.random.default_rng(degree)
    x, y = rng.normal(size=9), rng.normal(size=shape).astype("f4")
    for w in (None, rng.uniform(1, 3, 9)):
        got, want = fit(x, y, degree, w, **options), np.polyfit(x, y.astype("f8"), degree, w=w, **options)
        for ours, theirs in zip(got[:4], want[:4], strict=True) if options else [(got, want)]:
            np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-13)
            assert np.shape(ours) == np.shape(theirs)


def test_complex_points():
    x, y = np.random.default_rng(0).normal(size=(2, 7, 2)).view("c16")[..., 0]
    np.testing.assert_allclose(fit(x, y, 2), np.polyfit(x, y, 2), rtol=1e-12)


@pytest.mark.parametrize(
    ("x", "w"),
    [
        (2459000 + np.linspace(0, 0.3, 12), np.ones(12)),
        (np.linspace(1, 2, 12) * 1e-30, np.full(12, 1e100)),
        (np.arange(12.0), np.array([1e6] + [1] * 11)),
    ],
    ids=["dates", "tiny", "a heavy point"],
)
def test_awkward_points_lose_few_digits(x, w):
    y = np.random.default_rng(1).normal(size=12)
    np.testing.assert_allclose(fit(x, y, 3, w), exact_fit(x, y, 3, w), rtol=1e-9)


def test_a_distant_point_of_little_weight_costs_no_digits():
    x, w = np.r_[np.linspace(0, 1, 12), 1e9], np.r_[np.ones(12), 1e-30]
    y = np.random.default_rng(1).normal(size=13)
    np.testing.assert_allclose(fit(x, y, 1, w), exact_fit(x, y, 1, w), rtol=1e-13)


@pytest.mark.parametrize(("ex", "ey", "ew"), [(400, 600, 0), (-200, -600, -600), (100, 0, 900)])
def test_units_change_only_exponents(ex, ey, ew):
    x, y, w = np.random.default_rng(3).uniform(1, 2, (3, 9))
    powers = ex * np.arange(3, -1, -1)
    want, covariance = (part.get() for part in fit(x, y, 3, w, cov=True))
    got = fit(np.ldexp(x, ex), np.ldexp(y, ey), 3, np.ldexp(w, ew), cov=True)
    assert_same(got[0], np.ldexp(want, ey - powers))
    with np.errstate(over="ignore", under="ignore"):
        assert_same(got[1], np.ldexp(covariance, 2 * ey - powers[:, None] - powers))


@pytest.mark.slow_on_gpu
def test_each_pixel_has_its_own_weights_and_the_same_bits_everywhere(device):
    rng = np.random.default_rng(2)
    x, y, w = np.arange(6.0), rng.normal(size=(6, 3, 4)), rng.uniform(1, 2, (6, 3, 4))
    y[2, 0, :2], w[2, 0, 0] = np.nan, 0
    w[1:, 1, 1] = w[2:, 1, 2] = w[:, 1, 3] = 0
    got, covariance = fit(x, y, 1, w, cov=True)
    for pixel in np.ndindex(3, 4):
        column = (slice(None), *pixel)
        used = w[column] > 0
        if pixel in [(0, 1), (1, 1), (1, 3)]:
            assert np.isnan(got[column].get()).all()
        elif pixel == (1, 2):
            np.testing.assert_allclose(got[column], [y[1, 1, 2] - y[0, 1, 2], y[0, 1, 2]])
            assert np.isnan(covariance[:, :, 1, 2].get()).all()
        else:
            want = np.polyfit(x[used], y[column][used], 1, w=w[column][used], cov=True)
            np.testing.assert_allclose(got[column], want[0], rtol=1e-11)
            np.testing.assert_allclose(covariance[(slice(None), *column)], want[1], rtol=1e-11)
    with ib.default_device("cpu"):
        assert_same(got, fit(x, y, 1, w).get())


@pytest.mark.parametrize("seed", range(20))
def test_too_few_distinct_points_are_refused(seed):
    rng = np.random.default_rng(seed)
    degree = seed % 5 + 1
    x = np.repeat(rng.normal(rng.choice([0, 1e3]), 1, degree), 3)
    with pytest.raises(np.linalg.LinAlgError, match="do not determine"):
        fit(x, rng.normal(size=x.size), degree, rng.uniform(0.1, 10, x.size))


def test_nan_and_bad_arguments():
    x = np.arange(4.0)
    for bad in (np.nan, np.inf):
        spoiled = np.where(x == 1, bad, x)
        for result in (fit(spoiled, x, 1), fit(x, spoiled, 1), fit(x, x, 1, spoiled)):
            assert not np.isfinite(result.get()).any()
    for call, error, message in [
        (lambda: fit(x, x, 4), np.linalg.LinAlgError, "4 points"),
        (lambda: fit(x, x, 1, 0 * x), np.linalg.LinAlgError, "do not determine"),
        (lambda: fit(x, x, -1), ValueError, "deg"),
        (lambda: fit(x, x[1:], 1), TypeError, "a row of y"),
        (lambda: fit(x, x, 1, x[1:]), TypeError, "`w` has shape"),
        (lambda: fit(x, x, 3, cov=True), ValueError, "more points"),
        (lambda: fit(x, x, 1, cov="scaled"), ValueError, "cov"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("degree", [12, 17, 21, 25, 30])
def test_coefficients_are_right_or_refused(degree):
    x = np.linspace(0, 1, 60)
    smooth, noise = np.sin(3 * x), np.random.default_rng(0).normal(size=60)
    both = fit(x, np.c_[smooth, noise], degree).get()
    assert np.isfinite(both[:, 1]).all()
    if degree > 20:
        assert np.isnan(both[:, 0]).all()
        with pytest.raises(np.linalg.LinAlgError, match="swamp"):
            fit(x, smooth, degree)
    else:
        np.testing.assert_allclose(both[:, 0], exact_fit(x, smooth, degree, np.ones(60)), rtol=0, atol=1e-4)


def test_coefficients_of_zero_are_not_refused():
    for y in ([0.0, 0, 0, 0], [1.0, -1, -1, 1]):
        np.testing.assert_allclose(fit(np.arange(4.0), y, 1), [0, 0], atol=1e-15)
