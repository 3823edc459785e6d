"""Reductions over the footprint around each pixel, for any window and any number of axes.

A program reads the windows in place, in one padded copy of the image. Where the margins would be much larger
than the image, it is padded a piece at a time.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.broadcasting import sliding_window_view
from ..._arrays.conversion import asarray
from ..._arrays.padding import pad
from ..._core import Array, Trace, Traced
from .._stencils import dense, spanned_axes
from .._windows import Extent, HostArray, Window, shape_of
from .footprints import Footprint

# Gets a function that starts a trace of the pixels under each footprint, in C order, and the axes along which
# they lie. The result has one value for each window.
Reduction = Callable[[Callable[[], Traced], tuple[int, ...]], Array]

_PAD_MODES: dict[int, Any] = {
    _core.IB_BOUNDARY_REFLECT: "symmetric",
    _core.IB_BOUNDARY_MIRROR: "reflect",
    _core.IB_BOUNDARY_NEAREST: "edge",
    _core.IB_BOUNDARY_WRAP: "wrap",
    _core.IB_BOUNDARY_CONSTANT: "constant",
}
_SMALL = 1 << 18  # pixels that are not worth cutting up


def _piece_shape(shape: tuple[int, ...], window: Window) -> list[int]:
    sizes, piece = shape_of(window), list(shape)
    most = max(2 * math.prod(shape), 2 * math.prod(sizes), _SMALL)
    while math.prod(n + size - 1 for n, size in zip(piece, sizes, strict=True)) > most:
        axis = max(range(len(piece)), key=lambda k: (piece[k] - 1) / sizes[k])
        piece[axis] = (piece[axis] + 1) // 2
    return piece


def _padded(image: Array, window: Window, cval: float) -> Array:
    for boundary in {extent.boundary for extent in window if extent.size > 1}:
        margins = [(e.before, e.size - 1 - e.before) if e.boundary == boundary else (0, 0) for e in window]
        constant = cval if boundary == _core.IB_BOUNDARY_CONSTANT else None
        image = pad(image, margins, _PAD_MODES[boundary], constant_values=constant)
    return image


def _sources(length: int, extent: Extent) -> HostArray:
    """The index of the pixel at each place of a padded axis, or -1 for the constant."""
    margins = extent.before, extent.size - 1 - extent.before
    return np.pad(np.arange(1, length + 1), margins, _PAD_MODES[extent.boundary]) - 1


def _padded_piece(image: Array, sources: list[Array], cval: float, function: str) -> Array:
    trace = Trace(function)
    indices = [
        trace.value(source.reshape(-1, *[1] * (image.ndim - 1 - axis)), "input")
        for axis, source in enumerate(sources)
    ]
    pixel = trace.lookup(image, tuple(indices), checked=False)
    for index in indices:
        pixel = u.where(index < 0, image.dtype.type(cval), pixel)
    return trace.evaluate(pixel, True)


def _reduce_padded(padded: Array, footprint: Footprint, reduction: Reduction, function: str) -> Array:
    sizes, spanned = shape_of(footprint.window), spanned_axes(footprint.window)
    shape = [n - size + 1 for n, size in zip(padded.shape, sizes, strict=True)]
    if footprint.mask is None and footprint.heights is None and spanned:
        windows = sliding_window_view(padded, [sizes[axis] for axis in spanned], tuple(spanned))
        axes = tuple(range(padded.ndim, windows.ndim))
        return reduction(lambda: Trace(function).value(windows, "input"), axes).reshape(shape)
    places = np.argwhere(np.ones(sizes, bool) if footprint.mask is None else footprint.mask)
    offsets = asarray(places @ np.array(padded.strides, np.int64), device=padded.device)
    corners = padded[(*map(slice, shape), None)]
    return reduction(lambda: Trace(function).gather(corners, offsets), (padded.ndim,)).reshape(shape)


def reduce_windows(
    image: Array, footprint: Footprint, cval: float, reduction: Reduction, function: str
) -> Array:
    """The image is not empty. A footprint with heights has its pixels along one axis."""
    window, piece = footprint.window, _piece_shape(image.shape, footprint.window)
    if tuple(piece) == image.shape:
        return _reduce_padded(_padded(dense(image), window, cval), footprint, reduction, function)
    sources = [
        asarray(_sources(*axis), device=image.device) for axis in zip(image.shape, window, strict=True)
    ]
    result = _core.allocate(image.shape, image.dtype, image.device)
    for corner in itertools.product(*map(range, [0] * image.ndim, image.shape, piece)):
        part = tuple(slice(start, start + n) for start, n in zip(corner, piece, strict=True))
        own = [s[p.start : p.stop + e.size - 1] for s, p, e in zip(sources, part, window, strict=True)]
        result[part] = _reduce_padded(
            _padded_piece(image, own, cval, function), footprint, reduction, function
        )
    return result
