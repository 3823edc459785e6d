"""Reductions take other paths as lines grow and their values spread. The oracle is rational arithmetic."""

from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import assert_same, rounded

SHAPES = [(70, 23), (70, 24), (90, 41), (7, 700), (3, 2049)]


def both_ways(host):
    """The rows as contiguous lines and as strided lines, each with its axis."""
    return (ib.asarray(host), 1), (ib.asarray(host.T), 0)


def rationals(host):
    return np.array([[Fraction(x) for x in line] for line in host.tolist()])


def drifting(rng, shape, bits):
    """Every significand is full, and the sizes change by so many bits along each line."""
    values = rng.choice([-1, 1], shape) * rng.uniform(1, 2, shape)
    return np.ldexp(values, np.linspace(0, bits, shape[1]).astype(int))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("bits", [0, 17, 21, 24, 27, 33, 45])  # about where one or two doubles stop sufficing
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_what_is_left_when_the_rest_cancels(device, dtype, bits):
    rng = np.random.default_rng(bits)
    for lines, length in SHAPES[1:]:
        half = abs(drifting(rng, (lines, length // 2), bits)).astype(dtype)
        host = np.hstack([half, -half[:, 1:]])
        factors = np.hstack([half, half[:, 1:]])
        for (x, axis), (y, _) in zip(both_ways(host), both_ways(factors), strict=True):
            assert_same(x.sum(axis), half[:, 0], length)
            assert_same(ib.vecdot(x, y, axis=axis), half[:, 0] ** 2, length)
            assert_same(ib.vecdot(x, ib.ones_like(x), axis=axis, dtype="float64"), half[:, 0].astype(float))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_one_small_value_survives_at_every_distance(device, dtype):
    """Large equal values use every bit of a row's partial sums, until the line's other row cancels them."""
    rng = np.random.default_rng(0)
    large, factor = rng.uniform(1.9, 2, (30, 1)).astype(dtype), np.array(1.97, dtype)
    y = ib.full((2, 32), factor)
    y[1, 0] = 1
    for bits in range(56):
        host = np.stack([large, -large]).repeat(32, 2)
        host[0, :, 0], host[1, :, 0] = np.ldexp(rng.uniform(1, 2, 30), -bits), 0
        lines, small = ib.asarray(host).swapaxes(0, 1), host[0, :, 0]
        assert_same(lines.sum((1, 2), "float64"), small.astype(float), bits)
        lines[:, 1, 0] = ib.asarray(-small * factor)  # which leaves only the product's last bits
        exact, nearest = rationals(np.stack([small, small * factor]))
        errors = exact * Fraction(float(factor)) - nearest
        assert_same(ib.tensordot(lines, y), errors.astype(dtype), bits)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("bits", [0, 12, 30])
def test_float32_means_and_variances(device, bits):
    for shape in SHAPES:
        host = drifting(np.random.default_rng(bits), shape, bits).astype("float32")
        exact = rationals(host)
        means = exact.sum(1) / shape[1]
        variances = (exact * exact).sum(1) / shape[1] - means * means
        for x, axis in both_ways(host):
            for dtype in ("float32", "float64"):
                assert_same(x.mean(axis, dtype), [rounded(mean, dtype) for mean in means], shape)
                assert_same(x.var(axis, dtype), [rounded(spread, dtype) for spread in variances], shape)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", SHAPES)
def test_extremes_with_nan_and_zeros(device, dtype, shape):
    host = np.full((5, shape[1]), -np.inf, dtype)
    host[0, -1], host[1] = -np.nan, np.nan
    host[2, 5], host[3, 5:7] = -0.0, (0.0, -0.0)
    for sign, extreme, without_nan in ((1, ib.maximum, ib.fmax), (-1, ib.minimum, ib.fmin)):
        low, zero = -sign * np.inf, sign * 0.0
        for x, axis in both_ways(host * sign):
            assert_same(extreme.reduce(x, axis), np.array([np.nan, np.nan, -zero, zero, low], dtype))
            assert_same(without_nan.reduce(x, axis), np.array([low, np.nan, -zero, zero, low], dtype))


def test_any_and_all_see_the_last_element_and_every_fault(device):
    flags = ib.zeros((3, 300_000), bool)
    flags[0, 0] = flags[1, -1] = True
    assert flags.any(1).tolist() == [True, True, False]
    assert (~flags).all(1).tolist() == [False, False, True]
    divisors = ib.ones(300_000, int)
    divisors[-1] = 0
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        ib.fuse(lambda x: (1 // x).any())(divisors)


def test_copies_of_transposed_arrays_keep_numpys_order(device):
    host = np.arange(12.0).reshape(3, 4).T
    x = ib.asarray(host.T).T
    for work in (
        lambda xp, a: xp.roll(a, 1, 0),
        lambda xp, a: xp.pad(a, 1, "reflect"),
        lambda xp, a: xp.concatenate([a, a], 1),
        lambda xp, a: xp.concatenate([a, a.copy()], 1),
    ):
        assert_same(work(ib, x), work(np, host))
        assert work(ib, x).strides == work(np, host).strides


@pytest.mark.parametrize(
    "view",
    [
        lambda xp, a: xp.broadcast_to(a[:64].T, (1000, 16, 64)),
        lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, 64, 0),
    ],
    ids=["broadcast", "windows"],
)
def test_a_product_does_not_spell_out_repeated_elements(view):
    host, weights = np.arange(1063 * 16.0).reshape(-1, 16), np.arange(64 * 4.0).reshape(64, 4)
    x, y = view(ib, ib.asarray(host, device="cpu")), ib.asarray(weights, device="cpu")
    ib.free_cached_memory("cpu")
    result = x @ y
    assert ib.memory_info("cpu").cached < x.nbytes / 2  # a temporary array would be in the pool by now
    assert_same(result, view(np, host) @ weights)
