"""Resampling against SciPy, the definition of the Lanczos kernels, and astropy's blocks."""

import itertools

import isobit as ib
import numpy as np
import pytest
from astropy import nddata
from astropy.io import fits
from gpusim import control
from isobit.image._resampling.maps import ArrayMap, GridMap
from isobit.image._resampling.warping import warp, warp_with_variance
from oracles.resampling import MODES, ORDERS, affine_points, interpolate, stated_error
from scipy import ndimage
from support import DTYPES, assert_each_raises, assert_same, layouts, ordinary, random_bits
from support.real_frames import real_frame

NAN = np.nan
FLOATS = ("float32", "float64")
image = ib.image


@pytest.fixture
def cpu():
    """For what does not depend on the device. Other tests show that a GPU has the CPU's bits."""
    with ib.default_device("cpu"):
        yield


def signs(shape, dtype="float32", seed=0):
    """Of all images of their magnitude, these have about the largest coefficients and errors."""
    rng = np.random.default_rng(seed)
    return (rng.choice([-1, 1], shape) * rng.uniform(0.9, 1, shape)).astype(dtype)


def scattered(shape, count=(3, 43), seed=1):
    """In and around an image, with pixels' centres and borders in the first row."""
    rng = np.random.default_rng(seed)
    points = np.array([rng.uniform(-length / 2 - 1, 1.5 * length + 1, count) for length in shape])
    points[:, 0] = np.round(2 * points[:, 0]) / 2
    points[:, 1] = np.array([rng.uniform(0, length - 1, count[1:]) for length in shape])
    return np.round(points * 2**40) / 2**40  # so that the oracle can add a margin exactly


def assert_within_bound(got, want, order, dtype, axes=2):
    assert (got.dtype, got.shape) == (dtype, want.shape)
    np.testing.assert_allclose(got.get(), want, rtol=0, atol=stated_error(order, dtype, axes))


def bits_on(device, work, *hosts):
    results = work(*(ib.asarray(host, device=device) for host in hosts))
    return [result.get() for result in results]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("shape", [(13, 17), (9,), (1, 2), pytest.param((7, 6, 8), marks=pytest.mark.slow)])
def test_every_mode_is_within_the_stated_error(cpu, order, shape):
    points = scattered(shape)
    for mode in MODES:
        host = signs(shape)
        want = interpolate(host, points, order, mode, 0.5)
        for dtype in FLOATS:
            got = image.map_coordinates(ib.asarray(host, dtype), ib.asarray(points), None, order, mode, 0.5)
            assert_within_bound(got, want, order, dtype, len(shape))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("order", ORDERS[1:])
def test_a_checkerboard_is_within_the_stated_error(device, order):
    host = (np.indices((40, 40)).sum(0) % 2 * 2 - 1) * abs(signs((40, 40)))
    points = scattered(host.shape, (2, 900))
    for dtype in FLOATS[: 2 if device == "cpu" else 1]:
        got = image.map_coordinates(ib.asarray(host, dtype), ib.asarray(points), order=order)
        assert_within_bound(got, interpolate(host, points, order), order, dtype)


@pytest.mark.parametrize("order", [0, 1, 2, 3, 5, "lanczos3"])
def test_affine_maps_over_many_tiles(cpu, order):
    host, matrix, offset = signs((150, 210)), np.array([[60, 9], [-7, 66]]) / 64, (-9.25, 3.5)
    want = interpolate(host, affine_points(matrix, offset, (130, 203)), order)
    for dtype in FLOATS:
        got = image.affine_transform(ib.asarray(host, dtype), matrix, offset, (130, 203), order=order)
        assert_within_bound(got, want, order, dtype)


@pytest.mark.parametrize("order", [1, 2, 3, "lanczos3"])
@pytest.mark.parametrize("matrix", [[[45, 45], [-45, 45]], [[-7, -63], [64, -9]], [[90, 100], [-3, 32]]])
def test_steep_maps_with_tiles_inside_and_outside(cpu, order, matrix):
    """The last one's tiles read more than a patch holds."""
    host, matrix, shape = signs((230, 120)), np.array(matrix) / 64, (130, 320)
    offset = (115, 60) - matrix @ (32, 96)
    want = interpolate(host, affine_points(matrix, offset, shape), order)
    assert np.isfinite(want[:64, 64:128]).all()
    assert np.isnan(want[64:128, 256:]).all()
    got = image.affine_transform(ib.asarray(host), matrix, offset, shape, order=order)
    assert_within_bound(got, want, order, "float32")


@pytest.mark.slow
def test_no_step_is_much_larger_than_the_image_and_the_result(cpu):
    """In the wrong order, or with the widest margins, each of these would ask for over 60 GiB."""
    n = 2**18
    tall = ib.arange(n, dtype="float64")[:, None] * ib.ones(2)
    for order in (0, 1):
        assert_same(image.zoom(tall.T, (n / 2, 2 / n), order=order), np.tile([0.0, n - 1], (n, 1)))
    wide = image.affine_transform(tall, [0.5, 0.5], output_shape=(2, n), order=1, mode="nearest")
    assert_same(wide, np.tile([[0.0], [0.5]], n))
    host = signs((2,) * 6, "float64")
    want = ndimage.shift(host, (0, 0, 0, 0, 0, 1), order=0, mode="nearest")
    got = image.shift(ib.asarray(host), (1e-12,) * 5 + (1 + 1e-12,), order=2, mode="nearest")
    np.testing.assert_allclose(got.get(), want, atol=1e-10)


@pytest.mark.parametrize("mode", MODES)
def test_separable_maps_are_within_the_stated_error(cpu, mode):
    host = signs((11, 23))
    maps = [([[0.625, 0], [0, -0.375]], (-3.25, 26.5)), ([[0, 1], [0.75, 0]], (-4, -2.5))]
    for order, (matrix, offset) in itertools.product([0, 1, 3, 4, "lanczos3"], maps):
        want = interpolate(host, affine_points(np.array(matrix), offset, (27, 41)), order, mode, 0.7)
        for dtype in FLOATS:
            got = image.affine_transform(
                ib.asarray(host, dtype), matrix, offset, (27, 41), None, order, mode, 0.7
            )
            assert_within_bound(got, want.astype(dtype), order, dtype)
            assert mode != "constant" or (got.get()[want == 0.7] == got.dtype.type(0.7)).all()


CALLS = [
    ("rotate", (21, 30), (33,), {}),
    ("rotate", (21, 30), (-200.5,), {"reshape": False}),
    ("rotate", (9, 3, 8), (70,), {"axes": (2, 0)}),
    ("zoom", (9, 14), ((2.3, 0.6),), {}),
    ("zoom", (9, 1), (3,), {}),
    ("zoom", (4, 5), (0.25,), {}),
    ("zoom", (2, 3, 1, 1, 2, 1, 1, 1, 2), (1.3,), {"order": 1}),
    ("zoom", (9, 14), (1.7,), {"grid_mode": True}),
    ("shift", (9, 14), ((0.3, -2),), {}),
    ("affine_transform", (9, 14), ([0.7, 1.1], 0.4), {}),
    ("affine_transform", (9, 14), ([[0.7, 0.1, 2], [0, 1, 3]],), {}),
    ("affine_transform", (9, 14), ([[0.7, 0.1, 2], [0, 1, 3], [0, 0, 1]],), {}),
    ("affine_transform", (9, 14), ([[0.3], [0.7]], 1, (9,)), {}),
    ("affine_transform", (9,), ([[0.3, 0.7, 0.1]], 1, (2, 3, 4)), {}),
    ("affine_transform", (5, 6, 7), (np.eye(3) + 0.1,), {}),
    ("affine_transform", (3, 4, 3, 4), (np.eye(4) + 0.1,), {}),
]


@pytest.mark.parametrize(("name", "shape", "arguments", "options"), CALLS)
def test_scipys_arguments(cpu, name, shape, arguments, options):
    host = signs(shape, "float64") + 1j * signs(shape, "float64", 1)
    for more in ({"mode": "mirror"}, {"mode": "grid-constant", "cval": 2 - 1j, "prefilter": False}):
        # SciPy's zoom ignores `grid_mode` for complex images.
        real, imaginary = (
            getattr(ndimage, name)(
                part(host), *arguments, **options, **more | {"cval": part(more.get("cval", 0))}
            )
            for part in (np.real, np.imag)
        )
        want = real + 1j * imaginary
        got = getattr(image, name)(ib.asarray(host), *arguments, **options, **more)
        assert got.flags.c_contiguous
        np.testing.assert_allclose(got.get(), want, rtol=0, atol=1e-13, strict=True)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_spline_filters(cpu, order):
    host = signs((50, 60), "float64")
    for mode in MODES:
        got = image.spline_filter(ib.asarray(host), order, mode=mode)
        assert_within_bound(got, ndimage.spline_filter(host, order, mode=mode), order, "float64")
        got = image.spline_filter1d(ib.asarray(host, "float32"), order, 0, mode=mode)
        assert_within_bound(got, ndimage.spline_filter1d(host, order, 0, mode=mode), order, "float32")
    host[3, 4] = np.inf
    coefficients = image.spline_filter(ib.asarray(host), order)
    assert np.argwhere(~np.isfinite(coefficients.get())).tolist() == [[3, 4]]
    want = image.rotate(ib.asarray(host), 10, order=order)
    assert_same(image.rotate(coefficients, 10, order=order, prefilter=False), want)


def test_a_real_frame(cpu):
    counts = fits.getdata(real_frame("m13"))
    want = ndimage.rotate(counts.astype(float), 17, cval=NAN)
    np.testing.assert_allclose(image.rotate(ib.asarray(counts), 17).get(), want, rtol=1e-11)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_gpu_has_the_cpus_bits(gpu, dtype):
    def work(x, points, nodes):
        for order, mode in (0, None), (1, None), (3, "reflect"), ("lanczos3", None):
            yield image.rotate(x, 7, reshape=False, order=order, mode=mode)
            yield image.map_coordinates(x, points, order=order, mode=mode)
            yield image.zoom(x[:20, :30], (1.3, 2.1), order=order, mode=mode)
        for order in 1, "lanczos3":
            yield from warp_with_variance("warp", x, GridMap(nodes, (7, 9), (29, 37)), order, rim=True)

    host = signs((140, 150), dtype)
    host[::17, ::13], host[5, 5], host[90:, :70] = NAN, np.inf, NAN
    nodes = np.mgrid[:29:7, :37:9] * 1.01 - 0.7 + signs((2, 5, 5)) / 9
    hosts = host, scattered(host.shape), nodes
    on_the_cpu = bits_on("cpu", work, *hosts)
    for k, got in enumerate(bits_on(gpu, work, *hosts)):
        assert_same(got, on_the_cpu[k], k)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(30, 40), (50,), (11, 12, 21), (3, 4, 3, 4)])
def test_a_gpu_has_the_cpus_bits_in_every_order_and_mode(gpu, shape):
    def work(x, points):
        matrix = np.eye(x.ndim) + 0.06
        for k, order in enumerate(ORDERS[: 10 if x.ndim < 4 else 2]):
            for mode in MODES[k % 4 :: 4]:
                yield image.map_coordinates(x, points, None, order, mode, -3)
                yield image.affine_transform(x, matrix, -0.5, (2,) * (x.ndim - 1) + (21,), None, order, mode)

    for dtype in FLOATS:
        hosts = signs(shape, dtype), scattered(shape, (2, 20)).astype(dtype)
        for got, want in zip(bits_on(gpu, work, *hosts), bits_on("cpu", work, *hosts), strict=True):
            assert_same(got, want)


@pytest.mark.parametrize("hole", [NAN, np.inf])
@pytest.mark.parametrize(("order", "taps"), [(0, 1), (1, 2), (2, 3), (3, 4), (5, 6), ("lanczos3", 6)])
def test_a_hole_spoils_only_its_taps(cpu, hole, order, taps):
    y, x = np.indices((70, 80))
    sky = 1000 + 3 * y - 2 * x + 0.01 * x * y
    for dtype, slant in itertools.product(FLOATS, (0, 1e-4)):
        holed = sky.astype(dtype)
        holed[30, 40] = hole
        got, want = (
            image.affine_transform(
                ib.asarray(pixels, dtype), [[1, slant], [0, 1]], 0.3, order=order, mode="mirror"
            ).get()
            for pixels in (holed, sky)
        )
        spoilt = ~np.isfinite(got)
        assert spoilt.sum() == taps**2 == spoilt[27:34, 37:44].sum()
        np.testing.assert_allclose(got[~spoilt], want[~spoilt], rtol=2 * stated_error(order, dtype))


def test_a_sloping_sky_stays_right_around_wide_holes_and_missing_borders(cpu):
    y, x = np.indices((120, 130))
    sky = 100.0 + y - 0.5 * x
    holed = sky.copy()
    holed[20:90, 30:100] = holed[:, :5] = holed[-3:] = holed[100] = NAN
    for mode in None, "grid-constant", "grid-wrap":
        got, want = (
            image.shift(ib.asarray(a), 0.4, order=3, mode=mode).get()[10:, :-10] for a in (holed, sky)
        )
        assert 0.4 < np.isfinite(got).mean() < 0.6
        assert np.nanmax(abs(got - want)[:-12, 14:]) < 1e-3


def test_overflow_in_the_prefilter_is_not_taken_for_a_hole(cpu):
    host = np.zeros((40, 40), np.float32)
    host[20, 20], host[0, 0] = 3e38, NAN
    assert not np.isfinite(image.spline_filter(ib.asarray(host))[20, 20].item())


@pytest.mark.parametrize("order", ORDERS)
def test_whole_pixels_are_copied(cpu, order):
    host = signs((23, 70))
    host[::5, ::7] = NAN
    for dtype in FLOATS:
        x, want = ib.asarray(host, dtype), host.astype(dtype)
        for quarters in range(-1, 4):
            assert_same(image.rotate(x, 90 * quarters, order=order), np.rot90(want, quarters))
            cosine, sine = np.cos(np.pi / 2 * quarters), np.sin(np.pi / 2 * quarters)
            matrix, shape = np.array([[cosine, sine], [-sine, cosine]]), np.rot90(want, quarters).shape
            offset = (np.subtract(host.shape, 1) - matrix @ np.subtract(shape, 1)) / 2
            assert_same(
                image.affine_transform(x, matrix, offset, shape, order=order), np.rot90(want, quarters)
            )
            points = ib.asarray(affine_points(matrix, offset, shape))
            assert_same(image.map_coordinates(x, points, order=order), np.rot90(want, quarters))
        assert_same(image.affine_transform(x, [-1, 1], (22, 0), order=order), want[::-1])
        assert not ib.shares_memory(image.zoom(x, 1, order=order), x)


def test_a_zoom_keeps_its_edges(cpu):
    for length, grid_mode in itertools.product(range(2, 40), (False, True)):
        line = ib.arange(length, dtype="float64")
        zoomed = image.zoom(line, 4.9, order=1, grid_mode=grid_mode).get()
        assert (zoomed[0], zoomed[-1]) == (0, length - 1)
        assert np.isfinite(zoomed).all()


def test_bilinear_keeps_a_flat_sky_flat(cpu):
    flat = ib.full((40, 90), 65535, "float32")
    assert (image.rotate(flat, 31, order=1, mode="nearest") == 65535).all()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("order", [0, 1, 3])
def test_unknown_coordinates_give_nan(device, order):
    wild = [NAN, np.inf, -np.inf, 1e300, -(2.0**63), 2.0**52]
    points = ib.asarray([wild + [1] * 6 + [2.0**40, -(2.0**31) - 1, 2.0**32], [1] * 6 + wild + [1] * 3])
    host = signs((4, 4))
    for mode in None, "constant", "grid-wrap":
        got = image.map_coordinates(ib.asarray(host), points, order=order, mode=mode).get()
        far = {None: [NAN] * 3, "constant": [0] * 3, "grid-wrap": host[[0, 3, 0], 1]}[mode]
        assert_same(got, np.array([NAN] * 12 + list(far), np.float32))


def test_float32_positions_are_exact_far_along_a_line(cpu):
    line = ib.zeros((2, 2**21), "float32")
    line[:, 1::2] = 1
    start = 2**21 - 100
    got = image.affine_transform(line, [[1, 1e-9], [0, 0.01]], (0, start), (1, 100), order=1).get()
    np.testing.assert_allclose(got[0], np.arange(100) / 100, atol=2**-23)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes_and_layouts(cpu, dtype):
    bits = random_bits(dtype, 6 * 7).reshape(6, 7)
    places = ndimage.rotate(np.arange(42).reshape(6, 7), 40, order=0, mode="nearest")
    for x in layouts(bits):
        assert_same(image.rotate(x, 40, order=0, mode="nearest"), bits.ravel()[places])
        assert_same(image.zoom(x, 2, order=0, grid_mode=True), bits.repeat(2, 0).repeat(2, 1))
    host = ordinary(dtype, (6, 7))
    narrow = np.dtype(dtype) in (np.float16, np.float32, np.complex64)
    wide = host.astype(np.result_type(host, np.float32 if narrow else np.float64))
    for x in layouts(host):
        assert_same(image.rotate(x, 40), image.rotate(ib.asarray(wide), 40))


def test_integers_need_a_value_for_what_is_outside(cpu):
    labels = ib.asarray([[1, 2], [3, 2**63 + 1]], "uint64")
    with pytest.raises(ValueError, match="name a `mode` or `cval`"):
        image.shift(labels, 1, order=0)
    with pytest.raises(ValueError, match="name a `mode` or `cval`"):
        image.map_coordinates(labels, ib.asarray([[0.0], [1.1]]), order=0)
    with pytest.raises(ValueError, match="coordinate is NaN"):
        image.map_coordinates(labels, ib.asarray([[0.0], [NAN]]), order=0, cval=0)
    assert image.shift(labels, (-1, 0), order=0, cval=2**64 - 1).tolist() == [[3, 2**63 + 1], [2**64 - 1] * 2]
    assert image.rotate(labels, 45, order=0, cval=2**64 - 1)[0, 0].item() == 2**64 - 1
    assert image.shift(labels, 1, order=0, mode="constant").tolist() == [[0, 0], [0, 1]]
    assert_same(image.shift(labels, 1, order=0, output="float32"), np.float32([[NAN, NAN], [NAN, 1]]))


def test_an_integer_output_is_not_rounded_on_the_way(cpu):
    host = np.array([[2**60 + 1, 2], [3, 4]])
    x = ib.asarray(host)
    for call in (
        lambda: image.rotate(x, 90, output="int64"),
        lambda: image.shift(x, 1, boundary="wrap", output="int64"),
        lambda: image.spline_filter1d(x, 1, output="int64"),
    ):
        with pytest.raises(ValueError, match="`output`"):
            call()
    assert_same(image.rotate(x, 90, output="int64", order=0), np.rot90(host))
    assert_same(image.rotate(x >> 20, 90, output="int64"), np.rot90(host >> 20))


def test_output_may_be_the_input(cpu):
    x = ib.asarray(signs((9, 9)))
    for name, argument in ("rotate", 90), ("affine_transform", [[1, 0.1], [0, 1]]), ("shift", 0.5):
        want = getattr(image, name)(x, argument)
        copy = x.copy()
        assert getattr(image, name)(copy, argument, output=copy) is copy
        assert_same(copy, want)
    assert_same(image.zoom(x, 2, output=np.float64), image.zoom(x.astype("float64"), 2))


def test_empty_images_and_results(cpu):
    assert image.zoom(ib.ones((0, 3)), 2).shape == (0, 6)
    assert image.zoom(ib.ones((2, 3)), 0.1).shape == (0, 0)
    assert image.spline_filter(ib.ones((0, 3))).shape == (0, 3)
    assert image.map_coordinates(ib.ones(3), ib.ones((1, 0))).shape == (0,)
    assert_same(image.map_coordinates(ib.ones(0), ib.ones((1, 2))), np.full(2, NAN))


def test_a_coarse_grid_and_the_rim(cpu):
    host, matrix, offset = signs((30, 100), "float64"), np.array([[65, 1], [-1, 65]]) / 64, (-1.25, -0.75)
    points = affine_points(matrix, offset, (33, 97))
    last = np.array([29, 99])[:, None, None]
    covered = ((points >= -0.5) & (points <= last + 0.5)).all(0)
    nodes = points[:, ::8, ::16].copy()
    for order, dtype in itertools.product([0, 1, 3, "lanczos3"], FLOATS):
        want = np.where(covered, interpolate(host.astype(dtype), points.clip(0, last), order), NAN)
        got = warp(
            "warp", ib.asarray(host, dtype), GridMap(ib.asarray(nodes), (8, 16), (33, 97)), order, rim=True
        )
        assert_within_bound(got, want, order, dtype)
    nodes[0, 2, 3] = NAN
    got = warp("warp", ib.asarray(host), GridMap(ib.asarray(nodes), (8, 16), (33, 97)), 1, rim=True).get()
    covered[9:24, 33:64] = False
    assert_same(np.isfinite(got), covered)


@pytest.mark.parametrize("order", [0, 1, "lanczos2", "lanczos3"])
def test_the_variance_is_the_sum_of_squared_responses(cpu, order):
    impulses = ib.eye(8 * 9).reshape(-1, 8, 9)
    mapping = ArrayMap(ib.asarray(np.random.default_rng(0).uniform(-0.5, 7.5, (2, 5, 50))))
    responses, variances = warp_with_variance("warp", impulses, mapping, order, rim=True)
    np.testing.assert_allclose(variances[3].get(), (responses.get() ** 2).sum(0), rtol=1e-14)


@pytest.mark.simulator
@pytest.mark.slow
def test_the_widest_kernel_fits_a_gpu_threads_stack():
    x = ib.asarray(signs((9, 9), "float64"))
    image.rotate(x, 30, order="lanczos5")
    assert control.counters().largest_stack <= 256


def test_bad_arguments_are_named(cpu):
    x, affine = ib.ones((3, 4)), image.affine_transform
    assert_each_raises(
        (lambda: image.zoom(x, 2, order=6), ValueError, "`order`"),
        (lambda: image.zoom(x, 2, order="cubic"), ValueError, "`order`.*lanczos"),
        (lambda: image.zoom(x, 2, order=1.5), TypeError, "`order`"),
        (lambda: image.zoom(x, 2, mode="edge"), ValueError, "`mode`"),
        (lambda: image.zoom(x, (1, 2, 3)), ValueError, "`zoom`"),
        (lambda: image.zoom(x, -1), ValueError, "`zoom`"),
        (lambda: image.zoom(x, NAN), ValueError, "`zoom`"),
        (lambda: image.zoom(x[0, 0], 2), ValueError, "'input'"),
        (lambda: image.zoom(x, 2, x), ValueError, "`output`"),
        (lambda: image.zoom(ib.arange(3), 2, np.int64), ValueError, "`output`"),
        (lambda: image.rotate(x, np.inf), ValueError, "`angle`"),
        (lambda: image.rotate(x, 1, (0, 0)), ValueError, "`axes`"),
        (lambda: image.rotate(x, 1, (0,)), ValueError, "`axes`"),
        (lambda: image.rotate(x, 1, cval=1j), TypeError, "cval"),
        (lambda: image.rotate(x.astype("u1"), 1, order=0, cval=-1), ValueError, "cval"),
        (lambda: affine(x, [[0.1, 0.2], [0.3, 0.6]]), ValueError, "`matrix` is singular"),
        (lambda: affine(x, [1, 0]), ValueError, "`matrix` is singular"),
        (lambda: affine(x, np.eye(4)), ValueError, "`matrix` has shape"),
        (lambda: affine(x, [[1, 0], [0]]), ValueError, "`matrix`"),
        (lambda: affine(x, np.ones((3, 3))), ValueError, "homogeneous `matrix`"),
        (lambda: affine(x, np.eye(3), 1), ValueError, "`offset`"),
        (lambda: affine(x, [1, NAN]), ValueError, "`matrix`"),
        (lambda: affine(x, [2.0**51] * 2), ValueError, "`matrix` and `offset`"),
        (lambda: affine(x, [1, 1], 0, (2, -1)), ValueError, "`output_shape`"),
        (lambda: affine(ib.ones((1,) * 9), np.eye(9) + 1), ValueError, "at most 8 axes"),
        (lambda: image.map_coordinates(x, ib.ones((3, 2))), ValueError, "`coordinates`"),
        (lambda: image.map_coordinates(x, np.ones((2, 2))), TypeError, "'coordinates'"),
        (lambda: image.map_coordinates(x[:0], ib.ones((2, 2)), mode="wrap"), ValueError, "`input` is empty"),
        (lambda: image.spline_filter(x, 1), ValueError, "`order`"),
        (lambda: image.spline_filter1d(x, axis=2), ValueError, "`axis`"),
        (lambda: image.shift(x, 1, order=1, boundary="wrap"), TypeError, "`boundary`"),
        (lambda: image.block_reduce(x, 1.5), ValueError, "`block_size`"),
        (lambda: image.block_replicate(x, (0, 1)), ValueError, "`block_size`"),
    )


@pytest.mark.parametrize("size", [2, (3, 1, 2), [2.0], 9])
def test_blocks_are_astropys(cpu, size):
    for dtype in "uint8", "float32":
        host = ordinary("uint8", (7, 4, 5)).astype(dtype)
        x = ib.asarray(host)
        assert_same(image.block_reduce(x, size), nddata.block_reduce(host, size))
        assert_same(image.block_reduce(x, size, np.max), nddata.block_reduce(host, size, np.max))
        for conserve in True, False:
            assert_same(
                image.block_replicate(x, size, conserve), nddata.block_replicate(host, size, conserve)
            )


def test_block_sums_are_exact(device):
    assert image.block_reduce(ib.asarray([[1e30, 1], [-1e30, 2]], "float32"), 2).tolist() == [[3]]


def test_a_slight_turn_has_the_same_bits_in_every_loop(cpu):
    """An affine map takes neighbours in wide vectors, and an array of coordinates does not."""
    host = signs((150, 270), "float32")
    host[70, 100], host[80, 150] = NAN, np.inf
    matrix, offset = np.array([[1023, 9], [-9, 1023]]) / 1024, (3.25, 5.5)
    points = ib.asarray(affine_points(matrix, offset, (128, 256)))
    got = image.affine_transform(ib.asarray(host), matrix, offset, (128, 256), order="lanczos3")
    assert_same(got, image.map_coordinates(ib.asarray(host), points, order="lanczos3").get())
