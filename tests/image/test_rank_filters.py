"""Rank filters against scipy.ndimage, and against sorted windows where SciPy has no answer."""

import itertools

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from oracles import rank_filters as oracle
from scipy import ndimage
from support import DTYPES, assert_each_raises, assert_same, awkward, layouts, ordinary, script
from support.real_frames import real_frame

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
REALS = DTYPES[:-2]
FILTERS = [
    ("minimum_filter",),
    ("maximum_filter",),
    ("median_filter",),
    ("rank_filter", -2),
    ("percentile_filter", 30),
]
RING = np.array([[0, 1, 1, 0], [1, 0, 0, 1], [0, 1, 1, 1]], bool)


def run(name, image, *args, **options):
    on_device = ib.asarray(image)
    with ib.strict_transfers():
        result = getattr(ib.image, name)(on_device, *args, **options)
    assert_same(on_device, image)
    return result


def check(name, image, *args, footprint, **options):
    """Against the oracle, bit for bit."""
    want = getattr(oracle, name)(image, *args, footprint, **options)
    assert_same(
        run(name, image, *args, footprint=footprint, **options), want, (name, footprint.shape, options)
    )


def wild(dtype, shape, seed=0):
    """With NaN of many kinds, infinities, both zeros, subnormals and the ends of the range."""
    return np.random.default_rng(seed).choice(awkward(dtype), shape)


def noise(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).normal(0, 100, shape).astype(dtype)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("mode", MODES)
def test_filters_equal_scipys(sample, mode):
    windows = [
        ((17, 22), {"size": 3}),
        ((17, 22), {"size": 5, "origin": (-2, 1)}),
        ((17, 22), {"size": (2, 7), "origin": (-1, 3)}),
        ((17, 22), {"footprint": RING, "origin": (1, -2)}),
        ((60, 70), {"size": (1, 53)}),
        ((5, 6, 7), {"size": (3, 3, 1)}),
        ((5, 6, 7), {"footprint": RING, "axes": (0, -1), "origin": (0, 1)}),
        ((5, 6, 7), {"footprint": ndimage.generate_binary_structure(3, 2)}),
        ((50,), {"size": 5}),
    ]
    for (shape, window), (name, *args) in sample(itertools.product(windows, FILTERS), 3):
        image, options = noise(shape), {"mode": mode, "cval": 2, **window}
        want = getattr(ndimage, name)(image, *args, **options)
        assert_same(run(name, image, *args, **options), want, (name, options))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", REALS)
def test_stencils_rank_every_value_of_every_dtype(device, dtype):
    image = wild(dtype, (35, 67))
    for name, side in itertools.product(["minimum_filter", "maximum_filter", "median_filter"], [3, 5]):
        check(name, image, footprint=np.ones((side, side)), mode="constant", cval=image[0, 0].item())
    check("maximum_filter", image, footprint=RING)


@pytest.mark.slow_on_gpu
def test_other_windows_rank_every_value_of_every_dtype(sample):
    footprints = [np.ones((2, 1, 3)), np.ones((1, 1, 1)), ndimage.generate_binary_structure(3, 1)]
    for dtype, footprint, (name, *args) in sample(itertools.product(REALS, footprints, FILTERS), 6):
        if footprint.size > 1 or name != "rank_filter":
            check(name, wild(dtype, (4, 6, 19)), *args, footprint=footprint)


@pytest.mark.parametrize("side", [3, 5])
def test_median_networks_take_any_number_of_holes(device, side):
    rng = np.random.default_rng(side)
    image = noise((41, 150))
    image[rng.random(image.shape) < np.linspace(-0.1, 1.1, 150)] = np.nan
    check("median_filter", image, footprint=np.ones((side, side)))
    image = noise((41, 150))
    image[[0, 13, 28, 40], [0, 64, 77, 149]] = np.nan  # so that clean rows and holed ones alternate
    check("median_filter", image, footprint=np.ones((side, side)), mode="constant", cval=np.nan)
    check("median_filter", image, footprint=np.ones((side, side)))


@pytest.mark.parametrize("side", [3, 5])
def test_median_networks_on_zeros_and_ones(device, side):
    """By the zero-one principle, these are the inputs that would show a missing exchange."""
    image = (np.random.default_rng(0).random((150, 1100 if device == "cpu" else 70)) < 0.5).astype("float32")
    want = ndimage.uniform_filter(image, side) > 0.5
    assert_same(run("median_filter", image, side), want.astype("float32"))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("mode", MODES)
def test_windows_may_be_wider_than_the_image(sample, mode):
    shapes, sizes = [(1, 1), (1, 9), (7, 1), (2, 3)], [(3, 3), (5, 5), (4, 23), (61, 2)]
    for shape, size, (name, *args) in sample(itertools.product(shapes, sizes, FILTERS), 3):
        check(
            name,
            noise(shape),
            *args,
            footprint=np.ones(size),
            mode=mode,
            cval=-7,
            origin=(1 - size[0] // 2, 0),
        )


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", REALS)
def test_long_windows_run_along_every_axis(sample, dtype):
    lines = [((300, 5), 0, 49), ((5, 300), 1, 257), ((700,), 0, 600), ((2, 70, 33), 1, 64), ((9, 2), 0, 99)]
    for (shape, axis, size), mode in sample(zip(lines, np.roll(MODES, REALS.index(dtype)), strict=True), 3):
        image = np.sort(wild(dtype, shape), axis)  # or every window would hold the same extreme
        footprint, origin = np.ones([size if k == axis else 1 for k in range(len(shape))]), -20
        for name in ("minimum_filter", "maximum_filter"):
            origins = np.eye(len(shape), dtype=int)[axis] * origin
            want = getattr(oracle, name)(image, footprint, mode=mode, cval=1, origin=origins)
            assert_same(run(f"{name}1d", image, size, axis, None, mode, 1, origin), want, (shape, name))


@pytest.mark.slow_on_gpu
def test_large_footprints_are_cut_into_chords(sample):
    rng = np.random.default_rng(0)
    footprints = [
        np.hypot(*np.ogrid[-12:13, -17:18]) < 17,
        rng.random((20, 30)) < 0.9,
        rng.random((3, 4, 9)) < 0.7,
        np.arange(500).reshape(5, 100) > 0,
    ]
    for footprint, dtype in sample(
        itertools.product(footprints, ["int8", "float16", "float32", "uint64"]), 4
    ):
        shape = (4, 9, 31)[-footprint.ndim :]
        for image in (wild(dtype, shape), rng.permutation(np.prod(shape)).reshape(shape).astype(dtype)):
            check("minimum_filter", image, footprint=footprint, mode="nearest")
            check("maximum_filter", image, footprint=footprint, mode="constant")


def test_a_huge_box_takes_no_time(device):
    image = noise((6, 40))
    assert_same(run("maximum_filter", image, 2**31 - 1), np.full_like(image, image.max()))


@pytest.mark.slow_on_gpu
def test_each_axis_may_have_its_own_mode(device):
    image, options = (
        noise((9, 30, 8)),
        {"mode": ["wrap", "constant"], "cval": 50, "axes": (2, 1), "origin": (1, 0)},
    )
    for size in [(3, 2), (3, 55)]:
        assert_same(
            run("minimum_filter", image, size, **options), ndimage.minimum_filter(image, size, **options)
        )


@pytest.mark.slow_on_gpu
def test_margins_larger_than_the_image_are_made_in_pieces(sample):
    footprint = np.zeros((131, 1, 3))
    footprint[[0, 65, 130, 77], 0, [0, 1, 2, 2]] = 1
    image = noise((2, 3, 700))
    for mode, name in sample(itertools.product(MODES, ["median_filter", "minimum_filter"]), 2):
        check(name, image, footprint=np.repeat(footprint, 2, 1), mode=mode, cval=3)


@pytest.mark.slow
def test_memory_stays_a_small_multiple_of_the_image():
    source = """
        import resource
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        x = ib.ones((1, 2**21), "float32", device="cpu")
        before = peak()
        ib.image.median_filter(x, footprint=np.eye(61)[:, ::10])
        print((peak() - before) / x.nbytes)
    """
    assert float(script(source)) < 15  # padding it whole would make it over 60


@pytest.mark.slow_on_gpu
def test_views_outputs_and_empty_images(device):
    host = ordinary("int16", (9, 20))
    for name, *args in FILTERS:
        function, want = getattr(ib.image, name), getattr(ndimage, name)(host, *args, 3)
        for x in layouts(host):
            assert_same(function(x, *args, 3), want)
        assert_same(function(ib.asarray(host), *args, 3, output=float), want.astype(float))
        x = ib.asarray(host)
        assert function(x, *args, ib.asarray(3), output=x) is x
        assert_same(x, want)
        assert_same(function(ib.zeros((0, 4), "uint8"), *args, 3), np.zeros((0, 4), "uint8"))
    assert_same(ib.image.maximum_filter(ib.asarray(2.0), 3), np.array(2.0))


@pytest.mark.slow_on_gpu
def test_any_byte_but_zero_is_true(device):
    image = np.random.default_rng(0).choice(np.uint8([0, 0, 2, 128, 255]), (9, 9))
    for name in ("maximum_filter", "median_filter"):
        got = getattr(ib.image, name)(ib.asarray(image).view(bool), 3)
        assert_same(got.view("uint8"), getattr(ndimage, name)(image != 0, 3).view("uint8"))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["image", "input"])
def test_median_filter_takes_its_image_by_either_name(device, name):
    assert ib.image.median_filter(**{name: ib.asarray([1.0, 9, 2])}, size=3, mode="wrap").tolist() == [
        2,
        2,
        2,
    ]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(4, 15), (147, 403), (5, 16385)])
def test_rows_in_strips_on_the_cpu(shape, dtype):
    """Strips are ragged both ways, and the runs that threads take end in the middle of a row."""
    image = (np.random.default_rng(0).random(shape) ** 300 * 250).astype(dtype)
    for size in (13, 300):
        got = ib.image.maximum_filter1d(ib.asarray(image, device="cpu"), size, mode="wrap")
        assert_same(got.get(), ndimage.maximum_filter1d(image, size, mode="wrap"))


@pytest.mark.slow
@pytest.mark.parametrize("number", range(6))
def test_real_frames(device, number):
    with fits.open(real_frame("*", number)) as file:
        image = next((hdu.data for hdu in file if hdu.is_image and hdu.header["NAXIS"] == 2), None)
        if image is None:
            pytest.skip("it has no image")
        image = image[:90, :600].astype(image.dtype.newbyteorder("="))
    for name, side in [("median_filter", 3), ("median_filter", 5), ("maximum_filter", 7)]:
        check(name, image, footprint=np.ones((side, side)))


def test_bad_arguments_name_their_cause(device):
    x, image = ib.ones((4, 5)), ib.image
    assert_each_raises(
        (lambda: image.minimum_filter(x), ValueError, "`size`"),
        (lambda: image.minimum_filter(x, (3, 3, 3)), ValueError, "`size` has 3 values"),
        (lambda: image.minimum_filter(x, 3, origin=2), ValueError, "`origin`"),
        (lambda: image.minimum_filter(x, footprint=[1, 1]), ValueError, "`footprint` has 1 axes"),
        (lambda: image.minimum_filter(x, footprint=[[0, 0]]), ValueError, "all zero"),
        (lambda: image.minimum_filter(x, 3, output=ib.ones(3)), ValueError, "`output`"),
        (lambda: image.minimum_filter(ib.ones(3, complex), 3), TypeError, "must be real"),
        (lambda: image.maximum_filter1d(x, 3, 2), np.exceptions.AxisError, "`axis`"),
        (
            lambda: image.maximum_filter(ib.ones(3, "uint8"), 3, mode="constant", cval=256),
            ValueError,
            "cannot hold",
        ),
        (lambda: image.median_filter(x, 2**20 + 1), ValueError, "`size` makes a window"),
        (lambda: image.minimum_filter(x.get(), 3), TypeError, "'input' is a host array"),
        (lambda: image.rank_filter(x, 9, 3), ValueError, "`rank`"),
        (lambda: image.rank_filter(x, -10, 3), ValueError, "`rank`"),
        (lambda: image.percentile_filter(x, np.nan, 3), ValueError, "`percentile`"),
        (lambda: image.median_filter(x, 3, input=x), TypeError, "once"),
    )
    with pytest.warns(UserWarning, match="ignoring size"):
        image.maximum_filter(x, 3, RING)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("mode", ["constant", "wrap"])
def test_many_tiles_on_the_cpu(cpu, dtype, mode):
    """A tile is 8 KiB wide and 16 rows high. NaN lies on the seams, and in the margins alone."""
    seam = 8192 // np.dtype(dtype).itemsize
    image = np.random.default_rng(0).uniform(0, 200, (19, 2 * seam + 1)).astype(dtype)
    cval = 7
    if image.dtype.kind == "f":
        image[15, seam], image[3, 0], image[9, -1], cval = np.nan, np.nan, np.nan, np.nan
    for name, side in ("median_filter", 3), ("median_filter", 5), ("maximum_filter", 3):
        want = getattr(oracle, name)(image, np.ones((side, side), bool), mode=mode, cval=cval)
        assert_same(run(name, image, side, mode=mode, cval=cval), want)
