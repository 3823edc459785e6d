"""Interpolation in float64: SciPy's splines, and Lanczos kernels by their definition."""

import itertools

import numpy as np
from scipy import ndimage

PADDINGS = {
    "grid-constant": "constant",
    "nearest": "edge",
    "reflect": "symmetric",
    "grid-mirror": "symmetric",
    "mirror": "reflect",
    "grid-wrap": "wrap",
}
MODES = ("constant", "wrap", *PADDINGS)
ORDERS = (0, 1, 2, 3, 4, 5, "lanczos2", "lanczos3", "lanczos4", "lanczos5")


def stated_error(order, dtype, axes=2):
    """As in docs/guide/resampling.md, relative to the largest magnitude."""
    factor = {0: 0, 1: 4, 2: 16, 3: 48, 4: 96, 5: 256}.get(order, 24)
    return factor * np.finfo(dtype).eps * (3 if axes > 2 else 1)


def _indices(length, wanted, mode):
    """Those that stand for the `wanted` ones, with `length` for the constant."""
    reach = int(abs(wanted).max()) + 1
    options = {"constant_values": length} if mode == "grid-constant" else {}
    return np.pad(np.arange(length), reach, PADDINGS.get(mode, "reflect"), **options)[wanted + reach]


def _lanczos(image, points, lobes, mode, cval):
    last = np.reshape(image.shape, (-1,) + (1,) * (points.ndim - 1)) - 1
    outside = (points < 0) | (points > last)
    if mode == "wrap":
        cycled = points % np.maximum(last, 1) * (last > 0)
        points = np.where(outside, np.where((points < 0) & (cycled == 0), last, cycled), points)
    taps = [np.floor(points).astype(int) + k for k in range(1 - lobes, lobes + 1)]
    weights = np.array([np.sinc(points - tap) * np.sinc((points - tap) / lobes) for tap in taps])
    weights /= weights.sum(0)
    indices = [[_indices(length, tap[axis], mode) for tap in taps] for axis, length in enumerate(image.shape)]
    padded, result = np.pad(image, (0, 1), constant_values=cval), 0
    for chosen in itertools.product(range(2 * lobes), repeat=image.ndim):
        weight = np.prod([weights[k, axis] for axis, k in enumerate(chosen)], 0)
        result = result + weight * padded[tuple(indices[axis][k] for axis, k in enumerate(chosen))]
    return np.where(outside.any(0) & (mode == "constant"), cval, result)


def interpolate(image, points, order, mode="constant", cval=np.nan):
    """SciPy's prefilter is not exact in three of its modes, so for those the image is padded first."""
    image, points = image.astype(np.float64), points.astype(np.float64)
    if isinstance(order, str):
        return _lanczos(image, points, int(order[-1]), mode, cval)
    if order < 2 or mode in ("constant", "wrap", "mirror", "grid-wrap"):
        return ndimage.map_coordinates(image, points, order=order, mode=mode, cval=cval)
    reach = int(max(abs(points).max(), *image.shape)) + 4
    for axis, length in enumerate(image.shape):
        extended = np.take(
            np.concatenate([image, np.full_like(np.take(image, [0], axis), cval)], axis),
            _indices(length, np.arange(-reach - 48, reach + 48), mode),
            axis,
        )
        image = np.take(ndimage.spline_filter1d(extended, order, axis), np.arange(48, 48 + 2 * reach), axis)
    return ndimage.map_coordinates(image, points + reach, order=order, prefilter=False)


def affine_points(matrix, offset, shape):
    return np.tensordot(matrix, np.indices(shape), 1) + np.reshape(offset, (-1,) + (1,) * len(shape))
