"""Medians and quantiles against NumPy, on each path: registers, shared memory, scratch and selection."""

import itertools
import statistics
import warnings
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from isobit._statistics.quantile_methods import METHODS
from support import FLOATS, INTEGERS, assert_same, layouts, ordinary, random_bits, specials, with_plain_nans

Q = [0, 0.01, 0.25, 1 / 3, 0.5, 0.625, 0.9, 1]


def holes(dtype, shape, seed=0):
    values = ordinary(dtype, shape, seed)
    if values.dtype.kind == "f":
        values[np.random.default_rng(seed).random(shape) < 0.2] = np.nan
    return values


def check(name, host, *args, x=None, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        want = with_plain_nans(getattr(np, name)(host, *args, **options))
        got = getattr(ib, name)(ib.asarray(host) if x is None else x, *args, **options)
    assert_same(got, want, f"{name} {host.dtype} {host.shape} {args} {options}")


@pytest.mark.slow_on_gpu
def test_every_short_length(device, sample):
    for length in [*sample(range(1, 65), 6), 64, 65, 100, 129]:
        check("nanmedian", holes("float32", (length, 37), length), axis=0)
        check("median", ordinary("float32", (37, length), length), axis=1)


def test_the_network_sorts_every_line_of_zeros_and_ones(device):
    for length in (7, 11):
        host = (np.arange(2**length) >> np.arange(length)[:, None] & 1).astype(np.float32)
        got = ib.quantile(ib.asarray(host), np.linspace(0, 1, length), axis=0, method="nearest")
        assert_same(got, np.sort(host, axis=0))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((512, 3), 0), ((3, 513), 1), ((1000, 17), 0), ((4100, 17), 0), ((2, 70_000), 1), ((300_001,), None)],
)
def test_long_lines(device, dtype, shape, axis):
    host = holes(dtype, shape)
    check("nanmedian", host, axis=axis)
    check("median", host, axis=axis)
    check("median", np.nan_to_num(host, nan=1.5), axis=axis)
    if dtype == "float32":
        check("nanquantile", host, [0, 0.3, 1], axis=axis)


def awkward_lines(n, dtype):
    rng = np.random.default_rng(n)
    yield np.full(n, 0.1)
    yield np.arange(n)
    yield np.full(n, np.nan)
    yield np.arange(n) % 2
    yield abs(np.arange(n) - n // 2)
    yield rng.poisson(1000, n) // 50
    yield np.repeat([-1e30, 1e-30], n // 2)  # the two middle values are far apart
    yield np.where(rng.random(n) < 0.999, np.nan, rng.random(n))
    yield 1 + rng.integers(0, 5000, n) * np.finfo(dtype).eps * (rng.random(n) < 0.6)
    yield np.where(rng.random(n) < 0.5, np.inf, -np.inf)
    wild = random_bits(dtype, n)
    yield np.where(abs(wild) < 1e30, wild, 0)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_selection_from_awkward_lines(device, dtype):
    for line in awkward_lines(400_000 if device == "cpu" else 20_000, dtype):
        check("nanmedian", line.astype(dtype))
        check("nanquantile", line.astype(dtype), [0, 0.499999, 1], method="higher")


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_neighbouring_ranks_part_at_each_digit_with_either_sign(device, dtype):
    """A GPU counts the elements' own bits, and lists 64-bit candidates once they are few."""
    rng, width = np.random.default_rng(0), np.dtype(dtype).itemsize
    centre = np.array(1.5 if dtype != "int64" else 2**61, dtype).view(f"i{width}")
    for bits, sign in itertools.product(range(3, 8 * width - 8, 10), (1, -1)):
        near = (centre + rng.integers(-(2**bits), 2**bits, 200)).astype(centre.dtype).view(dtype)
        far = np.repeat(np.array([-(2**62), 2**62], dtype), 17_000)
        host = rng.permutation(np.concatenate([sign * near, far]))
        middle = np.sort(host)[host.size // 2 - 1 :][:2]
        x = ib.asarray(host)
        assert [ib.quantile(x, 0.5, method=side).item() for side in ("lower", "higher")] == middle.tolist()
        if dtype != "int64":
            check("median", host, x=x)


def test_selection_at_every_kind_of_place():
    """Ranks at, between and beyond the ends of the sampled range, on either side of a change of value."""
    rng = np.random.default_rng(0)
    with ib.default_device("cpu"):
        for n, dtype in itertools.product([600, 5000, 200_000], ["float32", "int64"]):
            for values in (2, 3, 40, 3000):
                line = rng.integers(0, values, n).astype(dtype)
                edges = np.flatnonzero(np.diff(np.sort(line)))[:: values // 8 + 1]
                check("quantile", line, np.concatenate([edges, edges + 0.5, edges + 1]) / (n - 1))
        for n in (600, 200_000):
            check("quantile", rng.choice([-(2**63), 0, 2**63 - 1], n), Q, method="higher")


def test_a_misleading_sample_costs_only_time():
    """Whichever places are sampled, some of these lines differ from the rest in most of them."""
    rng = np.random.default_rng(0)
    with ib.default_device("cpu"):
        for _ in range(30):
            blocks = np.repeat(rng.standard_normal(70), 1000) + rng.random(70_000) * 1e-3
            spikes = np.where(np.arange(70_000) % 1029 < 4, 9, blocks)
            for line in (blocks, spikes, np.repeat(rng.standard_normal(17_500), 4)):
                check("quantile", line, rng.random(5))


@pytest.mark.slow_on_gpu
def test_every_dtype(device, sample):
    for dtype, length in sample(itertools.product(["bool", *INTEGERS, *FLOATS], [6, 700]), 2):
        host = ordinary(dtype, (5, length))
        check("median", host, axis=1)
        check("nanmedian", holes(dtype, (5, length)), axis=1)
        check("quantile", host, [0, 1], axis=1)
        for q in (30, 62.5, np.float32(30), [30.0], np.float32([10, 70])) if dtype != "bool" else ():
            check("percentile", host, q, axis=1)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_wide_integers_stay_exact(device, dtype):
    for length in (8, 600):
        host = np.resize(np.concatenate([specials(dtype), random_bits(dtype, 1000)]), (4, length))
        check("quantile", host, Q, axis=1, method="nearest")
    check("quantile", np.array([2**60 + 1, 2**60 + 700, 2**60 + 9000], dtype), Q)


@pytest.mark.slow_on_gpu
def test_every_method(device, sample):
    cases = itertools.product(METHODS, ["float32", "float64", "int16"], ["quantile", "nanquantile"])
    for method, dtype, name in sample(cases, 4):
        for length in (1, 2, 4, 5, 8):
            host = holes(dtype, (length, 40), length)
            host[:, 0] = 1  # NumPy takes the dtype from its first line
            for q in [Q, 0.3, np.float32(Q)] if device == "cpu" else [Q]:
                check(name, host, q, axis=0, method=method)


@pytest.mark.slow_on_gpu
def test_axes_and_layouts(device):
    host = holes("float32", (5, 6, 7, 9))
    axes = [None, 0, 1, -1, (0, 1), (3, 0), (0, 2, 3), (1, 2, 3), ()]
    for x, axis, keepdims in itertools.product(layouts(host), axes, [False, True]):
        check("nanmedian", host, x=x, axis=axis, keepdims=keepdims)
        if keepdims and axis != ():
            check("nanpercentile", host, [10, 50, 75], x=x, axis=axis, keepdims=True)
    check("percentile", np.nan_to_num(host), [[10, 50, 75]], axis=(0, 2))
    check("median", np.float32(3).reshape(()))
    check("quantile", ordinary("float32", (3, 4)), [], axis=0)


def test_windows(device):
    host = holes("float32", (20, 30))
    for size in [(3, 3), (5, 5), (9, 9)]:
        x = ib.sliding_window_view(ib.asarray(host), size)
        check("nanmedian", np.lib.stride_tricks.sliding_window_view(host, size), x=x, axis=(2, 3))


@pytest.mark.parametrize("copies", [1, 33, 301])
def test_minus_zero_ranks_below_zero(device, copies):
    for values, want in [([0.0, -0.0, -0.0], -0.0), ([0.0, -0.0, 0.0], 0.0), ([-np.nan, 1, 2], np.nan)]:
        x = ib.asarray(np.tile(np.float32(values), copies))
        assert_same(ib.median(x), np.float32(want))
        assert_same(ib.quantile(x, 0.5, method="lower"), np.float32(want))


@pytest.mark.slow_on_gpu
def test_nothing_overflows_or_wraps(device):
    for dtype in FLOATS:
        top = np.finfo(dtype).max
        assert_same(ib.median(ib.asarray([top, top], dtype)), top)
        ends, half = ib.asarray([-top, top], dtype), top / 2
        assert_same(ib.percentile(ends, 25), -half)
        assert_same(ib.quantile(ends, [0, 0.5, 0.75, 1]), np.float64([-top, 0, half, top]))
    assert float(ib.quantile(ib.asarray([-100, 100], ib.int8), 0.25)) == -50


def test_next_to_an_infinity(device):
    inf = np.inf
    x = ib.asarray([-inf, 1, 2, 3, inf])
    assert_same(ib.quantile(x, np.linspace(0, 1, 9)), [-inf, -inf, 1, 1.5, 2, 2.5, 3, inf, inf])
    assert_same(ib.percentile(ib.asarray([-inf, inf]), [0, 50, 100]), [-inf, np.nan, inf])
    assert_same(ib.percentile(ib.asarray([inf, inf]), [0, 30, 70]), [inf] * 3)


def test_each_method_beside_an_infinity_is_the_limit_of_large_values(device, sample):
    host, q = np.array([-1e200, 1, 2, 3, 1e200, 1e200]), np.linspace(0, 1, 17)
    x = ib.asarray(np.where(abs(host) > 9, host * np.inf, host))
    for method in sample(METHODS, 1):
        want = np.quantile(host, q, method=method)
        assert_same(ib.quantile(x, q, method=method), np.where(abs(want) > 9, want * np.inf, want), method)


@pytest.mark.slow_on_gpu
def test_64_bit_integers_are_not_rounded_first(device):
    rng = np.random.default_rng(0)
    for dtype, length in itertools.product(["int64", "uint64"], [1, 2, 5, 6]):
        info = np.iinfo(dtype)
        host = rng.integers(info.min, info.max, (60, length), dtype, endpoint=True)
        host[0], host[1] = info.max, info.min
        want = [float(statistics.median(map(Fraction, line))) for line in host.tolist()]
        assert_same(ib.median(ib.asarray(host), axis=1), want)
    x = ib.asarray([-(2**62) - 1, 2**62 + 2])
    assert ib.median(x).item() == ib.percentile(x, 50).item() == 0.5
    assert ib.fuse(lambda x: ib.median(-x))(x).item() == -0.5
    assert ib.quantile(x, 0.5, method="higher").item() == 2**62 + 2


def test_a_float32_q_reaches_the_end_of_a_long_line():
    x = ib.zeros(2**24 + 2, "uint8", device="cpu")
    x[5] = 1
    assert ib.quantile(x, np.float32(1)).item() == 1


def test_empty_and_all_nan(device):
    for name, shape in itertools.product(["median", "nanmedian"], [(0, 3), (3, 0)]):
        check(name, np.zeros(shape, np.float32), axis=0)
    check("nanquantile", np.zeros((0, 3), np.float32), 0.5, axis=0)
    check("quantile", np.zeros((3, 0), np.float32), [0.5], axis=0)
    with pytest.warns(RuntimeWarning, match="empty slice"):
        ib.median(ib.zeros(0))
    with pytest.raises(IndexError, match="zero-size"):
        ib.percentile(ib.zeros(0), 30)
    for length in (3, 100, 600):
        x = ib.asarray(np.repeat(np.float32([[1], [np.nan]]), length, axis=1))
        assert_same(ib.median(x, axis=1), np.float32([1, np.nan]))
        for function in (ib.nanmedian, lambda x, axis: ib.nanquantile(x, 0.5, axis)):
            assert_same(function(x[:1], axis=1), np.float32([1]))
            with pytest.warns(RuntimeWarning, match="All-NaN slice encountered"):
                assert_same(function(x, axis=1), np.float32([1, np.nan]))


def test_out_dispatch_fusing_and_strict_transfers(device):
    host = ordinary("float32", (5, 6))
    x, out = ib.asarray(host), ib.zeros((2, 6))
    with ib.strict_transfers():
        assert ib.percentile(x, [25, 50], axis=0, out=out) is out
        fused = ib.fuse(lambda x: ib.median(abs(x - 1), axis=0))(x)
        dispatched, from_device = np.nanmedian(x, axis=0), ib.quantile(x, ib.asarray([0.25, 0.5]), axis=0)
        ib.median(x, axis=0, out=x[0])
    assert_same(out, np.percentile(host, [25, 50], axis=0))
    assert_same(from_device, out)
    assert_same(fused, np.median(abs(host - 1), axis=0))
    assert_same(dispatched, np.median(host, axis=0))
    assert_same(x[0], dispatched)


def test_bad_arguments(device):
    x = ib.ones(3)
    for q in (-0.1, 1.5, np.nan, [0.5, 2]):
        with pytest.raises(ValueError, match=r"range \[0, 1\]"):
            ib.quantile(x, q)
    with pytest.raises(ValueError, match=r"range \[0, 100\]"):
        ib.nanpercentile(x, 101)
    with pytest.raises(ValueError, match="not a valid method"):
        ib.quantile(x, 0.5, method="cubic")
    with pytest.raises(TypeError, match="must be real"):
        ib.quantile(x * 1j, 0.5)
    with pytest.raises(TypeError, match="'q' must be real"):
        ib.quantile(x, "half")
    with pytest.raises(np.exceptions.AxisError):
        ib.median(x, axis=1)
