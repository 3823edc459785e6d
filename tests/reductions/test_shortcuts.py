"""Reductions that skip repeated values, or that sum both parts of complex columns in one pass."""

import math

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
