"""Reductions that skip repeated values or zeros, or that sum both parts of complex columns in one pass."""

import math
import statistics
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest


@pytest.mark.parametrize("name", ["any", "all", "max", "sum", "mean"])
def test_reductions_of_a_broadcast_array(device, name):
    values = np.random.default_rng(0).integers(0, 30, (3, 1, 40))
    values[1] = 0
    shape = (2, 3, 64, 40)
    x = ib.broadcast_to(ib.asarray(values, device=device), shape)
    for axis in (2, 3, (0, 2), (2, 3), None):
        want = getattr(np, name)(np.broadcast_to(values, shape), axis=axis)
        np.testing.assert_array_equal(getattr(ib, name)(x, axis=axis).get(), want, strict=True)


def test_complex_columns_are_summed_exactly(device):
    rng = np.random.default_rng(1)
    parts = np.ldexp(rng.standard_normal((64, 74)), rng.integers(-80, 80, (64, 74)))
    parts[3, 0], parts[4, 3] = np.inf, np.nan
    sums = np.array([math.fsum(column) for column in parts.T])
    x = ib.asarray(parts.view(np.complex128), device=device)
    np.testing.assert_array_equal(ib.sum(x, axis=0).get().view(float), sums)
    np.testing.assert_array_equal(ib.mean(x, axis=0).get().view(float), sums / 64)
    np.testing.assert_array_equal(ib.sum(x[::-1, 1:5], axis=0).get().view(float), sums[2:10])


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("width", [3, 130])
def test_moments_of_integers_whose_high_halves_come_and_go(device, dtype, width):
    limits, rng = np.iinfo(dtype), np.random.default_rng(2)
    x = rng.integers(0, min(limits.max, 2**32 - 1), (700, width), dtype, endpoint=True)
    x[:5], x[400, 0], x[401, 0], x[690, 1] = 0, limits.min, limits.max, limits.max
    for values, axis in ((x, 0), (x.T.copy(), 1)):
        ours = ib.asarray(values, device=device)
        columns = [[Fraction(n) for n in column] for column in x.T[:3].tolist()]
        assert ib.mean(ours, axis=axis).get()[:3].tolist() == [float(statistics.mean(c)) for c in columns]
        assert ib.var(ours, axis=axis).get()[:3].tolist() == [float(statistics.pvariance(c)) for c in columns]
