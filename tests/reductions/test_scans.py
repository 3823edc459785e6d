"""Running sums and products, against their stated order and against exact values."""

import functools
import itertools
import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from oracles.reductions import in_the_stated_order
from support import DTYPES, assert_same, layouts, ordinary, random_bits, rounded

LENGTHS = [1, 2, 255, 256, 257, 512, 1000, 65_536, 65_537, 66_000, 140_000]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_float_cumsum_follows_the_stated_order(device, dtype, length):
    host = ordinary(dtype, length)
    assert_same(ib.cumsum(ib.asarray(host)), in_the_stated_order(host.astype(float)).astype(dtype))


@pytest.mark.parametrize("shape", [(3, 600), (70, 300), (2, 257, 3)], ids=str)
def test_any_axis_and_layout(device, shape):
    host = ordinary("float64", shape)
    for x, axis in itertools.product(layouts(host), range(len(shape))):
        assert_same(x.cumsum(axis), np.apply_along_axis(in_the_stated_order, axis, host))
    assert_same(x.cumsum(), in_the_stated_order(host.ravel()))


def test_a_cumsum_of_non_negative_values_never_falls(device):
    rng = np.random.default_rng(0)
    host = rng.random(200_000) * (rng.random(200_000) < 0.2)
    assert (np.diff(ib.cumsum(ib.asarray(host)).get()) >= 0).all()


@pytest.mark.parametrize("shape", [(5, 33), (37, 512), (33, 600), (513, 40), (600, 300)], ids=str)
def test_blocks_of_many_lines(device, shape):
    host = ordinary("float32", shape)
    for axis in 0, 1:
        want = np.apply_along_axis(in_the_stated_order, axis, host.astype(float))
        assert_same(ib.asarray(host).cumsum(axis), want.astype("float32"))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("add", "uint8"), ("maximum", "int16"), ("fmin", "float32"), ("gcd", "int32"), ("logical_xor", "bool")],
)
@pytest.mark.slow_on_gpu(keep=1)
@ib.unchecked_integers()
def test_exact_ops_in_blocks(device, name, dtype):
    host = ordinary(dtype, 66_003)
    for data, axis in (host, 0), (host[:9900].reshape(300, 33), 0), (host[:900].reshape(3, 300), 1):
        got = getattr(ib, name).accumulate(ib.asarray(data), axis, dtype)
        assert_same(got, getattr(np, name).accumulate(data, axis, dtype))


def test_a_product_carries_its_exponent_through_every_level(device):
    exponents = np.where(np.arange(66_000) < 33_000, 100, -100)
    got = ib.cumprod(ib.asarray(2.0**exponents, "float32"))
    totals = np.cumsum(exponents)
    assert_same(got, np.where(totals > 100, np.inf, 2.0 ** np.minimum(totals, 100)).astype("float32"))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("place", [1, 255, 256, 999])
def test_a_cumsum_reports_an_overflow_at_any_step(device, dtype, place):
    host = np.zeros(1000, dtype)
    host[0], host[place] = np.iinfo(dtype).max - 1, 1
    assert_same(ib.asarray(host).cumsum(), host.cumsum())
    host[place] = 2
    with pytest.raises(ib.IntegerOverflowError, match="cumsum"):
        ib.asarray(host).cumsum()


@pytest.mark.slow_on_gpu
def test_dtypes(sample):
    for dtype, name in sample(itertools.product(DTYPES, ["cumsum", "cumprod", "prod"]), 10):
        host = np.array([[1, 2, 3], [0, 1, 2]], dtype)
        assert_same(getattr(ib, name)(ib.asarray(host), 1), getattr(np, name)(host, 1), (name, dtype))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("length", [300, 70_000])
@ib.unchecked_integers()
def test_integer_scans_wrap(device, length):
    host = random_bits("int64", length) | 1
    for name in ("add", "multiply", "maximum", "bitwise_xor"):
        assert_same(getattr(ib, name).accumulate(ib.asarray(host)), getattr(np, name).accumulate(host))
    assert_same(ib.prod(ib.asarray(host)), host.prod())


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_a_product_cannot_overflow_on_the_way(device, dtype):
    assert complex(ib.prod(ib.asarray([2, 0.5] * 4096, dtype))) == 1
    x = ib.asarray([2.0**100] * 300 + [2.0**-100] * 300, dtype)
    assert complex(x.prod()) == complex(x[::-1].prod()) == 1
    assert x.cumprod()[[0, 299, -2, -1]].tolist() == [2.0**100, math.inf, 2.0**100, 1]


@pytest.mark.slow_on_gpu
def test_products_are_close_to_the_exact_ones(device):
    host = np.exp(ordinary("float64", 700) / 20) * np.tile([1, -1], 350)
    exact = [float(p) for p in itertools.accumulate(map(Fraction, host), lambda a, b: a * b)]
    bound = len(host) * np.finfo(float).eps / 2
    np.testing.assert_allclose(ib.asarray(host).cumprod().get(), exact, bound)
    np.testing.assert_allclose(float(ib.asarray(host).prod()), exact[-1], bound)
    z = np.exp(1j * host)
    np.testing.assert_allclose(ib.asarray(z).cumprod().get(), np.cumprod(z.astype(np.clongdouble)), 3 * bound)


def test_special_values_in_products(device):
    rows = [[0, np.inf], [-0.0, 3], [np.nan, 0], [-np.inf, 5e-324], [5e-324, 2]]
    assert_same(ib.asarray(rows).prod(1), [np.nan, -0.0, np.nan, -np.inf, 1e-323])


def test_the_standards_names(device):
    x = ib.asarray([[1, 2], [3, 4]])
    assert ib.cumulative_sum(x, axis=1, include_initial=True).tolist() == [[0, 1, 3], [0, 3, 7]]
    assert ib.cumulative_prod(x[0, :0], include_initial=True).tolist() == [1]
    assert ib.cumsum(x, 0, out=x).tolist() == x.tolist() == [[1, 2], [4, 6]]
    with pytest.raises(ValueError, match="needs `axis`"):
        ib.cumulative_sum(x)


def product_in_the_stated_order(line):
    """Each step is rounded to 53 bits, with no limit on the exponent."""

    def times(a, b):
        scale = Fraction(2) ** ((a * b).numerator.bit_length() - (a * b).denominator.bit_length())
        return Fraction(float(a * b / scale)) * scale

    values = list(map(Fraction, line.tolist()))
    ends = [functools.reduce(times, values[k : k + 256]) for k in range(0, len(values), 256)]
    return rounded(functools.reduce(times, ends), line.dtype)


@pytest.mark.parametrize("shape", [(43, 14), (9, 2100), (1100, 2)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_many_products_side_by_side_on_the_cpu(dtype, shape):
    """The factors have every exponent, in pairs that nearly cancel. Line 0 starts with the smallest ones."""
    rng, info = np.random.default_rng(5), np.finfo(dtype)
    exponents = rng.integers(0, info.maxexp - 1, (shape[0], shape[1] // 2))
    exponents[0] = info.maxexp - 2
    exponents = np.concatenate([-exponents - (exponents > info.maxexp - 9), exponents], 1)
    exponents[1:] = rng.permuted(exponents[1:], axis=1)
    lines = np.ldexp(rng.choice([-1, 1], shape) * 2 ** rng.uniform(-0.5, 0.5, shape), exponents).astype(dtype)
    lines[:2] = abs(lines[:2])
    lines[0, : shape[1] // 2] *= 2
    lines[1, 0] = info.smallest_subnormal
    lines[2:6] = 1
    lines[2:6, :2] = [-0.0, 3], [np.inf, -2], [0, np.inf], [-np.nan, 1]
    want = np.array([1 if 2 <= k < 6 else product_in_the_stated_order(x) for k, x in enumerate(lines)], dtype)
    want[2:6] = -0.0, -np.inf, np.nan, np.nan
    assert_same(ib.asarray(lines, device="cpu").prod(1), want)
    assert_same(ib.asarray(np.ascontiguousarray(lines.T), device="cpu").prod(0), want)
