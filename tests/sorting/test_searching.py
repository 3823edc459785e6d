"""searchsorted, digitize and interp against NumPy, bit for bit."""

import bisect
import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_each_raises, assert_same, layouts, ordinary, script, specials
from support.against_numpy import assert_matches_numpy, call, same_with_plain_nans
from support.sorting_data import mixed, near_2_to_the_53_and_beyond


@pytest.mark.slow_on_gpu
def test_every_dtype_and_side(device, sample):
    for dtype in sample(DTYPES, 4):
        for length, side in itertools.product([0, 1, 2, 16, 17, 33, 1000], ["left", "right"]):
            assert_matches_numpy(
                call("searchsorted"), np.sort(mixed(dtype, length)), mixed(dtype, (3, 401), 2), side
            )


def test_every_table_length_on_each_instruction_set():
    source = """
        for n in [*range(140), 4097, 70_000]:
            for dtype in ("uint8", "uint16", "float32", "float64"):
                table = np.sort((np.arange(n) // 3 * 2).astype(dtype))
                x = np.arange(-2, n + 2).astype(dtype)
                for side in ("left", "right"):
                    for values in (x, np.random.default_rng(n).permutation(x)):
                        got = ib.searchsorted(ib.asarray(table), ib.asarray(values), side).get()
                        assert (got == table.searchsorted(values, side)).all(), (n, dtype, side)
    """
    for isa in ib._core.cpu_info()[2]:
        script(source, ISOBIT_ISA=isa, ISOBIT_DEVICE="cpu")


def test_both_sides_are_promoted(device):
    table = np.array([0.1, 0.2, 0.7], np.float32)
    for v in (0.1, 0.7, np.float32(0.1), np.array([0.1, 0.7]), np.array([], np.float32)):
        assert_matches_numpy(call("searchsorted"), table, v)
    assert_matches_numpy(call("searchsorted"), np.array([0, 255], np.uint8), np.array([-1.0, 0.5, 300]))


@pytest.mark.slow_on_gpu
def test_64_bit_integers_compare_exactly_with_any_dtype(device, sample):
    for table, v in sample(itertools.permutations(near_2_to_the_53_and_beyond(), 2), 3):
        a, x = ib.asarray(table), ib.asarray(v)
        for side, find in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
            want = np.array([find(table.tolist(), value) for value in v.tolist()])
            assert_same(ib.searchsorted(a, x, side), want, (table.dtype, v.dtype, side))
            assert_same(ib.digitize(x, a, side == "left"), want)
            assert_same(ib.digitize(x, a[::-1], side == "left"), len(table) - want)
    ids = ib.asarray([2**60, 2**60 + 1, 2**60 + 2], ib.uint64)
    assert (ib.searchsorted(ids, 2**60 + 2).item(), ib.searchsorted(ids, np.nan).item()) == (2, 3)
    with pytest.raises(ValueError, match="would round"):
        ib.searchsorted(ids, 1j)


def test_a_sorter_and_every_layout(device):
    host, v = ordinary("float32", 50), ordinary("float32", (4, 5), 1)
    want = np.sort(host).searchsorted(v)
    for a, x in zip(layouts(host), layouts(v), strict=True):
        assert_same(a.searchsorted(x, sorter=a.argsort()), want)
    for a in layouts(np.sort(host)):
        assert_same(a.searchsorted(ib.asarray(v)), want)
    assert_same(ib.searchsorted(ib.asarray(host), ib.asarray(v), sorter=host.argsort().tolist()), want)


def test_a_table_that_is_not_sorted_is_refused(device):
    for table in ([3, 2, 1], [1.0, 3, 2], [1, np.nan, 2], [1j, 0]):
        with pytest.raises(ValueError, match="not in rising order"):
            ib.searchsorted(ib.asarray(table), 2)
    with pytest.raises(ValueError, match="`sorter` does not"):
        ib.searchsorted(ib.asarray([1, 2]), 2, sorter=[1, 0])


def test_digitize(device):
    x = np.concatenate([specials("float64"), np.arange(-1, 5, 0.5)]).reshape(2, -1)
    for bins, right in itertools.product(
        [[], [1.0], [1.0, 1], [0.0, 1, 1, 2.5], [3.0, 3, 1, 0]], [False, True]
    ):
        assert_matches_numpy(call("digitize"), x, bins, right)
        assert_matches_numpy(call("digitize"), x, np.array(bins), right=right)
    if np.lib.NumpyVersion(np.__version__) < "2.6.0":  # which refuses NaN as an edge
        assert_matches_numpy(call("digitize"), x, [0, 1, np.nan])
        assert_matches_numpy(call("digitize"), x, [np.nan, 1])
    assert_matches_numpy(call("digitize"), 1.5, np.array([1.0, 2]))


def test_interp(device, sample):
    rng = np.random.default_rng(0)
    xp = np.sort(rng.integers(-30, 30, 40) / 7)
    x = np.concatenate([rng.normal(0, 3, 500), xp, specials("float64")])
    for dtype in sample(["float64", "float32", "int16", "complex128"], 2):
        fp = ordinary(dtype, 40)
        assert_matches_numpy(call("interp"), x, xp, fp, compare=same_with_plain_nans)
        assert_matches_numpy(call("interp"), x[:500].reshape(5, -1), xp, fp, -1.5, right=np.array(7.0))
    assert_matches_numpy(call("interp"), 0.3, xp, xp * xp)
    assert_matches_numpy(call("interp"), x[:0], xp, xp)
    assert_matches_numpy(
        call("interp"), x[:500] * 99, rng.normal(0, 400, 30), rng.normal(size=30), left=9.0, period=-360
    )


@pytest.mark.slow_on_gpu
def test_interp_with_few_points_and_points_that_are_not_finite(device):
    inf, nan = np.inf, np.nan
    x = np.array([-inf, -1, 0, 0.5, 1, 1.5, 2, 3, inf])
    for xp, fp in [
        ([1], [5]),
        ([1, 1], [5, 6]),
        ([0, 0, 2], [4, 5, 5]),
        ([0, 1, 2], [inf, 1, nan]),
        ([0, 1, 2], [inf, inf, -inf]),
        ([-inf, 1, inf], [2, 2, 3]),
        ([-inf, inf], [-0.0, 0.0]),
    ]:
        points = np.array(xp, float), np.array(fp, float)
        for ends in (), (-1.5, np.array(7.0)):
            assert_matches_numpy(call("interp"), x, *points, *ends, compare=same_with_plain_nans)
        assert ib.isnan(ib.interp(nan, ib.asarray(xp), ib.asarray(fp))).item()


def test_interp_through_falling_points(device):
    x, xp, fp = (ib.asarray(values) for values in ([0, 1.5, 2.5, 4], [3.0, 2, 1], [90.0, 20, 10]))
    assert ib.interp(x, xp, fp).tolist() == [10, 15, 55, 90]
    assert ib.interp(x, xp, fp, left=-1, right=-2).tolist() == [-1, 15, 55, -2]
    assert_each_raises(
        (lambda: ib.interp(x, ib.asarray([1, 3, 2]), fp), ValueError, "rise throughout or fall"),
        (lambda: ib.interp(x, ib.asarray([1, np.nan, 2]), fp), ValueError, "NaN"),
        (lambda: ib.interp(x, ib.asarray([1, 2, np.nan]), fp), ValueError, "NaN"),
        (lambda: ib.interp(x, ib.asarray([1, np.nan, 2]), fp, period=5), ValueError, "NaN"),
    )


@pytest.mark.slow_on_gpu
def test_interp_between_timestamps(device):
    start = 1_700_000_000_000_000_000
    xp, fp = start + ib.asarray([0, 8, 24]), ib.asarray([0.0, 1, 0])
    x = start + ib.asarray([-1, 2, 8, 20, 25])
    for dtype in ("int64", "uint64"):
        assert ib.interp(x.astype(dtype), xp, fp, -1, -2).tolist() == [-1, 0.25, 1, 0.25, -2]
    with pytest.raises(ValueError, match="would round"):
        ib.interp(x, xp, fp, period=100)


def test_bad_input(device):
    x = ib.ones(3)
    assert_each_raises(
        (lambda: ib.searchsorted(x[None], 1), ValueError, "1 axis"),
        (lambda: ib.searchsorted(x, 1, "up"), ValueError, "side must be"),
        (lambda: ib.searchsorted(x, 1, sorter=x), TypeError, "integers"),
        (lambda: ib.searchsorted(x, 1, sorter=[0, 1]), ValueError, "shape"),
        (lambda: ib.searchsorted(x, 1, sorter=[0, 1, 3]), ValueError, "out of range"),
        (lambda: ib.searchsorted(x, 1, sorter=[0, 1, -1]), ValueError, "out of range"),
        (lambda: np.searchsorted([1, 2], x), TypeError, "'a' is a host array"),
        (lambda: ib.digitize(x, [0.0, 2, 1]), ValueError, "monotonically"),
        (lambda: ib.digitize(x, [[0, 1]]), ValueError, "1 axis"),
        (lambda: ib.digitize(1j, [0, 1]), TypeError, "must be real"),
        (lambda: ib.digitize(x, ["a"]), TypeError, "digitize: argument 'bins'"),
        (lambda: ib.interp(x, x, x[1:]), ValueError, "one length"),
        (lambda: ib.interp(x, x[:0], x[:0]), ValueError, "empty"),
        (lambda: ib.interp(x, x, x, period=0), ValueError, "non-zero"),
        (lambda: ib.interp(x, x, x, left=x), TypeError, "scalar"),
        (lambda: ib.interp(x, x, x, right=1j), TypeError, "must be real"),
    )


def test_an_array_of_another_device(gpu):
    x, other = ib.ones(3, int), ib.ones(3, int, device="cpu")
    calls = [ib.searchsorted, ib.digitize, ib.isin, ib.union1d, ib.bincount, ib.histogram, ib.histogram2d]
    assert_each_raises(*((lambda f=f: f(x, other), TypeError, "to_device") for f in calls))
