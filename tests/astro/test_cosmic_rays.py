"""`detect_cosmics`, against astroscrappy with true medians, and against rays at known pixels."""

import astroscrappy
import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from scipy import ndimage
from support import assert_same
from support.cosmic_rays import exposure, ray_charge, star_light
from support.real_frames import real_frame

SHAPE = (90, 101)
INNER = np.s_[10:-10, 10:-10]  # astroscrappy leaves its edges unfiltered, which tells on what is near them
PEER_NAMES = {"mask": "inmask", "background": "inbkg", "variance": "invar"}


def detect(data, **options):
    options = {name: ib.asarray(x) if isinstance(x, np.ndarray) else x for name, x in options.items()}
    with ib.strict_transfers():
        return [result.get() for result in ib.astro.detect_cosmics(ib.asarray(data), **options)]


def assert_agrees(data, **options):
    """Returns both masks."""
    found, clean = detect(data, **options)
    options = {PEER_NAMES.get(name, name): x for name, x in options.items()}
    theirs, their_clean = astroscrappy.detect_cosmics(data.astype("f4"), sepmed=False, **options)
    assert theirs[INNER].any()
    assert_same(found[INNER], theirs[INNER])
    is_buried = ndimage.binary_erosion(found, np.ones((5, 5)))  # where the peer puts the frame's median
    np.testing.assert_allclose(np.where(is_buried, their_clean, clean)[INNER], their_clean[INNER], rtol=1e-5)
    assert_same(clean[~found], data[~found].astype(clean.dtype))
    return found, theirs


def sky(shape=SHAPE):
    return exposure(shape, 0, 0)[0]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("fwhm", [1.3, 2, 3, 5])
def test_it_finds_as_many_rays_and_flags_no_more_stars(device, fwhm):
    data, rays, cores = exposure((150, 163), 50, 60, fwhm)
    assert (data > 65536).any()
    ours, theirs = assert_agrees(data)
    assert (ours & rays).sum() >= (theirs & rays).sum() > 0.85 * rays.sum()
    assert (ours & ~rays).sum() <= (theirs & ~rays).sum()
    assert (ours & cores).sum() <= (theirs & cores).sum()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "options",
    [
        {"niter": 1},
        {"niter": 9},
        {"sigclip": 3, "sigfrac": 0.6, "objlim": 2},
        {"sigfrac": 1.5, "objlim": 0},
        {"gain": 1.7, "readnoise": 12, "satlevel": 9000},
        {"satlevel": np.inf},
        {"cleantype": "medmask"},
        {"cleantype": "idw"},
    ],
    ids=str,
)
def test_arguments_mean_what_they_do_in_astroscrappy(device, options):
    assert_agrees(exposure(SHAPE, 12, 40, seed=1, brightest=5.5)[0], **options)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("names", ["mask", "background", "variance", "mask background variance"])
def test_images_mean_what_they_do_in_astroscrappy(device, names):
    rng = np.random.default_rng(0)
    lines = np.broadcast_to(100 + 3000.0 * (np.arange(SHAPE[1]) % 17 == 0), SHAPE).astype("f4")
    data = (exposure(SHAPE, 8, 40, brightest=5)[0] + rng.poisson(lines)).astype("f4")
    images = {"mask": rng.random(SHAPE) < 0.01, "background": lines, "variance": data + 100}
    assert_agrees(data, gain=1.25, **{name: images[name] for name in names.split()})


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(("stars", "rays"), [(300, 20), (5, 200)])
def test_crowded_frames(device, stars, rays):
    assert_agrees(exposure(SHAPE, stars, rays, brightest=5)[0])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["M13_blue_0001", "M6707HH", "a8280271", "gc_2mass_k", "m13"])
def test_real_frames(device, name):
    data = fits.getdata(real_frame(name))[60:260, 60:260].astype("f4")
    charge = ray_charge(data.shape, 50)
    ours, theirs = assert_agrees((data + charge).astype("f4"), gain=0.3 if name == "M6707HH" else 1)
    assert ours[charge > 0].sum() >= theirs[charge > 0].sum()


def test_edges_and_corners_are_searched(device):
    data, rays = sky((40, 43)), np.zeros((40, 43), bool)
    rays[::39, ::42] = rays[0, 9] = rays[20, -1] = rays[-2, 20] = rays[6:34, 0] = True
    found, clean = detect(data + 2000 * rays.astype("f4"))
    assert found[rays].all()
    assert found.sum() < 1.5 * rays.sum()
    assert abs(clean - 200).max() < 80


@pytest.mark.parametrize("hole", [np.nan, np.inf, -np.inf])
def test_a_missing_pixel_hides_no_ray_and_stays(device, hole):
    data, rays = sky(), np.zeros(SHAPE, bool)
    data[10, 11] = data[19:22, 19:22] = data[:, 60] = data[40:60, 10:30] = hole
    data[20, 20] = 200  # alone in its hole
    rays[10, 10] = rays[20, 20] = rays[5:75, 61] = rays[50, 30] = rays[39, 9] = rays[80:82, 58:60] = True
    found, clean = detect(data + 2000 * rays.astype("f4"), satlevel=np.inf)
    missing = ~np.isfinite(data)
    assert found[rays].all()
    assert not found[missing].any()
    assert_same(clean[missing], data[missing])
    assert abs(clean[~missing] - 200).max() < 80


@pytest.mark.slow_on_gpu
def test_holes_seldom_turn_stars_into_rays(device):
    data, _, cores = exposure((300, 300), 250, 0, brightest=5)
    data[:, ::10] = np.nan
    found, _ = detect(data)
    assert found[cores].mean() < 0.01
    assert found.mean() < 5e-4


@pytest.mark.slow_on_gpu
def test_a_saturated_star_is_spared_if_its_core_is_missing(device):
    data = sky() + star_light(SHAPE, 30, 3, brightest=7.5)[0].astype("f4")
    is_saturated = data > 65536
    assert is_saturated.sum() > 100
    assert not detect(np.where(is_saturated, np.nan, data))[0][INNER].any()


@pytest.mark.slow_on_gpu
def test_a_hole_in_a_bright_sky_is_no_star(device):
    data = exposure(SHAPE, 0, 0, sky=30_000)[0]
    data[40, 40], data[40, 41] = np.nan, 50_000
    assert detect(data)[0][40, 41]


def test_a_ray_wider_than_the_window_takes_the_sky_around_it(device):
    data = sky() + np.where(np.arange(SHAPE[1]) > 60, 300, 0).astype("f4")
    data[40:47, 78:85] += np.random.default_rng(0).uniform(1e3, 3e4, (7, 7)).astype("f4")
    found, clean = detect(data, niter=20, objlim=0, cleantype="medmask")
    assert found[40:47, 78:85].all()
    assert abs(clean[40:47, 78:85] - 500).max() < 60


def test_data_that_the_noise_model_does_not_describe_are_refused(device):
    data = exposure(SHAPE, 10, 20, sky=900, brightest=5)[0]
    for wrong, cure in [
        (data - 900, "add it back"),
        (data - 2000, "add it back"),
        (np.full(SHAPE, -500, "f4"), "add it back"),
        (data * 16, r"true `gain` \(near 0.0[56]"),
        (data / 65535, "not counts"),
    ]:
        with pytest.raises(ValueError, match=cure):
            detect(wrong)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("scene", ["fibres along columns", "fibres along rows", "padded", "whole counts"])
def test_frames_that_the_noise_model_describes_are_accepted(device, scene):
    rng, (y, x) = np.random.default_rng(0), np.indices(SHAPE)
    light, gain, readnoise = {
        "fibres along columns": (2e4 * np.sin(x / 2) ** 2, 1, 3),
        "fibres along rows": (2e4 * np.sin(y / 2) ** 2, 1, 3),
        "padded": (900 + 0 * x, 1, 3),
        "whole counts": (0 * x, 5, 2.1),
    }[scene]
    data = np.round((rng.poisson(light) + rng.normal(0, readnoise, SHAPE)) / gain)
    data[44, 82] += 40_000
    if scene == "padded":
        data[:, :65] = 0
    found, _ = assert_agrees(data, gain=gain, readnoise=readnoise)
    assert found[44, 82]
    if not scene.startswith("fibres"):  # whose median is far above the gaps where the scatter is measured
        with pytest.raises(ValueError, match="do not explain"):
            detect(data * 16, gain=gain, readnoise=readnoise)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(("unit", "offset"), [(1, -200), (1, -1e4), (1e-25, 0), (1e40, 0), (1, 1e12)])
def test_with_a_variance_units_and_offsets_do_not_matter(device, unit, offset):
    data = exposure(SHAPE, 10, 30, brightest=5)[0].astype("f8")
    expected, expected_clean = detect(data)
    found, clean = detect(data * unit + offset, variance=(data + 6.5**2) * unit**2, satlevel=np.inf)
    assert_same(found, expected)
    np.testing.assert_allclose((clean - offset) / unit, expected_clean, rtol=1e-5)


def test_a_dark_frame_has_read_noise_even_where_it_is_negative(device):
    data, rays, _ = exposure(SHAPE, 0, 10, sky=0)
    data[:, :15] -= 60
    found, _ = detect(data)
    assert found[rays].all()
    assert found[:, :13][~rays[:, :13]].mean() < 0.01


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "i8", "f2", "f8"])
def test_dtypes_and_views(device, dtype):
    data = np.round(exposure((30, 70), 0, 0, sky=60)[0]).astype(dtype)
    data[14, 20] = 255
    view = ib.asarray(data)[::-1, ::2].T
    found, clean = ib.astro.detect_cosmics(view)
    expected, expected_clean = detect(view.get().astype("f4"))
    assert expected[10, 15]
    assert_same(found, expected)
    assert clean.dtype == np.promote_types(dtype, "f4")
    np.testing.assert_allclose(clean.get(), expected_clean, rtol=1e-6)
    assert_same(view, data[::-1, ::2].T)


@pytest.mark.slow_on_gpu
def test_a_huge_ray_leaves_the_other_pixels_exact(device):
    data = sky().astype("f8") + np.pi
    data[30, 30] = 1e300
    found, clean = detect(data, gain=1.1)
    assert found[30, 30]
    assert abs(clean[30, 30] - 200) < 20
    assert_same(clean[~found], data[~found])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(0, 5), (1, 1), (2, 2), (1, 30), (30, 1), (3, 3), (8, 16)])
def test_small_frames(device, shape):
    rays = np.zeros(shape, bool)
    rays[shape[0] // 2 :, shape[1] // 2 :][:1, :1] = rays.size > 1
    found, clean = detect(np.where(rays, 5000, 100).astype("f4"))
    assert_same(found, rays)
    assert_same(clean, np.full(shape, 100, "f4"))


@pytest.mark.slow_on_gpu
def test_nothing_to_search(device):
    for data, options in [(np.full((9, 9), np.nan, "f4"), {}), (exposure(SHAPE, 0, 9)[0], {"niter": 0})]:
        found, clean = detect(data, **options)
        assert not found.any()
        assert_same(clean, data)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "options",
    [
        {"gain": 0},
        {"readnoise": -1},
        {"sigclip": np.nan},
        {"satlevel": 0},
        {"niter": 1.5},
        {"cleantype": "median"},
        {"mask": np.ones(SHAPE, bool)},
        {"mask": np.ones((3, 3), bool)},
        {"variance": -1.0},
        {"background": np.nan},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_bad_argument_is_named(device, options):
    with pytest.raises(ValueError, match=f"`{next(iter(options))}`"):
        detect(sky(), **options)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("cleantype", ["meanmask", "medmask", "idw"])
def test_both_devices_give_the_same_bits(gpu, cleantype):
    data = exposure(SHAPE, 20, 100, 2)[0]
    data[:, 50] = data[:40][np.random.default_rng(0).random((40, SHAPE[1])) < 0.2] = np.nan
    options = {"variance": data + 50, "background": 20.0} if cleantype == "idw" else {}
    on_gpu = detect(data, cleantype=cleantype, **options)
    with ib.default_device("cpu"):
        for got, expected in zip(on_gpu, detect(data, cleantype=cleantype, **options), strict=True):
            assert_same(got, expected)
