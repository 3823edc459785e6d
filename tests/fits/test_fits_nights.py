"""fits.combine with calibration and alignment, and the file that a stack makes."""

import io
import pickle

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.nddata import CCDData, StdDevUncertainty
from astropy.wcs import WCS
from support import assert_same
from support.nights import NOISE, SKY, Field, hdu, saved
from support.real_frames import real_frame

FIELD = Field()
TURNS = [(0, 0), (3.3 - 2.6j, 0.7), (-4.5 + 1j, 180), (2 + 2j, 38), (0.4j, -90)]
SHIFTS = [(shift, 0) for shift, _ in TURNS]


@pytest.fixture
def on_the_cpu():
    with ib.default_device("cpu"):
        yield


def arrays(stack):
    return [x.get() for x in (*stack, stack.error, stack.error_for_sums)]


def fluxes(stack, radius=7):
    inner = abs(FIELD.places - FIELD.centre) < 45
    places = FIELD.places[inner]
    return (
        ib.astro.sum_circle(stack.image - SKY, places.real, places.imag, radius)[0].get()
        / FIELD.fluxes[inner]
    )


@pytest.mark.parametrize(("align", "moves"), [("stars", TURNS), ("wcs", TURNS), ("shift", SHIFTS)])
def test_frames_line_up_and_lose_their_cosmic_rays(on_the_cpu, align, moves):
    frames = FIELD.frames(moves)
    frames[1].data[64, 20:108:4] += 3e4
    stack = ib.fits.combine(frames, sigma=3, align=align)
    excess = (stack.image.get() - SKY - FIELD.light())[20:108, 20:108]
    assert abs(excess).max() < 0.03 * FIELD.light().max()
    assert np.median(abs(excess)) < NOISE / 5**0.5
    np.testing.assert_allclose(fluxes(stack), 1, atol=0.01)
    for report, (shift, degrees) in zip(stack.frames, moves, strict=True):
        assert report.offset == pytest.approx((shift.imag, shift.real), abs=0.03)
        assert (report.rotation - degrees + 180) % 360 == pytest.approx(180, abs=0.05)
        assert (report.fwhm, report.sky, report.noise) == pytest.approx((3, SKY, NOISE), rel=0.15)
        assert report.stars > 20
        assert (report.weight, report.skipped) == (0.2, None)
    assert np.argmax([report.rejected for report in stack.frames]) == 1


@pytest.mark.parametrize(
    ("align", "order", "dtype"),
    [("stars", "lanczos3", "u2"), ("wcs", 1, "f4")]
    + [
        pytest.param(*case, marks=pytest.mark.slow)
        for case in [("wcs", "lanczos5", "f8"), ("stars", 0, "f8")]
    ],
)
def test_every_budget_gives_the_same_bits(on_the_cpu, tmp_path, align, order, dtype):
    paths = saved(
        tmp_path,
        [hdu(x.data, dtype, **FIELD.wcs(*m)) for x, m in zip(FIELD.frames(TURNS), TURNS, strict=True)],
    )
    flat = ib.asarray(np.random.default_rng(0).normal(1, 0.002, (128, 128)))
    options = {
        "sigma": 2.5,
        "align": align,
        "order": order,
        "flat": flat,
        "weights": "noise",
        "offsets": "sky",
    }
    ample, tight = (ib.fits.combine(paths, memory=memory, **options) for memory in (None, 3e6))
    for ours, theirs in zip(arrays(ample), arrays(tight), strict=True):
        assert_same(ib.asarray(ours), theirs)
    assert ample.frames == tight.frames


@pytest.mark.slow_on_gpu(keep=0)
def test_both_devices_give_the_same_bits(device):
    frames = Field(64, 12).frames(SHIFTS[:3], fwhms=[2.5] * 3)
    options = {"sigma": 3, "align": "wcs", "weights": "noise", "offsets": "sky", "progress": False}
    options["bias"] = [hdu(x) for x in np.random.default_rng(0).normal(0, 1, (2, 64, 64))]
    with ib.strict_transfers():
        ours, theirs = (ib.fits.combine(frames, device=d, **options) for d in (device, "cpu"))
        assert ours.error_for_sums.device == ours.image.device
    for one, other in zip(arrays(ours), arrays(theirs), strict=True):
        assert_same(ib.asarray(one), other)


@pytest.mark.parametrize("order", [pytest.param(1, marks=pytest.mark.slow), "lanczos3"])
@pytest.mark.parametrize(
    "fwhms", [[2] * 9, [2.2] + [3.5] * 8, [2.5] * 8 + [4]], ids=["same", "sharp", "blurred"]
)
def test_rejection_spares_stars_whose_seeing_differs(on_the_cpu, fwhms, order):
    moves = [(k * (0.37 + 0.61j), 0) for k in range(9)]
    frames = FIELD.frames(moves, fwhms=fwhms)
    clipped, plain = (ib.fits.combine(frames, sigma=sigma, align="wcs", order=order) for sigma in (3, None))
    for radius in 2, 7:
        np.testing.assert_allclose(fluxes(clipped, radius), fluxes(plain, radius), rtol=0.002)


def test_cosmic_rays_do_not_raise_the_error_of_an_aligned_median(on_the_cpu):
    frames = FIELD.frames([(k * (0.37 + 0.61j), 0) for k in range(7)])
    frames[1].data[64, 20:108:4] += 3e4
    plain, clipped = (ib.fits.combine(frames, "median", sigma, align="wcs") for sigma in (None, 3))
    np.testing.assert_allclose(plain.error.get(), clipped.error.get(), rtol=1e-6)
    assert np.median(plain.error.get()[63:65, 20:108]) < NOISE


def test_dividing_by_a_flat_does_not_hide_the_step_of_counts(on_the_cpu):
    rng = np.random.default_rng(0)
    frames = [hdu(rng.normal(10, 1, (64, 64)), "u2") for _ in range(7)]
    stack = ib.fits.combine(frames, sigma=3, flat=ib.asarray(rng.uniform(0.7, 1, (64, 64))))
    assert_same(stack.count, ib.fits.combine(frames, sigma=3).count.get())


def test_frames_are_matched_in_flux_and_sky(on_the_cpu):
    rng, gains, skies, noises = np.random.default_rng(0), [1, 0.5, 2, 1], [SKY, 900, 100, 480], [5, 5, 5, 10]
    frames = [
        hdu(FIELD.light(*move) * gain + rng.normal(sky, noise, (128, 128)), EXPTIME=10 * gain)
        for move, gain, sky, noise in zip(TURNS, gains, skies, noises, strict=False)
    ]
    for scales in "stars", "exposure", [1, 2, 0.5, 1]:
        stack = ib.fits.combine(frames, align="stars", scales=scales, offsets="sky", weights="noise")
        np.testing.assert_allclose(fluxes(stack), 1, atol=0.012)
        np.testing.assert_allclose([x.scale for x in stack.frames], 1 / np.array(gains), rtol=0.01)
        np.testing.assert_allclose([x.weight for x in stack.frames], np.array([4, 1, 16, 1]) / 22, rtol=0.15)
        assert (stack.header["EXPTIME"], stack.header["TOTALEXP"]) == (10, 45)


def test_finer_pixels_keep_their_flux_unless_they_hold_brightness(on_the_cpu):
    frames = [hdu(FIELD.light(zoom=zoom), **FIELD.wcs(zoom=zoom)) for zoom in (1, 1.25)]
    stack = ib.fits.combine(frames, align="wcs")
    np.testing.assert_allclose(fluxes(stack._replace(image=stack.image + SKY)), 1, atol=0.01)
    frames[0].header["BUNIT"] = "MJy/sr"
    assert ib.fits.combine(frames, align="wcs").frames[1].scale == 1


@pytest.mark.parametrize("align", ["stars", "wcs", pytest.param("shift", marks=pytest.mark.slow)])
def test_a_frame_that_cannot_be_aligned_is_named_or_skipped(on_the_cpu, tmp_path, align):
    frames = FIELD.frames(SHIFTS[:3])
    clouds = hdu(np.random.default_rng(0).normal(SKY, NOISE, (128, 128)))
    elsewhere = hdu(Field(seed=5, spacing=27).light() + clouds.data, **FIELD.wcs(5000))
    paths = saved(tmp_path, [frames[0], clouds, frames[1], elsewhere, frames[2]])
    with pytest.raises(ValueError, match=r"frame1\.fits cannot be aligned.*skip_unaligned"):
        ib.fits.combine(paths, align=align)
    with pytest.raises(ValueError, match=r"frame1\.fits cannot be aligned.*another frame first"):
        ib.fits.combine(paths[1:], align=align, skip_unaligned=True)
    stack = ib.fits.combine(paths, "sum", align=align, skip_unaligned=True, weights=[1, 9, 2, 9, 2])
    assert [bool(report.skipped) for report in stack.frames] == [False, True, False, True, False]
    assert_same(stack.image, ib.fits.combine(frames, "sum", align=align, weights=[1, 2, 2]).image.get())
    assert stack.header["NCOMBINE"] == 3


class Camera:
    rng = np.random.default_rng(0)
    bias, current = rng.integers(990, 1010, (6, 8)) * 1.0, rng.integers(0, 4, (6, 8)) * 1.0
    response = rng.choice([0.8, 1, 1, 1, 1.25], (6, 8))

    @classmethod
    def frame(cls, light, seconds, **cards):
        return hdu(light * cls.response + cls.current * seconds + cls.bias, "u2", EXPTIME=seconds, **cards)


@pytest.mark.slow_on_gpu(keep=0)
def test_calibration_takes_files_lists_and_arrays(device):
    lights = [Camera.frame(400, 30), Camera.frame(400, 60)]
    raw = {"bias": [Camera.frame(0, 0)] * 2, "dark": [Camera.frame(0, 100)] * 2}
    raw["flat"] = [Camera.frame(level, 2) for level in (20000, 20000)]
    single = {name: frames[0] for name, frames in raw.items()}
    masters = {"bias": ib.asarray(Camera.bias), "flat": ib.asarray(Camera.response)}
    masters |= {"dark": ib.asarray(Camera.current), "dark_exposure": 1, "dark_holds_bias": False}
    for options in [single] if device != "cpu" else [raw, single, masters]:
        np.testing.assert_allclose(ib.fits.combine(lights, **options).image.get(), 400, rtol=1e-6)


def test_masters_that_isobit_made_say_what_they_hold(on_the_cpu):
    bias = Camera.frame(0, 0)
    flat = ib.fits.combine(
        [Camera.frame(x, 0) for x in (20000, 10000, 4000)], "median", scales="sky", bias=bias
    )
    ib.fits.writeto(dark := io.BytesIO(), ib.fits.combine([Camera.frame(0, 100)] * 3, bias=bias))
    stack = ib.fits.combine([Camera.frame(400, 30)], bias=bias, dark=dark, flat=flat)
    np.testing.assert_allclose(stack.image.get(), 400, rtol=1e-6)


def test_the_error_holds_that_of_each_master_however_it_is_given(on_the_cpu):
    """The lights are equal, so all of their error is the masters'."""
    lights = [hdu(np.full((2, 3), 500), EXPTIME=30)] * 3
    biases, darks = ([hdu(np.full((2, 3), x), EXPTIME=10) for x in pair] for pair in ((97, 103), (106, 114)))
    flat = ib.stats.combine(ib.asarray([0.49, 0.51])[:, None, None] * ib.ones((2, 3)))
    ib.fits.writeto(saved_bias := io.BytesIO(), ib.fits.combine(biases))
    ccd = CCDData(
        np.full((2, 3), 100.0), StdDevUncertainty(np.full((2, 3), 3.0)), np.zeros((2, 3), bool), unit="adu"
    )
    for bias in biases, ib.fits.combine(biases), saved_bias, ccd.to_hdu():
        stack = pickle.loads(pickle.dumps(ib.fits.combine(lights, bias=bias, dark=darks, flat=flat)))
        np.testing.assert_allclose(stack.image.get(), 500 - 100 - 3 * (110 - 100), rtol=1e-6)
        np.testing.assert_allclose(stack.error.get(), np.hypot.reduce([2 * 3, 3 * 4, 370 * 0.02]), rtol=1e-5)
    assert not ib.fits.combine(lights, bias=biases[0]).error.any()


def test_bad_flat_pixels_and_masked_ones_are_missing(on_the_cpu):
    flat = ib.asarray([[2, 0, -1, np.nan, 2, 2]])
    stack = ib.fits.combine([hdu(np.full((1, 6), 7))] * 2, flat=flat, mask=ib.arange(6) == 5)
    np.testing.assert_array_equal(stack.image.get(), [[7, np.nan, np.nan, np.nan, 7, np.nan]])


def test_calibration_that_is_in_doubt_is_refused(on_the_cpu):
    lights, bias = [Camera.frame(400, 30), Camera.frame(400, 60)], Camera.frame(0, 0)
    for options, cause in [
        ({"dark": Camera.frame(0, 30)}, "is of 60 s.*holds the bias"),
        ({"dark": ib.asarray(Camera.bias)}, "dark_exposure"),
        ({"dark": [Camera.frame(0, 30), Camera.frame(0, 60)], "bias": bias}, "darks of one exposure"),
        ({"dark": hdu(Camera.current * 30, EXPTIME=30), "bias": bias}, "dark_holds_bias"),
        ({"flat": ib.asarray(Camera.response * 2e4), "bias": bias}, "flat_holds_bias"),
        ({"flat": ib.zeros((6, 8))}, "no pixel above 0"),
        ({"bias": ib.zeros((6, 1))}, "`bias` has shape"),
        ({"bias": []}, "empty"),
        ({"bias": Camera.frame(0, 0, ROWORDER="TOP-DOWN")}, "ROWORDER"),
        ({"dark_exposure": 3}, "goes with `dark`"),
        ({"align": "stars", "order": 3}, "`order` must be"),
        ({"align": "moon"}, "align"),
        ({"bias": bias, "weights": [1, 2, 3]}, "one value for each"),
        ({"weights": "noise", "method": "median"}, "median takes no"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ib.fits.combine(lights, **options)
    with pytest.raises(TypeError, match="bias"):
        ib.fits.combine(lights, bias=Camera.bias)


def test_raw_colour_frames_are_stacked_by_plane_or_refused(on_the_cpu):
    moves, colours = [(0, 0), (3 + 1j, 0), (1 - 2j, 180)], np.tile([[1.0, 2], [3, 4]], (64, 64))
    frames = [hdu(SKY * colours, BAYERPAT="RGGB", **FIELD.wcs(*move)) for move in moves]
    with pytest.raises(ValueError, match=r"BAYERPAT.*bayer_plane"):
        ib.fits.combine(frames, align="wcs")
    stack = ib.fits.combine(frames, align="wcs", bayer_plane=(1, 0))
    np.testing.assert_allclose(stack.image.get(), np.full((64, 64), 3 * SKY), rtol=1e-6)
    assert "BAYERPAT" not in stack.header
    corners = WCS(stack.header).wcs_pix2world(5, 7, 0), WCS(frames[0].header).wcs_pix2world(10, 15, 0)
    np.testing.assert_allclose(*corners, rtol=1e-12)


def test_a_stack_is_written_with_its_error_and_header(on_the_cpu, tmp_path):
    frames = FIELD.frames(TURNS[:3])
    frames[0].header.update(DATAMAX=9, GAIN=2, BUNIT="adu", OBJECT="M13")
    calls = []
    stack = ib.fits.combine(frames, align="wcs", progress=lambda *call: calls.append(call))
    assert {stage for stage, done, total in calls if done == total} == {"headers", "measure", "combine"}
    again = pickle.loads(pickle.dumps(stack))
    assert_same(again.error_for_sums, stack.error_for_sums.get())
    ib.fits.writeto(tmp_path / "a.fits", again, {"OBSERVER": "me"})
    ib.fits.writeto(tmp_path / "b.fits", {"SCI": stack, "B": stack, "CAT": {"x": ib.arange(3)}})
    with fits.open(tmp_path / "a.fits") as hdus, fits.open(tmp_path / "b.fits") as more:
        assert [x.name for x in more] == ["PRIMARY", "SCI", "ERR", "COUNT", "B", "B_ERR", "B_COUNT", "CAT"]
        for written, image in zip(hdus[1:], (stack.image, stack.error, stack.count), strict=True):
            np.testing.assert_array_equal(written.data, image.get())
            assert WCS(written.header).wcs.compare(WCS(frames[0].header).wcs, cmp=1, tolerance=1e-12)
            assert (written.header["OBJECT"], written.header["OBSERVER"]) == ("M13", "me")
            assert not {"DATAMAX", "GAIN"} & set(written.header)
            assert ("BUNIT" in written.header) == (written.name != "COUNT")


@pytest.mark.slow
@pytest.mark.parametrize("align", ["stars", "shift"])
def test_real_frames(on_the_cpu, align):
    paths = [real_frame(f"M13_blue_000{k}") for k in range(1, 6)]
    stack = ib.fits.combine(paths, sigma=3, align=align)
    first = ib.fits.getdata(paths[0])
    for path, report in zip(paths[1:], stack.frames[1:], strict=True):
        assert -np.array(report.offset) == pytest.approx(
            ib.image.register(first, ib.fits.getdata(path)), abs=1.5
        )
