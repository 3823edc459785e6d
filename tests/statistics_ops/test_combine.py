"""`combine` does what its caller asked: its default rule of rejection, and missing values."""

import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from isobit import stats
from isobit._runtime.devices import interpreter_use
from numpy.testing import assert_allclose
from oracles.forward_search import kept_by_search
from support import assert_same, layouts

FRAMES = [3, 4, 5, 7, 9, 16, 40]


def share_kept(host, **options):
    return float(stats.combine(ib.asarray(host, device="cpu"), **options).count.mean()) / len(host)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("frames", "dtype"), [(1, "f4"), (2, "f4"), (3, "u2"), (5, "f4"), (8, "f8"), (16, "f4"), (70, "f8")]
)
def test_the_rule_is_the_documented_one(device, frames, dtype):
    rng = np.random.default_rng(frames)
    host = 1000 + np.clip(3 * rng.standard_t(1.5, (frames, 90 if frames < 50 else 20)), -1000, 60_000)
    host[:, ::3] = np.rint(host[:, ::3])
    host[:, 1::9] = np.rint(host[:, 1::9] / 4) * 0.75 + 0.125
    host = host.astype(dtype)
    if dtype != "u2":
        host[rng.random(host.shape) < 0.1] = np.nan
        host[0, 5], host[-1, 6] = np.inf, -np.inf
    for lower, upper in (3, 3), (1, 2), (None, 2.5), (4, None):
        kept = [kept_by_search(line, lower or math.inf, upper or math.inf) for line in host.T]
        kept = np.ma.masked_invalid(kept)
        got = stats.combine(ib.asarray(host), sigma_lower=lower, sigma_upper=upper)
        assert_same(got.count, kept.count(1).astype("i4"))
        assert_allclose(got.image.get(), kept.mean(1).filled(np.nan), rtol=2**-23)
        assert_allclose(got.scatter.get(), kept.std(1).filled(np.nan), rtol=2**-23, atol=1e-12)


@pytest.mark.parametrize("frames", FRAMES)
def test_clean_values_stay(frames):
    rng = np.random.default_rng(frames)
    noise = rng.standard_normal((frames, 20_000))
    assert 0.995 < share_kept(noise, sigma=3) < 0.998
    assert share_kept(noise, sigma=2) < share_kept(noise, sigma=3) < share_kept(noise, sigma=4)
    for std in 0.25, 0.5, 1, 5:
        counts = np.rint(1000 + std * noise).astype("u2")
        assert share_kept(counts, sigma=3) > 0.99
        assert share_kept(counts.astype("f4"), sigma=3) > 0.99
        assert share_kept(counts * 16, sigma=3) > 0.99
        assert share_kept(counts.astype("f4") * 4, sigma=3) > 0.99
        assert share_kept((counts - rng.normal(1000, 1, 20_000)).astype("f4"), sigma=3) > 0.99
        assert share_kept(counts / 65535, sigma=3) > 0.99
        assert share_kept((counts - 300.4) / 1.07, sigma=3) > 0.99
        near = {"scales": 40 + np.arange(frames) / 1e4, "offsets": np.arange(frames) / 100}
        assert share_kept(counts, sigma=3, **near) > 0.99
        assert share_kept(counts.astype("f4"), sigma=3, **near) > 0.99
    assert share_kept(rng.poisson(20, noise.shape), sigma=3) > 0.99


@pytest.mark.parametrize("frames", FRAMES)
@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_gross_outliers_go_while_they_are_a_minority(frames, dtype):
    rng = np.random.default_rng(frames)
    for rays in {1, min(2, (frames - 1) // 2), (frames - 1) // 2}:
        host = rng.normal(1000, 5, (frames, 5000))
        host[:rays] += 5000 * rng.choice([-1, 1, 1, 3], (rays, 5000))
        image = stats.combine(ib.asarray(host.astype(dtype), device="cpu"), sigma=3).image.get()
        assert np.mean(abs(image - 1000) < 30) > 0.99


@pytest.mark.parametrize("sigma", [3, 5, 10, 50])
def test_a_cosmic_ray_among_three_frames_goes_at_any_sigma(device, sigma):
    stack = ib.asarray([[100, 100], [102, 100], [60000, 60000]], dtype="u2")
    assert stats.combine(stack, sigma=sigma).image.tolist() == [101, 100]


@pytest.mark.parametrize("size", [1e-300, 1e-20, 1e20, 1e300])
def test_the_rule_holds_at_any_size(device, size):
    host = np.array([[1.01, 0.99, 1.02, 0.98, 1e5], [-0.01, 0.01, 0, 0.02, 1e5], [1.01, 0.99, 1.02, 0.98, 1]])
    assert stats.combine(ib.asarray(host.T * size), sigma=3).count.tolist() == [4, 4, 5]


def test_values_near_the_median_do_not_set_the_size(device):
    host = np.array([[-2, -1, 0, 5e-324, 1, 2, 1e9], [-2e200, -1e200, 0, 1, 1e200, 2e200, 1e209]])
    assert stats.combine(ib.asarray(host.T), sigma=3).count.tolist() == [6, 6]


def test_layout_and_neighbours_do_not_show(device):
    host = np.random.default_rng(0).standard_t(1, (5, 3, 50)).astype("f4")
    host[:, 1] = np.rint(host[:, 1])
    want = stats.combine(ib.asarray(host, device="cpu"), sigma=3).image.get()
    for x in layouts(host):
        assert_same(stats.combine(x, sigma=3).image, want)
    assert_same(stats.combine(ib.asarray(host[:, 1, 7:9]), sigma=3).image, want[1, 7:9])


def test_naming_a_function_chooses_astropys_rule():
    stack = ib.asarray([100, 102, 98, 101, 60000], dtype="u2", device="cpu")
    assert stats.combine(stack, sigma=3).count == 4
    assert stats.combine(stack, sigma=3, cenfunc="median").count == 5
    assert stats.combine(stack, sigma=3, stdfunc="std").count == 5


@pytest.mark.parametrize("name", ["cenfunc", "stdfunc", "maxiters"])
def test_clipping_arguments_need_a_sigma(name):
    value = {"cenfunc": "median", "stdfunc": "std", "maxiters": 5}[name]
    with pytest.raises(ValueError, match=f"`{name}` is for clipping.*add sigma"):
        stats.combine(ib.ones(3), **{name: value})


@pytest.mark.slow_on_gpu
def test_a_frame_of_weight_zero_is_as_good_as_absent(device):
    host = np.random.default_rng(0).poisson(3, (5, 100)).astype("f4")
    host[2] += 0.5
    for method in "mean", "sum":
        got = stats.combine(ib.asarray(host), method, 3, [1, 2, 0, 1, 3])
        want = stats.combine(ib.asarray(host[[0, 1, 3, 4]]), method, 3, [1, 2, 1, 3])
        for ours, theirs in zip(got, want, strict=True):
            assert_same(ours, theirs.get())


@pytest.mark.slow_on_gpu
def test_a_sum_is_rescaled_for_what_is_left_out(device):
    stack = ib.asarray([[100, 100, np.nan, 100], [101, 101, np.nan, 102], [102, np.nan, np.nan, 60000]])
    assert_same(stats.combine(stack, "sum", 3).image, [303, 301.5, np.nan, 303])
    assert_same(stats.combine(stack, "sum", 3, [1, 3, 4]).image, [811, 806, np.nan, 812])
    assert_same(stats.combine(stack[:, :1], "sum", mask=ib.asarray([[0], [0], [1]])).image, [301.5])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("argument", ["weights", "scales", "offsets"])
def test_bad_factors_on_the_device_are_refused_unless_masked(device, argument):
    stack = ib.full((3, 2), 2.0)
    for bad in [np.nan, np.inf] + [-1.0] * (argument != "offsets"):
        each_pixel = ib.asarray([[1, 1], [1, bad], [1, 1]])
        for factor in each_pixel, each_pixel[:, 1]:
            with pytest.raises(ValueError, match=f"`{argument}` must be finite.*`mask`"):
                stats.combine(stack, **{argument: factor})
        got = stats.combine(stack, mask=each_pixel != 1, **{argument: each_pixel})
        assert got.count.tolist() == [3, 2]
        assert got.image.tolist() == [1 if argument == "offsets" else 2] * 2


def test_negative_scales_from_the_host_subtract_a_frame():
    assert stats.combine(ib.asarray([5.0, 3]), "sum", scales=[1, -1]).image == 2


@pytest.mark.slow_on_gpu
def test_factors_that_would_round_large_integers_are_refused(device):
    first = 1_700_000_000_000_000_001
    x = ib.asarray([first, first + 2])
    for factors in {"scales": [1, 1]}, {"offsets": [0, 1]}:
        with pytest.raises(ValueError, match="would round integers"):
            stats.combine(x, **factors)
    assert [float(y) for y in stats.combine(x, scales=[2, 2], offsets=[first] * 2)] == [2, 2, 2]
    assert [float(y) for y in stats.combine(x - first, scales=[2, 2])] == [2, 2, 2]


@pytest.mark.slow_on_gpu
def test_mask_value_masks_that_value_alone(device):
    assert stats.sigma_clipped_stats(ib.asarray([0, 1e-17, 2e-17, 3e-17]), mask_value=0)[1] == 2e-17
    fill = ib.asarray([-999.9, -999.9, -999.901], dtype="f4")
    assert stats.sigma_clipped_stats(fill, mask_value=-999.9)[0] == np.float32(-999.901)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("dtype", "first", "copies"),
    [("i8", 1_700_000_000_000_000_001, 1), ("i8", -(2**63), 1), ("u8", 2**64 - 999, 1), ("i8", 2**62, 900)],
)
def test_large_integers_keep_their_last_digits(device, dtype, first, copies):
    small = np.tile([*range(0, 57, 3), 900], copies)
    x, kept = ib.asarray(np.array([first + int(k) for k in small], dtype)), small[small < 900]
    mean = float(first + Fraction(int(kept.sum()), kept.size))
    assert_allclose([float(y) for y in stats.sigma_clipped_stats(x)], [mean, mean, kept.std()], rtol=2**-52)
    assert_same(ib.isnan(stats.sigma_clip(x)), small == 900)
    assert stats.median_absolute_deviation(x) == np.median(abs(small - np.median(small)))
    if copies == 1:
        for method, image in ("mean", mean), ("sum", 20 * mean):
            got = [float(y) for y in stats.combine(x, method, 3)]
            assert_allclose(got, [image, 19, kept.std()], rtol=2**-52)
        assert stats.combine(x, sigma=3, offsets=np.full(20, first, dtype)).image == kept.mean()


@pytest.mark.parametrize("frames", [1, 5, 16, 40])
def test_the_kernel_that_stands_in_at_first_use_gives_the_same_bits(gpu, frames):
    host = np.random.default_rng(frames).standard_t(2, (frames, 300)).astype("f4")
    host[:, ::2], host[0, ::7] = np.rint(host[:, ::2]), np.nan
    want = stats.combine(ib.asarray(host, device="cpu"), sigma=3)
    stack = ib.asarray(host, device=gpu)
    with interpreter_use("always"):
        got = stats.combine(stack, sigma=3)
    for ours, theirs in zip(got, want, strict=True):
        assert_same(ours, theirs.get())


@pytest.mark.parametrize("frames", [6, 70])
def test_one_fraction_in_any_frame_shows_that_a_pixel_is_not_counts(device, frames):
    """Each pixel has its fraction in another frame. Counts in sixteens keep a value one step away."""
    counts = np.full((frames, frames), 1024, "f4")
    counts[0] += 16
    host = counts + np.roll(np.eye(frames, dtype="f4"), 1, 0) / 1024
    assert (stats.combine(ib.asarray(counts), sigma=3).count == frames).all()
    want = [np.isfinite(kept_by_search(line, 3, 3)).sum() for line in host.T]
    assert max(want) < frames
    assert stats.combine(ib.asarray(host), sigma=3).count.tolist() == want
