"""a[mask] and nonzero against NumPy, on sizes around those of packs, rounds and stretches."""

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, layouts, random_bits


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_bit_is_kept(device, dtype):
    host, mask = random_bits(dtype, 9001), random_bits(bool, 9001, 1)
    assert_same(ib.asarray(host)[ib.asarray(mask)], host[mask])


@pytest.mark.parametrize("length", [0, 1, 5, 2047, 2048, 2049, 4097, 150_001])
@pytest.mark.parametrize("density", [0, 0.001, 0.5, 1])
def test_any_length_and_density(device, length, density):
    host, mask = random_bits("float32", length), np.random.default_rng(length).random(length) < density
    assert_same(ib.asarray(host)[ib.asarray(mask)], host[mask])
    assert_same(ib.nonzero(ib.asarray(mask))[0], np.nonzero(mask)[0])


@pytest.mark.parametrize("shape", [(1, 1), (700, 3), (3, 1, 1001), (5, 17, 1, 19), (4, 0, 3)], ids=str)
def test_any_shape_and_layout(device, shape):
    host = np.arange(np.prod(shape), dtype="int32").reshape(shape)
    mask = np.random.default_rng(0).random(shape) < 0.4
    for x, own in zip(layouts(host), reversed(list(layouts(mask))), strict=True):
        assert_same(x[own], host[mask])
        assert_same(ib.argwhere(own), np.argwhere(mask))
        assert_same(ib.flatnonzero(own), np.flatnonzero(mask))


def test_any_byte_but_zero_is_true(device):
    mask = ib.asarray([0, 1, 200, 2, 0, 128, 0, 0, 255], "uint8").view(bool)
    assert ib.arange(9)[mask].tolist() == ib.flatnonzero(mask).tolist() == [1, 2, 3, 5, 8]


def test_a_mask_with_no_axes(device):
    assert [ib.asarray(3.0)[ib.asarray(keep)].tolist() for keep in (True, False)] == [[3.0], []]
