"""The linear filters against scipy.ndimage, within the error bound of docs/guide/filters.md."""

import math

import isobit as ib
import numpy as np
import pytest
from astropy.convolution import Gaussian2DKernel
from astropy.io import fits
from isobit.image._filters import linear, separable
from oracles import linear_filters as oracle
from scipy import ndimage
from support.real_frames import real_frame

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]


def noise(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).normal(3, 10, shape).astype(dtype)


def with_holes(image, share=0.05):
    image = image.copy()
    image[np.random.default_rng(1).random(image.shape) < share] = np.nan
    return image


def run(name, image, *args, **options):
    on_device = ib.asarray(image)
    with ib.strict_transfers():
        return getattr(ib.image, name)(on_device, *args, **options).get()


def assert_within(got, wanted, roundings, scale):
    """The bound is so many roundings of `scale`, and as many again for the oracle in float64."""
    assert got.shape == wanted.shape
    finite = np.isfinite(wanted)
    np.testing.assert_array_equal(got[~finite], wanted[~finite])
    bound = roundings * (np.finfo(got.dtype).eps + 2.0**-52) / 2 * np.broadcast_to(scale, got.shape)
    assert (abs(got[finite] - wanted[finite]) <= bound[finite]).all()


def assert_same_bits(a, b):
    assert (a.dtype, a.shape) == (b.dtype, b.shape)
    assert a.tobytes() == b.tobytes()


def check_weighted_sums(name, image, weights, cval=0.0, **options):
    peer = getattr(ndimage, name)
    wanted = peer(oracle.wide(image), weights, cval=cval, **options)
    scale = peer(abs(oracle.wide(image)), abs(weights), cval=abs(cval), **options)
    assert_within(
        run(name, image, weights, cval=cval, **options),
        wanted,
        (weights.size + 2) * (1 + np.iscomplexobj(wanted)),
        scale,
    )


def check_mean(name, image, size, taps, cval=0.0, **options):
    peer = oracle.box_mean if name == "uniform_filter" else getattr(ndimage, name)
    wanted = oracle.mean_of_valid(peer, image, size, cval=cval, **options)
    scale = oracle.mean_of_valid(peer, abs(oracle.wide(image)), size, cval=abs(cval), **options)
    assert_within(run(name, image, size, cval=cval, **options), wanted, 2 * (taps + image.ndim + 1), scale)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("shape", "window"),
    [
        ((37, 70), (5, 4)),
        ((1, 1), (3, 3)),
        ((3, 2), (7, 6)),
        ((2100,), (6,)),
        ((9, 40), (12, 13)),
        ((9, 40), (4, 1)),
        ((2, 9, 11), (1, 3, 2)),
        ((9, 11, 3), (3, 2, 1)),
        ((4, 5, 21), (2, 3, 4)),
        ((4, 5, 6, 2), (2, 3, 2, 1)),
    ],
    ids=str,
)
@pytest.mark.slow_on_gpu(keep=12)
def test_correlation_and_convolution(device, shape, window, mode):
    rng = np.random.default_rng(len(mode))
    origin = [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in window]
    for name in ("correlate", "convolve"):
        check_weighted_sums(name, noise(shape), rng.normal(size=window), 2.5, mode=mode, origin=origin)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("shape", "taps"), [((40, 20), 4), ((3, 17, 2), 30), ((20, 18), 450), ((5,), 2000)])
def test_one_axis(device, shape, taps, mode):
    for axis in range(-len(shape), 0):
        for name in ("correlate1d", "convolve1d"):
            weights = noise(taps, np.float64)
            check_weighted_sums(name, noise(shape), weights, -1.5, axis=axis, mode=mode, origin=1)


@pytest.mark.slow_on_gpu
def test_windows_far_wider_than_the_image(device):
    """SciPy's `correlate` reads wrong pixels for these, so the oracle is a padded image."""
    image, weights = noise((3, 4)), noise((31, 40), np.float64)
    for mode, padding in zip(MODES, ["symmetric", "constant", "edge", "reflect", "wrap"], strict=True):
        padded = np.pad(oracle.wide(image), [(15, 15), (20, 19)], padding)
        terms = np.lib.stride_tricks.sliding_window_view(padded, weights.shape) * weights
        assert_within(
            run("correlate", image, weights, mode=mode), terms.sum((2, 3)), 2, abs(terms).sum((2, 3))
        )


@pytest.mark.parametrize("axes", [(0, 2), (2, 0), (2, 0, 1), (-2,)])
def test_axes(device, axes):
    image, count = noise((6, 7, 8)), len(axes)
    check_weighted_sums("convolve", image, noise((3, 4, 5)[:count]), axes=axes, origin=[1, 0, -1][:count])
    check_mean("gaussian_filter", image, [1, 0.6, 2][:count], 31, axes=axes, mode=MODES[:count], cval=3)
    check_mean("uniform_filter", image, [3, 4, 5][:count], 12, axes=axes, origin=[1, 0, -1][:count])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
)
def test_every_dtype_and_views(device, dtype):
    host = abs(noise((20, 30), float)).astype(dtype)
    if host.dtype.kind == "c":
        host += 1j * noise((20, 30), seed=1)
    view, image = ib.asarray(host)[::-2, 1::3].T, oracle.wide(host[::-2, 1::3].T)
    wanted = np.result_type(host, np.float32) if host.dtype.kind in "fc" else np.float64
    calls = {"correlate": [[[1, 2], [3, -4]]], "gaussian_filter": [1], "uniform_filter": [51], "laplace": []}
    for name, args in (calls | {"sobel": [], "gaussian_gradient_magnitude": [1]}).items():
        got = getattr(ib.image, name)(view, *args).get()
        assert got.dtype == wanted
        assert got.flags.c_contiguous
        assert_within(got, getattr(ndimage, name)(image, *args), 120, abs(image).max())


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_complex_weights(device, name):
    weights = noise((3, 2)) + 1j * noise((3, 2), seed=2)
    check_weighted_sums(name, noise((9, 8)), weights, mode="constant", cval=2)
    image = noise((9, 8)) + 1j * noise((9, 8), seed=3)
    check_weighted_sums(name, image, weights, mode="constant", cval=2 - 3j)


@pytest.mark.slow_on_gpu(keep=6)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("holes", [0, 0.3])
@pytest.mark.parametrize("shape", [(35, 70), (1, 5), (300,), (5, 6, 18)], ids=str)
def test_smoothing_leaves_nan_out(device, shape, holes, mode):
    image = with_holes(noise(shape), holes)
    for cval in [2.0, math.nan] if mode == "constant" else [0.0]:
        check_mean("gaussian_filter", image, 1.2, 11 * len(shape), cval, mode=mode)
        check_mean("uniform_filter", image, 4, 4 * len(shape), cval, mode=mode, origin=1)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("holes", [0, 0.3])
def test_wide_smoothing(device, holes, mode):
    image = with_holes(noise((30, 45)), holes)
    for cval in [2.0, math.nan] if mode == "constant" else [0.0]:
        check_mean("gaussian_filter", image, 8, 130, cval, mode=mode)
        check_mean("gaussian_filter1d", image, 60, 481, cval, mode=mode, axis=0)
        check_mean("uniform_filter", image, (28, 200), 228, cval, mode=mode, origin=(3, -50))


def test_nan_only_where_nothing_is_left(device):
    """One pixel is all that is left, even where its weight is far below what float32 holds."""
    image = np.full((45, 45), np.nan, np.float32)
    image[22, 22] = 7e-20
    for got, radius in [
        (run("gaussian_filter", image, 1), 4),
        (run("gaussian_filter", image, 1, radius=20), 20),
        (run("uniform_filter", image, 5), 2),
    ]:
        wanted = np.full_like(image, np.nan)
        wanted[22 - radius : 23 + radius, 22 - radius : 23 + radius] = image[22, 22]
        assert_within(got, wanted, 4, wanted)
        assert_same_bits(got[np.isnan(got)], wanted[np.isnan(wanted)])


@pytest.mark.slow_on_gpu
def test_a_complex_pixel_is_missing_as_a_whole(device):
    got = run("uniform_filter1d", np.array([1 + 2j, complex(100, math.nan), 3 + 6j]), 3)
    assert got[1] == 2 + 4j


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e30])
@pytest.mark.parametrize(
    ("name", "size", "radius"),
    [
        ("gaussian_filter", 1, 4),
        ("gaussian_filter", 7, 28),
        ("uniform_filter", 5, 2),
        ("uniform_filter", 51, 25),
    ],
)
def test_a_bad_pixel_changes_no_bit_outside_its_window(device, name, size, radius, bad):
    image = noise((64, 70))
    clean = run(name, image, size)
    image[30, 33] = bad
    got, near = run(name, image, size), np.zeros(image.shape, bool)
    near[30 - radius : 31 + radius, 33 - radius : 34 + radius] = True
    assert_same_bits(got[~near], clean[~near])
    assert (np.isinf(got[near]) == (bad == math.inf)).all()
    assert not np.isnan(got).any()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("holes", [0, 0.1])
def test_huge_values_do_not_overflow(device, dtype, holes):
    huge = np.finfo(dtype).max * dtype(0.99)
    image = with_holes(np.full((9, 30), huge), holes)
    for name, size in [("gaussian_filter", 1), ("uniform_filter", 5), ("uniform_filter", 51)]:
        assert_within(run(name, image, size), np.full(image.shape, huge, float), 130, huge)
    for unit in (float(huge) / 100, float(np.finfo(dtype).tiny) * 1e10):
        ramp = np.add.outer(3 * np.arange(9.0), 4 * np.arange(9.0))
        wanted = ndimage.gaussian_gradient_magnitude(ramp, 1) * unit
        assert_within(
            run("gaussian_gradient_magnitude", (ramp * unit).astype(dtype), 1), wanted, 30, 56 * unit
        )


@pytest.mark.slow_on_gpu
def test_smoothing_raises_no_floating_point_error(device):
    with np.errstate(all="raise"):
        assert np.isnan(run("gaussian_filter", np.full((3, 3), np.nan, np.float32), 0.1, radius=30)).all()


def test_weights_that_float32_cannot_hold(device):
    check_weighted_sums("correlate1d", noise(9) * np.float32(1e30), np.array([1e-50, 3e-50]))
    check_weighted_sums("correlate1d", noise(9) * np.float32(1e-30), np.array([1e50, 3e50]))


def test_nan_and_inf_spread_only_by_taps_that_are_not_zero(device):
    image, weights = with_holes(noise((20, 30)), 0.02), np.array([[0, 1, 0, 0], [2, 0, 0, -3]])
    smooth, slope, laplacian = np.ones(9), np.arange(-4, 5), ndimage.generate_binary_structure(2, 1)
    for got, taps in [
        (run("correlate", image, weights), weights),
        (run("sobel", image), np.outer([1, 2, 1], [-1, 0, 1])),
        (run("laplace", image), laplacian),
        (run("gaussian_filter", image, 1, (1, 0)), np.outer(slope, smooth)),
    ]:
        np.testing.assert_array_equal(np.isnan(got), oracle.touched(np.isnan(image), taps))
    got = run("correlate", np.where(np.isnan(image), np.inf, image), abs(weights))
    np.testing.assert_array_equal(got == np.inf, oracle.touched(np.isnan(image), weights))


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("mode", [*MODES, "mixed"])
@pytest.mark.parametrize("shape", [(19,), (12, 19), (4, 1, 7), (3, 4, 2, 5)], ids=str)
def test_derivatives(device, shape, mode):
    image, ndim = noise(shape), len(shape)
    calls = [("laplace",), ("gaussian_laplace", 1.1), ("gaussian_gradient_magnitude", [1, 2, 0.7, 1][:ndim])]
    calls += [("gaussian_filter", 1.3, [3, 0, 2, 1][:ndim])]
    calls += [(name, axis) for name in ("sobel", "prewitt") for axis in {0, ndim - 1}]
    for cval in [0, 4.5] if mode in ("constant", "mixed") else [0]:
        options = {
            "mode": ["wrap", "constant", "mirror", "reflect"][:ndim] if mode == "mixed" else mode,
            "cval": cval,
        }
        for name, *args in calls:
            wanted = getattr(ndimage, name)(oracle.wide(image), *args, **options)
            gain = 4**ndim / 2 if name in ("sobel", "prewitt") else 4 * ndim
            assert_within(run(name, image, *args, **options), wanted, 12 * ndim, gain * abs(image).max())


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["laplace", "gaussian_laplace", "gaussian_gradient_magnitude"])
def test_frames_of_a_stack_stay_apart(device, name):
    stack, args = noise((3, 8, 9)), () if name == "laplace" else (1,)
    assert_same_bits(run(name, stack, *args, axes=(1, 2))[1], run(name, stack[1], *args))


def test_truncate_and_radius(device):
    image = noise((30, 9), np.float64)
    assert_same_bits(run("uniform_filter", image, 0), image)
    check_mean("gaussian_filter", image, 2, 22, truncate=2.3)
    check_mean("gaussian_filter", image, (2, 1), 16, radius=(3, None))
    assert_same_bits(run("gaussian_filter", image, 0), image)
    assert_same_bits(run("gaussian_filter", image, 3, radius=0), image)


@pytest.mark.parametrize("size", [3, 7, 53])
@pytest.mark.slow_on_gpu(keep=1)
def test_the_mean_of_integers_is_rounded_once(device, size):
    image = np.random.default_rng(0).integers(0, 2**16, (20, 40), np.uint16)
    sums = ndimage.correlate(image.astype(float), np.ones((size, size)), mode="wrap")
    assert_same_bits(run("uniform_filter", image, size, mode="wrap"), sums / size**2)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_path_has_the_same_bits(device, monkeypatch, dtype, mode):
    image, weights = with_holes(noise((40, 75), dtype), 0.01), noise((4, 5))
    calls = [("correlate", image, weights), ("gaussian_filter", image, 1), ("uniform_filter", image, 3)]
    calls += [("gaussian_filter", noise((9, 20), dtype), 1.5), ("sobel", image, 0)]
    in_tiles = [run(*call, mode=mode, cval=0.3) for call in calls]
    for module in (linear, separable):
        monkeypatch.setattr(module, "fits_stencil", lambda *_: False)
    for call, wanted in zip(calls, in_tiles, strict=True):
        assert_same_bits(run(*call, mode=mode, cval=0.3), wanted)


def test_many_tiles_on_the_cpu():
    with ib.default_device("cpu"):
        image = noise((150, 1100))
        image[70, 510:514] = np.nan
        check_mean("gaussian_filter", image, 2, 34)
        check_weighted_sums("correlate", noise((40, 4200)), noise((5, 5)), mode="wrap")
        check_weighted_sums("correlate1d", noise((300, 600)), noise(41), axis=0)
        check_weighted_sums("correlate", noise((35, 2100), np.float64), noise((3, 2)), mode="nearest")
        check_weighted_sums("correlate", noise((3, 4, 2100)), noise((2, 5, 3)), mode="mirror")


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cpu_and_gpu_give_the_same_bits(gpu, dtype):
    image = noise((70, 200), dtype)
    image[3, 4], image[40, 60:70], image[60, 3], image[61, 4] = -np.nan, np.nan, np.inf, -np.inf
    image[20:30, 100:110] = np.finfo(dtype).smallest_subnormal * 40
    calls = [("correlate", image, noise((3, 5))), ("gaussian_filter", image, 1), ("sobel", image)]
    for call in [*calls, ("convolve", image[:20].reshape(4, 5, 200), noise((2, 2, 2)))]:
        got = run(*call)
        with ib.default_device("cpu"):
            assert_same_bits(got, run(*call))


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (0, 2, 2), ()])
def test_no_pixels_or_no_axes(device, shape):
    image = np.ones(shape, np.float32)
    for name, *args in [
        ("correlate", np.ones([3] * len(shape))),
        ("gaussian_filter", 1),
        ("uniform_filter", 99),
        ("gaussian_laplace", 1),
        ("laplace",),
    ]:
        assert_same_bits(run(name, image, *args), image)


@pytest.mark.slow_on_gpu
def test_output(device):
    host = np.arange(30, dtype=np.float32).reshape(5, 6) ** 2
    image = ib.asarray(host)
    assert ib.image.sobel(image, output=image) is image
    assert_same_bits(image.get(), ndimage.sobel(host))
    assert_same_bits(run("laplace", host, output=np.int16), ndimage.laplace(host, np.int16))
    check_mean("gaussian_filter", host, 1, 18, output=np.float64)
    with pytest.raises(ValueError, match="cannot hold the result"):
        run("laplace", host.astype(np.uint16), output=np.uint16)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("name", "argument", "dtype"),
    [
        ("correlate", np.tri(7), "float32"),
        ("gaussian_filter", 3.3, "float64"),
        ("uniform_filter", 3, "float32"),
        ("median_filter", 5, "float32"),
        ("maximum_filter", 5, "uint8"),
    ],
)
def test_kernels_for_small_squares_have_the_cpus_bits(gpu, name, argument, dtype):
    """The image has inner tiles and ragged ones, with and without NaN."""
    image = abs(noise((2, 90, 150))).astype(dtype)
    if image.dtype.kind == "f":
        image[0, 31:33, 63:65], image[1, 50, 70] = np.nan, np.inf
    for mode in (["reflect", "constant"], ["constant", "wrap"]):
        options = {"mode": mode, "cval": 7, "axes": (1, 2)}
        if name != "gaussian_filter":
            options["origin"] = (1, -1)
        on_cpu, on_gpu = (
            getattr(ib.image, name)(ib.asarray(image, device=device), argument, **options).get()
            for device in ("cpu", gpu)
        )
        assert_same_bits(on_gpu, on_cpu)


@pytest.mark.slow_on_gpu
def test_an_integer_output_is_never_a_rounded_sum(device):
    stamps, counts = ib.asarray([2**60 + 1, 2**60, 2**60 + 3]), ib.full(3, 2**31 - 1, "int32")
    for call in (
        lambda: ib.image.sobel(stamps, output=np.int64),
        lambda: ib.image.uniform_filter(stamps, 1, output=np.int64),
        lambda: ib.image.laplace(stamps >> 8, output=np.int64),
        lambda: ib.image.correlate(counts, [2**30 + 1, -(2**30) - 1], output=np.int64),
    ):
        with pytest.raises(ValueError, match="would not be exact"):
            call()
    assert ib.image.sobel(stamps - 2**60 + 2**51, output=np.int64).tolist() == [-1, 2, 3]


@pytest.mark.parametrize("size", [26, 300, 900])
def test_box_sums_have_the_same_bits_in_any_layout(size):
    image = ib.asarray(noise((147, 403)), device="cpu")
    along_rows = ib.image.uniform_filter1d(image, size, axis=1)
    assert_same_bits(along_rows.get(), ib.image.uniform_filter1d(image.T.copy(), size, axis=0).T.get())


def test_weights_from_a_device_or_astropy(device):
    image, kernel = noise((9, 9)), Gaussian2DKernel(0.5)
    for weights in (kernel, ib.asarray(kernel.array)):
        assert_same_bits(run("convolve", image, weights), run("convolve", image, kernel.array))


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        ("correlate", {"weights": [1, 2]}, ValueError, "`weights` has 1 axes"),
        ("correlate", {"weights": [[]]}, ValueError, "`weights`"),
        ("correlate", {"weights": [[math.nan]]}, ValueError, "`weights` must be finite"),
        ("correlate", {"weights": [["a"]]}, TypeError, "`weights`"),
        ("convolve", {"weights": [[1, 2]], "origin": 1}, ValueError, "`origin`"),
        ("correlate1d", {"weights": [1], "axis": 2}, np.exceptions.AxisError, "`axis`"),
        ("sobel", {"mode": "edge"}, ValueError, "`mode`"),
        ("sobel", {"mode": ["wrap"] * 3}, ValueError, "`mode` has 3"),
        ("sobel", {"mode": "constant", "cval": 1e300}, ValueError, "cval"),
        ("sobel", {"mode": "constant", "cval": 1j}, TypeError, "cval"),
        ("laplace", {"axes": (0, 0)}, ValueError, "`axes`"),
        ("gaussian_filter", {"sigma": -1}, ValueError, "`sigma`"),
        ("gaussian_filter", {"sigma": math.nan}, ValueError, "`sigma`"),
        ("gaussian_filter", {"sigma": 1e12}, ValueError, "`sigma`"),
        ("gaussian_filter", {"sigma": 0, "order": 1}, ValueError, "positive `sigma`"),
        ("gaussian_filter", {"sigma": 1, "order": -1}, ValueError, "`order`"),
        ("gaussian_filter", {"sigma": 1, "radius": 1.5}, ValueError, "`radius`"),
        ("uniform_filter", {"size": -1}, ValueError, "`size`"),
        ("uniform_filter", {"size": 2.5}, TypeError, "`size`"),
    ],
)
def test_bad_arguments_are_named(name, options, error, words):
    with pytest.raises(error, match=f"{name}: .*{words}"):
        getattr(ib.image, name)(ib.ones((4, 4), ib.float32, device="cpu"), **options)


@pytest.mark.slow_on_gpu
def test_a_real_frame(device):
    frame = fits.getdata(real_frame("M13_blue_0001"))[:200, :300]
    check_mean("gaussian_filter", frame, 2, 34)
    check_mean("uniform_filter", frame, 51, 102)
    check_weighted_sums("convolve", frame, noise((5, 5), np.float64))
