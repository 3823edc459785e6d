"""Every pair of dtypes."""

import isobit as ib
import numpy as np
import pytest
from oracles.elementwise import expected_cast
from support import DTYPES, assert_same, awkward, with_plain_nans


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("source", DTYPES)
@ib.unchecked_integers()
def test_cast_on_the_device_and_on_the_way_in(sample, source):
    host = awkward(source)
    for target in sample([t for t in DTYPES if host.dtype.kind != "c" or np.dtype(t).kind in "bc"], 5):
        with np.errstate(all="ignore"):
            got = ib.asarray(host).astype(target)
            assert_same(with_plain_nans(got.get()), with_plain_nans(expected_cast(host, target)), target)
            assert_same(ib.asarray(host.astype(host.dtype.newbyteorder()), target), got, target)


def test_every_float16_survives_widening(device):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[~np.isnan(halves)]
    for wide in ("float32", "float64"):
        assert_same(ib.asarray(halves).astype(wide), halves.astype(wide))


@pytest.mark.parametrize("wide", ["float32", "float64"])
def test_narrowing_to_float16_rounds_once(device, wide):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    below, above = halves[:-1], halves[1:]
    middle = (below.astype(wide) + above) / 2
    even = np.where(below.view(np.uint16) % 2 == 0, below, above)
    for values, want in (
        (np.nextafter(middle, 0), below),
        (middle, even),
        (np.nextafter(middle, 1e9), above),
    ):
        assert_same(ib.asarray(values).astype("float16"), want)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda z, x: z.astype(float),
        lambda z, x: z.astype(int),
        lambda z, x: ib.asarray(z.get(), float),
        lambda z, x: ib.asarray(list(z.get()), float),
        lambda z, x: ib.asarray([z.get()], int),
        lambda z, x: np.asarray(z, float),
        lambda z, x: x.fill(np.complex64(1j)),
        lambda z, x: x.__setitem__(..., z),
        lambda z, x: x.__setitem__([1, 0], z),
        lambda z, x: z.sum(dtype=float),
        lambda z, x: z.mean(dtype=float),
        lambda z, x: z.cumsum(out=x),
        lambda z, x: ib.vecdot(z, z, dtype=float),
        lambda z, x: ib.add.at(x, [0, 1], z),
        lambda z, x: ib.fuse(lambda z: z.astype(float))(z),
    ],
)
def test_imaginary_parts_are_never_dropped(device, attempt):
    x = ib.ones(2)
    with pytest.raises(TypeError, match="complex"):
        attempt(ib.asarray([1j, 2]), x)
    assert x.tolist() == [1, 1]


def test_astype_takes_complex_values_that_are_all_real(device):
    """Dask casts such arrays to find a result's type."""
    for host in (np.zeros(0, complex), np.array(0j), np.array([1.5 + 0j, -2])):
        z = ib.asarray(host)
        assert_same(got := z.astype(float, copy=False), host.real)
        assert not ib.shares_memory(got, z)


def test_astype_options(device):
    x = ib.ones(2, "float32")
    assert x.astype(">f4", copy=False) is x
    assert x.astype("float32") is not x
    with pytest.raises(TypeError, match="'safe'"):
        x.astype("int8", casting="safe")
