"""Lazy arrays and FITS frames for the tests of Dask."""

import dask
import dask.array as da
import isobit as ib
import numpy as np
import pytest
from astropy.io import fits


@pytest.fixture(autouse=True)
def in_this_thread():
    """The default device and `strict_transfers` hold for one thread."""
    with dask.config.set(scheduler="synchronous"), ib.strict_transfers():
        yield


def lazy(host, chunks):
    return da.from_array(ib.asarray(host), chunks=chunks, name=False)


def computed(array):
    """The result, which must be what Dask was told that it would be."""
    result = array.compute()
    assert type(result) is type(array._meta) is ib.Array
    assert (result.dtype, result.shape, result.device) == (array.dtype, array.shape, ib.default_device())
    return result


SHAPE = (7, 12, 10)


def night():
    rng = np.random.default_rng(6)
    cube = rng.normal(1000, 30, SHAPE).astype("float32")
    cube[rng.random(SHAPE) < 0.05] = 60_000
    cube[rng.random(SHAPE) < 0.05] = np.nan
    return cube


def write_frames(folder):
    """Files that hold the night in several ways, and astropy's reading of them."""
    paths = [folder / f"{k}.fits{'.gz' * (k == 3)}" for k in range(SHAPE[0])]
    for k, (path, frame) in enumerate(zip(paths, night(), strict=True)):
        counts = np.nan_to_num(frame).astype("uint16")
        hdus = [fits.PrimaryHDU(counts if k % 2 == 0 else frame)]
        fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(counts)] if k == 4 else hdus).writeto(path)
    return paths, np.stack([fits.getdata(path, memmap=False) for path in paths])
