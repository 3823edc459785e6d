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


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("weights", [[1, 1, 1], [1, 1e-20, 3e-20], [1e-300, 2e-300, 1e-300]])
def test_a_small_spread_and_lopsided_weights(device, weights):
    x = 2.0**52 + np.array([0, 1, 1])
    pairs = [(Fraction(w), Fraction(value)) for w, value in zip(weights, x, strict=True)]
    total = sum(w for w, _ in pairs)
    mean = sum(w * value for w, value in pairs) / total
    expected = sum(w * (value - mean) ** 2 for w, value in pairs) / (
        total - sum(w * w for w, _ in pairs) / total
    )
    got = np.cov(ib.asarray(x, device=device), aweights=ib.asarray(weights, device=device))
    assert got.item() == pytest.approx(float(expected), rel=2**-50)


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
        (lambda: ib.cov(x, dtype=int), TypeError, "int64"),
    )
