"""An array in Jupyter, and among astropy's and matplotlib's objects."""

import base64
import io
import re

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, ordinary

Image = pytest.importorskip("PIL.Image")


@pytest.fixture
def downloads(monkeypatch):
    """The bytes of each copy to the host."""
    sizes, get = [], ib.Array.get
    for name in ("get", "to_numpy"):
        monkeypatch.setattr(ib.Array, name, lambda x: sizes.append(x.nbytes) or get(x))
    return sizes


def picture_in(page):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1]))))


@pytest.mark.slow_on_gpu
def test_an_image_is_summarised_where_it_lies(device, downloads):
    host = np.random.default_rng(0).normal(100, 1, (300, 1024)).astype("float32")
    host[:8, :40], host[297, 1001], host[50, 50] = np.nan, 5000, -np.inf
    page = ib.asarray(host)._repr_html_()
    for fact in ("shape (300, 1024)", "float32", device, "range -inf to 5000.0", "320 NaN"):
        assert fact in page
    assert sum(downloads) < host.nbytes / 20
    blocks = np.ma.masked_invalid(host).reshape(75, 4, 256, 4).mean((1, 3), float).filled(np.nan)[::-1]
    low, high = np.nanpercentile(blocks, [0.5, 99.8])
    want = 255 * np.arcsinh(10 * np.clip((blocks - low) / (high - low), 0, 1)) / np.arcsinh(10)
    grey, opacity = picture_in(page).transpose(2, 0, 1)
    assert_same(opacity == 0, np.isnan(blocks))
    assert np.nanmax(abs(grey - want)) <= 0.5 + 1e-6
    assert grey[0, 250] == 255


@pytest.mark.slow_on_gpu
def test_every_dtype_shows(sample):
    for dtype in sample(DTYPES, 2):
        x = ib.asarray(ordinary(dtype, (2, 20, 17)))
        assert picture_in(x._repr_html_()).shape == (20, 17, 2)
        assert str(x[0, 0]) in x[0, 0]._repr_html_()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e308])
@pytest.mark.parametrize("shape", [(), (0,), (0, 20, 20), (20, 20), (16, 9000)], ids=str)
def test_awkward_arrays_show_without_a_warning(device, shape, value):
    assert f"shape {shape}" in ib.full(shape, float(value))._repr_html_()


def test_astropy_takes_an_array_in_one_copy(device, downloads):
    pytest.importorskip("astropy")
    from astropy.io import fits
    from astropy.nddata import CCDData
    from astropy.table import Table
    from astropy.visualization import ZScaleInterval

    host = ordinary("float32", (40, 50))
    for use in (
        lambda x: Table({"flux": x[0]})["flux"].data,
        lambda x: CCDData(x, unit="adu").multiply(2).data,
        lambda x: fits.PrimaryHDU(x).data,
        lambda x: np.array(ZScaleInterval().get_limits(x)),
    ):
        downloads.clear()
        got = use(ib.asarray(host))
        assert len(downloads) == 1
        assert_same(got, use(host))


def test_matplotlib_takes_an_array_in_one_copy(device, downloads):
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    host = ordinary("float32", (40, 50))
    x = ib.asarray(host)
    shown, counts = axes.imshow(x).get_array().data, axes.hist(x.ravel())[0]
    assert len(downloads) == 2
    assert_same(shown, host)
    assert counts.tolist() == np.histogram(host)[0].tolist()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("star", [(0, 0), (0, -1), (-1, 0), (-1, -1)], ids=str)
def test_the_thumbnail_reaches_every_corner(device, star):
    x = ib.zeros((20, 515), "f4")  # in blocks of 3, with 2 left over each way
    x[star] = 9
    want = np.zeros((7, 172), "u1")
    want[star] = 255
    assert_same(picture_in(x._repr_html_())[::-1, :, 0], want)
