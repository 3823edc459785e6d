"""Grey and binary morphology against scipy.ndimage."""

import itertools

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from oracles import rank_filters as oracle
from scipy import ndimage
from support import DTYPES, assert_each_raises, assert_same, layouts

GREY = [
    *("grey_erosion", "grey_dilation", "grey_opening", "grey_closing"),
    *("white_tophat", "black_tophat", "morphological_gradient", "morphological_laplace"),
]
BINARY = ["binary_erosion", "binary_dilation", "binary_opening", "binary_closing"]
LOPSIDED = np.array([[0, 1, 1, 0], [1, 0, 1, 0], [0, 0, 0, 1]], bool)  # it holds its centre
HEIGHTS = np.arange(12).reshape(3, 4) % 5 - 1


def run(name, image, *args, **options):
    if options.get("mask") is not None:
        options["mask"] = ib.asarray(options["mask"])
    on_device = ib.asarray(image)
    with ib.strict_transfers():
        return getattr(ib.image, name)(on_device, *args, **options)


def counts(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(20, 60, shape).astype(dtype)


def blobs(shape, share=0.5, seed=0):
    smooth = ndimage.uniform_filter(np.random.default_rng(seed).random(shape), 3)
    return smooth < np.quantile(smooth, share)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", GREY)
def test_grey_morphology_equals_scipys(sample, name):
    elements = [
        {"size": 3},
        {"size": (4, 6), "origin": (1, -2), "mode": "constant", "cval": 30},
        {"size": (2, 50), "mode": "nearest"},
        {"footprint": LOPSIDED, "origin": (-1, 1), "mode": "wrap"},
        {"structure": HEIGHTS, "mode": "constant", "cval": 30},
        {"structure": HEIGHTS / 4, "footprint": LOPSIDED, "origin": (0, -1), "mode": "mirror"},
        {"structure": [1, 3], "axes": 0},
    ]
    for element, dtype in sample(itertools.product(elements, ["int16", "float32"]), 2):
        image, output = counts((11, 60), dtype), "float32" if "footprint" in element else dtype
        want = getattr(ndimage, name)(image.astype(float), **element).astype(output)
        assert_same(run(name, image, output=None if output == dtype else output, **element), want, element)


@pytest.mark.slow_on_gpu
def test_grey_morphology_keeps_every_dtype(sample):
    elements = [{"size": 3}, {"structure": np.ones((3, 3))}]
    for dtype, element, name in sample(itertools.product(DTYPES[:-2], elements, GREY[2:6]), 4):
        image = counts((7, 9), int) % (2 if dtype == "bool" else 100)
        want = getattr(ndimage, name)(image, **element)
        if dtype in ("int64", "uint64"):  # beyond what a float holds
            image, want = image + 2**62, want + 2**62 * name.startswith("grey")
        assert_same(run(name, image.astype(dtype), **element), want.astype(dtype), (dtype, name))


@pytest.mark.slow_on_gpu
def test_integers_never_wrap(device):
    spike, dim = np.int8([-100, -100, 100, -100, -100]), np.uint8([0, 1, 9, 1, 0])
    too_large = [
        ("white_tophat", spike, {"size": 3}),
        ("black_tophat", -spike, {"size": 3}),
        ("morphological_gradient", spike, {"size": 3}),
        ("morphological_laplace", dim, {"size": 3}),
        ("white_tophat", dim, {"size": 3, "mode": "constant", "cval": 200}),
        ("grey_erosion", dim, {"structure": [1, 2, 1]}),
        ("grey_dilation", dim, {"structure": [0, 250, 0]}),
    ]
    for name, image, options in too_large:
        with pytest.raises(OverflowError, match=f"does not fit {image.dtype}"):
            run(name, image, **options)
        want = getattr(ndimage, name)(image.astype("int16"), **options)
        assert_same(run(name, image, output="int16", **options), want)
    with pytest.raises(OverflowError):
        run("grey_dilation", np.int64([2**63 - 1]), structure=[1])
    # Only the result has to fit, and not the erosion on the way to it.
    want = ndimage.white_tophat(dim.astype(int), structure=[1, 5, 1])
    assert_same(run("white_tophat", dim, structure=[1, 5, 1]), want.astype("uint8"))


@pytest.mark.slow_on_gpu
def test_grey_morphology_leaves_nan_out(device):
    image = counts((12, 14), "float32")
    image[2:9, 3:10] = image[10, 1] = np.nan
    box = np.ones((3, 3))
    opened = oracle.maximum_filter(oracle.minimum_filter(image, box), box)
    assert np.isnan(opened).sum() == 9
    assert_same(run("grey_opening", image, 3), opened)
    assert_same(run("grey_opening", image, structure=box), opened)
    assert_same(run("white_tophat", image, 3), image - opened)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", BINARY)
def test_binary_morphology_equals_scipys(sample, name):
    elements = [
        {},
        {"structure": np.ones((3, 3))},
        {"structure": np.ones((2, 3)), "origin": (-1, 1)},
        {"structure": LOPSIDED},
        {"structure": [1, 0, 1, 0, 1], "axes": 1},
    ]
    cases = itertools.product(elements, [1, 2, 7, -1], [None, blobs((19, 37), 0.7, 1)], [0, 1])
    for element, iterations, mask, border in sample(cases, 12):
        image = blobs((19, 37), 0.1 if name in ("binary_dilation", "binary_closing") else 0.9)
        options = {"iterations": iterations, "mask": mask, "border_value": border, **element}
        want = getattr(ndimage, name)(image, brute_force=True, **options)
        assert_same(run(name, image, **options), want, options)


@pytest.mark.slow_on_gpu
def test_binary_morphology_of_any_shape(sample):
    shapes = [(), (1,), (40,), (1, 1), (9, 1), (0, 3), (5, 6, 7), (3, 4, 3, 4)]
    for shape, name, iterations in sample(itertools.product(shapes, BINARY, [1, 2, 0]), 8):
        image = np.random.default_rng(0).random(shape) < 0.8
        want = getattr(ndimage, name)(image, iterations=iterations, border_value=1, brute_force=True)
        assert_same(run(name, image, iterations=iterations, border_value=1), want, (shape, name, iterations))


@pytest.mark.slow_on_gpu
def test_nan_is_never_foreground(device):
    image = np.where(blobs((9, 11), 0.3), -0.5, np.nan)
    mask = np.where(blobs((9, 11), 0.6, 1), 3, np.nan)
    want = ndimage.binary_dilation(image < 0, mask=mask > 0)
    for x in layouts(image):
        assert_same(ib.image.binary_dilation(x, mask=ib.asarray(mask)), want)
    x = ib.asarray(image)
    assert ib.image.binary_dilation(x, output=x, mask=ib.asarray(mask)) is x
    assert_same(x, want.astype(float))


def test_an_empty_element(device):
    image, nothing = blobs((4, 5)), np.zeros((3, 3))
    for name in BINARY[:2]:
        assert_same(run(name, image, nothing), getattr(ndimage, name)(image, nothing))


@pytest.mark.slow_on_gpu
def test_an_image_that_cycles(device):
    image, hop = np.array([0, 0, 1, 0, 0], bool), [1, 0, 1]
    with pytest.raises(ValueError, match="never settles"):
        run("binary_dilation", image, hop, iterations=0)
    for more in (0, 1):
        want = ndimage.binary_dilation(image, hop, 10 + more)
        assert_same(run("binary_dilation", image, hop, iterations=10**15 + more), want)


@pytest.mark.slow
@pytest.mark.simulator
def test_iterating_takes_few_waits_and_flooding_few_launches():
    def used_by(length, structure):
        seed, mask = ib.asarray(np.arange(length) == 0), ib.ones(length, bool)
        with control.counting() as used:
            result = ib.image.binary_dilation(seed, structure, -1, mask)
        assert result.all()
        return used

    assert used_by(400, [0, 1, 1]).host_waits < 400 / 7
    assert used_by(400, [1, 1, 1]).launches == used_by(40, [1, 1, 1]).launches


@pytest.mark.parametrize(
    "structure", [[[0, 1, 0], [1, 1, 1], [0, 1, 0]], LOPSIDED, np.ones((2, 3)), [1, 0, 0]]
)
def test_iterate_structure_equals_scipys(structure):
    for iterations in (2, 3):
        got, origin = ib.image.iterate_structure(structure, iterations, -1)
        want, wanted_origin = ndimage.iterate_structure(structure, iterations, -1)
        np.testing.assert_array_equal(got, want, strict=True)
        assert origin == wanted_origin
    np.testing.assert_array_equal(ib.image.iterate_structure(structure, 1), structure)


def test_bad_arguments_name_their_cause(device):
    x, image = ib.ones((4, 5), "uint8"), ib.image
    assert_each_raises(
        (lambda: image.grey_erosion(x.get(), 3), TypeError, "'input' is a host array"),
        (lambda: image.grey_erosion(x), ValueError, "`size`"),
        (lambda: image.grey_erosion(x, structure=[[0.5]]), ValueError, "fractions"),
        (lambda: image.grey_erosion(x, structure=[[1e30]]), OverflowError, "`structure`"),
        (lambda: image.grey_erosion(x, structure=[[np.nan]]), ValueError, "finite"),
        (lambda: image.grey_erosion(x, footprint=[[1]], structure=[[1, 2]]), ValueError, "same shape"),
        (lambda: image.binary_erosion(x, [1, 1]), ValueError, "`structure` has 1 axes"),
        (lambda: image.binary_erosion(x, iterations=1.5), TypeError, "`iterations`"),
        (lambda: image.binary_erosion(x, mask=x[0]), ValueError, "`mask` has shape"),
        (lambda: image.binary_erosion(x, mask=np.ones((4, 5))), TypeError, "'mask' is a host array"),
        (lambda: image.binary_erosion(x, origin=2), ValueError, "`origin`"),
    )
