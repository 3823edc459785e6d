"""A float sum or mean is the exact one, rounded once. The oracle is rational arithmetic."""

import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import COMPLEXES, DATA, FLOATS, assert_same, cancelling, random_bits, rounded


def exact_sum(values):
    return Fraction(
        sum((p << 1074) // q for p, q in (x.as_integer_ratio() for x in values.tolist())), 2**1074
    )


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("dtype", FLOATS)
def test_sum_and_mean_along_either_axis(device, dtype, kind):
    rng = np.random.default_rng(1)
    for lines, length in ((150, 3), (130, 16), (9, 200), (3, 1025), (1, 20_000)):
        host = np.array([DATA[kind](rng, dtype, length) for _ in range(lines)]).astype(dtype)
        totals = [exact_sum(line) for line in host]
        for x, axis in ((ib.asarray(host), 1), (ib.asarray(host.T), 0)):
            assert_same(x.sum(axis), [rounded(total, dtype) for total in totals], length)
            assert_same(x.mean(axis), [rounded(total / length, dtype) for total in totals], length)
            assert_same(x.sum(), rounded(sum(totals), dtype), length)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_million_values_give_the_same_bits_on_every_device(device, dtype):
    rng = np.random.default_rng(2)
    host = (rng.normal(size=10**6) * 10.0 ** rng.integers(-6, 6, 10**6)).astype(dtype)
    want = rounded(exact_sum(host), dtype)
    assert_same(ib.asarray(host).sum(), want)
    assert_same(ib.asarray(np.sort(host)).sum(), want)


def test_threads_and_blocks_merge_what_they_spilled(device):
    host = cancelling(np.random.default_rng(3), "float64", 150_000).reshape(-1, 2)
    assert_same(ib.asarray(host).sum(), rounded(exact_sum(host.ravel()), "float64"))
    assert_same(
        ib.asarray(host).mean(0), [rounded(exact_sum(line) / len(line), "float64") for line in host.T]
    )


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("length", [4, 3000])
def test_infinities_and_nan(device, dtype, length):
    large = np.finfo(dtype).max
    cases = [
        ([np.inf, -large, -large], np.inf),
        ([np.inf, -np.inf, 1], np.nan),
        ([-np.nan, np.inf, 1], np.nan),
    ]
    cases += [([large, large, -np.inf], -np.inf), ([large, large, -large], large), ([-0.0, -0.0, -0.0], 0)]
    host = np.zeros((len(cases), length), dtype)
    host[:, [0, length // 2, -1]] = [values for values, _ in cases]
    want = np.array([total for _, total in cases], dtype)
    assert_same(ib.asarray(host).sum(1), want)
    assert_same(ib.asarray(host.T).sum(0), want)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_parts_are_each_exact(device, dtype):
    part = np.finfo(dtype).dtype
    re, im = (cancelling(np.random.default_rng(seed), part, 999).astype(part) for seed in (4, 5))
    got = ib.asarray(np.stack([re, im], 1).view(dtype)).mean()
    assert_same(got.real, rounded(exact_sum(re) / 999, part))
    assert_same(got.imag, rounded(exact_sum(im) / 999, part))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64"])
def test_the_mean_of_integers_keeps_every_digit(device, dtype):
    host = random_bits(dtype, 7000).reshape(1000, 7)
    assert_same(ib.asarray(host).mean(1), [float(Fraction(sum(row), 7)) for row in host.tolist()])


@pytest.mark.slow_on_gpu
def test_another_dtype_is_reached_in_one_rounding(device):
    x = ib.asarray([1, 2.0**-24, 2.0**-80])
    assert_same(x.sum(dtype="float32"), np.float32(1 + 2.0**-23))
    assert_same(x.sum(out=ib.zeros((), "float32")), np.float32(1 + 2.0**-23))
    tenths = np.full(1000, 0.1, "float32")
    assert float(ib.asarray(tenths).sum(dtype="float64")) == math.fsum(tenths.tolist())


@pytest.mark.parametrize("gap", range(22, 32))
def test_a_stack_at_the_limit_of_plain_addition(device, gap):
    """Each line's last bit is lost if float32 values this far apart are simply added in double."""
    large, small = 2 - 2.0**-23, (1 + 2.0**-23) * 2.0**-gap
    line = np.array([small, *[large] * 7, *[-large] * 7, 0], "float32")
    stack = np.tile(line[:, None], 200)
    stack[3, 0] = np.nan
    assert_same(ib.asarray(stack).sum(0), np.array([np.nan, *[small] * 199], "float32"))


@pytest.mark.parametrize(
    ("dtype", "large", "gaps"),
    [("float32", 2 - 2.0**-23, range(18, 28)), ("float64", 100 + 2.0**-38 - 2.0**-46, range(28, 38))],
)
def test_long_lines_at_the_limit_of_plain_addition(device, dtype, large, gaps):
    """A GPU thread adds the rows of `lines` in order, and reaches `small` when its partial sum is largest."""
    small = np.array([(1 + np.finfo(dtype).eps) * 2.0**-gap for gap in gaps], dtype)
    lines = np.full((256, len(gaps)), large, dtype)
    lines[:8], lines[120] = 1, 0
    lines[128:] = -lines[:128]
    lines[120] = small
    dealt = lines.reshape(-1, 32 // lines.itemsize, len(gaps)).swapaxes(0, 1).reshape(lines.shape)
    assert_same(ib.asarray(np.tile(dealt, 820)).sum(0), np.tile(small, 820))


@pytest.mark.parametrize("spread", [0, 12, 27, 60, 140])
def test_products_of_float32_values_over_any_range(device, spread):
    """A GPU sums them as integers while their exponents lie close. All but the small first one cancel."""
    rng = np.random.default_rng(spread)
    a, b = (rng.normal(size=(2, 9001)) * 2.0 ** rng.integers(-spread, spread // 3 + 1, (2, 9001))).astype(
        "f4"
    )
    a[::7] = 0
    order = rng.permutation(2 * a.size - 1)
    a[0], b[0] = 3, 2.0**-100
    x, y = np.append(a, -a[1:])[order], np.append(b, b[1:])[order]
    assert ib.dot(ib.asarray(x), ib.asarray(y)).item() == 3 * 2.0**-100
    assert ib.dot(ib.asarray(x), ib.asarray(x)).item() == np.float32(math.fsum(x.astype("f8") ** 2))
