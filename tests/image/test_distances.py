"""`distance_transform_edt`, against SciPy and a search of every pair of pixels."""

import isobit as ib
import numpy as np
import pytest
from scipy import ndimage
from support import assert_same

edt = ib.image.distance_transform_edt
SHAPES = [(37, 70), (), (300,), (1, 1), (1, 40), (40, 1), (2, 300), (7, 9, 11), (6, 1, 8), (3, 4, 3, 5)]


def with_background(rng, shape, share):
    host = np.asarray(rng.random(shape) > share)
    host.flat[rng.integers(host.size)] = False
    return host


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_whole_spacings_give_scipys_bits_and_its_choice_among_ties(device, shape):
    rng = np.random.default_rng(SHAPES.index(shape))
    for share in (0, 0.02, 0.3, 1):
        host = with_background(rng, shape, share)
        for sampling in (None, rng.integers(1, 8, max(host.ndim, 1))):
            with ib.strict_transfers():
                distances, indices = edt(ib.asarray(host), sampling, return_indices=True)
            expected = ndimage.distance_transform_edt(host, sampling, return_indices=True)
            if sampling is None or len(set(sampling)) > 1:
                assert_same(distances, expected[0])
            np.testing.assert_allclose(distances.get(), expected[0], rtol=2**-51)
            assert_same(indices, expected[1])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "sampling", [0.1, (0.3, 0.7, 1.1), (1e-30, 1, 1e30), (1e200, 3e200, 2e200), 1e-200], ids=str
)
def test_any_spacing_is_within_the_stated_error(device, sampling):
    host = with_background(np.random.default_rng(0), (7, 12, 15), 0.02)
    distances, indices = (x.get() for x in edt(ib.asarray(host), sampling, return_indices=True))
    assert_same(edt(ib.asarray(host, device="cpu"), sampling), distances)
    points, spacing = np.moveaxis(np.indices(host.shape), 0, -1), np.longdouble(sampling)
    true = np.hypot.reduce((points[..., None, :] - np.argwhere(~host)) * spacing, axis=-1).min(axis=-1)
    to_indices = np.hypot.reduce((points - np.moveaxis(indices, 0, -1)) * spacing, axis=-1)
    assert not host[tuple(indices)].any()
    assert (np.maximum(abs(distances - true), to_indices - true) <= 2**-50 * host.ndim * true).all()


@pytest.mark.slow_on_gpu
def test_a_very_long_axis_goes_first(device):
    host = with_background(np.random.default_rng(0), (2, 70_001), 1e-4)
    distances, indices = edt(ib.asarray(host), return_indices=True)
    assert_same(distances, ndimage.distance_transform_edt(host))
    assert_same(distances, np.sqrt(((indices.get() - np.indices(host.shape)) ** 2).sum(axis=0)))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i8"])
def test_dtypes_and_views(device, dtype):
    values = [0, 1, 2, 3, 64] if dtype[0] != "f" else [-0.0, np.nan, np.inf, 6e-8, 1, 2, 3]
    host = np.random.default_rng(0).choice(values, (20, 30)).astype(dtype)
    for view in (lambda x: x, lambda x: x.T, lambda x: x[::-2, 3:]):
        expected = ndimage.distance_transform_edt((view(host) != 0) & (view(host) == view(host)))
        assert_same(edt(view(ib.asarray(host))), expected)


@pytest.mark.slow_on_gpu
def test_no_background_is_infinitely_far(device):
    for shape in [(5,), (4, 6), (2, 3, 4), (0, 3)]:
        assert_same(edt(ib.ones(shape)), np.full(shape, np.inf))
    assert edt(ib.ones((0, 3)), None, False, True).shape == (2, 0, 3)
    distances = ib.zeros((4, 6))
    with pytest.raises(ValueError, match="no background"):
        edt(ib.ones((4, 6)), return_indices=True, distances=distances)
    assert not distances.any().item()


@pytest.mark.slow_on_gpu
def test_results_go_to_the_arrays_given(device):
    host = with_background(np.random.default_rng(0), (9, 14), 0.1)
    expected = ndimage.distance_transform_edt(host, return_indices=True)
    image, indices = ib.asarray(host, dtype=float), ib.zeros((14, 9, 2), np.int32).T
    assert_same(edt(image, return_indices=True, indices=indices), expected[0])
    assert_same(indices, expected[1])
    assert_same(edt(image, return_distances=False, return_indices=True), expected[1])
    assert edt(image, distances=image) is None
    assert_same(image, expected[0])


def test_bad_arguments():
    for arguments, message in [
        ({"sampling": (1, 2, 3)}, "`sampling` has 3 values"),
        ({"sampling": (1, 0)}, "`sampling` must be positive"),
        ({"sampling": np.nan}, "`sampling` must be positive"),
        ({"sampling": (1e-60, 1e60)}, "`sampling` must be within"),
        ({"return_distances": False}, "`return_distances` or `return_indices`"),
        ({"indices": ib.zeros((2, 2, 2), np.int32)}, "`return_indices` must be true"),
        ({"distances": ib.zeros((2, 2), np.int32)}, "`distances` must be a writeable float64"),
        ({"distances": ib.zeros((2, 3))}, r"`distances` must be .* \(2, 2\)"),
        ({"input": ib.broadcast_to(ib.zeros(1), 2**31)}, "a side may have at most"),
    ]:
        with pytest.raises(ValueError, match=message):
            edt(**{"input": ib.zeros((2, 2))} | arguments)
