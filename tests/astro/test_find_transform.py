"""find_transform, against the transforms that made its scenes."""

import contextlib

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from isobit.astro._alignment.stars import find_stars
from scipy import ndimage, signal
from support import assert_each_raises
from support.real_frames import real_frame
from support.star_fields import render
from support.star_scenes import (
    add_cosmic_rays,
    add_hot_pixels,
    corner_error,
    exposure,
    field,
    motion,
    star_list,
)

SHAPE, WIDE = (160, 200), (1000, 1400)
NO_MATCH = "than chance would|a match needs"


def frames(
    truth, seed=0, count=50, fwhms=(2.5, 3.5), shape=SHAPE, moving_shape=None, faintest=8000, cluster=0
):
    rng = np.random.default_rng(seed)
    points, fluxes = field(rng, shape, count, cluster)
    return (
        exposure(rng, points, fluxes, shape, fwhms[0], faintest),
        exposure(rng, truth.apply(points), fluxes, moving_shape or shape, fwhms[1], 0.7 * faintest, sky=900),
    )


def lists(truth, seed, count=200, **options):
    rng = np.random.default_rng(seed)
    points, fluxes = field(rng, WIDE, count)
    return star_list(rng, points, fluxes, WIDE, **options), star_list(
        rng, truth.apply(points), fluxes, WIDE, **options
    )


def found(reference, moving, **options):
    with ib.strict_transfers():
        return ib.astro.find_transform(ib.asarray(reference), ib.asarray(moving), **options)


def assert_finds(truth, reference, moving, shape=SHAPE, **options):
    transform = found(reference, moving, **options)
    assert corner_error(transform, truth, shape) < 0.1
    return transform


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("degrees", [0, 0.3, 47, 90, 180, 271])
def test_any_rotation_of_raw_frames(device, degrees):
    truth = motion(SHAPE, degrees, (7.3, -12.6))
    (reference, moving), rng = frames(truth, round(degrees)), np.random.default_rng(1)
    add_hot_pixels([reference, moving], 2, 300)
    for frame, slope in (reference, 3), (moving, -5):
        add_cosmic_rays(rng, frame, 20)
        frame += slope * np.arange(SHAPE[1])
        frame[rng.random(SHAPE) < 0.02] = frame[60:75, 90:120] = np.nan
    moving[:, 77] += 5000
    transform = assert_finds(truth, reference, moving)
    gaps = transform.reference_stars @ transform.matrix.T + transform.offset - transform.moving_stars
    assert len(gaps) > 20
    assert transform.residual == pytest.approx(np.sqrt((gaps**2).sum(1).mean()))


@pytest.mark.parametrize(
    ("move", "scene", "options"),
    [
        ({"mirrored": True}, {}, {}),
        ({"scale": 1.7, "moving_shape": (300, 260)}, {"moving_shape": (300, 260), "fwhms": (2, 4)}, {}),
        ({"shear": 0.15}, {"count": 80}, {"model": "affine"}),
        ({"shift": (0, 85)}, {"count": 80, "fwhms": (2.2, 2.6)}, {}),
        ({}, {"fwhms": (1.2, 1.3)}, {}),
        ({}, {"faintest": 1e6}, {}),
        ({}, {"cluster": 6}, {}),
    ],
    ids=["mirrored", "scaled", "sheared", "half shared", "undersampled", "saturated", "cluster"],
)
def test_harder_frames(move, scene, options):
    truth = motion(SHAPE, 25, **move)
    assert_finds(truth, *frames(truth, **scene), **options)


@pytest.mark.slow_on_gpu
def test_broad_stars_are_binned(device):
    shape = (360, 400)
    truth = motion(shape, 180, (9.5, 3.2))
    reference, moving = frames(truth, count=40, fwhms=(9, 12), shape=shape, faintest=3e5)
    assert_finds(truth, reference, moving, shape)
    assert find_stars(ib.asarray(moving)).fwhm == pytest.approx(12, rel=0.15)


@pytest.mark.slow_on_gpu
def test_a_defocused_star_is_its_whole_ring(device):
    """Bright spots on one ring would match those on any other."""
    shape, rng = (300, 340), np.random.default_rng(0)
    truth, (points, fluxes) = motion(shape, 180, (7.3, -11.6)), field(rng, shape, 35)
    ring = np.exp(-((np.hypot(*np.indices((21, 21)) - 10) - 4.5) ** 2) / 2)
    pair = [
        rng.normal(signal.fftconvolve(render(shape, places, 1500 * fluxes, 1.6), ring, "same"), 17).astype(
            "f4"
        )
        for places in (points, truth.apply(points))
    ]
    assert_finds(truth, *pair, shape, tolerance=0.3)
    assert find_stars(ib.asarray(pair[0])).fwhm > 9


@pytest.mark.parametrize(("fwhm", "faintest"), [(3, 2e4), (8, 3e5)])
@pytest.mark.parametrize("gains", [[[1, 0.6], [0.6, 0.3]], [[0.7, 1], [1, 0.5]]])
def test_a_bayer_matrix_does_not_move_the_stars(fwhm, faintest, gains):
    shape = (300, 300)
    truth = motion(shape, 180, (5.3, 3.1))
    pair = frames(truth, 1, 70 - 4 * fwhm, (fwhm, fwhm), shape, faintest=faintest)
    assert_finds(truth, *(frame * np.tile(gains, (150, 150)) for frame in pair), shape, tolerance=0.2)


def test_the_result_is_what_affine_transform_takes():
    reference, moving = frames(motion(SHAPE, 33, (4, -6)), fwhms=(3, 3))
    transform = found(reference, moving)
    aligned = ib.image.affine_transform(ib.asarray(moving), transform.matrix, transform.offset, SHAPE).get()
    shared = np.isfinite(aligned) & (ndimage.maximum_filter(reference, 9) < 50_000)
    assert np.corrcoef(aligned[shared], reference[shared])[0, 1] > 0.99


def test_a_frame_gives_its_stars_seeing_sky_and_noise():
    rng = np.random.default_rng(0)
    points = 20 + 30 * np.indices((8, 8)).reshape(2, -1).T + rng.uniform(-5, 5, (64, 2))
    stars = find_stars(ib.asarray(render((250, 250), points, 3000, 3) + rng.normal(400, 20, (250, 250))))
    assert stars.found == 64
    assert stars.fwhm == pytest.approx(np.hypot(3, 0.68), rel=0.03)  # with the width of a pixel
    assert (stars.sky, stars.noise) == pytest.approx((400, 20), rel=0.03)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype("u2"),
        lambda x: (x / 20).clip(0, 255).astype("u1"),
        lambda x: x.astype("i8") + 2**40,
        lambda x: x.astype("f2"),
        lambda x: x * np.float32(1e-30),
        lambda x: x * np.float32(1e33),
        lambda x: x * np.float64(1e250),
        lambda x: np.where(np.indices(SHAPE).sum(0) % 97, x, -np.inf),
    ],
)
def test_dtypes_and_views(device, convert):
    frame = ib.asarray(convert(frames(motion(SHAPE))[0]))
    transform = ib.astro.find_transform(frame, frame.T[::-1])
    assert corner_error(transform, motion(SHAPE, 90, moving_shape=SHAPE[::-1]), SHAPE) < 0.1


@pytest.mark.parametrize(
    "spread", [[1], [1, 1], [0.5, 1, 0.5], [1, 1, 1]], ids=["1", "2x2", "demosaiced", "3x3"]
)
def test_hot_pixels_do_not_vote(spread):
    rng, spots = np.random.default_rng(3), np.zeros(SHAPE)
    add_hot_pixels([spots], 4, 120)
    spots = ndimage.convolve(spots, np.outer(spread, spread))
    for shift in (0, 0), (0.2, 0.1), (1.2, -0.7):
        truth = motion(SHAPE, 0, shift)
        reference, moving = frames(truth, fwhms=(3.2, 3.5))
        assert_finds(truth, reference + spots, moving + spots)
    unrelated, clouded = frames(truth, seed=9)[1], rng.normal(300, 10, (2, *SHAPE))
    for pair in (reference, unrelated), (reference, clouded[0]), clouded:
        with pytest.raises(ValueError, match=NO_MATCH + "|too few"):
            found(pair[0] + spots, pair[1] + spots)


def test_blurred_hot_pixels_do_not_vote():
    """They are as wide as the stars, and outnumber them."""
    shape, truth = (240, 300), motion((240, 300), 0, (0.1, 0.45))
    spots = np.zeros(shape)
    add_hot_pixels([spots], 5, 150)
    spots = ndimage.gaussian_filter(spots, 1.05)
    reference, moving = (frame + spots for frame in frames(truth, 2, 25, (2.3, 2.3), shape))
    assert_finds(truth, reference, moving, shape)
    with pytest.raises(ValueError, match=NO_MATCH):
        found(reference, frames(truth, 3, 25, (2.3, 2.3), shape)[1] + spots)


def test_stars_that_are_all_centred_on_pixels_are_still_stars():
    points = 20 + 30 * np.indices((6, 6)).reshape(2, -1).T + np.random.default_rng(0).integers(-9, 9, (36, 2))
    frame = render((190, 190), points, 3000, 3)
    assert_finds(motion(frame.shape), frame, frame, frame.shape)


def test_a_shear_that_few_stars_hardly_show_is_not_passed_over():
    truth, errors = motion(WIDE, 90, (100, -150), shear=1.8e-4), []
    for seed in range(21):
        with contextlib.suppress(ValueError):
            errors.append(corner_error(ib.astro.find_transform(*lists(truth, seed, 30)), truth, WIDE))
    assert max(errors, default=0) < 0.1


@pytest.mark.slow
def test_dark_frames_have_no_stars():
    rng = np.random.default_rng(0)
    sparse = (rng.random((700, 700)) < 0.1) * rng.uniform(100, 5000, (700, 700))
    for current in sparse, 10 * rng.lognormal(0, 1.5, sparse.shape), 10 * rng.lognormal(0, 2.5, sparse.shape):
        with pytest.raises(ValueError, match=NO_MATCH):
            found(*(current + rng.normal(300, 5, (2, *sparse.shape))), tolerance=1)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", [SHAPE, (0, 5), (1, 300), (300, 3), (16, 17)])
def test_starless_frames_are_refused(device, shape):
    noise = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    for blank in noise, noise * 0, noise * np.nan:
        with pytest.raises(ValueError, match=r"`reference` has \d stars"):
            found(blank, blank)


@pytest.mark.parametrize("seed", range(4))
def test_unrelated_clusters_are_refused(seed):
    rng = np.random.default_rng(seed)
    one, other = (star_list(rng, *field(rng, WIDE, 20, cluster=8), WIDE) for _ in range(2))
    with pytest.raises(ValueError, match=NO_MATCH):
        ib.astro.find_transform(one, other, model=("similarity", "affine")[seed % 2], tolerance=10)


def test_lists_from_anywhere_and_in_any_order():
    truth = motion(WIDE, 123, (150, -80), 0.8, mirrored=True)
    reference, moving = lists(truth, 0)
    want = assert_finds(truth, reference, moving, WIDE)
    gaps = np.concatenate([reference, [[np.nan, 1]], reference[:5]])
    assert ib.astro.find_transform(gaps, moving.tolist()).matrix.tobytes() == want.matrix.tobytes()
    assert_finds(truth, *map(np.random.default_rng(0).permutation, (reference, moving)), WIDE)
    assert_finds(truth, reference[:4], truth.apply(reference[:4]), WIDE)
    image = frames(motion(SHAPE))[0]
    listed = field(np.random.default_rng(0), SHAPE, 50)
    stars = star_list(np.random.default_rng(1), *listed, SHAPE, 0, 0, 0)
    assert_finds(motion(SHAPE, 0, (5, 6)), image, stars + np.array([5, 6]))


def test_a_fit_that_cannot_be_trusted_is_refused():
    reference, moving = lists(motion(WIDE), 1)
    arms = (moving - np.array(WIDE) / 2) / 860
    bent, torn = moving + 5 + arms * (arms**2).sum(1)[:, None], moving + 5 + 9 * (arms[:, :1] > 0.2)
    huddle, noisy = lists(motion(WIDE), 2, jitter=0.6)
    lattice = np.indices((12, 12)).reshape(2, -1).T * 25.0
    find = ib.astro.find_transform
    assert_each_raises(
        (lambda: find(reference, bent), ValueError, 'model="similarity" does not fit'),
        (lambda: find(reference, bent, model="affine"), ValueError, 'model="affine" does not fit'),
        (lambda: find(*lists(motion(WIDE, shear=0.001), 1)), ValueError, 'does not fit.*model="affine"'),
        (
            lambda: find(*lists(motion(WIDE, 0.02), 1), model="shift"),
            ValueError,
            'model="shift" does not fit',
        ),
        (lambda: find(huddle, noisy + 9), ValueError, "too few, too faint"),
        (lambda: find(reference, torn), ValueError, "two different transforms"),
        (lambda: find(lattice, lattice + 3), ValueError, "two different transforms"),
    )
    assert 0.1 < find(reference, bent, tolerance=2).error < 2
    shifted = find(reference, moving + 7.25, model="shift")
    assert shifted.matrix.tolist() == [[1, 0], [0, 1]]
    assert shifted.offset == pytest.approx(7.25, abs=0.02)


def test_bad_arguments_are_named():
    image, find = ib.ones((20, 20)), ib.astro.find_transform
    assert_each_raises(
        (lambda: find(np.ones((20, 20)), image), TypeError, "'reference' is a host array"),
        (lambda: find(image, image * 1j), TypeError, "'moving' must be real"),
        (lambda: find(image, [["a", "b"]]), TypeError, "`moving` must hold real numbers"),
        (lambda: find(image[None], image), ValueError, "`reference` must be a 2-D image"),
        (lambda: find(image, [[0, 1e300]]), ValueError, "`moving` has a position beyond"),
        (lambda: find(image, image, model="rigid"), ValueError, "`model`"),
        (lambda: find(image, image, tolerance=np.nan), ValueError, "`tolerance`"),
    )


@pytest.mark.slow_on_gpu
def test_the_devices_give_the_same_bits(gpu):
    pair = frames(motion(SHAPE, 70), count=30)
    pair[0][::13, ::7] = np.nan
    got, want = (
        ib.astro.find_transform(*(ib.asarray(x, device=name) for x in pair)) for name in (gpu, "cpu")
    )
    for name in "matrix", "offset", "reference_stars", "moving_stars", "error":
        assert np.array_equal(getattr(got, name), getattr(want, name)), name
    with pytest.raises(TypeError, match="'moving' is on cpu"):
        ib.astro.find_transform(ib.asarray(pair[0]), ib.asarray(pair[1], device="cpu"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["M6707HH", "m13", "gc_2mass_k"])
def test_real_fields(name):
    frame = fits.getdata(real_frame(name)).astype(np.float32)
    truth = motion(frame.shape, 37, (20.3, -11.7))
    inverse = np.linalg.inv(truth.matrix)
    moving = ndimage.gaussian_filter(ndimage.affine_transform(frame, inverse, -inverse @ truth.offset), 0.7)
    assert_finds(truth, frame, moving, frame.shape)


@pytest.mark.slow
def test_faint_defocused_frames_give_only_a_rough_shift():
    first, last = (ib.fits.getdata(real_frame(f"M13_blue_000{k}")) for k in (1, 5))
    with pytest.raises(ValueError, match="too faint"):
        ib.astro.find_transform(first, last)
    transform = ib.astro.find_transform(first, last, model="shift", tolerance=1.5)
    assert np.hypot(*(transform.offset + ib.image.register(first, last))) < transform.error
