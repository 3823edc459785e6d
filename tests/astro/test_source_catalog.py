"""source_catalog, against photutils."""

import copy
import math
import pickle

import isobit as ib
import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import QTable, Table
from astropy.wcs import WCS
from photutils.segmentation import SegmentationImage, SourceCatalog
from scipy import ndimage
from support.real_frames import real_frame

SHAPES = [
    "semimajor_axis",
    "semiminor_axis",
    "orientation",
    "eccentricity",
    "fwhm",
    "ellipticity",
    "elongation",
]
SHAPES += ["covariance_xx", "covariance_xy", "covariance_yy"]


def field(shape=(60, 90), seed=0):
    """Blobs of all shapes, some on the edges, with negative pixels and gaps in their labels."""
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.standard_normal(shape), 2)
    labels, _ = ndimage.label(smooth > np.median(smooth) + 0.3 * smooth.std())
    return 100 * smooth + rng.normal(0, 5, shape), 3 * labels


def catalog_of(data, labels, **options):
    options = {name: ib.asarray(x) if isinstance(x, np.ndarray) else x for name, x in options.items()}
    with ib.strict_transfers(), np.errstate(all="raise"):
        return ib.astro.source_catalog(ib.asarray(data), ib.asarray(labels), **options)


def assert_like_photutils(data, labels, **options):
    ours = catalog_of(data, labels, **options)
    theirs = SourceCatalog(data.astype(float), SegmentationImage(labels), **options)
    # Rounding decides whether a diagonal has a shape in photutils, and which way a round source points.
    has_shape = np.isfinite(theirs.fwhm) | np.isnan(theirs.x_centroid)
    assert has_shape.mean() > 0.9
    for name in set(ours) - {"flags"}:
        got, expected = ours[name].get(), np.asarray(getattr(theirs, name))
        if name == "orientation":
            got = np.where(ours.eccentricity.get() < 1e-2, expected, got)
            got = expected + (got - expected + 90) % 180 - 90
        elif name == "eccentricity":
            got, expected = got**2, expected**2
        rows = has_shape if name in SHAPES else ...
        np.testing.assert_allclose(got[rows], expected[rows], rtol=1e-10, atol=1e-10, err_msg=name)
    return ours, theirs


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(60, 90), (1, 200), (200, 1)])
def test_every_column(device, shape):
    data, labels = field(shape)
    ours, theirs = assert_like_photutils(data, labels, error=np.sqrt(abs(data)), background=data[::-1] + 50)
    assert ours.segment_flux.tolist() == [math.fsum(data[labels == k]) for k in theirs.labels]
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    assert ours.flags.tolist() == np.isin(theirs.labels, rim).tolist()
    if min(shape) > 1:
        tilted = abs(theirs.covariance_xy.value) > 1e-3
        np.testing.assert_allclose(ours.orientation.get()[tilted], theirs.orientation.value[tilted], 1e-10)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["f2", "f4", "i2", "u2", "i8"])
def test_dtypes_and_views(device, dtype):
    data, labels = field((40, 30))
    data, labels = abs(10 * data).astype(dtype), labels.astype(np.uint16)
    ours, _ = assert_like_photutils(data, labels)
    turned = ib.astro.source_catalog(ib.asarray(data).T, ib.asarray(labels).T)
    assert turned.segment_flux.tolist() == ours.segment_flux.tolist()
    np.testing.assert_allclose(turned.y_centroid.get(), ours.x_centroid.get(), rtol=1e-13)


@pytest.mark.slow_on_gpu
def test_one_huge_source_and_scattered_ones(device):
    data, labels = field((260, 270))
    assert_like_photutils(
        data, np.where(np.arange(data.size).reshape(data.shape) % 97 == 0, 1 + labels % 5, 9)
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["M6707HH", "gc_2mass_k", "m13"])
def test_real_frames(device, name):
    data = fits.getdata(real_frame(name))[:400, :400].astype(float)
    data -= np.median(data)
    labels, count = ndimage.label(data > 4 * np.median(abs(data)), np.ones((3, 3)))
    assert count > 50
    assert_like_photutils(data, labels, error=np.sqrt(abs(data) + 9))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("scale", [2.0**1015, 2.0**-1060])
def test_shapes_do_not_depend_on_the_scale(device, scale):
    data, labels = field()
    plain, scaled = catalog_of(data.round(), labels), catalog_of(data.round() * scale, labels)
    for name in ["x_centroid", *SHAPES]:
        np.testing.assert_array_equal(scaled[name].get(), plain[name].get(), name)


@pytest.mark.slow_on_gpu
def test_a_diagonal_has_the_width_of_a_pixel(device):
    catalog = catalog_of(np.diag(np.random.default_rng(1).random(30)), np.eye(30, dtype=int), error=2)
    assert catalog.semiminor_axis.item() == pytest.approx(math.sqrt(1 / 12), 1e-10)
    assert catalog.orientation.item() == 45
    assert catalog.segment_flux_err.item() == math.sqrt(120)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(("dtype", "missing"), [("f8", np.nan), ("f4", -np.inf), ("f2", np.nan)])
def test_a_missing_pixel_never_leaves_a_partial_flux(device, dtype, missing):
    data, labels = field()
    data, is_missing = (abs(data) + 1).astype(dtype), np.random.default_rng(3).random(data.shape) < 0.012
    whole = catalog_of(data, labels, error=1.0)
    damaged = catalog_of(np.where(is_missing, missing, data), labels, error=1.0)
    holds = np.isin(whole.label.get(), labels[is_missing])
    touches = np.isin(whole.label.get(), labels[ndimage.binary_dilation(is_missing, np.ones((3, 3)))])
    assert 0 < holds.sum() < touches.sum() < touches.size
    assert damaged.flags.tolist() == (whole.flags.get() + 2 * touches).tolist()
    for name in ["segment_flux", "segment_flux_err", "x_centroid", "max_value", "min_value_xindex", *SHAPES]:
        expected = np.where(touches if "flux" in name else holds, np.nan, whole[name].get())
        np.testing.assert_array_equal(damaged[name].get(), expected, name)


@pytest.mark.slow_on_gpu
def test_masked_pixels_are_left_out_and_flagged(device):
    data, labels = field()
    mask = (np.random.default_rng(3).random(data.shape) < 0.01) | (labels == 6)
    data[mask] = np.nan
    ours, theirs = assert_like_photutils(data, labels, mask=mask, error=abs(data), background=data + 1)
    touches = np.isin(theirs.labels, labels[ndimage.binary_dilation(mask, np.ones((3, 3)))])
    assert (ours.flags.get() & 6).tolist() == (4 * touches).tolist()


def galactic_wcs():
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.cdelt = ["GLON-TAN", "GLAT-TAN"], [0, 1], [-0.01, 0.01]
    return wcs


@pytest.mark.slow_on_gpu
def test_sky_positions_tables_rows_and_pickles(device, tmp_path):
    data, labels = field()
    ours = catalog_of(data, labels, wcs=galactic_wcs())
    theirs = SourceCatalog(data, SegmentationImage(labels), wcs=galactic_wcs())
    np.testing.assert_allclose(ours["ra"].get(), theirs.sky_centroid_icrs.ra.deg, rtol=1e-13)
    np.testing.assert_allclose(ours["dec"].get(), theirs.sky_centroid_icrs.dec.deg, rtol=1e-13)
    with ib.strict_transfers():
        table = ours.to_table()
        assert QTable(ours).colnames == Table(ours).colnames == table.colnames == [*ours, "sky_centroid"]
        bright = pickle.loads(pickle.dumps(ours[ours.max_value > 25]))
    for name in set(ours) - {"ra", "dec", "flags"}:
        assert (table[name].unit or units.one) == getattr(getattr(theirs, name), "unit", units.one), name
    table.write(tmp_path / "sources.ecsv")
    assert QTable.read(tmp_path / "sources.ecsv")["ra"].unit == units.deg
    rows = theirs.max_value > 25
    assert 0 < bright.n_labels < ours.n_labels
    assert bright.label.tolist() == theirs.labels[rows].tolist()
    assert bright.sky_centroid.separation(theirs.sky_centroid[rows]).deg.max() < 1e-12
    assert copy.deepcopy(ours)[[2, 0]].to_table("label")["label"].tolist() == [9, 3]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(5, 6), (0, 6), (5, 0)])
def test_an_empty_field(device, shape):
    options = {"error": 1.0, "background": 2.0, "wcs": galactic_wcs()}
    empty, one = (
        catalog_of(np.ones(shape), np.zeros(shape, int), **options),
        catalog_of([[1.0]], [[1]], **options),
    )
    assert {name: x.dtype for name, x in empty.items()} == {name: x.dtype for name, x in one.items()}
    assert empty.n_labels == len(empty.to_table()) == 0
    assert "0 sources" in repr(empty)
    assert "0 sources" in empty._repr_html_()


def test_display_is_short_and_escaped():
    catalog = ib.astro.Catalog({"<b>": ib.arange(1000, device="cpu")})
    assert repr(catalog).split()[-12:] == [
        "<b>",
        "0",
        "1",
        "2",
        "3",
        "4",
        "...",
        "995",
        "996",
        "997",
        "998",
        "999",
    ]
    assert "<th>&lt;b&gt;</th>" in catalog._repr_html_()
    assert catalog._repr_html_().count("<tr>") == 13


def test_arguments_as_a_file_gives_them(device):
    """A header for a WCS, a mask of bytes, and a negative error that stands for an unknown one."""
    data = ib.asarray([[0.0, 2, 0, 3, 5]])
    header = fits.Header({"CTYPE1": "GLON-TAN", "CTYPE2": "GLAT-TAN", "CRPIX1": 2, "CRPIX2": 1, "CRVAL2": 90})
    catalog = ib.astro.source_catalog(
        data,
        ib.asarray([[0, 1, 0, 2, 2]]),
        error=ib.asarray([[1, -999, 1, 4, -999]]),
        mask=ib.asarray([[0, 0, 0, 0, 2]], "u1"),
        background=ib.asarray([[7.0]]),
        wcs=header,
    )
    np.testing.assert_array_equal(catalog["segment_flux_err"].get(), [np.nan, 4])
    assert (catalog["segment_flux"].tolist(), catalog["background_sum"].tolist()) == ([2, 3], [7, 7])
    galactic_pole = catalog["ra"][0].item(), catalog["dec"][0].item()
    assert galactic_pole == pytest.approx((192.8595, 27.1283), abs=1e-4)


def test_bad_arguments_are_named():
    with ib.default_device("cpu"):
        data, labels = ib.ones((2, 3)), ib.ones((2, 3), int)
        for changed, error, message in [
            ({"data": data[0]}, ValueError, "`data` must have 2 axes"),
            ({"data": data * 1j}, TypeError, "'data' must be real"),
            ({"data": data.get()}, TypeError, "'data' is a host array"),
            ({"labels": labels.get()}, TypeError, "'labels' is a host array"),
            ({"background": data.get()}, TypeError, "'background' is a host array"),
            ({"labels": labels > 0}, TypeError, "`labels` must be integers"),
            ({"labels": -labels}, ValueError, "must not be negative"),
            ({"labels": (labels, 1)}, TypeError, "unpack it"),
            ({"error": data.T}, ValueError, "`error`: could not broadcast"),
            ({"error": 2 * units.adu}, TypeError, "'error'.*Quantity"),
            ({"mask": labels.T}, ValueError, "`mask`: could not broadcast"),
            ({"labels": labels[:1]}, ValueError, "`labels` has shape"),
            ({"wcs": "m13.fits"}, TypeError, "`wcs` must be an astropy WCS or Header"),
            (
                {"wcs": WCS({"CTYPE1": "ELON-TAN", "CTYPE2": "ELAT-TAN"})},
                ValueError,
                "equatorial or galactic",
            ),
            (
                {"wcs": WCS({"CTYPE1": "HLON-TAN", "CTYPE2": "HLAT-TAN"})},
                ValueError,
                "equatorial or galactic",
            ),
            ({"wcs": WCS(naxis=3)}, ValueError, "wcs.celestial"),
            ({"wcs": WCS(naxis=2)}, ValueError, "positions on the sky"),
        ]:
            with pytest.raises(error, match=message):
                ib.astro.source_catalog(**{"data": data, "labels": labels} | changed)
        catalog = ib.astro.source_catalog(data, labels)
        with pytest.raises(KeyError, match="no column 'flux'"):
            catalog["flux"]
        with pytest.raises(TypeError, match="list of rows"):
            catalog[0]


@pytest.mark.slow
def test_the_bits_are_the_cpus(gpu):
    data, labels = field()
    data[::17, ::23] = np.nan
    with ib.default_device("cpu"):
        expected = catalog_of(data, labels, error=abs(data))
    for name, column in catalog_of(data, labels, error=abs(data)).items():
        assert column.device == gpu
        assert column.get().tobytes() == expected[name].get().tobytes(), name
