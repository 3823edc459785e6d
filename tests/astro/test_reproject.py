"""reproject, against astropy's own coordinates and the reproject package."""

import warnings

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable, Sip
from astropy.wcs.utils import pixel_to_pixel
from isobit.astro._reprojection.grids import coordinate_grid
from isobit.astro._reprojection.wcs_maps import PixelMap
from reproject import reproject_exact, reproject_interp
from support import assert_same
from support.real_frames import real_frame

ARCSECOND = 1 / 3600
GALACTIC = ("GLON", "GLAT")


def sky(shape, scale=ARCSECOND, centre=(150, 2), angle=0, projection="TAN", axes=("RA--", "DEC-"), **more):
    wcs, c, s = WCS(naxis=2), np.cos(np.radians(angle)), np.sin(np.radians(angle))
    wcs.wcs.ctype = [f"{axis}-{projection}" for axis in axes]
    wcs.wcs.crval, wcs.wcs.crpix = centre, (np.array(shape[::-1]) + 1) / 2
    wcs.wcs.cd = scale * np.array([[-c, s], [s, c]])
    for name, value in more.items():
        setattr(wcs.wcs, name, value)
    wcs.array_shape = shape
    return wcs


def with_sip(wcs, strength=1.0):
    """Moves the corners by about 2% of the side, times the strength."""
    a, b, side = np.zeros((4, 4)), np.zeros((4, 4)), max(wcs.array_shape)
    a[3, 0] = a[1, 2] = b[0, 3] = b[2, 1] = -0.08 * strength / side**2
    a[1, 1], b[2, 0] = 0.02 / side, -0.01 / side
    wcs.sip, wcs.wcs.ctype = Sip(a, b, None, None, wcs.wcs.crpix), [f"{name}-SIP" for name in wcs.wcs.ctype]
    return wcs


def with_table(wcs):
    """One bump, which the coarser grids miss."""
    table = np.zeros((40, 40), np.float32)
    table[13, 21] = 0.3
    wcs.cpdis1 = wcs.cpdis2 = DistortionLookupTable(table, (1, 1), (1, 1), (5, 5))
    return wcs


def whole_sky(projection, centre=(0, 0), **more):
    return sky((60, 120), 3, centre, projection=projection, **more)


IN, OUT = (150, 190), (170, 160)
PAIRS = {
    "turned": lambda: (sky(IN), sky(OUT, 1.2 * ARCSECOND, (150.003, 2.001), 33)),
    "finer": lambda: (sky(IN, 0.1), sky(OUT, 0.02, (157, 6), 10, "SIN")),
    "coarser": lambda: (sky(IN, 0.1), sky(OUT, 0.45, (157, 6), 10, "ZEA")),
    "SIP in": lambda: (with_sip(sky(IN)), sky(OUT, angle=20)),
    "SIP out": lambda: (sky(IN), with_sip(sky(OUT, angle=200))),
    "SIP that folds outside": lambda: (with_sip(sky(IN), 2), sky(OUT, 8 * ARCSECOND)),
    "SIP onto a whole sky": lambda: (with_sip(sky(IN, 0.3)), whole_sky("CAR")),
    "table in": lambda: (with_table(sky(IN)), sky(OUT, angle=5)),
    "table out": lambda: (sky(IN), with_table(sky(OUT, angle=5))),
    "galactic": lambda: (sky(IN, 0.01, (266.4, -28.94)), sky(OUT, 0.01, (0, 0), 0, "CAR", GALACTIC)),
    "B1950": lambda: (
        sky(IN, 0.01, radesys="FK4", equinox=1950),
        sky(OUT, 0.01, radesys="FK5", equinox=2000),
    ),
    "latitude first": lambda: (sky(IN, centre=(2, 150), axes=("DEC-", "RA--")), sky(OUT, angle=10)),
    "RA 0": lambda: (sky(IN, 0.01, (359.9, 40)), sky(OUT, 0.01, (0.2, 40.1))),
    "pole": lambda: (sky(IN, 0.02, (10, 89.8)), sky(OUT, 0.02, (200, 89.9), 0, "STG")),
    "cubic about the equator": lambda: (sky(IN, 0.5, (0, 0), 0, "MER"), sky((33, 33), 1, (0, 0), 0, "CAR")),
    "pole of a whole sky": lambda: (whole_sky("CAR"), sky(OUT, 0.3, (40, 88))),
    "seam of a whole sky": lambda: (whole_sky("AIT"), sky(OUT, 0.2, (181, 20), 30)),
    "two whole skies": lambda: (whole_sky("CAR"), whole_sky("MOL", axes=GALACTIC)),
    "onto a whole sky": lambda: (sky(IN, 0.3, (170, 30)), whole_sky("AIT")),
    "hemisphere": lambda: (sky(IN, 0.7, (20, -50), projection="SIN"), whole_sky("CAR")),
}


def true_places(wcs_in, wcs_out, offset=0.0):
    """The (y, x) in the input of each pixel of the output, from the peer's own route through astropy."""
    y, x = np.indices(wcs_out.array_shape) + offset
    with warnings.catch_warnings(action="ignore"):
        places = pixel_to_pixel(wcs_out, wcs_in, x, y)
        back = pixel_to_pixel(wcs_in, wcs_out, *places)
    return np.where(np.hypot(back[0] - x, back[1] - y) < 0.001, places[::-1], np.nan)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("name", PAIRS)
def test_positions_are_within_a_hundredth_of_a_pixel_and_nothing_else_appears(device, name):
    wcs_in, wcs_out = PAIRS[name]()
    shape = np.array(wcs_in.array_shape)[:, None, None]
    with ib.strict_transfers():
        ramps, footprint = ib.astro.reproject(ib.asarray(np.indices(wcs_in.array_shape)), wcs_in, wcs_out)
    want, got = true_places(wcs_in, wcs_out), ramps.get()
    depth = np.nan_to_num(np.minimum(want + 0.5, shape - 0.5 - want).min(0), nan=-1)
    assert (depth > 0).sum() > 200
    assert abs(got - want.clip(0, shape - 1))[:, depth > 0.01].max() < 0.01
    assert np.isnan(got[:, depth < -0.01]).all()
    assert_same(footprint, np.isfinite(got).astype(float))


@pytest.mark.parametrize("order", ["bilinear", "nearest-neighbor", "bicubic"])
def test_it_equals_reproject_interp(device, order):
    wcs_in, wcs_out = sky((50, 60)), sky((70, 64), 0.9 * ARCSECOND, angle=25)
    data = np.random.default_rng(0).normal(size=(50, 60))
    if order != "bicubic":
        data[20, 30] = np.nan
    want, want_footprint = reproject_interp((data, wcs_in), wcs_out, (70, 64), order=order)
    got, footprint = ib.astro.reproject(ib.asarray(data), wcs_in.to_header(), wcs_out, (70, 64), order=order)
    assert_same(footprint, want_footprint)
    middle = np.s_[25:45, 22:42] if order == "bicubic" else ...  # the splines differ in what they see outside
    np.testing.assert_allclose(got.get()[middle], want[middle], rtol=0, atol=1e-5)


@pytest.mark.parametrize("conserve_flux", [False, True])
def test_the_same_wcs_gives_the_same_pixels(device, conserve_flux):
    data, wcs = np.random.default_rng(1).normal(size=(40, 50)).astype(np.float32), sky((40, 50), angle=17)
    data[3, 4], data[10, 0], data[20, 20] = np.nan, np.inf, 1e30
    assert_same(ib.astro.reproject(ib.asarray(data), wcs, wcs, conserve_flux=conserve_flux)[0], data)


@pytest.mark.parametrize("projection", ["TAN", "SIN", "AZP", "STG"])
def test_the_far_side_of_the_sky_is_empty(projection):
    near, far = sky((30, 30), 0.1, projection=projection), sky((30, 30), 0.1, (330, -2))
    for conserve_flux in False, True:
        image, footprint = ib.astro.reproject(ib.ones((30, 30)), near, far, conserve_flux=conserve_flux)
        assert ib.isnan(image).all()
        assert not footprint.any()


def test_a_smooth_map_needs_few_points_of_astropy():
    wcs_in, wcs_out = with_sip(sky((4096, 4096)), 0.1), sky((4096, 4096), angle=3)
    grid = coordinate_grid(PixelMap(wcs_in, wcs_out, "test"), (4096, 4096), (300, 4096), (1000, 0))
    assert grid.step >= 16
    x, y = pixel_to_pixel(wcs_out, wcs_in, 2 * grid.step, 1000 + grid.step)
    np.testing.assert_allclose(grid.nodes[:, 1, 2], [y, x], atol=1e-3)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("scale", [0.3, 1, 2.7, 45])
def test_every_point_source_keeps_its_flux(device, scale):
    side = int(max(60, 8 * scale))
    shape = (int(side / scale),) * 2
    wcs_in, wcs_out = with_sip(sky((side, side))), sky(shape, scale * ARCSECOND, angle=31)
    planes, rng = np.zeros((3, side, side)), np.random.default_rng(2)
    planes[range(3), *rng.integers(0.4 * side, 0.6 * side, (2, 3))] = 1, 1e-200, -3e7
    image, _ = ib.astro.reproject(ib.asarray(planes), wcs_in, wcs_out, conserve_flux=True)
    np.testing.assert_allclose(np.nansum(image.get(), (1, 2)), [1, 1e-200, -3e7], rtol=1e-11)


@pytest.mark.parametrize(("scale", "mirror"), [(0.6, 1), (1.9, -1)])
def test_fluxes_are_reproject_exact_times_the_ratio_of_areas(device, scale, mirror):
    wcs_in, wcs_out = sky((24, 30), 0.001), sky((20, 22), 0.001 * scale, angle=40)
    wcs_out.wcs.cd = wcs_out.wcs.cd * [1, mirror]
    data = np.random.default_rng(3).uniform(0, 1, (24, 30))
    data[11, 12] = np.nan
    brightness, _ = reproject_exact((np.nan_to_num(data), wcs_in), wcs_out, (20, 22))
    _, covered = reproject_exact((np.ones_like(data), wcs_in), wcs_out, (20, 22))
    holes, _ = reproject_exact((np.isnan(data) * 1.0, wcs_in), wcs_out, (20, 22))
    got = ib.astro.reproject(ib.asarray(data), wcs_in, wcs_out, conserve_flux=True)[0].get()
    whole = (covered > 1 - 1e-5) & (holes < 1e-6)
    assert_same(np.isfinite(got), whole)
    np.testing.assert_allclose(got[whole], brightness[whole] * scale**2, rtol=1e-4)


@pytest.mark.parametrize("name", ["pole of a whole sky", "two whole skies", "onto a whole sky"])
def test_no_flux_is_gathered_across_a_seam_or_a_pole(name):
    wcs_in, wcs_out = PAIRS[name]()

    def solid_angles(wcs):
        y, x = np.indices(wcs.array_shape)
        a, b, c, d = (
            wcs.pixel_to_world(x + dx, y + dy).cartesian.xyz.value
            for dx, dy in ((-0.01, 0), (0.01, 0), (0, -0.01), (0, 0.01))
        )
        return np.linalg.norm(np.cross(b - a, d - c, axis=0), axis=0) / 0.02**2

    got = ib.astro.reproject(ib.asarray(solid_angles(wcs_in)), wcs_in, wcs_out, conserve_flux=True)[0].get()
    ratios = (got / solid_angles(wcs_out))[np.isfinite(got)]
    assert (
        ratios.size
        > 0.7 * np.isfinite(ib.astro.reproject(ib.ones(wcs_in.array_shape), wcs_in, wcs_out)[0].get()).sum()
    )
    assert abs(np.median(ratios) - 1) < 0.01
    assert ratios.max() < (8 if name == "pole of a whole sky" else 1.2)  # a polar pixel is a wedge


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["?", "u2", "i8", "f2", "f4"])
def test_dtypes_views_and_small_shapes(device, dtype):
    data = np.random.default_rng(4).integers(0, 100, (18, 12)).astype(dtype)
    wcs_in, wcs_out = sky((6, 18)), sky((9, 9), angle=12)
    for options in {}, {"order": 0}, {"conserve_flux": True}:
        got, footprint = ib.astro.reproject(ib.asarray(data).T[::-2], wcs_in, wcs_out, **options)
        want, _ = ib.astro.reproject(ib.asarray(data.T[::-2].astype(float)), wcs_in, wcs_out, **options)
        assert got.dtype == footprint.dtype == (np.float32 if dtype[0] == "f" else np.float64)
        np.testing.assert_allclose(got.get(), want.get(), rtol=1e-5, atol=1e-4)
        one = ib.astro.reproject(ib.ones((1, 1), dtype), sky((1, 1)), sky((1, 1)), **options)
        assert [part.tolist() for part in one] == [[[1]], [[1]]]
        assert ib.isnan(ib.astro.reproject(ib.ones((0, 3), dtype), wcs_in, wcs_out, **options)[0]).all()
        assert ib.astro.reproject(ib.ones((2, 3), dtype), wcs_in, wcs_out, (0, 4), **options)[0].shape == (
            0,
            4,
        )


def test_the_devices_give_the_same_bits(gpu):
    data = np.random.default_rng(5).normal(size=(30, 40)).astype(np.float32)
    wcs_in, wcs_out = with_sip(sky((30, 40))), sky((25, 25), 1.4 * ARCSECOND, angle=50)
    for conserve_flux in False, True:
        got, want = (
            ib.astro.reproject(ib.asarray(data, device=name), wcs_in, wcs_out, conserve_flux=conserve_flux)[0]
            for name in (gpu, "cpu")
        )
        assert_same(got, want.get())


def test_bad_arguments_are_named():
    image, wcs = ib.ones((4, 4)), sky((4, 4))
    cube, tabled = wcs.sub([1, 2, 0]), wcs.to_header()
    tabled["D2IMDIS1"] = "Lookup"
    for error, text, arguments, options in [
        (TypeError, "'data' is a host array", (np.ones((4, 4)), wcs, wcs), {}),
        (TypeError, "must be real", (image * 1j, wcs, wcs), {}),
        (ValueError, "at least 2 axes", (image[0], wcs, wcs), {}),
        (TypeError, "`wcs_in` must be an astropy WCS", (image, "a.fits", wcs), {}),
        (ValueError, "`wcs_out` does not give positions on the sky", (image, wcs, fits.Header()), {}),
        (ValueError, "celestial", (image, cube, wcs), {}),
        (ValueError, "D2IMDIS1.*hdu_list", (image, tabled, wcs), {}),
        (ValueError, "cannot convert", (image, sky((4, 4), axes=("ELON", "ELAT")), wcs), {}),
        (ValueError, "pass `shape_out`", (image, wcs, wcs.to_header()), {}),
        (ValueError, "`shape_out` must be", (image, wcs, wcs, (4, -1)), {}),
        (ValueError, "`order`", (image, wcs, wcs), {"order": "cubic"}),
        (ValueError, "leave `order` out", (image, wcs, wcs), {"order": 3, "conserve_flux": True}),
    ]:
        with pytest.raises(error, match=f"^reproject: .*{text}"):
            ib.astro.reproject(*arguments, **options)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("gc_bolocam_gps", "gc_2mass_k"),
        ("gc_2mass_k", "gc_bolocam_gps"),
        ("k4m*", None),
    ],
)
def test_real_frames(source, target):
    data, header = fits.getdata(real_frame(source), header=True)
    wcs = WCS(header)
    if target:
        wcs_out = WCS(fits.getheader(real_frame(target)))
    else:
        centre = wcs.all_pix2world([np.array(data.shape[::-1]) / 2], 0)[0]
        wcs_out = sky(data.shape, np.hypot(*wcs.pixel_scale_matrix[0]), centre, 30)
    want, want_footprint = reproject_interp((data.astype(float), wcs), wcs_out, wcs_out.array_shape)
    got, footprint = (x.get() for x in ib.astro.reproject(ib.asarray(data), header, wcs_out))
    assert want_footprint.sum() > 1000
    assert (footprint != want_footprint).sum() <= 1e-4 * want_footprint.sum()
    steepest = max(np.nanmax(abs(np.diff(data, axis=axis))) for axis in (0, 1))
    assert np.nanmax(abs(got - want)) < 0.01 * steepest
