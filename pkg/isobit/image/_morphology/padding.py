"""Padded copies of an image, for the filters that no stencil serves.

Where the margins would be much larger than the image, it is padded a piece at a time.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.conversion import asarray
from ..._arrays.padding import pad
from ..._core import Array, Trace
from .._stencils import dense
from .._windows import Extent, HostArray, Window, shape_of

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
    from_one: HostArray = np.pad(np.arange(1, length + 1), margins, _PAD_MODES[extent.boundary])
    return from_one - 1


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


def filter_padded(
    image: Array, window: Window, cval: float, filter: Callable[[Array], Array], function: str
) -> Array:
    """`filter` takes pixels with their margins, in C order, to new results of their dtype without margins."""
    piece = _piece_shape(image.shape, window)
    if tuple(piece) == image.shape:
        return dense(filter(dense(_padded(dense(image), window, cval))))
    sources = [
        asarray(_sources(*axis), device=image.device) for axis in zip(image.shape, window, strict=True)
    ]
    result = _core.allocate(image.shape, image.dtype, image.device)
    for corner in itertools.product(*map(range, [0] * image.ndim, image.shape, piece)):
        part = tuple(slice(start, start + n) for start, n in zip(corner, piece, strict=True))
        own = [s[p.start : p.stop + e.size - 1] for s, p, e in zip(sources, part, window, strict=True)]
        result[part] = filter(_padded_piece(image, own, cval, function))
    return result
