"""`np.errstate` for floats, and Python numbers that a float dtype cannot hold."""

import itertools
import operator

import isobit as ib
import numpy as np
import pytest
from support import assert_same

KINDS = "divide", "over", "invalid"


def raised(work):
    """The kinds of error for which `work()` raises."""

    def raises(kind):
        try:
            with np.errstate(all="ignore", **{kind: "raise"}):
                work()
        except FloatingPointError:
            return True
        return False

    return set(filter(raises, KINDS))


NAMES = "add subtract multiply divide sqrt square reciprocal exp log log1p arctanh arccos sin hypot fmod"


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", NAMES.split())
def test_an_op_raises_what_ieee_754_says(sample, name):
    ours, numpys = getattr(ib, name), getattr(np, name)
    for dtype in sample(["float16", "float32", "float64"], 1):
        largest = np.finfo(dtype).max
        values = np.array([0, 1, -1, 0.25, -3, largest, -largest, np.inf, -np.inf, np.nan], dtype)
        x = ib.asarray(values)
        for places in itertools.product(range(len(values)), repeat=ours.nin):
            cuts = [slice(k, k + 1) for k in places]
            want = raised(lambda: numpys(*(values[cut] for cut in cuts)))  # noqa: B023
            assert raised(lambda: ours(*(x[cut] for cut in cuts))) == want, (dtype, values[list(places)])  # noqa: B023


def _assign(x):
    ib.zeros(2, "float32")[...] = x


# Each takes [1e300, 0].
WORKS = {
    "power": (lambda x: x**-2.5, {"divide"}),
    "complex": (lambda x: (x * 1j) * 1e10, {"over"}),
    "through NumPy": (np.log, {"divide"}),
    "divmod": (lambda x: divmod(1, x), {"divide", "invalid"}),
    "options": (lambda x: ib.divide(1, x, where=x < 1), {"divide"}),
    "left out": (lambda x: ib.divide(1, x, where=x > 1), set()),
    "fused": (ib.fuse(lambda x: ib.sqrt(-x) + x * x), {"over", "invalid"}),
    "astype": (lambda x: x.astype("float32"), {"over"}),
    "integer to float16": (lambda x: ib.asarray([70_000]).astype("float16"), {"over"}),
    "from the host": (lambda x: ib.asarray(x.get(), "float32"), {"over"}),
    "from a list": (lambda x: ib.asarray(x.tolist(), "float32"), {"over"}),
    "full": (lambda x: ib.full(2, 1e300, "float32"), {"over"}),
    "assignment": (_assign, {"over"}),
    "sum": (lambda x: x.sum(dtype="float32"), {"over"}),
    "prod": (lambda x: (x + 1e10).prod(), {"over"}),
    "cumprod": (lambda x: (x + 1e10).cumprod(), {"over"}),
    "dot": (lambda x: x @ x, {"over"}),
    "opposite infinities": (lambda x: ib.where(x > 0, np.inf, -np.inf).sum(), {"invalid"}),
    "a sum that has inf": (lambda x: (x + np.inf).sum(), set()),
    "mean": (lambda x: ib.where(x > 0, np.inf, -np.inf).mean(), {"invalid"}),
    "var": (lambda x: x.var(), {"over"}),
    "divide.reduce": (ib.divide.reduce, {"divide"}),
    "divide.accumulate": (ib.divide.accumulate, {"divide"}),
    "divide.at": (lambda x: ib.divide.at(ib.ones(2), [0, 1], x), {"divide"}),
    "multiply.at": (lambda x: ib.multiply.at(x.copy(), [0], 1e10), {"over"}),
    "a formula's own NaN": (ib.sinc, set()),
    "a formula's own inf": (lambda x: ib.round(x, 20), set()),
}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", WORKS)
def test_errstate_reaches_what_the_caller_asked_for(device, name):
    work, kinds = WORKS[name]
    x = ib.asarray([1e300, 0])
    assert raised(lambda: work(x)) == kinds
    work(x)  # a warning would be an error here


def test_a_float_error_leaves_the_output_whole(device):
    x = ib.asarray([4.0, 0.0])
    with (
        np.errstate(all="raise"),
        pytest.raises(FloatingPointError, match="invalid value encountered in divide"),
    ):
        x /= x
    with np.errstate(all="raise"), pytest.raises(FloatingPointError, match="divide by zero"):
        ib.divide.at(x, [0], 0.0)
    assert x.tolist() == [4, 0]


@pytest.mark.slow_on_gpu
def test_a_result_that_is_rounded_to_zero_is_an_underflow(device):
    x = ib.asarray([1e-200, 0])
    with np.errstate(under="raise"):
        for work in lambda: x * x, lambda: x / 1e200, lambda: ib.exp(x - 800), lambda: x.astype("f4"):
            with pytest.raises(FloatingPointError, match="underflow"):
                work()
        for zeros in x - x, x * 0, x / np.inf, ib.log(x + 1), ib.exp(x - np.inf), x[1:].astype("f4"):
            assert not zeros.any()


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("dtype", "scalars"),
    [
        ("float32", [3e54, 10**50, 1e-50, 1e-44]),
        ("float16", [100_000, 1e-9, 1e-7]),
        ("complex64", [3e54j, 1e-50]),
    ],
)
def test_a_python_number_beyond_the_dtype_keeps_its_value(sample, dtype, scalars):
    info, wide = np.finfo(dtype), np.result_type(dtype, float)
    host = np.array([0, info.tiny, 0.5, info.max / 4], dtype)
    x = ib.asarray(host)
    for scalar, op in sample(itertools.product(scalars, [operator.mul, operator.truediv]), 2):
        with np.errstate(all="ignore"):
            want = op(host.astype(wide), wide.type(scalar)).astype(dtype)
        np.testing.assert_array_equal(op(x, scalar).get(), want, strict=True)


def test_comparisons_with_such_a_number_are_by_value(device):
    x = ib.asarray([0, 1e-40, np.inf], "float32")
    assert_same(x > 1e300, [False, False, True])
    assert_same(x >= 1e-60, [False, True, True])
    assert_same(x == 1e-40, [False, True, False])
