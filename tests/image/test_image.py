"""isobit.image against astropy, SciPy and frames whose offsets are known."""

import itertools

import isobit as ib
import numpy as np
import pytest
from astropy import convolution
from gpusim import control
from scipy import interpolate, ndimage
from support import DTYPES, assert_same, layouts, ordinary, script, star_fields

NAN = np.nan


@pytest.fixture
def cpu():
    """For tests of the algorithm, which one device is enough for."""
    with ib.default_device("cpu"):
        yield


def holed(shape, dtype="float32", seed=0):
    rng = np.random.default_rng(seed)
    host = rng.normal(10, 3, shape)
    host[rng.random(shape) < 0.1] = NAN
    host.flat[1] = np.inf
    return host.astype(dtype)


def lumpy(shape):
    return np.random.default_rng(1).uniform(0.2, 1, shape)


def check_convolution(host, kernel, x=None, **options):
    x = ib.asarray(host) if x is None else x
    on_device = {key: ib.asarray(value) if key == "mask" else value for key, value in options.items()}
    ours = kernel if isinstance(kernel, convolution.Kernel) else ib.asarray(kernel)
    with ib.strict_transfers():
        got = ib.image.convolve_fft(x, ours, **on_device).get()
    assert_same(x, host)
    assert got.dtype == (np.result_type(host, "f4") if host.dtype.kind == "f" else float)
    want = convolution.convolve_fft(host.astype(float), np.array(kernel), **options)
    weight, fill = 1, options.get("fill_value", 0)
    if options.get("nan_treatment") != "fill":
        valid = np.isfinite(host) & (options.get("mask", 0) == 0)
        boundary, outside = options.get("boundary", "fill"), float(np.isfinite(fill))
        weight = convolution.convolve_fft(valid, np.array(kernel), boundary, outside, "fill")
    size = max(abs(host[np.isfinite(host)]).max(), np.nan_to_num(abs(fill)), np.nanmax(abs(want)))
    bound = 2 * np.finfo(got.dtype).eps * np.log2(2 * host.size) * float(size) / abs(weight)
    assert np.array_equal(np.isnan(got), np.isnan(want)), options
    assert not (abs(got - want) > bound).any(), options


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_convolution_options(sample, dtype):
    choices = {
        "boundary": ["fill", "wrap"],
        "fill_value": [0, 7.5, NAN],
        "nan_treatment": ["interpolate", "fill"],
        "normalize_kernel": [True, False, np.max],
        "preserve_nan": [False, True],
        "min_wt": [0, 0.8],
    }
    for values in sample(itertools.product(*choices.values()), 25):
        options = dict(zip(choices, values, strict=True))
        host = holed((23, 18), dtype)
        if options["nan_treatment"] == "fill" and np.isnan(options["fill_value"]):
            host, options["boundary"] = ordinary(dtype, (23, 18)), "wrap"
        check_convolution(host, lumpy((5, 4)), **options)


@pytest.mark.parametrize("boundary", ["fill", "wrap"])
def test_convolution_shapes(device, boundary):
    for shape, window in [(40, 7), (40, 6), ((9, 8), (1, 3)), ((6, 31), (13, 2)), ((5, 6, 7), (3, 4, 5))]:
        host = holed(shape) if np.prod(window) > 3 else ordinary("float32", shape)
        check_convolution(host, lumpy(window), boundary=boundary, fill_value=2)


@pytest.mark.slow_on_gpu
def test_convolution_inputs(device):
    host = holed((20, 21))
    for x in layouts(host):
        check_convolution(host, convolution.Gaussian2DKernel(1.5), x=x)
    check_convolution(host, lumpy((3, 3)), mask=ordinary("int8", host.shape) > 15)
    check_convolution(host, np.where(np.eye(5), NAN, lumpy((5, 5))))
    check_convolution(host, np.array([[1.0, 0, -1]]), normalize_kernel=False, nan_treatment="fill")
    for dtype in ("uint16", "float16"):
        check_convolution(ordinary(dtype, (9, 9)), lumpy((3, 3)))
    for scale in (1e37, 1e-37):
        check_convolution(host * np.float32(scale), lumpy((3, 3)))
    assert ib.image.convolve_fft(ib.ones((0, 3)), ib.ones((1, 1))).shape == (0, 3)


@pytest.mark.filterwarnings("ignore:psf_pad was set")
def test_convolution_padding_options(sample):
    host, kernel = holed((23, 13), "float64"), lumpy((7, 16))
    choices = itertools.product([None, True, False], [None, True, False], [False, True], [3, NAN])
    for psf_pad, fft_pad, dealias, fill in sample(choices, 12):
        arguments = "fill", fill, "interpolate", True, 1e-8, False, None, True, False, fft_pad, psf_pad
        got = ib.image.convolve_fft(ib.asarray(host), ib.asarray(kernel), *arguments, dealias=dealias).get()
        assert abs(got - convolution.convolve_fft(host, kernel, *arguments, dealias=dealias)).max() < 1e-12
    check_convolution(host, kernel, boundary="wrap", psf_pad=False, fft_pad=False)


def test_complex_dtype_sets_the_precision(device):
    host, kernel = holed((20, 21)), convolution.Gaussian2DKernel(1)
    want = convolution.convolve_fft(host, kernel)
    for given, asked, gives in (("f4", complex, "f8"), ("f8", "complex64", "f4")):
        got = ib.image.convolve_fft(ib.asarray(host, dtype=given), kernel, complex_dtype=asked).get()
        assert got.dtype == gives
        assert abs(got - want).max() < 16 * np.finfo(gives).eps * want.max()


@pytest.mark.parametrize("hole", [100, NAN])
def test_a_kernel_that_nearly_cancels_keeps_its_weight(device, hole):
    host = np.random.default_rng(2).normal(100, 10, (48, 48)).astype("float32")
    host[0, 0] = hole
    kernel = convolution.RickerWavelet2DKernel(2, x_size=23, y_size=23)  # its sum is 1e-7
    got = ib.image.convolve_fft(ib.asarray(host), kernel, normalize_kernel=False).get()
    want = convolution.convolve_fft(host, kernel, normalize_kernel=False)
    assert got.dtype == "float32"
    assert abs(got - want)[12:].max() < 1e-5 * want[12:].max()


@pytest.mark.parametrize("scale", [2.0**140, 2.0**-160])
def test_a_zero_sum_kernel_beyond_the_images_range(device, scale):
    x = ib.asarray(np.array([1, 2, 4, 8]) / scale**0.5, dtype="float32")
    got = convolve_fft(x, ib.asarray([scale, 0, -scale]), nan_treatment="fill", normalize_kernel=False)
    assert got.get() / scale**0.5 == pytest.approx([2, 3, 6, -4], abs=1e-5)


def summed(host, kernel):
    """The convolution by direct sums. Unlike SciPy's, it keeps a kernel's smallest values."""
    padded = np.pad(host.astype(float), [((n - 1) // 2, n // 2) for n in kernel.shape])
    windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape)
    return np.einsum("ijkl,kl->ij", windows, kernel[::-1, ::-1])


TOLERANCES = {"float32": 1e-6, "float64": 1e-8}
KERNELS = {
    "small": lumpy((3, 4)),
    "wide": lumpy((21, 20)),
    "with long tails": convolution.Gaussian2DKernel(1, x_size=31, y_size=31).array,
}


def check_each_sum(host, kernel):
    got = convolve_fft(ib.asarray(host), ib.asarray(kernel), nan_treatment="fill", normalize_kernel=False)
    assert got.dtype == host.dtype
    size = summed(abs(host), abs(kernel))
    negligible = 2.0**-52 * float(abs(host[host != 0]).min()) * kernel.max()
    bound = TOLERANCES[host.dtype.name] * (size + negligible * (size > 0))
    assert (abs(got.get() - summed(host, kernel)) <= bound).all()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("dtype", "bright"), [("float32", 1e10), ("float32", -1e30), ("float64", 1e10), ("float64", 1e300)]
)
def test_a_bright_pixel_spoils_nothing(device, dtype, bright, kernel):
    host = np.random.default_rng(2).normal(1, 1, (36, 40)).astype(dtype)
    host[5, 5] = bright
    check_each_sum(host, KERNELS[kernel])


@pytest.mark.parametrize("kernel", KERNELS)
def test_each_sum_is_right_whatever_the_range_of_the_image(cpu, kernel):
    y, x = np.mgrid[:48, :48]
    mostly_huge = np.where(x > 20, -1e30, 1 + y)
    points = 1e6 * ((y == 3) & (x == 4)) + 1e-6 * ((y == 40) & (x == 30))
    for host in (mostly_huge, points, np.exp(-(x * x + y * y) / 20)):
        check_each_sum(host, KERNELS[kernel])
    check_each_sum(mostly_huge, KERNELS[kernel] - KERNELS[kernel].mean())


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_a_wide_hole_gives_nan_and_its_rim_no_noise(cpu, dtype, kernel):
    host, kernel = np.random.default_rng(2).uniform(50, 150, (64, 64)).astype(dtype), KERNELS[kernel]
    host[10:54, 10:54], host[2, 2], host[60, 60] = NAN, 1e30, np.inf
    got = convolve_fft(ib.asarray(host), ib.asarray(kernel), fill_value=NAN).get()
    weight = summed(np.isfinite(host), kernel)
    has_data = weight > 10 * 2.0**-52 * kernel.sum()
    assert np.array_equal(np.isnan(got), ~has_data)
    want = summed(np.where(np.isfinite(host), host, 0), kernel)[has_data] / weight[has_data]
    assert abs(got[has_data] / want - 1).max() < TOLERANCES[dtype]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("fill", [0, 7])
def test_what_lies_beyond_the_edge_does_not_fill_a_hole_alone(device, fill):
    host = np.ones((12, 12))
    host[:5] = NAN
    got = convolve_fft(ib.asarray(host), ib.ones((3, 3)), fill_value=fill).get()
    assert np.isnan(got[:4]).all()
    assert got[4, [0, 5]] == pytest.approx([(2 + 3 * fill) / 5, 1])
    assert ib.isnan(convolve_fft(ib.full((4, 4), NAN), ib.ones((3, 3)), fill_value=fill)).all()


def test_filling_the_edges_with_nan_gives_nan(device):
    got = convolve_fft(ib.arange(5.0), ib.ones(3), fill_value=NAN, nan_treatment="fill")
    assert got.get() == pytest.approx([NAN, 1, 2, 3, NAN], nan_ok=True)


def test_a_kernel_that_cancels_over_the_data_gives_nan(device):
    row, kernel = ib.asarray([1, 2, 3, NAN, 5, 6, 7.0]), ib.asarray([-1, 1.0001, 0.5])
    # The weights that are left are 1.5001, -0.5 and 0.0001, of 0.5001.
    assert ib.isnan(convolve_fft(row, kernel)).tolist() == [False, False, True, True, True, False, False]


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])
def test_median_filter_equals_scipys(device, mode):
    for shape, size in [((17, 22), 3), ((17, 22), (2, 4)), ((17, 22), 9), ((3, 4), (5, 1)), (50, 5)]:
        host = ordinary("float32", shape)
        got = ib.image.median_filter(ib.asarray(host), size, mode=mode, cval=2)
        assert_same(got, ndimage.median_filter(host, size, mode=mode, cval=2), (shape, size))


@pytest.mark.slow_on_gpu
def test_median_filter_keeps_every_real_dtype(sample):
    for dtype, size in sample(itertools.product(DTYPES[:-2], [3, 2]), 4):
        host = ordinary(dtype, (4, 6, 7))
        want = ndimage.median_filter(host.astype(float), (1, size, 3)).astype(dtype)
        if host.itemsize == 8 and host.dtype.kind != "f":  # beyond what a float holds
            host, want = host + 2**62, want + 2**62
        assert_same(ib.image.median_filter(ib.asarray(host), (1, size, 3)), want, dtype)


@pytest.mark.parametrize("size", [3, (2, 4)])
def test_median_filter_leaves_nan_out(device, size):
    def median(window):
        values = np.sort(window[~np.isnan(window)]).astype("float32")
        if not len(values):
            return NAN
        return np.median(values) if len(window) % 2 else values[len(values) // 2]

    host = holed((19, 23))
    host[5:12, 5:12] = NAN
    for x in layouts(host):
        assert_same(ib.image.median_filter(x, size), ndimage.generic_filter(host, median, size))


def test_median_filter_makes_no_copy_for_each_place_in_the_window():
    source = """
        import resource
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        x = ib.ones((400, 400), "float32", device="cpu")
        before = peak()
        for size in (11, 12):
            ib.image.median_filter(x, size)
        print((peak() - before) / x.nbytes)
    """
    assert float(script(source)) < 30  # a copy of every window would make it 144


def stars_moved_by(offset, dtype="float32"):
    places = np.random.default_rng(3).uniform(8, 56, (12, 2))
    sky = 100 + 2 * (np.arange(72) - offset[1]) - (np.arange(64)[:, None] - offset[0])
    return (star_fields.render((64, 72), places + offset, 2e4, 4) + sky).astype(dtype)


@pytest.mark.parametrize("offset", [(0.5, -0.25), (-3.7, 2.2), (0, 4.5)])
def test_shift_draws_the_sky_at_its_new_place(device, offset):
    host, want = stars_moved_by((0, 0)), stars_moved_by(offset)
    got = ib.image.shift(ib.asarray(host), offset).get()
    assert got.dtype == "float32"
    covered = ndimage.shift(np.ones(host.shape), offset, order=1, cval=0) > 0.999
    assert np.array_equal(~np.isnan(got), covered)
    assert abs(got - want)[covered].max() < 1e-3 * want.max()


def test_shift_keeps_holes_small_and_quiet(device):
    host, offset = stars_moved_by((0, 0)), (1.5, -2.25)
    host[0:3, 30:50] = host[61, 4] = host[:, 69] = NAN
    host[2, 3] = np.inf
    got = ib.image.shift(ib.asarray(host), offset, fill_value=NAN).get()
    touched = ndimage.shift(1.0 * ~np.isfinite(host), offset, order=1, cval=1) > 1e-6
    assert np.array_equal(np.isnan(got), touched)
    assert abs(got - stars_moved_by(offset))[~touched].max() < 1e-3 * np.nanmax(got)


@pytest.mark.parametrize(("dtype", "scale"), [("float32", 2.0**115), ("float64", 2.0**1011)])
def test_shift_does_not_overflow(device, dtype, scale):
    x = ib.asarray(stars_moved_by((0, 0), dtype))
    assert_same(ib.image.shift(x * scale, (0.5, 1.25)), ib.image.shift(x, (0.5, 1.25)) * scale)


def test_shift_copies_whole_pixels(device):
    host = holed((7, 9))
    x = ib.asarray(host)
    for offset in [(0, 0), (2, -3), (-6, 8), (7, 0), (1, -100)]:
        want = ndimage.shift(host, offset, order=0, cval=-1)
        assert_same(ib.image.shift(x, offset, fill_value=-1), want)
        assert_same(ib.image.shift(x, offset, boundary="wrap"), np.roll(host, offset, (0, 1)))
    assert not ib.shares_memory(x, ib.image.shift(x, 0, boundary="wrap"))


@pytest.mark.parametrize("boundary", ["fill", "wrap"])
@pytest.mark.parametrize("distance", [0.3, -2.5, 1e-9])
def test_shift_is_the_polynomial_through_the_pixels_around(device, boundary, distance):
    for host in (holed(40, "float64"), ordinary("float64", 40), ordinary("float64", 3)):
        want = np.full(len(host), NAN)
        for k in range(len(host)):
            nodes = int(np.floor(k - distance)) + np.arange(-3, 5)
            is_known = np.isfinite(values := host[nodes % len(host)])
            is_known &= (boundary == "wrap") | ((nodes >= 0) & (nodes < len(host)))
            if is_known[3:5].all():
                want[k] = interpolate.barycentric_interpolate(nodes[is_known], values[is_known], k - distance)
        got = shift(ib.asarray(host), distance, boundary=boundary).get()
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-11)


@pytest.mark.parametrize("boundary", ["fill", "wrap"])
def test_shift_does_not_ring_beyond_four_pixels(device, boundary):
    host = np.full((40, 40), 100.1, "float32")
    host[12:20, 10], host[30, 30], host[:, -1] = 60000, 1e30, 5000
    got = shift(ib.asarray(host), (0.5, -0.4), boundary=boundary).get()
    far = ~ndimage.maximum_filter(host > 101, 9, mode="wrap")
    assert (got[1:][far[1:]] == host[0, 0]).all()


@pytest.mark.parametrize("centre", [(20, 20), (20.5, 19.7), (1, 38)])
def test_shift_moves_a_star_to_a_thousandth_of_its_peak(device, centre):
    def star(dy, dx):
        y, x = np.mgrid[:40, :40]
        return np.exp(-((y - centre[0] - dy) ** 2 + (x - centre[1] - dx) ** 2) / (2 * 3**2))

    got = shift(ib.asarray(star(0, 0), dtype="float32"), (0.5, -1.4))
    assert np.nanmax(abs(got.get() - star(0.5, -1.4))) < 1e-3


def test_shift_has_the_same_bits_on_every_device(gpu):
    for host in (holed((9, 20)), ordinary("float32", (9, 20))):
        assert_same(*(shift(ib.asarray(host, device=device), (0.3, -1.6)).get() for device in (gpu, "cpu")))


def test_shift_applies_what_register_finds(cpu):
    reference, moved = (ib.asarray(stars_moved_by(d, "uint16")) for d in [(0, 0), (2.3, -4.6)])
    offset = ib.image.register(reference, moved)
    assert offset == pytest.approx((-2.3, 4.6), abs=0.05)
    assert ib.nanmax(abs(ib.image.shift(moved, offset) - reference)) < 0.02 * reference.max()
    assert ib.image.register(reference, moved, upsample=1) == (-2, 5)
    assert ib.image.register(reference, reference) == (0, 0)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint64"])
def test_integer_frames_give_what_their_floats_do(cpu, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    frames = [stars_moved_by(offset, "float64") for offset in [(0, 0), (2.3, -4.6)]]
    frames = [(frame - frame.min()) / np.ptp(frame) * 0.999 * (most - least) + least for frame in frames]
    whole = [ib.asarray(frame.astype(dtype)) for frame in frames]
    floats, kernel = [frame.astype(float) for frame in whole], ib.asarray([[1, 0, -1]], dtype="int8")
    assert register(*whole) == register(*floats) == pytest.approx((-2.3, 4.6), abs=0.1)
    for work in (
        lambda x: shift(x, (0.5, -1.5)),
        lambda x: convolve_fft(x, kernel, nan_treatment="fill", normalize_kernel=False),
        lambda x: median_filter(x, (2, 3)).astype(float),
    ):
        assert_same(work(whole[0]), work(floats[0]).get())


@pytest.mark.slow
@pytest.mark.simulator
def test_no_image_leaves_the_device():
    reference, moved, _ = star_fields.pair(0, side=96, flux=2e4, reach=3)
    reference, moved, kernel = map(ib.asarray, (reference, moved, lumpy((5, 5))))
    with control.counting() as used:
        ib.image.shift(moved, ib.image.register(reference, moved))
        ib.image.median_filter(ib.image.convolve_fft(reference, kernel), 3)
    assert used.bytes_to_device == 0
    assert used.bytes_to_host < reference.nbytes / 4  # sums, counts, and two cuts through the peak


HOST = np.ones((16, 16))
convolve_fft, median_filter = ib.image.convolve_fft, ib.image.median_filter
register, shift = ib.image.register, ib.image.shift


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda x: convolve_fft(HOST, x), TypeError, "'image' is a host array"),
        (lambda x: convolve_fft(x, HOST), TypeError, "'kernel' is a host array"),
        (lambda x: convolve_fft(x, x, mask=HOST), TypeError, "'mask' is a host array"),
        (lambda x: register(HOST, x), TypeError, "'reference' is a host array"),
        (lambda x: register(x, HOST), TypeError, "'moved' is a host array"),
        (lambda x: shift(HOST, 1), TypeError, "'image' is a host array"),
        (lambda x: median_filter(HOST, 3), TypeError, "'image' is a host array"),
        (lambda x: convolve_fft(x * 1j, x), TypeError, "must be real"),
        (lambda x: convolve_fft(x, x[0]), ValueError, "number of dimensions"),
        (lambda x: convolve_fft(x, x, mask=x[0]), ValueError, "mask has shape"),
        (lambda x: convolve_fft(x, x, "extend"), ValueError, "`boundary`"),
        (lambda x: convolve_fft(x, x, nan_treatment="skip"), ValueError, "`nan_treatment`"),
        (lambda x: convolve_fft(x, x * 0), ValueError, "can't be normalized"),
        (lambda x: convolve_fft(x, x * 0, normalize_kernel=False), ValueError, "unnormalizable"),
        (lambda x: convolve_fft(x, x, normalize_kernel=lambda k: 0), ValueError, "divided by 0"),
        (lambda x: convolve_fft(x * NAN, x, "fill", NAN, "fill"), ValueError, "finite fill_value"),
        (
            lambda x: convolve_fft(x, x[:1, :2] - ib.eye(1, 2) * 2, normalize_kernel=np.max),
            ValueError,
            "unnormalizable",
        ),
        (lambda x: convolve_fft(x, x, normalize_kernel="peak"), TypeError, "or a function"),
        (lambda x: convolve_fft(x, x, crop=False), ValueError, "not supported"),
        (lambda x: convolve_fft(x, x, return_fft=True), ValueError, "not supported"),
        (lambda x: convolve_fft(x, x, "wrap", dealias=True), ValueError, "cannot be enabled"),
        (lambda x: convolve_fft(x, x, complex_dtype=float), TypeError, "`complex_dtype`"),
        (lambda x: median_filter(x.astype("uint8"), 3, mode="constant", cval=-1), ValueError, "cannot hold"),
        (lambda x: median_filter(x.astype("int16"), 3, mode="constant", cval=NAN), ValueError, "cannot hold"),
        (lambda x: median_filter(x.astype("int16"), 3, mode="constant", cval=0.5), ValueError, "cannot hold"),
        (lambda x: convolve_fft(x, x * np.inf), ValueError, "infinite"),
        (lambda x: register(x, x[1:]), ValueError, "one shape"),
        (lambda x: register(x[1:], x[1:]), ValueError, "at least 16"),
        (lambda x: register(x, x, 0), ValueError, "`upsample`"),
        (lambda x: register(x, x), ValueError, "`reference` is blank"),
        (lambda x: register(x * NAN, x), ValueError, "`reference` is blank"),
        (lambda x: shift(x, (1, 2, 3)), ValueError, "3 values"),
        (lambda x: shift(x, (NAN, 0)), ValueError, "finite"),
        (lambda x: shift(x[0, 0], 1), ValueError, "at least one axis"),
        (lambda x: median_filter(x, 0), ValueError, "at least 1"),
        (lambda x: median_filter(x, 2.5), TypeError, "integers"),
        (lambda x: median_filter(x, 3, mode="edge"), ValueError, "`mode`"),
    ],
)
def test_bad_input_names_its_cause(device, attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt(ib.asarray(HOST))


def test_an_array_of_another_device(gpu):
    x, other = ib.asarray(HOST), ib.asarray(HOST, device="cpu")
    for attempt in (convolve_fft, register, lambda x, other: convolve_fft(x, x, mask=other)):
        with pytest.raises(TypeError, match="to_device"):
            attempt(x, other)
