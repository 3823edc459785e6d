"""Reductions over any axes and layout. test_exact_sums.py covers rounding."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, FLOATS, INTEGERS, assert_same, layouts, ordinary, random_bits

NAMES = ["sum", "mean", "min", "max", "any", "all", "count_nonzero"]


def whole_numbers(dtype, shape):
    """Sums of these are exact in NumPy too."""
    return np.round(ordinary(dtype, shape)) + 0 if np.dtype(dtype).kind in "fc" else ordinary(dtype, shape)


def axis_sets(ndim):
    return [axes for count in range(ndim + 1) for axes in itertools.combinations(range(ndim), count)]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", NAMES)
def test_every_dtype(sample, name):
    for dtype in sample(DTYPES, 6):
        host = whole_numbers(dtype, (4, 8, 2))
        for axis, keepdims in itertools.product([None, 0, -2, (0, 2)], [False, True]):
            got = getattr(ib, name)(ib.asarray(host), axis, keepdims=keepdims)
            want = np.asarray(getattr(np, name)(host, axis, keepdims=keepdims))
            assert_same(got, want, (dtype, axis))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    "shape",
    [(), (1,), (70_001,), (3, 5000), (5000, 3), (17, 1500), (200, 200), (5, 33, 7), (2, 130, 3, 9)],
    ids=str,
)
@pytest.mark.parametrize(("name", "dtype"), [("sum", "f4"), ("sum", "f8"), ("sum", "i2"), ("max", "f4")])
def test_every_set_of_axes_and_layout(device, name, dtype, shape):
    host = whole_numbers(dtype, shape)
    for x, axes in itertools.product(layouts(host), axis_sets(len(shape))):
        assert_same(getattr(x, name)(axes), getattr(host, name)(axes), (x.strides, axes))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", INTEGERS)
@ib.unchecked_integers()
def test_integer_sums_wrap_as_numpys_do(device, dtype):
    host = random_bits(dtype, 30_000).reshape(3, -1)
    assert_same(ib.asarray(host).sum(), host.sum())
    assert_same(ib.asarray(host).sum(0, dtype="int8"), host.sum(0, dtype="int8"))


def test_counts_past_a_narrow_accumulator(device):
    assert int(ib.count_nonzero(ib.ones(200_000, bool))) == 200_000
    assert int(ib.full(200_000, 65_535, "uint16").sum()) == 200_000 * 65_535


@pytest.mark.parametrize("dtype", FLOATS)
def test_extremes_of_nan_and_of_zeros(device, dtype):
    for place in (0, 1500, 2999):
        host = np.zeros(3000, dtype)
        host[place] = -0.0
        assert_same(ib.asarray(host).min(), host[place])
        assert_same(ib.asarray(-host).max(), -host[place])
        host[place] = -np.nan
        assert_same(ib.asarray(host).min(), np.array(np.nan, dtype))
        assert_same(ib.asarray(host).max(), np.array(np.nan, dtype))


def test_empty_axes(device):
    x = ib.zeros((3, 0), "float32")
    assert_same(x.sum(1), np.zeros(3, "float32"))
    assert (bool(x.all()), bool(x.any()), x.max(0).shape) == (True, False, (0,))
    with pytest.warns(RuntimeWarning, match="empty slice"):
        assert_same(x.mean(), np.float32(np.nan))
    with pytest.raises(ValueError, match="zero-size"):
        x.min(1)


def test_out(device):
    x, out = ib.asarray([[1, 2], [3, 4]]), ib.zeros(2)
    assert x.sum(0, out=out) is out
    assert out.tolist() == [4, 6]
    assert x.max(0, out=x[0]).tolist() == [3, 4]
    with pytest.raises(ValueError, match="shape"):
        x.sum(out=out)


def test_bad_axes(device):
    with pytest.raises(np.exceptions.AxisError):
        ib.ones(2).sum(1)
    with pytest.raises(ValueError, match="repeated"):
        ib.ones((2, 2)).sum((0, -2))


@pytest.mark.parametrize("columns", [3, 300])
def test_any_and_all_stop_only_once_every_column_is_decided(device, columns):
    host = np.ones((3001, columns), bool)
    host[:-1, 1] = False
    x = ib.asarray(host)
    assert x.any(0).get().all()
    assert not (~x).all(0).get().any()
    assert_same(ib.logical_xor.reduce(x[1:], 0), np.logical_xor.reduce(host[1:], 0))
