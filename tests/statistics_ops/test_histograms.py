"""bincount and the histograms: counts and edges against NumPy, and weights against fractions."""

import bisect
import itertools
import warnings
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import DATA, FLOATS, INTEGERS, assert_each_raises, assert_same, layouts, ordinary, rounded
from support.against_numpy import assert_matches_numpy, call, same_with_plain_nans
from support.sorting_data import mixed, near_2_to_the_53_and_beyond

ESTIMATORS = ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"]


def exact_totals(numbers, weights, bins, dtype):
    sums = [Fraction(0)] * bins
    for number, weight in zip(numbers.tolist(), weights.tolist(), strict=True):
        sums[number] += Fraction(weight)
    return np.array([rounded(total, dtype) for total in sums])


def exact_counts(values, edges):
    """Python compares integers with floats exactly."""
    edges = edges.tolist()
    numbers = [bisect.bisect_right(edges[:-1], x) for x in values.tolist() if edges[0] <= x <= edges[-1]]
    return [numbers.count(k) for k in range(1, len(edges))]


@pytest.mark.slow_on_gpu
def test_bincount(device, sample):
    rng = np.random.default_rng(0)
    for dtype in sample(["bool", *INTEGERS[:-1]], 3):
        top = 1 if dtype == "bool" else min(np.iinfo(dtype).max, 9000)
        for size, minlength in [(0, 0), (0, 3), (1, 0), (3000, 200), (100_001 if device == "cpu" else 9, 0)]:
            assert_matches_numpy(
                call("bincount"), rng.integers(0, top, size, dtype, endpoint=True), minlength=minlength
            )
    assert_matches_numpy(call("bincount"), np.array([3, 0, 3]), np.array([1, 2, 4]))
    assert_matches_numpy(call("bincount"), np.zeros(0, int), np.zeros(0), 2)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", DATA)
def test_weights_are_summed_exactly(device, kind):
    """A bin with many values gets a full superaccumulator. The others cover only the exponents that occur."""
    rng = np.random.default_rng(0)
    for dtype, (size, bins) in itertools.product(FLOATS, [(5, 1), (300, 1), (1100, 1), (400, 50)]):
        with np.errstate(all="ignore"):
            weights = np.nan_to_num(DATA[kind](rng, dtype, size).astype(dtype))
        numbers = rng.integers(0, bins, size)
        x, w = ib.asarray(numbers), ib.asarray(weights)
        assert_same(ib.bincount(x, w, bins), exact_totals(numbers, weights, bins, "float64"), dtype)
        narrow, _ = ib.histogram(x, np.arange(bins + 1), weights=w)
        assert_same(narrow, exact_totals(numbers, weights, bins, dtype), dtype)


def test_weights_that_threads_and_blocks_share(device):
    rng = np.random.default_rng(0)
    size = 80_000 if device == "cpu" else 9000
    numbers, weights = rng.integers(0, 3, size), DATA["spread"](rng, "float64", size)
    assert_same(
        ib.bincount(ib.asarray(numbers), ib.asarray(weights)), exact_totals(numbers, weights, 3, float)
    )


def test_more_bins_than_the_scratch_holds():
    numbers, weights = np.array([0, 499_999, 0, 499_999, 0]), np.array([1e300, 5e-324, 0.1, 5e-324, -1e300])
    want = np.zeros(500_000)
    want[[0, -1]] = 0.1, 1e-323
    assert_same(ib.bincount(ib.asarray(numbers, device="cpu"), ib.asarray(weights, device="cpu")), want)


def test_weights_that_are_not_finite_or_zero(device):
    inf = np.inf
    assert_matches_numpy(
        call("bincount"),
        np.arange(12) // 2,
        np.array([inf, 1, -inf, -inf, inf, -inf, -np.nan, 1, -0.0, -0.0, 1, 2]),
        compare=same_with_plain_nans,
    )
    assert_matches_numpy(call("bincount"), np.arange(2), np.array([0.0, inf]))


def test_equal_bins_of_every_dtype(device, sample):
    for dtype in ["float32", *sample(INTEGERS + FLOATS, 2)]:
        x = ordinary(dtype, (7, 300))
        for bins, limits in itertools.product([1, 10, 37], [None, (-3, 7.3), (2, 2), np.array([0.1, 9])]):
            assert_matches_numpy(call("histogram"), x, bins, limits)
        assert_matches_numpy(call("histogram"), mixed(dtype, 2000), 7, (-1, 2.5))
        for same in (x[:0], x[:1, :1]):
            assert_matches_numpy(call("histogram"), same)


def test_values_on_and_beside_each_edge(device):
    for dtype, bins in itertools.product(["float32", "float64"], [7, 100, 5000]):
        edges = np.histogram_bin_edges(np.zeros(0, dtype), bins, (-0.3, 1.1))
        x = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9)])
        assert_matches_numpy(call("histogram"), x, bins, (-0.3, 1.1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_bins_are_exact_however_even_the_edges(device, dtype):
    """Bins are computed where the edges are nearly even, and searched for where they are not."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    steps = np.arange(-20.0, 21)
    for edges in [
        *(steps + rng.uniform(-jitter, jitter, steps.size) for jitter in (0, 0.2, 0.49, 0.7)),
        *(steps * unit for unit in (float(info.smallest_subnormal), float(info.max) / 21)),
        1 + (steps + 20) * info.eps,
        *([-0.0, 1], [-1, 0.0], [2, 2], [0, 1, 1], [0, np.inf], [-np.inf, 0, np.inf]),
    ]:
        edges = np.sort(edges).astype(dtype)
        with np.errstate(all="ignore"):
            beside = [np.nextafter(edges, end) for end in (-np.inf, np.inf)]
        x = np.concatenate([edges, *beside, edges[1:] / 2 + edges[:-1] / 2, mixed(dtype, 200)])
        assert ib.histogram(ib.asarray(x), edges)[0].tolist() == exact_counts(x, edges), edges


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", FLOATS)
def test_equal_bins_are_refused_exactly_where_rounding_joins_two_edges(device, dtype):
    info = np.finfo(dtype)
    for first, unit in [(1, info.eps), (-2, info.eps), (0, info.smallest_subnormal)]:
        for units, bins in itertools.product([50, 99, 150, 1700], [49, 100]):
            x = np.array([first, first + units * unit], dtype)
            edges = np.linspace(*x, bins + 1, dtype=dtype)
            if (edges[:-1] < edges[1:]).all():
                assert_same(ib.histogram_bin_edges(ib.asarray(x), bins), edges)
            else:
                with pytest.raises(ValueError, match="too many bins"):
                    ib.histogram_bin_edges(ib.asarray(x), bins)


@pytest.mark.parametrize(
    ("dtype", "step", "bins"),
    [("f2", 17.6, 60), ("f4", 17.6, 1000), ("f8", 17.6, 1000), ("f4", 999.6, 50000)],
)
def test_equal_bins_are_refused_where_a_subnormal_step_overshoots_the_range(dtype, step, bins):
    x = np.array([0, round(step * bins)], dtype) * np.finfo(dtype).smallest_subnormal
    edges = np.linspace(*x, bins + 1, dtype=dtype)
    assert edges[-2] > edges[-1]
    with pytest.raises(ValueError, match="too many bins"):
        ib.histogram(ib.asarray(x, device="cpu"), bins)


def test_the_whole_range_of_an_integer(device, sample):
    for dtype in sample(INTEGERS, 1):
        host = mixed(dtype, 999)
        counts, edges = ib.histogram(ib.asarray(host), 16)
        assert_same(edges, np.histogram_bin_edges(host, 16))
        assert counts.tolist() == exact_counts(host, edges)
        assert_matches_numpy(call("histogram_bin_edges"), mixed(dtype, 999), "sturges")


def test_given_edges(device):
    x = mixed("float64", 3000)
    for edges in ([-np.inf, -0.0, 1, 1, 2.5, np.inf], [0.0, 1, 1], [1.0], [], [-3, 0, 3]):
        assert_matches_numpy(call("histogram"), x, edges)
        assert_matches_numpy(call("histogram"), x, np.array(edges), (5, 6))
    assert_matches_numpy(call("histogram"), np.full(4, np.nan), 3, (0, 1))
    assert_matches_numpy(call("histogram"), 2**60 + np.arange(9), 2**60 + np.array([1, 2, 7]))


@pytest.mark.slow_on_gpu
def test_64_bit_integers_meet_edges_of_any_dtype_exactly(device, sample):
    for host, edges in sample(itertools.permutations(near_2_to_the_53_and_beyond(), 2), 2):
        x, edges = ib.asarray(host), edges[1:-1]
        assert ib.histogram(x, edges)[0].tolist() == exact_counts(host, edges)
        assert ib.histogram2d(x, ib.zeros(x.size), [edges, 1])[0].ravel().tolist() == exact_counts(
            host, edges
        )
    x = ib.asarray([2**60 + 200, 2**60 + 2**20 + 1])  # the nearest floats would leave both outside
    assert ib.histogram(x, 2)[0].tolist() == ib.histogramdd(x, 2)[0].tolist() == [1, 1]


@pytest.mark.slow_on_gpu
def test_integer_weights_are_widened(device, sample):
    x = ib.asarray([0, 0, 0, 1.0])
    for dtype in sample(["bool", "int8", "uint16", "int32"], 1):
        weights = np.full(4, 1 if dtype == "bool" else np.iinfo(dtype).max, dtype)
        assert_same(
            ib.histogram(x, 2, weights=ib.asarray(weights))[0], [weights[:3].sum(), weights[3:].sum()]
        )
    for weight in (np.uint16(30000), np.float16(30000), np.int64(2**62)):
        assert ib.histogram(x, 2, weights=ib.full(4, weight), density=True)[0].tolist() == [1.5, 0.5]
    assert ib.histogram(x, np.int8([-100, 100]), density=True)[0].tolist() == [1 / 200]


@pytest.mark.slow_on_gpu
def test_64_bit_weights_are_summed_exactly(device):
    x, top = ib.asarray([0, 0, 0, 1]), 2**63 - 1
    for values in ([top, top, -top, -top - 1], [2**60 + 1, 2**60 + 1, -(2**61), 5]):
        want = [sum(values[:3]), values[3]]
        assert ib.histogram(x, 2, weights=ib.asarray(values))[0].tolist() == want
        assert ib.bincount(x, ib.asarray(values)).tolist() == [float(total) for total in want]
    assert ib.histogram(x, 2, weights=ib.asarray([top, top, 1, 0], "uint64"))[0].tolist() == [2**64 - 1, 0]


@pytest.mark.slow_on_gpu
def test_a_total_weight_that_does_not_fit_is_refused(device):
    for weights in (ib.full(2, 2**62), ib.full(2, 2**63, "uint64")):
        with pytest.raises(OverflowError, match="int64"):
            ib.histogram(ib.zeros(2), 1, weights=weights)


@pytest.mark.slow_on_gpu
def test_inexact_weights_keep_their_dtype_and_density(device, sample):
    x = ordinary("float64", (5, 40))
    for dtype in sample(["float32", "complex64", "complex128"], 2):
        assert_matches_numpy(
            call("histogram"), x, 30, weights=np.round(ordinary(dtype, x.shape, 1) * 1).astype(dtype)
        )
    assert_matches_numpy(call("histogram"), x, [-9, 0, 1, 5], density=True)
    assert_matches_numpy(call("histogram"), x, 5, density=True, weights=np.round(abs(x)))
    assert_matches_numpy(call("histogram"), x[:0], density=True, compare=same_with_plain_nans)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_estimators(device, estimator):
    rng = np.random.default_rng(0)
    skewed = rng.gamma(2, 3, 700)
    cases = [(skewed, None), (skewed, (1, 9.5)), (skewed, (-2, -1)), (skewed[:0], None), (np.ones(5), None)]
    cases += [(skewed[:2], None), (np.append(skewed, np.nan), (0, 30)), (np.append(np.zeros(99), 5), None)]
    if device == "cpu":
        cases += [(skewed.astype(dtype), None) for dtype in ("float32", "uint8", "int64")]
    for x, limits in cases[: 1 if estimator == "stone" and device != "cpu" else None]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert_matches_numpy(call("histogram"), x, estimator, limits)
        assert len(caught) in (0, 2), "only one of the two warned"


def test_bools_count_as_uint8(device):
    with pytest.warns(RuntimeWarning, match="bool to uint8"):
        assert_same(ib.histogram(ib.asarray([True, False, True]), 2)[0], [1, 2])


@pytest.mark.slow_on_gpu
def test_several_dimensions(device):
    points, weights = np.round(ordinary("float64", (900, 3))), np.round(ordinary("float64", 900, 1))
    x, y, _ = points.T
    for bins in (4, (3, 5), [-5, 0, 1, 1, 7], ([-1, 0, 4], 3), np.array([2, 3]), np.arange(-4.0, 5)):
        assert_matches_numpy(call("histogram2d"), x, y, bins)
    assert_matches_numpy(call("histogram2d"), x.astype(np.float32), y, 7, [(-3, 3), None], True, abs(weights))
    assert_matches_numpy(
        call("histogram2d"), np.where(x > 4, np.nan, x), np.where(y < -4, np.inf, y), 6, [(-3, 3), (0, 9)]
    )
    assert_matches_numpy(call("histogram2d"), x, y, [0, 1, np.nan])
    assert_matches_numpy(call("histogram2d"), x[:0], y[:0])
    assert_matches_numpy(call("histogramdd"), points, (2, 3, [-1, 2, 5]), weights=weights)
    assert_matches_numpy(call("histogramdd"), points, (2, [1.0], 3))
    assert_matches_numpy(call("histogramdd"), points.astype(np.float32), density=True)
    assert_matches_numpy(call("histogramdd"), x, 5)
    assert_same(ib.histogramdd([ib.asarray(x), ib.asarray(y)])[0], np.histogram2d(x, y)[0])


def test_every_layout(device):
    host = np.round(ordinary("float64", (6, 7)))
    for x in layouts(host):
        assert_same(ib.histogram(x, weights=x)[0], np.histogram(host, weights=host)[0])
    numbers = np.arange(20) % 7
    for x in layouts(numbers):
        assert_same(ib.bincount(x, x), np.bincount(numbers, numbers))


def test_bad_input(device):
    x, k = ib.ones(3), ib.asarray([1, -2, 0])
    assert_each_raises(
        (lambda: ib.bincount(x), TypeError, "integers"),
        (lambda: ib.bincount(k), ValueError, "one is -2"),
        (lambda: ib.bincount(k[None]), ValueError, "1 axis"),
        (lambda: ib.bincount(k, x[1:]), ValueError, "shape"),
        (lambda: ib.bincount(k[:1], ib.ones(1, complex)), TypeError, "real"),
        (lambda: ib.bincount(k, minlength=-1), ValueError, "minlength"),
        (lambda: ib.bincount(ib.asarray([2**63 - 1])), ValueError, "too many"),
        (lambda: ib.bincount(ib.asarray([2**50])), MemoryError, "bytes"),
        (
            lambda: ib.histogram(ib.full(3, np.nan)),
            ValueError,
            r"autodetected range of \[nan, nan\] is not finite",
        ),
        (lambda: ib.histogram(x, range=(0, np.inf)), ValueError, "supplied range"),
        (lambda: ib.histogram(x, range=(1, 0)), ValueError, "max must be larger"),
        (lambda: ib.histogram(x, range=(0, 1, 2)), ValueError, "pair"),
        (lambda: ib.histogram(x, range=("a", "b")), TypeError, "real scalars"),
        (lambda: ib.histogram(x, 0), ValueError, "positive"),
        (lambda: ib.histogram(x, 2.5), TypeError, "integer"),
        (lambda: ib.histogram(x, [2.0, 1]), ValueError, "monotonically"),
        (lambda: ib.histogram(x, [[1, 2]]), ValueError, "1d"),
        (lambda: ib.histogram(x, "best"), ValueError, "estimator"),
        (lambda: ib.histogram(x, "auto", weights=x), TypeError, "weighted"),
        (lambda: ib.histogram(x, weights=x[1:]), ValueError, "shape"),
        (lambda: ib.histogram(x, 9, (1, 1 + 2**-52)), ValueError, "too many bins"),
        (lambda: ib.histogram(1j), TypeError, "real"),
        (lambda: ib.histogram2d(x, x[1:]), ValueError, "one length"),
        (lambda: ib.histogramdd(ib.asarray([-1e308, 1e308])), ValueError, "overflows float64"),
        (lambda: ib.histogram2d(x, x, "auto"), TypeError, "only histogram"),
        (lambda: ib.histogram2d(x, x, range=[(0, 1)]), ValueError, "one entry"),
        (lambda: ib.histogramdd([x, x], [1, 2, 3]), ValueError, "one entry"),
        (lambda: ib.histogramdd([x] * 20), ValueError, "too many"),
        (lambda: ib.histogramdd(np.ones((3, 2))), TypeError, "'sample' is a host array"),
        (lambda: ib.histogramdd([x, np.ones(3)]), TypeError, "'sample' is a host array"),
    )


@pytest.mark.simulator
def test_the_data_stays_on_the_device_and_blocks_count_in_shared_memory():
    x = ib.asarray(ordinary("float32", 2**16))
    with control.counting() as used:
        ib.histogram(x, 20, (-9, 9))
    assert used.bytes_to_host < 64
    assert used.atomics < x.size / 50
