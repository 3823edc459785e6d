"""`binary_fill_holes` and `binary_propagation`, against SciPy."""

import isobit as ib
import numpy as np
import pytest
from scipy import ndimage
from support import assert_same
from support.binary_images import WINDING, symmetric_structure

SHAPES = [(23, 70), (1,), (90,), (1, 1), (1, 30), (30, 1), (2, 2), (7, 8, 9), (0, 4)]


def structures(rng, ndim):
    """With their origins. The last two are lopsided, and so are iterated."""
    wide, lopsided = symmetric_structure(rng, (5,) * ndim, 0.1), rng.random((3,) * ndim) < 0.5
    wide.flat[wide.size // 2] = lopsided.flat[lopsided.size // 2] = True
    return [(None, 0), (np.ones((3,) * ndim), 0), (wide, 0), (lopsided, 0), (np.ones((3,) * ndim), 1)]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_shape_and_structure(device, shape):
    rng = np.random.default_rng(SHAPES.index(shape))
    for structure, origin in structures(rng, len(shape)):
        walls, seeds = rng.random(shape) < 0.6, rng.random(shape) < 0.02
        with ib.strict_transfers():
            filled = ib.image.binary_fill_holes(ib.asarray(walls), structure, origin=origin)
        assert_same(filled, ndimage.binary_fill_holes(walls, structure, origin=origin))
        for border in (0, 1):
            options = {"border_value": border, "origin": origin}
            spread = ib.image.binary_propagation(ib.asarray(seeds), structure, ib.asarray(~walls), **options)
            assert_same(spread, ndimage.binary_propagation(seeds, structure, ~walls, **options))


@pytest.mark.slow_on_gpu
def test_axes_views_and_output(device):
    host = np.random.default_rng(0).choice([0, np.nan, 1, 2, -np.inf], (9, 5, 12)).astype(np.float32)
    expected = ndimage.binary_fill_holes(abs(host.T) > 0, axes=(0, 2))
    image = ib.asarray(host).T
    assert_same(ib.image.binary_fill_holes(image, axes=(0, 2)), expected)
    assert ib.image.binary_fill_holes(image, output=image, axes=(0, 2)) is image
    assert_same(image, expected.astype(np.float32))
    assert ib.image.binary_propagation(ib.asarray([0, 0, 1])).tolist() == [True] * 3


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("pattern", WINDING)
def test_a_winding_way_is_not_walked(device, pattern, monkeypatch):
    monkeypatch.delattr("isobit.image._morphology.binary._repeated")
    way = WINDING[pattern](101)
    seeds = np.zeros_like(way)
    seeds[0, 0] = True
    spread = ib.image.binary_propagation(ib.asarray(seeds), mask=ib.asarray(way))
    assert_same(spread, ndimage.binary_propagation(seeds, mask=way))
    assert_same(ib.image.binary_fill_holes(ib.asarray(way)), ndimage.binary_fill_holes(way))


def test_errors_name_the_function_and_the_argument():
    with pytest.raises(ValueError, match="binary_fill_holes: `structure` has 1 axes"):
        ib.image.binary_fill_holes(ib.ones((3, 3)), [1, 1, 1])
    with pytest.raises(ValueError, match="binary_propagation: `mask` has shape"):
        ib.image.binary_propagation(ib.ones((3, 3)), mask=ib.ones(3))
