"""`image.register` finds the offset of simulated frames, or names why there is none."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from scipy import ndimage
from support import star_fields
from support.star_fields import BAD, GOOD, HARD, night

Y, X = np.mgrid[:96, :96]


def registration_error(reference, moved, offset, **options):
    with ib.strict_transfers():
        return abs(ib.image.register(ib.asarray(reference), ib.asarray(moved), **options) - offset).max()


def register(reference, moved, _offset=None):
    with ib.strict_transfers():
        return ib.image.register(ib.asarray(reference), ib.asarray(moved))


@pytest.mark.slow_on_gpu
def test_register_on_every_device(device):
    assert registration_error(*star_fields.pair(0, side=90, flux=2e4, reach=6)) <= 0.05


@pytest.fixture
def cpu():
    """For tests of the algorithm, which one device is enough for."""
    with ib.default_device("cpu"):
        yield


@pytest.mark.parametrize("scene", star_fields.SCENES)
def test_register_to_a_twentieth_of_a_pixel(cpu, scene):
    for seed in range(3):
        assert registration_error(*star_fields.pair(seed, **star_fields.SCENES[scene])) <= 0.05, seed


def test_faint_broad_stars_win_over_a_fixed_pattern(cpu):
    *clear, faint = (star_fields.pair(seed, fwhm=12, flux=600, reach=40, pattern=25) for seed in range(3))
    assert max(registration_error(*frames) for frames in clear) < 0.5
    with pytest.raises(ValueError, match="too faint"):  # the correlation peaks 1.2 pixels off
        register(*faint)


def test_register_takes_any_scale_and_texture(cpu):
    noise = np.random.default_rng(4).normal(size=(61, 75))
    for offset in np.array([(0, 0), (0.3, -0.45), (5, -7)]):
        moved = np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(noise), -offset)).real
        assert registration_error(noise, moved, offset) <= 0.05
        assert registration_error(noise * 1e200, moved + 1e9, offset) <= 0.05


def test_stars_of_one_pixel_need_despike_off(cpu):
    points = 1.0 * (np.random.default_rng(5).random((64, 64)) < 0.004)
    frames = points, np.roll(points, (-3, 4), (0, 1)), np.array([3, -4])
    assert registration_error(*frames, despike=False) <= 0.05
    with pytest.raises(ValueError, match="despike=False"):
        registration_error(*frames)


@pytest.mark.parametrize("scene", [*GOOD, *HARD])
def test_frames_that_match_are_not_refused(cpu, scene):
    assert registration_error(*night(2, **(GOOD | HARD)[scene])) < 0.25


@pytest.mark.slow
@pytest.mark.parametrize("scene", BAD)
def test_frames_that_no_offset_aligns_are_refused(cpu, scene):
    with pytest.raises(ValueError, match=r"clouded|no offset aligns"):
        register(*night(2, **BAD[scene]))


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ("clouded", "One may be clouded"),
        ("unrelated", "different fields"),
        ("both clouded, dust", "fixed pattern .*dust"),
        ("both clouded, gains", "fixed pattern .*gains"),
        ("both clouded, fringes", "fixed pattern .*fringes"),
        ("mirrored", "flipped left to right"),
        ("turned by 180°, three stars", "meridian flip"),
        ("turned by 90°, a cluster", "turned by 90°"),
        ("turned by 2°", "turned by 2°"),
        ("scaled by 2%", r"scaled by (1\.9|2\.0)\d%"),
    ],
)
def test_a_refusal_names_its_cause(cpu, scene, cause):
    with pytest.raises(ValueError, match=cause):
        register(*night(0, **BAD[scene]))


@pytest.mark.slow_on_gpu
def test_a_refusal_on_every_device(device):
    with pytest.raises(ValueError, match="meridian flip"):
        register(*night(0, side=48, stars=12, distance=(0, 4), turn=np.flip))


def exposed(*lights):
    rng = np.random.default_rng(6)
    return [rng.poisson(light + 200).astype("float32") for light in lights]


@pytest.mark.parametrize("fluxes", [(4e3, 8e3), (2e4, 2.2e4)])
def test_two_stars_that_change_places_are_refused(cpu, fluxes):
    light = star_fields.render((96, 96), np.array([[30.2, 35], [55, 60.5]]), np.array(fluxes), 3)
    assert register(*exposed(light, np.roll(light, 5, 1))) == pytest.approx((0, -5), abs=0.1)
    with pytest.raises(ValueError, match="meridian flip"):
        register(*exposed(light, np.flip(light)))


def test_one_star_does_not_decide_against_others_on_the_edge(cpu):
    one, other = (
        star_fields.render((64, 64), np.array(places), np.full(2, 2e4), 4)
        for places in ([[45, 20], [10, 0]], [[20, 50], [63, 8]])
    )
    with pytest.raises(ValueError, match=r"too few sources|no offset aligns"):
        register(*exposed(one, other))


def test_stars_are_found_among_deep_rings_of_dust(cpu):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        flat = 1 - sum(0.14 * (abs(np.hypot(Y - y, X - x) - 10) < 3) for y, x in rng.uniform(10, 86, (6, 2)))
        places, offset = rng.uniform(0, 96, (20, 2)), np.array([6.3, -5.6])
        lights = (star_fields.render((96, 96), at, np.full(20, 3e4), 3.7) for at in (places, places - offset))
        assert registration_error(*exposed(*((light + 2e4) * flat for light in lights)), offset) < 0.5, seed


def test_a_gain_pattern_does_not_hold_faint_broad_stars_in_place(cpu):
    for seed in range(6):
        scene = {"flux": 1.5e4, "fwhm": (9, 9), "sky": (4e4, 4e4), "distance": (2, 5), "flaws": ["gains"]}
        try:
            error = registration_error(*night(seed, side=96, **scene))
        except ValueError as refusal:
            error = 0 if "fixed pattern" in str(refusal) else np.inf
        assert error < 1, seed


def test_clumps_of_hot_pixels_do_not_pass_for_stars(cpu):
    clumps = np.kron(3000 * (np.random.default_rng(7).random((48, 48)) < 0.006), np.ones((2, 2)))
    with pytest.raises(ValueError, match="clumps of hot pixels"):
        register(*exposed(clumps, clumps))
    reference, moved, offset = night(0, side=96)
    assert registration_error(reference + clumps, moved + clumps, offset) < 0.1


@pytest.mark.parametrize("offset", [(0, 0), (2.4, -3.7)])
def test_a_disc_without_sources(cpu, offset):
    discs = (2e4 / (1 + np.exp(np.hypot(Y - 48 + dy, X - 48 + dx) - 30)) for dy, dx in [(0, 0), offset])
    assert registration_error(*exposed(*discs), np.array(offset)) < 0.1


def test_a_line_has_no_offset_along_itself(cpu):
    with pytest.raises(ValueError, match="too few sources"):
        register(*exposed(*(2000 * np.exp(-((Y - 0.7 * X - start) ** 2) / 4) for start in (10, 13))))


def test_the_pattern_of_a_shifted_frame_does_not_pull_it_back(cpu):
    reference, moved, offset = star_fields.pair(0, fwhm=8, flux=2e3, reach=20, pattern=40)
    aligned = ib.image.shift(ib.asarray(moved), offset.tolist())
    assert registration_error(reference, aligned, np.zeros(2)) < 0.5


@pytest.mark.slow
@pytest.mark.simulator
def test_the_launches_and_waits_of_a_plain_pair():
    reference, moved = map(ib.asarray, star_fields.pair(0, side=90, flux=2e4, reach=6)[:2])
    with control.counting() as used:
        ib.image.register(reference, moved)
    assert used.launches < 800
    assert used.host_waits < 150
