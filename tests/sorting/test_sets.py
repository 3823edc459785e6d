"""unique, isin and the set operations against NumPy."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, INTEGERS, assert_each_raises, assert_same, layouts, ordinary
from support.against_numpy import assert_matches_numpy, call, same_with_any_nans
from support.sorting_data import mixed, near_2_to_the_53_and_beyond


@pytest.mark.slow_on_gpu
def test_unique_of_every_dtype(device, sample):
    for dtype, equal_nan in itertools.product(sample(DTYPES, 2), [True, False]):
        host = mixed(dtype, (30, 100))
        assert_matches_numpy(
            call("unique"), host, True, True, True, equal_nan=equal_nan, compare=same_with_any_nans
        )
        # Only with the indices does NumPy say which of two zeros it keeps.
        with np.errstate(invalid="ignore"):
            want, _ = np.unique(host, True, equal_nan=equal_nan)
        assert_same(ib.unique(ib.asarray(host), equal_nan=equal_nan), want)


def test_unique_with_each_choice_of_results(device):
    hosts = [np.array([[2.0, np.nan], [2, -np.nan]]), np.zeros((0, 2)), np.array(3.0), np.full(3, np.nan)]
    for host in hosts:
        for flags in itertools.product([False, True], repeat=3):
            assert_matches_numpy(call("unique"), host, *flags, compare=same_with_any_nans)
        for name in ("unique_all", "unique_counts", "unique_inverse"):
            assert_matches_numpy(call(name), host, compare=same_with_any_nans)
            assert getattr(ib, name)(ib.asarray(host))._fields == getattr(np, name)(host)._fields
        assert_same(ib.unique_values(ib.asarray(host)), np.unique_all(host).values)


@pytest.mark.slow_on_gpu
def test_unique_slices(device, sample):
    rng = np.random.default_rng(0)
    for dtype, width in itertools.product(
        ["float64", *["int8", "complex64"] * (device == "cpu")], [1, 3, 37]
    ):
        rows = np.where(rng.random((25, width, 1)) < 1.5 / width, ordinary(dtype, (25, width, 1)), 1)
        host = rows[rng.integers(0, 25, 60)].astype(dtype)
        if dtype != "int8":
            host[:9:2, -1] = np.nan
        for axis in (0, 1, -1):
            assert_matches_numpy(call("unique"), host, True, True, True, axis)
    for shape, axis in itertools.product([(0, 2), (3, 0), (4,)], [0, -1]):
        assert_matches_numpy(call("unique"), np.ones(shape), True, True, True, axis)


@pytest.mark.slow_on_gpu
def test_isin_of_every_dtype(device, sample):
    for dtype, count in itertools.product(sample(DTYPES, 3), [0, 1, 8, 200]):
        assert_matches_numpy(call("isin"), mixed(dtype, (9, 70)), mixed(dtype, count, 2), invert=count == 8)
    assert_matches_numpy(call("isin"), np.zeros((0, 2)), np.ones(20))
    assert_matches_numpy(call("isin"), 1.0, np.ones((4, 5)))
    assert_matches_numpy(call("isin"), np.array([0.1, 0.5], np.float32), np.arange(20) / 10)


@pytest.mark.slow_on_gpu
def test_isin_compares_integers_exactly(device, sample):
    for first, second in [("int64", "uint64"), *sample(itertools.product(INTEGERS, repeat=2), 1)]:
        for end in (0, np.iinfo(second).min, np.iinfo(second).max - 40, np.iinfo(second).max // 2 - 20):
            members = np.array(range(end, end + 41, 3), second)
            x = np.concatenate([mixed(first, 50), members.astype(first), (members + 1).astype(first)])
            want = [value in set(members.tolist()) for value in x.tolist()]
            assert_same(ib.isin(ib.asarray(x), ib.asarray(members)), want, f"{first} {second} {end}")


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["union1d", "intersect1d", "setdiff1d", "setxor1d"])
def test_set_operations(device, name):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 60, (2, 5, 9)) / 2
    a[0, :2] = b[1, 1] = np.nan
    for first, second in [(a, b), (a, b[:0]), (a[:0], b), (a[:0], b[:0]), (a, 3.0)]:
        assert_matches_numpy(call(name), first, second, compare=same_with_any_nans)
        if name == "intersect1d":
            assert_matches_numpy(call(name), first, second, return_indices=True, compare=same_with_any_nans)
    if name != "union1d":
        assert_matches_numpy(
            call(name), rng.permutation(30.0 + np.arange(30)), rng.permutation(np.arange(50.0)), True
        )
    assert_matches_numpy(call(name), np.arange(300, dtype=np.int64), np.array([1.0, 2.5, 299]))


def test_every_layout(device):
    host = np.round(ordinary("float64", (6, 7))) + 0.0
    for x in layouts(host):
        for got, want in zip(ib.unique_all(x), np.unique_all(host), strict=True):
            assert_same(got, want)
        assert_same(ib.isin(x, x[:2]), np.isin(host, host[:2]))


def test_bad_input(device):
    x = ib.ones(3)
    assert_each_raises(
        (lambda: ib.unique(x, axis=1), np.exceptions.AxisError, "axis 1"),
        (lambda: ib.isin(x, x, kind="hash"), ValueError, "kind must be"),
        (lambda: ib.isin(x, x, kind="table"), ValueError, "integers"),
        (lambda: np.isin(x, [1, 2]), TypeError, "'test_elements' is a host array"),
    )


@pytest.mark.slow_on_gpu
def test_64_bit_integers_are_members_by_their_exact_value(device, sample):
    arrays = [*near_2_to_the_53_and_beyond(), np.array([2.0**53, 2.0**60 + 1j, np.nan])]
    for x, members in sample(itertools.permutations(arrays, 2), 3):
        want = [value in members.tolist() for value in x.tolist()]
        assert ib.isin(ib.asarray(x), ib.asarray(members)).tolist() == want, (x.dtype, members.dtype)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("function", [ib.union1d, ib.intersect1d, ib.setxor1d])
def test_a_set_of_floats_that_would_merge_identifiers_is_refused(device, function):
    signed, unsigned = ib.asarray([1, 2**60 + 1]), ib.asarray([1, 2**60], ib.uint64)
    with pytest.raises(ValueError, match="would round int64"):
        function(signed, unsigned)
    assert_same(function(signed[:1], unsigned), getattr(np, function.__name__)([1.0], [1.0, 2.0**60]))


def test_a_false_promise_of_unique_values_does_no_harm(device):
    a, b = ib.asarray([1, 1, 2]), ib.asarray([2, 3])
    assert ib.intersect1d(a, b, assume_unique=True).tolist() == [2]
    assert ib.setxor1d(a, b, assume_unique=True).tolist() == [1, 3]
