import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, FLOATS, assert_same, operands


@pytest.mark.slow_on_gpu
def test_isclose_is_numpys(sample):
    for dtypes, equal_nan in sample(
        itertools.product(itertools.product(DTYPES, repeat=2), [False, True]), 10
    ):
        a, b = operands(*dtypes)
        with np.errstate(all="ignore"):
            want = np.isclose(a, b, 0.25, 0.5, equal_nan)
        assert_same(ib.isclose(ib.asarray(a), ib.asarray(b), 0.25, 0.5, equal_nan), want, dtypes)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS)
def test_values_on_the_boundary_fall_on_numpys_side(device, dtype):
    b = np.linspace(1, 100, 2000).astype(dtype)
    a = b + (1e-3 + 1e-2 * b)
    want = np.isclose(a, b, 1e-2, 1e-3)
    assert 0 < want.sum() < len(want)
    assert_same(ib.isclose(ib.asarray(a), ib.asarray(b), 1e-2, 1e-3), want)


def test_scalars_and_array_tolerances(device):
    host = np.float32([1, 1.1, np.inf])
    x = ib.asarray(host)
    assert_same(ib.isclose(x, 1), np.isclose(host, 1))
    assert_same(ib.isclose(np.inf, x), np.isclose(np.inf, host))
    assert ib.isclose(x, 1.05, atol=ib.asarray([0.1, 0, 0])).tolist() == [True, False, False]


@pytest.mark.slow_on_gpu
def test_allclose_and_array_equal(device):
    x = ib.asarray([1, np.nan])
    assert ib.allclose(x, x + 1e-9, equal_nan=True) is True
    assert ib.allclose(x, x) is False
    assert ib.allclose(x[:0], 1) is True
    assert ib.array_equal(x, x, equal_nan=True) is True
    assert ib.array_equal(x, x) is False
    assert ib.array_equal(ib.ones(2), ib.ones(2, "int8")) is True
    assert ib.array_equal(ib.ones(2), ib.ones((1, 2))) is False
    assert ib.array_equal(ib.ones(2), ib.ones(3)) is False
    assert ib.array_equal(ib.ones(0), ib.ones(3)) is False
