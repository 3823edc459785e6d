"""`cov`, against NumPy, and against rational arithmetic where NumPy loses digits."""

from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import assert_each_raises

rng = np.random.default_rng(0)
X, Y = rng.standard_normal((2, 3, 40))
COUNTS, WEIGHTS = rng.integers(0, 4, 40), rng.random(40)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "arguments",
    [
        {"m": X},
        {"m": X[0]},
        {"m": X[:1].T, "rowvar": False},
        {"m": X.T, "y": Y[0], "rowvar": False, "bias": True},
        {"m": X + 1j * Y, "ddof": 3},
        {"m": (X * 9).astype("i1"), "fweights": COUNTS},
        {"m": X.astype("f4"), "aweights": WEIGHTS, "ddof": 2},
        {"m": X, "y": Y, "fweights": COUNTS, "aweights": WEIGHTS},
        {"m": rng.standard_normal((40, 5000))},
    ],
)
def test_against_numpy(device, arguments):
    own = {k: ib.asarray(x, device=device) if isinstance(x, np.ndarray) else x for k, x in arguments.items()}
    np.testing.assert_allclose(ib.cov(**own).to_numpy(), np.cov(**arguments), rtol=0, atol=1e-13, strict=True)
    np.testing.assert_array_equal(own["m"].to_numpy(), arguments["m"])


NEAR = 2.0**52 + np.array([0, 1, 1])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("x", "weights", "ddof"),
    [
        (NEAR, [1, 1, 1], 1),
        (NEAR, [1, 1e-20, 3e-20], 1),
        (NEAR, [1e-300, 2e-300, 1e-300], 1),
        (NEAR, [3, 1e-320, 0], 1),
        (NEAR, [0.3, 0.3, 1e-30], 2),
        ([0, 1e-20, 0], [1, 1e-300, 0], 1),
        ([0, 1e300, 0], [1e200, 1e-200, 0], 0),
        ([1e-5, 3e-5, 1e300], [1, 1, 0], 1),
        ([1e154, -1e154] * 9, None, 1),
        ([2**62, 2**62 + 1, 2**62 + 700], None, 1),
        ([2**64 - 1, 2**64 - 2, 2**64 - 9], [1, 2, 3], 1),
    ],
)
def test_a_small_spread_and_lopsided_weights(device, x, weights, ddof):
    x = np.asarray(x)
    pairs = [(Fraction(w), Fraction(v)) for w, v in zip(weights or [1] * len(x), x.tolist(), strict=True)]
    total = sum(w for w, _ in pairs)
    mean = sum(w * value for w, value in pairs) / total
    expected = sum(w * (value - mean) ** 2 for w, value in pairs) / (
        total - ddof * sum(w * w for w, _ in pairs) / total
    )
    got = np.cov(
        ib.asarray(x, device=device), ddof=ddof, aweights=weights and ib.asarray(weights, device=device)
    )
    assert got.item() == pytest.approx(float(expected), rel=2**-50, abs=0)


@pytest.mark.parametrize(
    ("weights", "ddof"), [([0.4, 0.1, 0.1], 2), ([0.1] * 3, 3), ([0.7] * 3, 3), ([3, 0, 0], 1)]
)
def test_weights_that_leave_no_freedom_give_nan(weights, ddof):
    x, weights = (ib.asarray(values, device="cpu") for values in ([1, 2, 4], weights))
    assert ib.isnan(ib.cov(x, aweights=weights, ddof=ddof)).item()


def test_repeats_of_one_heavy_observation_that_ddof_cancels():
    x, counts, weights = (ib.asarray(values, device="cpu") for values in ([0, 1], [3, 2], [0.1, 1e-70]))
    assert ib.cov(x, fweights=counts, aweights=weights, ddof=3).item() == pytest.approx(0.5, rel=2**-50)


def test_a_weighted_covariance_is_hermitian():
    got = ib.cov(ib.asarray(X + 1j * Y, device="cpu"), aweights=ib.asarray(WEIGHTS, device="cpu")).to_numpy()
    np.testing.assert_array_equal(got, got.conj().T)


def test_too_few_observations_and_bad_arguments():
    x = ib.asarray(X, device="cpu")
    assert all(ib.isnan(ib.cov(x[:, :count])).all() for count in (0, 1))
    assert ib.cov(x, dtype=ib.float32).dtype == ib.float32
    assert_each_raises(
        (lambda: ib.cov(x[None]), ValueError, "at most 2"),
        (lambda: ib.cov(x, x[:, 1:]), ValueError, "y has 39"),
        (lambda: ib.cov(x, aweights=x[0]), ValueError, "negative"),
        (lambda: ib.cov(x, aweights=x[0, 1:]), ValueError, "40 observations"),
        (lambda: ib.cov(x, fweights=abs(x[0])), TypeError, "whole numbers"),
        (lambda: ib.cov(x, aweights=ib.where(x[0] > 0, 1e300, 1e-300)), ValueError, "times smaller"),
        (lambda: ib.cov(x, dtype=int), TypeError, "int64"),
    )
