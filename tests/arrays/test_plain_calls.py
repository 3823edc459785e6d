"""The shortcuts for common arguments and common data give what NumPy gives."""

import itertools

import isobit as ib
import numpy as np
import pytest


def assert_same(got, want):
    got, want = got.get(), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert got.tobytes() == want.tobytes()


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
def test_sorts_repeats_and_rolls_along_each_axis(device, axis):
    host = noise(4, 3, 5)
    for view in (lambda x: x, lambda x: x[::-1, :, ::2]):
        x, h = view(ib.asarray(host, device=device)), view(host)
        assert_same(ib.sort(x, axis), np.sort(h, axis))
        assert ib.sort(x, axis).flags.c_contiguous
        assert_same(ib.sort(x, axis, descending=True), -np.sort(-h, axis))
        assert_same(ib.argsort(x, axis), np.argsort(h, axis))
        assert_same(ib.partition(x, -2, axis), np.sort(h, axis))
        assert_same(ib.repeat(x, 3, axis), np.repeat(h, 3, axis))
        for shift in (0, -1, 61):
            assert_same(ib.roll(x, shift, axis), np.roll(h, shift, axis))
        with pytest.raises(ValueError, match="kth 60 is out of bounds"):
            ib.partition(x, 60, axis)


def test_rows_times_a_vector(device):
    host = np.round(noise(2, 3, 40) * 9)
    x = ib.asarray(host, device=device)
    assert_same(x @ x[0, 0], host @ host[0, 0])
    assert_same(ib.dot(x[1], x[0, 0]), np.dot(host[1], host[0, 0]))
    assert_same(ib.vdot(x, x[::-1]), np.vdot(host, host[::-1]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_linspace_between_python_numbers(device, dtype):
    for start, stop in [(-4, 4), (0.1, -7e3), (1, 1), (0, 5e-324), (-0.0, 1)]:
        want = np.linspace(start, stop, 37, dtype=dtype)
        assert_same(ib.linspace(start, stop, 37, dtype=dtype, device=device), want)


@pytest.mark.parametrize("place", [0, 127, 128, 299])
def test_widening_goes_on_past_a_nan(place):
    host = noise(300)
    host.view(np.uint32)[[place, 5]] = 0xFFC01234, 1
    assert_same(ib.asarray(host, device="cpu").astype("float64"), host.astype("float64"))


@pytest.mark.parametrize("width", [64, 65, 97, 547])
def test_places_of_extremes_among_any_signs(width):
    values = np.float32([-np.inf, -2, -1, -0.0, 0, 1, 2, np.inf, np.nan, -np.nan])
    sets = np.array(list(itertools.product(values, repeat=3)))
    host = np.take_along_axis(sets, np.random.default_rng(0).integers(3, size=(len(sets), width)), 1)
    host = np.concatenate([host, np.eye(width, dtype=np.float32) + 1, -np.eye(width, dtype=np.float32) - 1])
    for name in ("argmax", "argmin"):
        assert_same(getattr(ib, name)(ib.asarray(host, device="cpu"), 1), getattr(np, name)(host, 1))


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "float32", "int64"])
def test_a_long_partition_keeps_each_side_in_order(dtype):
    host = np.random.default_rng(0).integers(100, size=70_001).astype(dtype)
    for kth in (1, 35_000, 69_000):
        pivot = np.sort(host)[kth]
        want = np.concatenate([host[host < pivot], host[host == pivot], host[host > pivot]])
        assert_same(ib.partition(ib.asarray(host, device="cpu"), kth), want)


@pytest.mark.parametrize(("dtype", "width"), [("int8", 4500), ("float32", 547)])
def test_the_last_of_repeated_wide_rows_stays(dtype, width):
    values, rows = (noise(300, width) * 9).astype(dtype), np.random.default_rng(0).integers(300, size=300)
    want, got = np.zeros_like(values), ib.zeros(values.shape, dtype, device="cpu")
    want[rows] = values
    got[ib.asarray(rows, device="cpu")] = ib.asarray(values, device="cpu")
    assert_same(got, want)


@pytest.mark.parametrize("shape", [(1, 1, 2), (3, 0, 3), (2, 3, 4), (2, 1, 3, 2)])
def test_a_plain_sort_has_the_strides_of_the_general_one(device, shape):
    host = np.random.default_rng(0).integers(0, 9, shape)
    x = ib.asarray(host, device=device)
    for axis in range(x.ndim):
        plain, general = ib.sort(x, axis), ib.sort(x, np.int64(axis))
        assert plain.strides == general.strides
        assert plain.tolist() == np.sort(host, axis).tolist()


def test_counts_of_bools_and_of_int64(device):
    host = np.random.default_rng(0).integers(0, 9, 41)
    x = ib.asarray(host, device=device)
    assert_same(ib.count_nonzero(x[1:].reshape(5, 8).T > 4), np.count_nonzero(host[1:] > 4))
    for minlength in (0, 30):
        assert_same(ib.bincount(x[::-2], minlength=minlength), np.bincount(host[::-2], minlength=minlength))
    with pytest.raises(ValueError, match="one is -1"):
        ib.bincount(x - 1)


@pytest.mark.parametrize("count", [7, 8, 45, 70_001])
@pytest.mark.parametrize("points", [2, 3, 100, 90_000])
def test_interp_of_sorted_and_of_scattered_values(count, points):
    rng = np.random.default_rng(count)
    xp, fp = np.sort(rng.integers(0, points, points)).astype(float), rng.normal(size=points)
    x = rng.integers(-4, 4 * points + 4, count) / 4
    for values in (x, np.sort(x)):
        arrays = [ib.asarray(host, device="cpu") for host in (values, xp, fp)]
        assert_same(ib.interp(*arrays, -7, 9), np.interp(values, xp, fp, -7, 9))
    for place in (0, points // 2, points - 1):
        spoiled = arrays[1].copy()
        spoiled[place] = np.nan
        with pytest.raises(ValueError, match="with no NaN"):
            ib.interp(arrays[0], spoiled, arrays[2])
