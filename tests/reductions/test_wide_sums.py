"""Sums whose values span too many exponents for two doubles, and layouts that are read in place.

Both back ends first bound what they leave out, and add again exactly if that bound leaves the rounding open.
The oracle is rational arithmetic.
"""

from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from oracles.reductions import whole_numbers
from support import assert_same, rounded

WIDE = ["float32", "float64"]


def moments(line, dtype):
    xs, n = whole_numbers(line), len(line)
    total, squares = Fraction(sum(xs), 2**1074), Fraction(sum(x * x for x in xs), 2**2148)
    return [rounded(value, dtype) for value in (total, squares, (n * squares - total**2) / n**2)]


def assert_exact_moments(lines):
    want = np.array([moments(line, lines.dtype) for line in lines]).T
    for x, axis in ((ib.asarray(lines), 1), (ib.asarray(np.ascontiguousarray(lines.T)), 0)):
        assert_same(x.sum(axis), want[0], axis)
        assert_same(ib.vecdot(x, x.copy(), axis=axis), want[1], axis)
        assert_same(x.var(axis), want[2], axis)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(1, 13_001), (3, 700), (131, 21)])
@pytest.mark.parametrize("dtype", WIDE)
def test_gaussians_whose_tails_underflow(device, dtype, shape):
    distances = np.random.default_rng(1).uniform(0, 15 if dtype == "float32" else 39, shape)
    assert_exact_moments(np.exp(-(distances**2) / 2).astype(dtype))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", [(2, 13_001), (131, 21)])
@pytest.mark.parametrize("dtype", WIDE)
def test_the_smallest_value_breaks_a_tie(device, dtype, shape):
    """Each line has 1, half its last place, larger values that cancel, and a speck of either sign."""
    rng = np.random.default_rng(2)
    info, pairs = np.finfo(dtype), (shape[1] - 3) // 2
    lines = np.empty(shape, dtype)
    lines[:, :pairs] = np.ldexp(
        rng.uniform(1, 2, (shape[0], pairs)), rng.integers(-120, 4, (shape[0], pairs))
    )
    lines[:, pairs:-3] = -lines[:, :pairs]
    lines[:, -3:] = 1, info.eps / 2, info.smallest_subnormal
    lines[::2, -1] *= -1
    lines = rng.permuted(lines, axis=1)
    assert_same(ib.asarray(lines).sum(1), np.resize(np.array([1, 1 + info.eps], dtype), len(lines)))
    assert_exact_moments(lines)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", WIDE)
def test_a_scale_that_changes_along_the_lines(device, dtype):
    """The place to split at is guessed from the values before, and here it is often wrong."""
    rng = np.random.default_rng(3)
    for lines, length, stretch in ((1, 20_000, 700), (129, 43, 8)):
        scales = np.repeat(2.0 ** rng.integers(-30, 30, length), stretch)[:length]
        assert_exact_moments((rng.normal(size=(lines, length)) * scales).astype(dtype))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", WIDE)
def test_one_infinity_among_values_that_are_read_in_place(device, dtype):
    for place in (0, 5000, 17_000, 19_999):
        host = np.ones(20_000, dtype)
        host[place] = np.inf
        assert_same(ib.asarray(host).sum(), np.array(np.inf, dtype), place)
        assert_same(ib.asarray(host).reshape(100, 200).sum(0), host.reshape(100, 200).sum(0), place)
        host[place - 9000] = -np.inf
        assert_same(ib.asarray(host).sum(), np.array(np.nan, dtype), place)
