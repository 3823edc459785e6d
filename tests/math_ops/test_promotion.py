"""Scalars, `out=` and broadcasting, by NumPy 2's rules."""

import itertools
import operator

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, INTEGERS, assert_same, ordinary, specials

SCALARS = [
    True,
    3,
    2.5,
    1 - 2j,
    np.int8(3),
    np.uint64(3),
    np.float32(2.5),
    np.float64(2.5),
    np.array(3, "i2"),
]


@pytest.mark.slow_on_gpu
def test_python_numbers_are_weak_and_numpy_scalars_are_not(sample):
    for dtype, scalar in sample(itertools.product(DTYPES, SCALARS), 12):
        host = ordinary(dtype, 9)
        assert_same(ib.asarray(host) + scalar, host + scalar, (dtype, scalar))
        assert_same(ib.where(ib.asarray(host) != 0, scalar, ib.asarray(host)), np.where(host, scalar, host))


def test_scalars_alone_give_an_array_on_the_default_device(device):
    assert_same(ib.add(1, 2.5), np.float64(3.5))
    assert ib.sqrt(4).device == device


@pytest.mark.parametrize(
    ("dtype", "number"), [("uint8", -1), ("uint8", 256), ("int64", 2**63), ("int8", 10**30)]
)
def test_a_python_int_that_does_not_fit_is_an_error(device, dtype, number):
    x = ib.ones(2, dtype)
    for attempt in (lambda: x + number, lambda: ib.where(x, x, number), lambda: x.fill(number)):
        with pytest.raises(OverflowError, match=dtype):
            attempt()


@pytest.mark.slow_on_gpu
def test_integers_compare_by_value_with_any_python_int(sample):
    numbers = [-(10**30), -(2**63) - 1, -129, -1, 256, 2**63, 2**64 - 1, 2**64]
    relations = [operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge]
    for dtype, number, relation in sample(itertools.product(INTEGERS, numbers, relations), 10):
        host = specials(dtype)
        assert relation(ib.asarray(host), number).tolist() == [relation(k, number) for k in host.tolist()]


@pytest.mark.parametrize(
    ("first", "second"), [((), (3,)), ((4, 1), (5,)), ((2, 1, 3), (7, 1)), ((0, 3), (1,))]
)
def test_broadcasting(device, first, second):
    a, b = ordinary("float32", first), ordinary("float32", second, 1)
    assert_same(ib.asarray(a) - ib.asarray(b), a - b)


def test_shapes_that_do_not_broadcast_are_named(device):
    with pytest.raises(ValueError, match=r"add: .* \(2, 3\) and \(4,\)"):
        ib.ones((2, 3)) + ib.ones(4)


def test_out_is_filled_and_returned(device):
    x, out = ib.asarray([1.5, 2], "float32"), ib.zeros((3, 2))
    assert ib.add(x, 1, out=out) is ib.add(x, 1, out) is ib.add(x, 1, out=(out,)) is out
    assert out.tolist() == [[2.5, 3]] * 3


def test_the_result_is_rounded_in_its_own_dtype_before_it_is_stored(device):
    a, want = np.float32([0.1]), np.zeros(1)
    assert_same(ib.multiply(ib.asarray(a), 3, out=ib.zeros(1)), np.multiply(a, 3, out=want))


def test_a_bad_out_is_refused_and_left_alone(device):
    out = ib.ones(3, "int32")
    with pytest.raises(TypeError, match=r"float64.*int32.*same_kind"):
        out += 0.5
    with pytest.raises(ValueError, match="shape"):
        out += ib.ones((2, 3), "int32")
    with pytest.raises(ValueError, match="shape"):
        out += ib.ones((1, 3), "int32")
    assert out.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="read-only"):
        ib.add(out, 1, out=out.imag)


def test_wrong_arguments_are_named(device):
    with pytest.raises(TypeError, match="2 operands"):
        ib.add(1)
    with pytest.raises(TypeError, match="'colour'"):
        ib.add(1, 2, colour=3)
    with pytest.raises(TypeError, match=r"'x2'.*not str"):
        ib.add(1, "2")


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_an_angle_that_float64_would_round_gives_nan(device, name):
    function, angles = getattr(ib, name), [3, 2**60 + 256, 2**60 + 1]
    want = [*getattr(np, name)(angles[:2]), np.nan]
    for dtype in ("int64", "uint64"):
        np.testing.assert_allclose(function(ib.asarray(angles, dtype)).get(), want, 2 * np.finfo(float).eps)
    assert np.isnan(function(angles[-1]).item())
