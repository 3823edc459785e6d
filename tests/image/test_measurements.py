"""Statistics by label, against SciPy and against exact arithmetic."""

import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from scipy import ndimage

STATISTICS = ["sum_labels", "mean", "variance", "standard_deviation", "median", "minimum", "maximum"]
POSITIONS = ["minimum_position", "maximum_position", "center_of_mass"]
REAL_DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def host(result):
    return np.array([part.item() for part in result]) if isinstance(result, tuple) else result.get()


def measure(name, image, labels=None, index=None):
    arrays = ib.asarray(image), None if labels is None else ib.asarray(labels)
    with ib.strict_transfers(), np.errstate(all="raise"):
        return host(getattr(ib.image, name)(*arrays, index))


def assert_like_scipy(name, image, labels=None, index=None):
    got, expected = measure(name, image, labels, index), getattr(ndimage, name)(image, labels, index)
    assert got.shape == np.shape(expected), name
    np.testing.assert_allclose(got, expected, rtol=1e-12, err_msg=name)


def rounded(value):
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def assert_exact(image, labels, names=("sum_labels", "mean", "variance")):
    index = np.unique(labels)
    expected = {"sum_labels": [], "mean": [], "variance": []}
    for label in index:
        values = [Fraction(value) for value in image[labels == label].tolist()]
        total, n = sum(values), len(values)
        expected["sum_labels"].append(rounded(total))
        expected["mean"].append(rounded(total / n))
        expected["variance"].append(rounded(sum(value**2 for value in values) / n - (total / n) ** 2))
    for name in names:
        assert measure(name, image, labels, index).tolist() == expected[name], name


def scene(shape, count=6, seed=0):
    """Distinct positive values, and labels in short runs."""
    rng, size = np.random.default_rng(seed), math.prod(shape)
    labels = np.repeat(rng.integers(0, count, size), rng.integers(1, 5, size))[:size]
    return (1 + rng.permutation(size) + rng.random(size) / 2).reshape(shape), labels.reshape(shape)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(1,), (700,), (1, 40), (40, 1), (37, 61), (5, 6, 7), (2, 3, 2, 3, 2)])
def test_every_form_of_index_matches_scipy(device, shape, sample):
    image, labels = scene(shape)
    labels.flat[0] = 2
    present = np.unique(labels)
    forms = [(None, None), (labels, None), (labels, 2), (labels, [*present[::-1], 2, 2])]
    for name in STATISTICS + POSITIONS:
        for form in sample(forms, 1):
            assert_like_scipy(name, image, *form)


@pytest.mark.slow_on_gpu
def test_index_may_be_any_array_and_labels_may_broadcast(device):
    image, labels = scene((12, 20))
    for index in (np.array([[1, 2], [3, 1]]), np.arange(1.0, 4), range(1, 4), np.uint8(3)):
        assert_like_scipy("mean", image, labels, index)
    on_device = measure("maximum", image, labels, ib.asarray([3, 1]))
    assert on_device.tolist() == [image[labels == 3].max(), image[labels == 1].max()]
    for thin in (labels[0], labels[:, :1]):
        for name in ("sum_labels", "center_of_mass"):
            assert_like_scipy(name, image, thin, np.unique(thin))
    assert_like_scipy("sum_labels", image[0], labels, [1, 2])
    views = ib.asarray(image).T[::-2], ib.asarray(labels).T[::-2]
    expected = ndimage.maximum_position(image.T[::-2], labels.T[::-2], 4)
    assert views[0][ib.image.maximum_position(*views, 4)].item() == image.T[::-2][expected]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "names",
    [
        np.array([-(2**63), -5, 0, 2**53, 2**53 + 1, 2**63 - 1]),
        np.array([0, 1, 2**63, 2**63 + 1, 2**64 - 2, 2**64 - 1], np.uint64),
        np.array([-128, -1, 0, 1, 2, 127], np.int8),
        np.array([-0.5, 0, 0.25, 1, 1e30, np.inf], np.float32),
    ],
    ids=lambda names: names.dtype.name,
)
def test_labels_may_be_negative_huge_or_floats(device, names):
    image, labels = scene((9, 30))
    expected = [math.fsum(image[labels == k]) for k in range(6)]
    assert measure("sum_labels", image, names[labels], names).tolist() == expected
    assert measure("sum_labels", image, names[labels], [257, -257, 7]).tolist() == [0, 0, 0]
    assert measure("sum_labels", image, names[labels]) == math.fsum(image[names[labels] > 0])


@pytest.mark.slow_on_gpu
def test_every_dtype(device, sample):
    _, labels = scene((11, 13))
    for dtype in map(np.dtype, sample(REAL_DTYPES, 2)):
        image = (
            np.random.default_rng(1).integers(0, 2 if dtype.kind == "b" else 120, labels.shape).astype(dtype)
        )
        for name in [*STATISTICS, "center_of_mass"]:
            expected = getattr(ndimage, name)(image.astype(float), labels, [1, 2, 5])
            got = measure(name, image, labels, [1, 2, 5])
            np.testing.assert_allclose(got, expected, rtol=1e-13, err_msg=f"{name} {dtype}")
            if name in ("minimum", "maximum") or (name == "median" and dtype.kind == "f"):
                assert got.dtype == dtype
            elif name == "sum_labels" and dtype.kind != "f":
                assert got.dtype == (np.uint64 if dtype == np.uint64 else np.int64)
            else:
                assert got.dtype == np.float64


@pytest.mark.slow_on_gpu
def test_complex_values(device):
    real, labels = scene((17, 19))
    image = real + 1j * real[::-1]
    for name, function in [
        ("sum", np.sum),
        ("mean", np.mean),
        ("variance", np.var),
        ("standard_deviation", np.std),
    ]:
        expected = [function(image[labels == k]) for k in (1, 2)]
        np.testing.assert_allclose(measure(name, image, labels, [1, 2]), expected, rtol=1e-14)
    assert measure("mean", np.array([complex(9, np.nan), 1 + 2j])) == 1 + 2j
    with pytest.raises(TypeError, match="must be real"):
        measure("median", image)


HARD = {
    "offset": lambda rng, n: (1e4 + 0.01 * rng.standard_normal(n)).astype(np.float32),
    "noise": lambda rng, n: rng.standard_normal(n),
    "constant": lambda rng, n: np.full(n, 0.1),
    "tails": lambda rng, n: np.exp(-700 * rng.random(n)),
    "any exponent": lambda rng, n: np.ldexp(rng.standard_normal(n), rng.integers(-1070, 1020, n)),
    "cancelling": lambda rng, n: np.resize([1e300, 1, 1e-300, 1e100, -1e100, -1, -1e300, 2.0**-1074], n),
    "near a tie": lambda rng, n: np.resize([2.0**53, 1, 1e-200, *[0] * n], n),
    "huge": lambda rng, n: rng.choice([1.7e308, -1.7e308], n),
    "subnormal": lambda rng, n: rng.integers(-9, 9, n) * 2.0**-1074,
}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", HARD)
def test_sums_means_and_variances_are_rounded_once(device, kind):
    labels = np.repeat(np.arange(8), [8, 1, 2, 31, 40, 128, 129, 1100])
    assert_exact(HARD[kind](np.random.default_rng(2), labels.size), labels)


@pytest.mark.slow_on_gpu
def test_one_huge_region_beside_many_small_ones(device):
    """The tree has three levels, and the small regions' sums need several batches of superaccumulators."""
    labels = np.concatenate([np.zeros(66_000, int), np.repeat(np.arange(1, 4200), 5)])
    image = np.resize([1e200, 1e100, 0, -1e200, -1e100], labels.size)
    image[2::5] = np.random.default_rng(3).standard_normal(labels.size // 5)
    expected = [math.fsum(image[:66_000]), *image[66_002::5]]
    assert measure("sum_labels", image, labels, np.arange(4200)).tolist() == expected
    image[[300, 65_990]] = 1e201
    assert measure("maximum_position", image, labels, [0, 1]).tolist() == [[300], [66_000]]


@pytest.mark.slow_on_gpu
def test_wide_integers_neither_round_nor_wrap(device):
    labels = np.arange(600) % 2
    for top, dtype in [(2**63 - 1, np.int64), (2**64 - 1, np.uint64)]:
        image = np.array([top - int(k) for k in np.random.default_rng(4).integers(0, 3000, 600)], dtype)
        assert_exact(image, labels, ["mean", "variance"])
        assert measure("minimum", image, labels, 1) == image[1::2].min()
        with pytest.raises(OverflowError, match="sum_labels"):
            measure("sum_labels", image, labels, [0])
        assert measure("sum_labels", np.array([top - 1, 1], dtype)).item() == top
    assert measure("sum_labels", np.array([2**62, 2**62, 2**62, -(2**63), 1])).item() == 2**62 + 1
    assert measure("sum_labels", np.full(300, 255, np.uint8)) == 76500
    assert measure("center_of_mass", np.array([0, 2**60 + 1, -(2**60)])).tolist() == [float(1 - 2**60)]


@pytest.mark.slow_on_gpu
def test_nan_spoils_totals_and_is_left_out_of_the_rest(device):
    image, labels = scene((30, 40), 4)
    image[(labels == 3) | ((labels == 1) & (image % 7 < 2))] = -np.nan
    kept = np.where(np.isnan(image), 0, labels)
    for name in STATISTICS[1:]:
        expected = [*getattr(ndimage, name)(np.nan_to_num(image), kept, [1, 2]), np.nan, np.nan]
        got = measure(name, image, labels, [1, 2, 3, 9])
        np.testing.assert_allclose(got, expected, rtol=1e-12, err_msg=name)
        assert got[2:].tobytes() == np.full(2, np.nan).tobytes()
    total = math.fsum(image[labels == 2])
    np.testing.assert_array_equal(
        measure("sum_labels", image, labels, [1, 2, 3, 9]), [np.nan, total, np.nan, 0]
    )
    assert np.isnan(measure("center_of_mass", image, labels, [1, 2, 9])).all(1).tolist() == [
        True,
        False,
        True,
    ]
    expected = ndimage.minimum_position(np.nan_to_num(image), kept, 1)
    assert tuple(measure("minimum_position", image, labels, 1)) == expected


@pytest.mark.slow_on_gpu
def test_infinities_and_the_ends_of_the_range(device):
    image, labels = np.array([np.inf, 1, np.inf, -np.inf, 1e308, 1.5e308]), np.array([1, 1, 2, 2, 3, 3])
    for name, expected in {
        "mean": [np.inf, np.nan, 1.25e308],
        "median": [np.inf, np.nan, 1.25e308],
        "variance": [np.nan, np.nan, np.inf],
        "standard_deviation": [np.nan, np.nan, 2.5e307],
        "minimum": [1, -np.inf, 1e308],
    }.items():
        np.testing.assert_allclose(
            measure(name, image, labels, [1, 2, 3]), expected, rtol=3e-16, err_msg=name
        )
    assert np.isnan(measure("center_of_mass", np.array([1.5e308, 1e308]))).all()
    zeros = np.array([0.0, -0.0, 0.0])
    assert np.signbit([measure("minimum", zeros), measure("maximum", zeros)]).tolist() == [True, False]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3), (2, 2)])
def test_a_label_without_pixels_has_no_plausible_value(device, shape):
    image, labels = np.ones(shape), np.zeros(shape, int)
    for index in (None, 1, [1, 2]):
        assert not measure("sum_labels", image, labels, index).any()
        for name in [*STATISTICS[1:], "center_of_mass"]:
            assert np.isnan(measure(name, image, labels, index)).all(), name
        for name in ("minimum", "maximum", "maximum_position", "extrema"):
            with pytest.raises(ValueError, match=f"{name}: (label 1|the region) has no pixels"):
                measure(name, image.astype(int), labels, index)
    assert measure("sum_labels", image) == image.size
    assert measure("maximum", labels, labels, []).shape == (0,)
    assert measure("maximum_position", image, labels, []).shape == (0, len(shape))
    assert ib.image.find_objects(ib.asarray(labels)) == []


@pytest.mark.slow_on_gpu
def test_ties_go_to_the_first_pixel(device):
    image, labels = ib.ones((40, 50), ib.uint16), ib.asarray(np.tri(40, 50, -3, dtype=int))
    least, greatest, *positions = ib.image.extrema(image, labels, [1, 0])
    assert least.tolist() == greatest.tolist() == [1, 1]
    assert [position.tolist() for position in positions] == [[[3, 0], [0, 0]]] * 2
    assert ib.image.extrema(ib.asarray(5.0))[2] == ()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", [(), (50,), (1, 9), (300, 7), (4, 5, 6)])
def test_find_objects(device, shape):
    labels = np.array([0, 1, 3, -2, *range(5, 40)])[scene(shape, 39)[1]] if shape else np.array(2)
    for last in (0, 3, 50):
        assert ib.image.find_objects(ib.asarray(labels), last) == ndimage.find_objects(labels, last)
    assert ib.image.find_objects(ib.asarray(labels > 0)) == ndimage.find_objects((labels > 0).astype(int))


@pytest.mark.slow_on_gpu
def test_histogram(device):
    image, labels = scene((20, 20))
    image = np.where(image < 9, np.nan, image.round())
    arrays = ib.asarray(image), 50, 350, 6, ib.asarray(labels)
    expected = ndimage.histogram(image, 50, 350, 6, labels, [2, 0, 2])
    assert ib.image.histogram(*arrays, [2, 0, 2, 9]).tolist() == [*map(list, expected), [0] * 6]
    assert ib.image.histogram(*arrays[:4]).tolist() == ndimage.histogram(image, 50, 350, 6).tolist()


def test_bad_arguments_are_named():
    image, labels = ib.ones((2, 3), device="cpu"), ib.ones((2, 3), int, device="cpu")
    for call, error, message in [
        (lambda: ib.image.mean(image, labels.T), ValueError, "`input` and `labels`"),
        (lambda: ib.image.mean(image, labels.get()), TypeError, "'labels' is a host array"),
        (lambda: ib.image.mean(image, index=1), ValueError, "`index` needs `labels`"),
        (lambda: ib.image.mean(image, labels, "one"), TypeError, "'index'"),
        (lambda: ib.image.center_of_mass(image[0], labels), ValueError, "must broadcast to the shape"),
        (lambda: ib.image.find_objects(image), TypeError, "integer labels"),
        (lambda: ib.image.find_objects(labels * 2**40), ValueError, "`max_label`"),
        (lambda: ib.image.histogram(image, 1, 1, 2), ValueError, "`min` and `max`"),
        (lambda: ib.image.histogram(image, 0, 1, 0), ValueError, "`bins`"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.slow
def test_the_bits_are_the_cpus(gpu):
    _, labels = scene((50, 70))
    image = np.random.default_rng(5).standard_normal(labels.shape)
    for name in STATISTICS + POSITIONS:
        with ib.default_device("cpu"):
            expected = measure(name, image, labels, [1, 5, 2])
        assert measure(name, image, labels, [1, 5, 2]).tobytes() == expected.tobytes(), name


def test_a_list_of_huge_labels_is_not_rounded():
    values, labels = ib.asarray([1.0, 2, 4]), ib.asarray([2**63, 2**63 + 1, 5], "uint64")
    assert ib.image.sum_labels(values, labels, labels.tolist()).tolist() == [1, 2, 4]
    for index in ([2**63 + 1, -1], [2**60 + 1, 5.0]):
        with pytest.raises(ValueError, match="`index` exactly"):
            ib.image.sum_labels(values, labels, index)
