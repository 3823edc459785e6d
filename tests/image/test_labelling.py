"""`label`, against SciPy."""

import isobit as ib
import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from support import assert_same
from support.binary_images import WINDING, symmetric_structure

SHAPES = [
    (),
    (1,),
    (200,),
    (1, 1),
    (1, 70),
    (70, 1),
    (9, 63),
    (9, 64),
    (9, 65),
    (30, 128),
    (20, 200),
    (50, 2),
]
SHAPES += [(4, 5, 70), (5, 1, 6), (6, 7, 1), (3, 4, 3, 5), (0,), (3, 0), (0, 2, 2)]


def assert_labels_match(host, structure=None):
    labels, count = ib.image.label(ib.asarray(host), structure)
    expected, expected_count = ndimage.label(host, structure)
    assert count == expected_count
    assert_same(labels, expected)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_shape_density_and_structure(device, shape):
    rng = np.random.default_rng(SHAPES.index(shape))
    for density in (0, 0.1, 0.45, 0.6, 0.95, 1):
        host = np.asarray(rng.random(shape) < density)
        sides = (3,) * len(shape)
        for structure in (None, np.ones(sides), symmetric_structure(rng, sides)):
            assert_labels_match(host, structure)


def test_every_structure_of_two_axes(device):
    host = np.random.default_rng(0).random((12, 150)) < 0.55
    for bits in range(32):
        half = [bits >> k & 1 for k in range(5)]
        assert_labels_match(host, np.reshape(half + half[-2::-1], (3, 3)))


def labels_by_graph(host, structure):
    points = np.argwhere(host)
    node = np.full(host.shape, -1)
    node[host] = range(len(points))
    edges = []
    for offset in np.argwhere(structure) - np.array(structure.shape) // 2:
        (inside,) = np.nonzero(((points + offset >= 0) & (points + offset < host.shape)).all(axis=1))
        others = node[tuple((points[inside] + offset).T)]
        edges.append([inside[others >= 0], others[others >= 0]])
    edges = np.concatenate(edges, axis=1)
    _, parts = connected_components(coo_array((np.ones(edges.shape[1]), edges), (len(points),) * 2), False)
    labels = np.zeros(host.shape, np.int32)
    labels[host] = parts + 1  # which are numbered in the order of their first nodes
    return labels


@pytest.mark.parametrize("sides", [(5, 5), (1, 7), (7, 1), (3, 129), (3, 141), (41, 3), (3, 1, 5)], ids=str)
def test_structures_wider_than_scipy_takes(device, sides):
    rng = np.random.default_rng(sides)
    for _ in range(4):
        host = rng.random((3, 12, 130)[-len(sides) :]) < 0.3
        structure = symmetric_structure(rng, sides, min(0.5, 4 / np.prod(sides)))
        structure[tuple(side // 2 for side in sides)] = True
        assert_same(ib.image.label(ib.asarray(host), structure)[0], labels_by_graph(host, structure))


@pytest.mark.parametrize("pattern", WINDING)
def test_winding_regions(device, pattern):
    host = WINDING[pattern](1100 if device == "cpu" else 131)  # several bands on the CPU
    for structure in (None, np.ones((3, 3))):
        assert_labels_match(host, structure)


@pytest.mark.parametrize("shape", [(1500, 1001), (40, 150, 210), (600_000, 2), (3, 700_001)], ids=str)
def test_regions_that_cross_the_bands_of_threads(shape):
    rng = np.random.default_rng(shape)
    with ib.default_device("cpu"):
        assert_labels_match(rng.random(shape) < 0.58)
        assert_labels_match(rng.random(shape) < 1.2 / 3 ** (len(shape) - 1), np.ones((3,) * len(shape)))


def test_a_result_too_large_for_the_cache():
    host = np.zeros((2900, 2903), bool)
    host[::3] = np.random.default_rng(0).random(host[::3].shape) < 0.9
    with ib.default_device("cpu"):
        assert_labels_match(host)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["f4", "f2", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"])
def test_dtypes_and_views(device, dtype):
    values = [0, 0, 0, 1, 64, 128] if dtype[0] != "f" else [0, -0.0, np.nan, -np.inf, 6e-8, 2]
    host = np.random.default_rng(0).choice(values, (20, 90)).astype(dtype)
    for view in (lambda x: x, lambda x: x.T, lambda x: x[::-2, 3:], lambda x: x[1:]):
        expected, _ = ndimage.label((view(host) != 0) & (view(host) == view(host)))
        with ib.strict_transfers():
            labels, _ = ib.image.label(view(ib.asarray(host)))
        assert_same(labels, expected)


@pytest.mark.slow_on_gpu
def test_output(device):
    host = np.random.default_rng(0).random((9, 70)) < 0.5
    expected, count = ndimage.label(host)
    for dtype in (np.int64, np.uint8, np.float32):
        assert_same(ib.image.label(ib.asarray(host), output=dtype)[0], expected.astype(dtype))
    image = ib.asarray(host.T, dtype=np.int16).T
    assert ib.image.label(image, output=image) == count
    assert_same(image, expected.astype(np.int16))


@pytest.mark.parametrize(("dtype", "most"), [(bool, 1), (np.int8, 127), (np.float16, 2048)])
def test_an_output_must_hold_every_label(dtype, most):
    dots = ib.asarray([True, False] * (most + 1))
    assert ib.image.label(dots[:-2], output=dtype)[0].max().item() == most
    output = ib.zeros(dots.shape, dtype)
    with pytest.raises(ValueError, match=f"cannot hold the labels of {most + 1} regions"):
        ib.image.label(dots, output=output)
    assert not output.any().item()


def test_too_many_runs_are_refused(monkeypatch):
    monkeypatch.setattr("isobit.image._measurement.regions.MOST_RUNS", 3)
    with pytest.raises(ValueError, match="4 separate runs"):
        ib.image.label(ib.asarray(np.eye(4, dtype=bool)))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"input": np.ones((2, 2))}, TypeError, "'input' is a host array"),
        ({"structure": np.ones(3)}, ValueError, "`structure` has 1 axes"),
        ({"structure": np.ones((2, 3))}, ValueError, "`structure` must be odd"),
        ({"structure": np.tri(3)}, ValueError, "`structure` must be symmetric"),
        ({"structure": "cross"}, TypeError, "`structure` must hold real numbers"),
        ({"output": np.ones((2, 2))}, TypeError, "'output' is a host array"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        ib.image.label(**{"input": ib.ones((2, 2))} | arguments)


def test_generate_binary_structure():
    for rank, connectivity in np.ndindex(5, 6):
        expected = ndimage.generate_binary_structure(rank, connectivity)
        assert_same(ib.image.generate_binary_structure(rank, connectivity), expected)
    with pytest.raises(ValueError, match="`rank` must be at most"):
        ib.image.generate_binary_structure(40, 1)
