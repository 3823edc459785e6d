"""Aperture photometry, against photutils and against integrals in mpmath."""

import isobit as ib
import mpmath
import numpy as np
import pytest
from astropy.io import fits
from astropy.stats import SigmaClip
from photutils import aperture as peer
from support import assert_same
from support.real_frames import real_frame

Flag = ib.astro.ApertureFlag

# Our function, photutils' class, and its arguments for ours.
SHAPES = {
    "circle": (ib.astro.sum_circle, lambda at, r: peer.CircularAperture(at, r)),
    "circann": (ib.astro.sum_circann, lambda at, rin, rout: peer.CircularAnnulus(at, rin, rout)),
    "ellipse": (ib.astro.sum_ellipse, lambda at, a, b, t: peer.EllipticalAperture(at, a, b, theta=t)),
    "ellipann": (
        ib.astro.sum_ellipann,
        lambda at, a, b, t, rin, rout: peer.EllipticalAnnulus(at, a * rin, a * rout, b * rout, theta=t),
    ),
}


def sizes_for(shape, r, rng):
    hole, b, theta = (
        rng.uniform(0.05, 0.95, len(r)),
        r * rng.uniform(0.1, 1, len(r)),
        rng.uniform(-7, 7, len(r)),
    )
    return {"circle": [r], "circann": [hole * r, r], "ellipse": [b, r, theta]}.get(
        shape, [r / 2, b / 2, theta, 2 * hole, 2 + 0 * r]
    )


def got(results):
    return [result.get() for result in results]


def weights_of(shape, side, *numbers):
    """Each pixel's weight, from a stack of frames that each have one pixel lit."""
    x, y, *sizes = numbers
    frames = ib.asarray(np.eye(side * side).reshape(-1, side))
    return SHAPES[shape][0](frames, x, y + side * np.arange(side * side), *sizes)[0].get().reshape(side, side)


@pytest.mark.parametrize("shape", SHAPES)
def test_sums_and_errors_agree_with_photutils(device, shape):
    rng = np.random.default_rng(1)
    data, err = rng.uniform(1, 100, (150, 170)), rng.uniform(1, 3, (150, 170)).astype("f4")
    r = np.r_[rng.uniform(0.05, 8, 20), 15.4, 16.1, 33, 70]
    x, y = rng.uniform(r, 169 - r), rng.uniform(r, 149 - r)
    sizes = sizes_for(shape, r, rng)
    ours, theirs = SHAPES[shape]
    with ib.strict_transfers():
        flux, error, flag = got(ours(ib.asarray(data), ib.asarray(x), y, *sizes, err=ib.asarray(err)))
    masks = [theirs(at, *rest).to_mask() for at, *rest in zip(zip(x, y, strict=True), *sizes, strict=True)]
    np.testing.assert_allclose(flux, [mask.multiply(data).sum() for mask in masks], rtol=1e-10)
    np.testing.assert_allclose(
        error**2, [mask.multiply(err.astype(float) ** 2).sum() for mask in masks], rtol=1e-10
    )
    assert flag.dtype == np.uint8
    assert not flag.any()


def test_a_real_plate(device):
    data = fits.getdata(real_frame("M6707HH"))  # big-endian integers
    x, y = np.random.default_rng(2).uniform(10, 1040, (2, 300))
    expected = peer.aperture_photometry(data, peer.CircularAperture(np.c_[x, y], 4.5))["aperture_sum"]
    np.testing.assert_allclose(
        ib.astro.sum_circle(ib.asarray(data), x, y, 4.5)[0].get(), expected, rtol=1e-10
    )


def exact_overlap(column, row, x, y, a, b, theta):
    """The integral over x of the ellipse's height within the pixel, in pieces that are smooth."""
    a, b, c, s = mpmath.mpf(a), mpmath.mpf(b), mpmath.cos(theta), mpmath.sin(theta)
    xx, yy, xy = (a * c) ** 2 + (b * s) ** 2, (a * s) ** 2 + (b * c) ** 2, (a * a - b * b) * c * s

    def chord(at, own):
        half = a * b * mpmath.sqrt(max(own - at**2, 0)) / own
        return at * xy / own - half, at * xy / own + half

    def height(at):
        low, high = chord(at, xx)
        return max(min(high, bottom + 1) - max(low, bottom), 0)

    left, bottom = column - mpmath.mpf(x) - 0.5, row - mpmath.mpf(y) - 0.5
    kinks = [*chord(bottom, yy), *chord(bottom + 1, yy), mpmath.sqrt(xx), -mpmath.sqrt(xx)]
    return float(mpmath.quad(height, sorted([left, left + 1, *(k for k in kinks if left < k < left + 1)])))


@pytest.mark.parametrize(
    "ellipse",
    [
        (2, 2, 1.5, 1.5, 0),
        (1.5, 1.5, 1, 1, 0),
        (2, 1.5, 2, 0.5, np.pi / 4),
        (2.25, 1.875, 2.1, 1e-3, 2),
        (2, 2, 2.5, 0.5, np.pi / 2),
    ],
)
def test_weights_meet_their_bound_at_tangents_and_corners(device, ellipse):
    with mpmath.workdps(20):
        exact = [[exact_overlap(column, row, *ellipse) for column in range(5)] for row in range(5)]
    assert abs(weights_of("ellipse", 5, *ellipse) - exact).max() <= 4e-15 * ellipse[2] ** 2


@pytest.mark.parametrize(
    ("shape", "numbers"),
    [
        ("circle", (6, 6, 2.5)),  # tangent to four pixels
        ("circle", (5.5, 5.5, 5)),  # through corners
        ("circle", (6.3, 5.7, 4.2)),  # tangent but for rounding
        ("circle", (6, 6, np.hypot(1.5, 2.5))),
        ("circle", (6, 6, 2.5 + 1e-6)),
        ("circann", (5.5, 5.5, 5, 5.9)),
        ("circann", (6, 6, np.hypot(1.5, 2.5), 4.5)),
        ("ellipse", (6, 6, 4.5, 1.5, np.pi / 2)),
        ("ellipann", (6.1, 5.8, 2.7, 1.2, 0.6, 1.3, 2)),
    ],
)
def test_only_bad_pixels_that_are_overlapped_spoil_a_sum(device, shape, numbers):
    side, (x, y, *sizes) = 13, numbers
    overlaps = weights_of(shape, side, *numbers).ravel() > 1e-12
    is_bad = np.eye(side * side, dtype=bool).reshape(-1, side)
    place = (x, y + side * np.arange(side * side), *sizes)
    ours, ones = SHAPES[shape][0], ib.ones(is_bad.shape)
    whole = ours(ones, *place)[0].get()
    for bad in (np.nan, np.inf):
        holed = ib.asarray(np.where(is_bad, bad, 1))
        flux, error, flag = got(ours(holed, *place, err=1))
        assert_same(flux, np.where(overlaps, np.nan, whole))
        assert (np.isnan(error) == overlaps).all()
        assert (flag == Flag.MISSING_PIXEL * overlaps).all()
    flux, _, flag = got(ours(ones, *place, mask=ib.asarray(is_bad)))
    assert (np.isnan(flux) == overlaps).all()
    assert (flag == Flag.MASKED_PIXEL * overlaps).all()
    for bad in (np.nan, -1):
        flux, error, flag = got(ours(ones, *place, err=ib.asarray(np.where(is_bad, bad, 1))))
        assert_same(flux, whole)
        assert (np.isnan(error) == overlaps).all()
        assert (flag == Flag.BAD_ERROR * overlaps).all()


def test_edges_and_numbers_that_make_no_aperture(device):
    off, bad = Flag.OFF_IMAGE, Flag.BAD_APERTURE
    cases = [
        *[(2, 2, 2.5, 0), (7, 5, 2.5, 0), (1.7, 3, 2.2, 0), (3.5, 3.5, 1e-100, 0), (3, 3, 1e-9, 0)],
        *[
            (1.999, 3, 2.5, off),
            (3, 5.001, 2.5, off),
            (-40, 3, 1, off),
            (1e300, 3, 1, off),
            (3, 3, 1e300, off),
        ],
        *[
            (np.nan, 3, 1, bad),
            (3, np.inf, 1, bad),
            (3, 3, 0, bad),
            (3, 3, -1, bad),
            (3, 3, np.nan, bad),
            (3, 3, 1e-200, bad),
        ],
    ]
    x, y, r, expected = np.array(cases).T
    flux, error, flag = got(ib.astro.sum_circle(ib.ones((8, 10)), x, y, ib.asarray(r)))
    assert (flag == expected).all()
    assert np.isnan(error).all()
    np.testing.assert_allclose(flux, np.pi * np.where(expected, np.nan, r) ** 2, rtol=1e-14)
    assert ib.astro.sum_circann(ib.ones((8, 10)), 4, 4, [0, 2, 3, -1], 2)[2].tolist() == [0, bad, bad, bad]


@pytest.mark.slow_on_gpu
def test_no_pixels_and_no_apertures(device):
    off = Flag.OFF_IMAGE
    assert ib.astro.sum_circle(ib.ones((0, 4)), 1, 0, 1, bkgann=(2, 3))[2].item() == off
    assert [a.shape for a in ib.astro.sum_circle(ib.ones((4, 4)), [], [], 1, bkgann=(2, 3))] == [(0,)] * 3


@pytest.mark.slow_on_gpu
def test_a_huge_aperture_among_small_ones(device):
    data = np.random.default_rng(3).uniform(1, 2, (1010, 1010)).astype("f4")
    flux = ib.astro.sum_circle(ib.asarray(data), 504.3, 505.1, [3, 500, 2])[0].get()
    expected = [peer.CircularAperture((504.3, 505.1), r).to_mask().multiply(data).sum() for r in (3, 500, 2)]
    np.testing.assert_allclose(flux, expected, rtol=1e-10)
    assert flux[0] == ib.astro.sum_circle(ib.asarray(data), 504.3, 505.1, 3)[0].item()


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["u2", "?", "i1", ">i4", "u8", "f2", ">f4", "f8"])
def test_dtypes_views_and_broadcasting(device, dtype):
    host = np.random.default_rng(4).integers(0, 100, (40, 30)).astype(dtype)
    x, r = np.array([[8], [11]], "i2"), ib.asarray([1, 2.5, 4], "f4")
    view = ib.asarray(host).T[::-1, ::2]
    ours = got(ib.astro.sum_circle(view, x, np.float32(12.5), r, err=view, mask=ib.zeros(20, bool)))
    plain = ib.asarray(host.T[::-1, ::2].astype(float))
    for index in np.ndindex(2, 3):
        single = ib.astro.sum_circle(plain, int(x[index[0], 0]), 12.5, r[index[1]].item(), err=plain)
        assert [a[index] for a in ours] == [a.item() for a in single]


def test_gain_adds_the_noise_of_a_positive_flux(device):
    data = ib.asarray(np.repeat([8.0, -8], 10)[:, None] * np.ones(10))
    area = np.pi * 9
    error = ib.astro.sum_circle(data, 5, [5, 15], 3, err=2, gain=4)[1].get()
    np.testing.assert_allclose(error**2, [4 * area + 8 * area / 4, 4 * area], rtol=1e-14)
    np.testing.assert_allclose(
        ib.astro.sum_circle(data, 5, [5, 15], 3, gain=4)[1].get() ** 2, [2 * area, np.nan]
    )


@pytest.mark.slow_on_gpu
def test_the_local_background_uses_the_pixels_that_are_left(device):
    rng = np.random.default_rng(5)
    data = rng.normal(100, 5, (60, 70)) + 500 * (rng.random((60, 70)) < 0.03)
    data[rng.random(data.shape) < 0.05], mask = np.nan, rng.random(data.shape) < 0.1
    x, y = np.r_[rng.uniform(0, 69, 6), -3, 30], np.r_[rng.uniform(0, 59, 6), 58, 30]
    rout = np.array([9, 9, 7.5, 12, 19.5, 90, 9, 5])
    with ib.strict_transfers():
        ours = got(ib.astro.local_background(ib.asarray(data), x, y, 3, rout, mask=ib.asarray(mask)))
    for k in range(len(x)):
        annulus = peer.CircularAnnulus((x[k], y[k]), 3, rout[k])
        stats = peer.ApertureStats(data, annulus, mask=mask, sigma_clip=SigmaClip(3, maxiters=10))
        n = stats.center_aper_area.value
        np.testing.assert_allclose(
            [a[k] for a in ours], [stats.mean, stats.std * (n / (n - 1)) ** 0.5, n], rtol=1e-10
        )
    level, _, count = got(ib.astro.local_background(ib.asarray(data), [np.nan, 1e300, 5], 5, [2, 2, 9], 6))
    assert np.isnan(level).all()
    assert not count.any()


def test_the_scatter_of_integers_that_float64_would_round():
    counts = np.random.default_rng(9).integers(0, 100, (20, 20))
    small, huge = (got(ib.astro.local_background(ib.asarray(counts + n), 9, 9, 3, 8)) for n in (0, 2**62))
    np.testing.assert_allclose(huge, [2.0**62, *small[1:]], rtol=1e-15)


@pytest.mark.slow_on_gpu
def test_an_elliptical_background_is_subtracted(device):
    data = np.random.default_rng(6).normal(100, 5, (50, 50))
    annulus = peer.EllipticalAnnulus((24.2, 25.7), 10, 15, 6, theta=0.7)
    level = peer.ApertureStats(data, annulus, sigma_clip=SigmaClip(3, maxiters=10)).mean
    expected = peer.EllipticalAperture((24.2, 25.7), 5, 2, theta=0.7).to_mask().multiply(data - level).sum()
    flux, _, flag = got(
        ib.astro.sum_ellipse(ib.asarray(data), 24.2, 25.7, 5, 2, 0.7, bkgann=([2, 0.5, 40], [3, 3, 41]))
    )
    np.testing.assert_allclose(flux, [expected, np.nan, np.nan], rtol=1e-10)
    assert flag.tolist() == [0, Flag.BAD_APERTURE, Flag.NO_BACKGROUND]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("err", [None, 5])
def test_the_error_with_a_local_background_matches_the_scatter(device, err):
    """The annulus is so thin that its level's uncertainty is most of the error."""
    data = ib.asarray(np.random.default_rng(7).normal(100, 5, (640, 640)), "f4")
    centres = np.arange(40) * 16 + 7.7
    flux, error, _ = got(ib.astro.sum_circle(data, centres, centres[:, None], 5, err=err, bkgann=(6, 7)))
    assert flux.std() / np.sqrt(np.mean(error**2)) == pytest.approx(1, abs=0.06)  # 3 standard errors
    assert abs(flux.mean()) < 3 * flux.std() / 40


@pytest.mark.parametrize("shape", SHAPES)
def test_the_same_bits_on_every_device(gpu, shape):
    rng = np.random.default_rng(8)
    data = rng.normal(0, 100, (140, 140)).astype("f4")
    data[3, 3], r = np.nan, np.r_[rng.uniform(0.1, 9, 60), 30, 69]
    numbers = [*rng.uniform(r - 1, 140 - r, (2, len(r))), *sizes_for(shape, r, rng)]
    frames = [ib.asarray(data, device=device) for device in (gpu, "cpu")]
    for ours, on_cpu in zip(
        *(got(SHAPES[shape][0](a, *numbers, err=abs(a), gain=2)) for a in frames), strict=True
    ):
        assert_same(ours, on_cpu)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"data": np.ones((9, 9))}, TypeError, "'data' is a host array"),
        ({"err": np.ones((9, 9))}, TypeError, "'err' is a host array"),
        ({"mask": np.ones((9, 9), bool)}, TypeError, "'mask' is a host array"),
        ({"r": 0}, ValueError, "`r` must be above 0"),
        ({"r": np.nan}, ValueError, "`r` must be above 0"),
        ({"x": "4"}, TypeError, "'x' must be real"),
        ({"x": np.ma.array([1, 2], mask=[0, 1])}, TypeError, "masked"),
        ({"x": [1, 2], "y": [1, 2, 3]}, ValueError, "cannot be broadcast"),
        ({"err": -1}, ValueError, "`err` must be"),
        ({"gain": 0}, ValueError, "`gain` must be"),
        ({"bkgann": 5}, TypeError, "pair of radii"),
        ({"bkgann": (4, 3)}, ValueError, r"`bkgann\[0\]` must be"),
        ({"bkgann": (1, 3)}, ValueError, "inside the aperture"),
    ],
)
def test_bad_arguments_are_named(changes, error, message):
    with pytest.raises(error, match=f"sum_circle: .*{message}"):
        ib.astro.sum_circle(**{"data": ib.ones((9, 9)), "x": 4, "y": 4, "r": 2} | changes)
