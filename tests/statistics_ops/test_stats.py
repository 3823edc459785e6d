"""isobit.stats against astropy and fractions, and on each GPU against the CPU, bit for bit."""

import itertools
import math
import warnings
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from isobit import stats
from numpy.testing import assert_allclose
from support import DATA, FLOATS, INTEGERS, assert_same, layouts, random_bits, rounded, with_plain_nans

LONG = 16_400  # too long to be sorted
FUNCTIONS = [
    {"cenfunc": centre, "stdfunc": spread} for centre in ("median", "mean") for spread in ("std", "mad_std")
]
SETTINGS = [{}, {"sigma": 1.6, "maxiters": None}, {"sigma_lower": 0.7, "sigma_upper": 2.1, "maxiters": 2}]


@pytest.fixture
def astropy():
    with warnings.catch_warnings():
        module = pytest.importorskip("astropy.stats")
        warnings.simplefilter("ignore")
        yield module


def sky(shape, seed=0, dtype=np.float64):
    """Noise with outliers on both sides, and a few values that are not finite."""
    rng = np.random.default_rng(seed)
    values = rng.normal(100, 5, shape) + (rng.random(shape) < 0.1) * rng.normal(20, 100, shape)
    bad = rng.choice([np.nan, np.inf, -np.inf], shape)
    return np.where(rng.random(shape) < 0.03, bad, values).astype(dtype)


def run(function, *args, **options):
    """Host arrays in, host arrays out. A GPU must give what the CPU gives."""

    def on(device):
        def move(value):
            return ib.asarray(value, device=device) if isinstance(value, np.ndarray) else value

        with ib.strict_transfers():
            result = function(*map(move, args), **{key: move(value) for key, value in options.items()})
        return [x.get() for x in (result if isinstance(result, tuple) else [result])]

    results = on(None)
    for got, want in zip(results, on("cpu"), strict=True):
        assert_same(got, want, f"{function.__name__} {options}")
    return results if len(results) > 1 else results[0]


def check_clipping(astropy, host, **options):
    want, *bounds = astropy.sigma_clip(host, return_bounds=True, **options)
    got, *our_bounds = run(stats.sigma_clip, host, return_bounds=True, **options)
    assert_same(got, want.filled(np.nan), str(options))
    assert_allclose(our_bounds, bounds, rtol=1e-13, atol=1e-12)
    want = astropy.sigma_clipped_stats(host, **options)
    assert_allclose(run(stats.sigma_clipped_stats, host, **options), want, rtol=1e-13, atol=1e-12)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("length", [5, 16, 29, 100, 4100])
def test_clipping_of_short_lines(device, astropy, length):
    host = sky((length, 300 if length < 100 else 19), length)
    for functions, settings in itertools.product(FUNCTIONS, SETTINGS[: 1 if length > 100 else 3]):
        check_clipping(astropy, host, axis=0, **functions, **settings)
        check_clipping(astropy, host[:, 0], **functions, **settings)


@pytest.mark.slow_on_gpu
def test_clipping_of_long_lines(device, astropy, sample):
    host = sky((2, LONG))
    for functions, settings in sample(itertools.product(FUNCTIONS, SETTINGS), 2):
        check_clipping(astropy, host, axis=1, **functions, **settings)
        check_clipping(astropy, host, **functions, **settings)


def test_lines_that_are_too_long_to_hold(device, astropy, sample):
    """Their rounds stay in the tails, cut into the core, or move the median far. Some have many ties."""
    rng, length = np.random.default_rng(0), 140_000
    lines = [sky(length), np.sort(rng.exponential(1, length) ** 3), rng.poisson(2, length).astype(float)]
    for host, functions, settings in sample(itertools.product(lines, FUNCTIONS[::3], SETTINGS[::2]), 2):
        check_clipping(astropy, host, **functions, **settings)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [600, 70_000])
def test_outliers_of_any_size_leave_no_trace_in_the_sums(device, dtype, length):
    kept = np.resize(np.array([3, -5, 2.0**-100, 0.1, 7], dtype), length)
    host = np.append(kept, np.finfo(dtype).max * np.array([1, 0.9, -0.7], dtype))
    mean, median, std = run(stats.sigma_clipped_stats, host)
    assert_same(mean, rounded(sum(map(Fraction, kept[:5].tolist())) / 5, dtype))
    assert_same(median, kept[3])
    assert_same(std, np.array(exact_std(kept[:5]), dtype))


@pytest.mark.parametrize("length", [16, 1000])
def test_a_value_next_to_a_bound_goes_as_the_bound_says(device, length):
    """A GPU estimates the std where no value is near a bound. These lie within a few ULP of one."""
    others = np.random.default_rng(0).uniform(-1, 1, length - 1).astype("f")
    edge = 3.0
    for _ in range(200):
        line = np.append(others, edge)
        edge = np.median(line) + 2.5 * line.std()
    edges = (np.float32(edge).view("i") + np.arange(-8, 8, dtype="i")).view("f")
    host = np.array([np.append(others, last) for last in edges])
    clipped = run(stats.sigma_clip, host, 2.5, maxiters=1, axis=1)
    assert 0 < np.isnan(clipped).sum() < len(edges)
    median = run(stats.sigma_clipped_stats, host, sigma=2.5, maxiters=1, axis=1)[1]
    assert_same(median, np.nanmedian(clipped, axis=1))


def test_every_length_with_mad_std(astropy):
    with ib.default_device("cpu"):
        for length in range(1, 70):
            host = np.nan_to_num(sky((length, 50), length), nan=90, posinf=500, neginf=0)
            check_clipping(astropy, host, axis=0, stdfunc="mad_std", sigma=2)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("copies", [1, 2400])
def test_the_last_bounds_apply_again_only_along_an_axis(device, copies):
    host = np.tile([13.0, 5, -25, -3, 1, 5, 2], copies)
    assert run(stats.sigma_clipped_stats, host, stdfunc="mad_std")[0] == 2
    assert run(stats.sigma_clipped_stats, host, stdfunc="mad_std", axis=0)[0] == 23 / 6
    assert_same(run(stats.sigma_clip, host, stdfunc="mad_std"), np.where(host == -25, np.nan, host))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("copies", [1, 1700])
def test_a_value_on_a_bound_stays(device, copies):
    host = np.tile([0.0] * 8 + [-0.0, 10], copies)
    assert_same(run(stats.sigma_clip, host, cenfunc="mean"), host)
    assert_same(run(stats.sigma_clip, -host, cenfunc="mean"), -host)
    assert_same(run(stats.sigma_clip, host, cenfunc="mean", sigma=2.999), np.where(host, np.nan, host))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("length", [12, LONG])
def test_bounds_are_float64_whatever_the_input(device, length):
    host = (1e4 + np.random.default_rng(0).standard_t(3, (length, 40 if length < 100 else 1)) * 2e-3).astype(
        "f"
    )
    narrow, wide = (
        run(stats.sigma_clip, host.astype(dtype), sigma=1.5, axis=0, return_bounds=True) for dtype in "fd"
    )
    assert_same(narrow[0], wide[0].astype("f"))
    assert_same(narrow[1:], wide[1:])


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("length", [6, LONG])
def test_lines_with_nothing_left(device, length):
    host = np.array([np.full(length, np.nan), np.resize([1.0, 2], length), np.ones(length)])
    for result, kept in zip(run(stats.sigma_clipped_stats, host, sigma=0.5, axis=1), [1, 1, 0], strict=True):
        assert_same(result, [np.nan, np.nan, kept])
    assert_same(run(stats.sigma_clip, host[:, :0], axis=1), host[:, :0])
    assert_same(run(stats.sigma_clipped_stats, host[:0]), [np.nan] * 3)


@pytest.mark.slow_on_gpu
def test_masks_axes_and_layouts(device, astropy, sample):
    host = sky((6, 5, 7))
    host[0, :2] = -99
    mask = np.random.default_rng(1).random((5, 7)) < 0.1
    full_mask = np.broadcast_to(mask, host.shape)
    for axis in sample([None, (0, 2), (2, 1)], 1):
        options = {"mask_value": -99, "sigma": 2, "std_ddof": 1, "axis": axis}
        want = run(stats.sigma_clipped_stats, host, mask, **options)
        assert_allclose(want, astropy.sigma_clipped_stats(host, full_mask.copy(), **options), rtol=1e-13)
        clipped = astropy.sigma_clip(np.ma.array(host, mask=full_mask.copy()), axis=axis).filled(np.nan)
        for x in layouts(host):
            assert_same([y.get() for y in stats.sigma_clipped_stats(x, ib.asarray(mask), **options)], want)
            assert_same(stats.sigma_clip(x, axis=axis, mask=ib.asarray(mask)), clipped)


@pytest.mark.slow_on_gpu
def test_dtypes(device, sample):
    host = np.array([[1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 100]]).T
    for dtype in sample([*INTEGERS, *FLOATS], 2):
        result = dtype if dtype in FLOATS else "float32" if np.dtype(dtype).itemsize <= 2 else "float64"
        assert_same(
            run(stats.sigma_clip, host.astype(dtype)), np.where(host < 9, host, np.nan).astype(result)
        )
        want = [np.array([1.9], result), np.int32([10]), np.array([0.7], result)]
        for got, wanted in zip(run(stats.combine, host.astype(dtype), sigma=3), want, strict=True):
            assert_same(got, wanted)


@pytest.mark.slow_on_gpu
def test_mad(device, astropy, sample):
    for dtype, name in sample(
        itertools.product(["f4", "f8", "i2"], ["mad_std", "median_absolute_deviation"]), 2
    ):
        host = sky((9, 70))
        host = (np.nan_to_num(host, posinf=0, neginf=0) if dtype == "i2" else host).astype(dtype)
        for axis, ignore_nan in itertools.product([None, 0], [False, True]):
            want = getattr(astropy, name)(host, axis, ignore_nan=ignore_nan)
            got = run(getattr(stats, name), host, axis, ignore_nan=ignore_nan)
            assert_same(got, with_plain_nans(want))
    host, mask = np.array([[1, 2, 4, 50, np.nan]] * 2), np.array([[0, 0, 0, 1, 1], [0, 0, 0, 1, 0]], bool)
    assert_same(run(stats.median_absolute_deviation, host, 1, mask=mask), [1, np.nan])
    assert_same(run(stats.median_absolute_deviation, host, 1, mask=mask, ignore_nan=True), [1.0, 1.0])


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("frames", [2, 13, 70, 10_000])
def test_combine(device, astropy, sample, frames):
    host, rng = sky((frames, 3, 7 if frames < 100 else 2), frames), np.random.default_rng(frames)
    weights, scales, offsets = rng.uniform(0.9, 1.1, (3, frames, 1, 1))
    mask = rng.random(host.shape) < 0.1
    frames = np.ma.masked_invalid(np.ma.array((host - offsets) * scales, mask=mask))
    common = {"scales": list(scales.ravel()), "offsets": offsets.ravel(), "mask": mask}
    for method, sigma in sample(itertools.product(["mean", "median", "sum", "weighted"], [None, 2.5]), 1):
        kept = astropy.sigma_clip(frames, sigma, axis=0) if sigma else frames
        options = common | ({"stdfunc": "std"} if sigma else {})
        if method == "weighted":
            want = np.ma.average(kept, 0, weights.ravel())
            got = run(stats.combine, host, "mean", sigma, tuple(weights.ravel()), **options)
        else:
            want = kept.mean(0) * len(host) if method == "sum" else getattr(np.ma, method)(kept, 0)
            got = run(stats.combine, host, method, sigma, **options)
        assert_allclose(got[0], want.filled(np.nan), rtol=1e-13)
        assert_same(got[1], kept.count(0).astype(np.int32))
        assert_allclose(got[2], kept.std(0).filled(np.nan), rtol=1e-12)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", FLOATS)
def test_means_and_sums_are_exact(device, sample, dtype):
    for frames in sample([7, 70], 1):
        wild = random_bits(dtype, frames * 40).reshape(frames, 40)
        wild[1, :20] = -wild[0, :20]
        tiny = np.finfo(dtype).smallest_subnormal * np.random.default_rng(0).integers(-9, 9, (frames, 5))
        host = np.hstack([wild, tiny.astype(dtype), sky((frames, 20), dtype=dtype)])
        weights = np.random.default_rng(1).random(host.shape)
        lines = [
            [(Fraction(float(x)), Fraction(w)) for x, w in zip(*line, strict=True) if np.isfinite(x)]
            for line in zip(host.T, weights.T, strict=True)
        ]
        means = [rounded(sum(x for x, _ in line) / len(line), dtype) for line in lines]
        assert_same(run(stats.combine, host)[0], means)
        sums = [rounded(sum(x * w for x, w in line), dtype) for line in lines]
        weights[~np.isfinite(host)] = 0  # so that no sum is rescaled
        assert_same(run(stats.combine, host, "sum", weights=weights)[0], sums)


def exact_std(line, ddof=0):
    """The root of the variance rounded to 53 bits, whatever its exponent."""
    values = [Fraction(float(x)) for x in line if np.isfinite(x)]
    n = len(values)
    variance = (sum(x * x for x in values) - sum(values) ** 2 / n) / (n - Fraction(ddof))
    half = (variance.numerator.bit_length() - variance.denominator.bit_length()) // 2
    return math.ldexp(math.sqrt(variance / Fraction(4) ** half), half)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_std_is_exact(device, sample, dtype):
    rng = np.random.default_rng(0)
    for frames in sample([2, 7, 16, 70], 1):
        with np.errstate(over="ignore"):
            lines = [make(rng, dtype, max(frames, 3))[:frames] for make in DATA.values() for _ in range(16)]
            host = np.array(lines).astype(dtype).T
            assert_same(run(stats.combine, host)[2], np.array(list(map(exact_std, host.T))).astype(dtype))
            for ddof in (1, 0.5) if device == "cpu" else ():
                got = run(stats.sigma_clipped_stats, host[:, :48], sigma=1e9, std_ddof=ddof, axis=0)[2]
                assert_same(got, np.array([exact_std(line, ddof) for line in host.T[:48]]).astype(dtype))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_weighted_mean_is_rounded_well_in_any_order(device, dtype):
    rng = np.random.default_rng(0)
    host, weights = rng.normal(0, 5, (7, 200)).astype(dtype), rng.random((7, 200))
    host[:, :50] = host[0, :50]
    exact = np.vectorize(lambda x: Fraction(float(x)))
    want = [rounded(x, dtype) for x in (exact(host) * exact(weights)).sum(0) / exact(weights).sum(0)]
    assert_same(run(stats.combine, host, weights=weights)[0], want)
    assert_same(run(stats.combine, host[::-1], weights=weights[::-1])[0], want)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("copies", [1, 35])
def test_a_weighted_mean_survives_sums_beyond_the_range(device, copies):
    top, least = np.finfo(float).max, 2.0**-1074
    cases = [
        ([2.0**1023, 1.5 * 2.0**1023], [1, 1], 1.25 * 2.0**1023),
        ([2.0**-700, 3 * 2.0**-700], [2.0**-700] * 2, 2.0**-699),
        ([1, 3], [top, top], 2),
        ([1.25, 3], [least, least], 2.125),
        ([2.0**1000, 0], [2.0**-1000, 2.0**1000], 2.0**-1000),
        *(([-top, -top], [2.0**-600 * k / 7, 2.0**-600 / 3], -top) for k in range(1, 20)),
    ]
    values, weights, want = (np.array(column, float).T for column in zip(*cases, strict=True))
    values, weights = np.tile(values, (copies, 1)), np.tile(weights, (copies, 1))
    assert_same(run(stats.combine, values, weights=weights)[0], want)
    narrow = run(stats.combine, values[:, 2:4].astype("f"), weights=weights[:, 2:4])[0]
    assert_same(narrow, want[2:4].astype("f"))


@pytest.mark.slow_on_gpu
def test_a_pixel_with_nothing_kept(device):
    host = np.tile([np.nan, np.inf, 2], (7, 1))
    for options in ({}, {"weights": [1] * 7}):
        image, count, scatter = run(stats.combine, host, **options)
        assert_same(image, [np.nan, np.nan, 2])
        assert_same(count, np.int32([0, 0, 7]))
        assert_same(scatter, [np.nan, np.nan, 0])
    assert_same(run(stats.combine, host, "sum")[0], [np.nan, np.nan, 14])


def test_astropys_rule_with_few_frames():
    noise = np.random.default_rng(0).standard_normal((8, 100_000))
    with ib.default_device("cpu"):
        hit = ib.asarray(noise + np.eye(8, 1) * 1e6)
        assert (stats.combine(hit[:7], sigma=3, stdfunc="std").count == 7).all()
        assert (stats.combine(hit, sigma=3, stdfunc="std").count < 8).all()
        assert (stats.combine(hit[:5], sigma=3, stdfunc="mad_std").image < 10).all()
        kept = stats.combine(ib.asarray(noise[:5]), sigma=3, stdfunc="mad_std").count.mean() / 5
    assert round(100 * (1 - float(kept))) == 9


def test_bad_arguments(device):
    x = ib.ones((3, 2))
    for name in stats.__all__[1:]:
        function = getattr(stats, name)
        with pytest.raises(
            TypeError, match=rf"{name}: argument '(data|stack)' is a host array.*isobit\.asarray"
        ):
            function(np.ones((3, 2)))
        with pytest.raises(TypeError, match=f"{name}: argument 'mask' is a host array"):
            function(x, mask=np.ones((3, 2), bool))
        with pytest.raises(ValueError, match="`mask`: could not broadcast"):
            function(x, mask=ib.ones(3, bool))
        with pytest.raises(TypeError, match="must be real"):
            function(x * 1j)
    for options, error, message in [
        ({"method": "mode"}, ValueError, "`method` must be 'mean' or 'median' or 'sum'"),
        ({"cenfunc": np.mean}, TypeError, "`cenfunc` must be 'median' or 'mean'"),
        ({"stdfunc": "var"}, ValueError, "`stdfunc` must be"),
        ({"sigma": -1}, ValueError, "`sigma` must be at least 0"),
        ({"sigma_upper": np.nan}, ValueError, "`sigma_upper` must be at least 0"),
        ({"maxiters": 1.5}, ValueError, "`maxiters` must be a positive integer"),
        ({"weights": [1, 2]}, ValueError, "one value for each of the 3 frames"),
        ({"weights": [1, 2, -1]}, ValueError, "finite and at least 0"),
        ({"weights": [0, 0, 0]}, ValueError, "must not all be 0"),
        ({"scales": [1, 2, np.nan]}, ValueError, "`scales` must be finite"),
        ({"offsets": np.ones((3, 2))}, TypeError, "'offsets' is a host array"),
        ({"weights": [1, 2, 3], "method": "median"}, ValueError, "takes no `weights`"),
    ]:
        with pytest.raises(error, match=message):
            stats.combine(x, **options)
    for ddof, length in itertools.product([np.nan, -np.inf], [2, LONG]):
        with pytest.raises(ValueError, match="`std_ddof` must be a finite count"):
            stats.sigma_clipped_stats(ib.ones(length), std_ddof=ddof)
    with pytest.raises(TypeError, match="write sigma=3"):
        stats.sigma_clipped_stats(x, 3)
    for shape in [(), (0, 2), (LONG, 1)]:
        with pytest.raises(ValueError, match="1 to 16384 frames"):
            stats.combine(ib.ones(shape))
