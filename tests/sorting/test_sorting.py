"""Sorts against NumPy's stable one, bit for bit."""

import itertools

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import DTYPES, FLOATS, INTEGERS, assert_same, layouts, ordinary, script
from support.sorting_data import mixed


def check(host, axis=-1, note=""):
    order = np.argsort(host, axis, kind="stable")
    x = ib.asarray(host)
    assert_same(ib.argsort(x, axis), order, note)
    assert_same(ib.sort(x, axis), np.take_along_axis(host, order, axis), note)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(device, sample, dtype):
    shapes = [(1,), (2,), (37, 3), (19, 16), (9, 17), (5, 100), (3, 257), (2, 2048), (2, 2049), (5000,)]
    for shape in sample(shapes, 4):
        check(mixed(dtype, shape), note=str(shape))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "float64"])
def test_long_lines(device, dtype):
    check(mixed(dtype, 140_001 if device == "cpu" or dtype == "float16" else 9001))


@pytest.mark.parametrize("dtype", ["int8", "float32", "uint64"])
def test_lengths_around_each_network_and_chunk(device, dtype):
    """The largest key ties with the padding, which must stay behind it."""
    for length in [2, 3, 4, 5, 8, 9, 32, 33, 127, 512, 513, 1025, 2047, 4095, 4096, 4097, 8193]:
        host = mixed(dtype, (2100 // length + 2, length), length)
        host[:, ::3] = np.nan if dtype == "float32" else np.iinfo(dtype).max
        check(host, note=str(length))


@pytest.mark.parametrize(("dtype", "shape"), [("int16", (2, 70_001)), ("float64", (17, 4097))])
def test_blocks_that_take_several_chunks(device, dtype, shape):
    check(mixed(dtype, shape))


@pytest.mark.simulator
def test_lines_with_more_blocks_than_one_round_of_the_scan_takes():
    source = """
        for blocks in 33, 256:
            host = np.random.default_rng(blocks).integers(-128, 128, (2, blocks * 4096 - 5), "i1")
            assert (ib.sort(ib.asarray(host)).get() == np.sort(host)).all()
    """
    script(source, GPUSIM_MULTIPROCESSORS=132)


@pytest.mark.parametrize("isa", ib._core.cpu_info()[2])
def test_every_length_and_pattern_on_each_instruction_set(isa):
    source = """
        rng = np.random.default_rng(0)
        for n in [*range(1, 300), 777, 5000, 70_000]:
            ramp = np.arange(n)
            patterns = [rng.integers(-2**31, 2**31, n), rng.integers(0, 3, n)]
            patterns += [-ramp, ramp % 15, abs(ramp - n // 2)]
            for dtype in ("int32", "int64"):
                for host in patterns if n % 7 == 0 else patterns[:1]:
                    x = ib.asarray(host.astype(dtype))
                    assert (ib.sort(x).get() == np.sort(host)).all(), (n, dtype)
                    assert (ib.argsort(x).get() == np.argsort(host, kind="stable")).all(), (n, dtype)
    """
    script(source, ISOBIT_ISA=isa, ISOBIT_DEVICE="cpu")


def test_keys_that_differ_only_in_their_last_bits(device):
    for shape in [(40, 50), (70_000 if device == "cpu" else 3000,)]:
        dates = 2_459_000 + np.random.default_rng(0).integers(0, 999, shape) * 2.0**-31
        dates[..., ::17], dates[..., 3] = np.nan, -1e300
        check(dates)


@pytest.mark.parametrize("dtype", FLOATS)
def test_lines_that_are_in_order_already(device, dtype):
    for values in ([np.nan, -np.nan], [0.0, -0.0], [1.5]):
        check(np.resize(np.array(values, dtype), (3, 700)))
    check(np.sort(mixed(dtype, 40_000 if device == "cpu" else 300)))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "float16", "float64", "complex128"])
def test_descending_is_stable_and_leaves_nan_last(device, dtype):
    for host in (mixed(dtype, 300), mixed(dtype, 3000)):
        order = np.argsort(-host if host.dtype.kind in "fc" else ~host, kind="stable")
        assert_same(ib.argsort(ib.asarray(host), descending=True), order)
        assert_same(ib.sort(ib.asarray(host), descending=True), host[order])


def test_every_axis_and_layout(device):
    host = ordinary("float32", (4, 9, 5))
    for x, axis in itertools.product(layouts(host), [0, 1, -1, None]):
        assert_same(np.sort(x, axis), np.sort(host, axis, kind="stable"))
        assert_same(x.argsort(axis), host.argsort(axis, kind="stable"))
        assert ib.sort(x, axis).flags.c_contiguous
    for x in layouts(host):
        assert x.sort(axis=1) is None
        assert_same(x, np.sort(host, 1, kind="stable"))
    assert_same(ib.argsort(ib.broadcast_to(ib.asarray(host[0, 0, 0]), (2, 3))), [[0, 1, 2]] * 2)


def test_any_byte_but_zero_is_true(device):
    assert_same(ib.argsort(ib.asarray([7, 0, 2, 1], np.uint8).view(bool)), [1, 0, 2, 3])


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_empty_arrays(device, dtype):
    for shape, axis in itertools.product([(0,), (0, 3), (3, 0)], [0, -1]):
        check(np.zeros(shape, dtype), axis)
    assert_same(ib.argsort(ib.ones((), dtype)), [0])


def test_lexsort(device):
    keys = [mixed("float32", (6, 70)), ordinary("int8", (6, 70)) // 8, ordinary("bool", (6, 70))]
    for axis in (0, -1):
        assert_same(ib.lexsort([ib.asarray(key) for key in keys], axis), np.lexsort(keys, axis))
    assert_same(ib.lexsort(ib.asarray(keys[1])), np.lexsort(keys[1]))


def test_partition(device):
    host = ordinary("float32", (3, 40))
    x = ib.asarray(host)
    with ib.strict_transfers():
        values, order = ib.partition(x, [3, -1]), x.argpartition(ib.asarray(3))
        x.partition(1, axis=0)
    assert_same(values[:, 3], np.partition(host, 3)[:, 3])
    assert_same(np.take_along_axis(host, order.get(), -1), values)
    assert_same(x[1], np.partition(host, 1, axis=0)[1])


@pytest.mark.slow_on_gpu
def test_a_long_line_is_split_about_its_kth_element(device, sample):
    for dtype in sample(["bool", *INTEGERS, *FLOATS], 1):
        host = mixed(dtype, (2, 140_001 if device == "cpu" else 66_001))
        if dtype in FLOATS:
            host[1] = np.nan
        x, ranked = ib.asarray(host), np.sort(host)
        for kth in sample([0, 777, host.shape[1] // 2, -1], 1):
            values, order = ib.partition(x, kth), ib.argpartition(x, kth).get()
            with np.errstate(invalid="ignore"):
                largest = np.max(ranked, 1, where=ranked == ranked, initial=ranked[0, 0])
                pivot = np.where(ranked[:, kth] == ranked[:, kth], ranked[:, kth], largest)[:, None]
                groups = np.where(host < pivot, 0, np.where(host == pivot, 1, 2))
                np.testing.assert_array_equal(values[:, kth].get(), ranked[:, kth])
            assert_same(order, np.argsort(groups, kind="stable"), f"{dtype} {kth}")
            assert_same(values, np.take_along_axis(host, order, -1))


def test_bad_input(device):
    x = ib.ones(3)
    for call, error, message in [
        (lambda: ib.sort(x, 1), np.exceptions.AxisError, "axis 1"),
        (lambda: ib.sort(x[0]), np.exceptions.AxisError, "axis -1"),
        (lambda: ib.sort(x, kind="bubble"), ValueError, "kind must be"),
        (lambda: ib.argsort(x, kind="stable", stable=True), ValueError, "not both"),
        (lambda: ib.sort(x, order="f"), ValueError, "fields"),
        (lambda: ib.broadcast_to(x, (2, 3)).sort(), ValueError, "read-only"),
        (lambda: ib.sort(ib.broadcast_to(x[0], 2**50)), MemoryError, "bytes"),
        (lambda: ib.partition(x, 3), ValueError, "out of bounds"),
        (lambda: ib.partition(x, 1.0), TypeError, "integers"),
        (lambda: ib.lexsort([]), TypeError, "at least one"),
        (lambda: ib.lexsort([x, x[1:]]), ValueError, "one shape"),
        (lambda: ib.lexsort([x, np.ones(3)]), TypeError, "lexsort: argument 'keys' is a host array"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.simulator
def test_short_lines_take_one_launch():
    x = ib.asarray(ordinary("float32", (512, 32)))
    with control.counting() as used:
        ib.sort(x)
    assert (used.launches, used.bytes_stored, used.bytes_to_host) == (1, x.nbytes, 0)
