"""Runs a row of csrc/core/stencils.def over an image of any number of axes, of which its window spans two."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arrays.conversion import ascontiguousarray
from .._core import Array
from .._typing import DType
from ._windows import Extent, Window

_SHORT_ROW = 16  # rows of fewer pixels fill too little of a vector


def dense(image: Array, dtype: DType | None = None) -> Array:
    """The image as stencils and tasks take it."""
    return ascontiguousarray(image, dtype) if image.ndim else image.astype(dtype or image.dtype)


def spanned_axes(window: Window) -> list[int]:
    return [axis for axis, extent in enumerate(window) if extent.size > 1]


def _plane_axes(shape: Sequence[int], window: Window) -> tuple[list[int], list[int]]:
    """The image's axes that make up the rows of a plane, and those that make up its columns."""
    spanned = spanned_axes(window)
    if len(spanned) == 2:
        return spanned[:1], spanned[1:]
    others = [axis for axis in range(len(shape)) if axis not in spanned]
    if spanned and math.prod(shape[spanned[0] + 1 :]) >= _SHORT_ROW:
        return spanned, others[spanned[0] :]
    return (others, spanned) if spanned else ([], others)


def plane_window(shape: Sequence[int], window: Window) -> tuple[Extent, Extent]:
    """The window's rows and columns as the stencil will see them, with its pixels still in C order."""
    y, x = (window[axes[0]] if len(axes) == 1 else Extent() for axes in _plane_axes(shape, window))
    return y, x


def fits_stencil(name: str, shape: Sequence[int], window: Window) -> bool:
    """Whether the window spans at most two axes, and is small enough for a tile on every device."""
    if len(spanned_axes(window)) > 2:
        return False
    y, x = plane_window(shape, window)
    return _core.window_fits(name, y.size, x.size)


def apply_stencil(name: str, image: Array, window: Window, cval: float, dtype: DType, *fields: Any) -> Array:
    """A new array of `dtype`, which the stencil gets as its first field, ahead of `fields`.

    The window must pass `fits_stencil`. An image whose axes are in an awkward order is transposed, so a
    stencil that reads other arrays at its pixel needs a window that spans the last two axes.
    """
    rows, cols = _plane_axes(image.shape, window)
    order = [axis for axis in range(image.ndim) if axis not in rows + cols] + rows + cols
    moved = dense(image.transpose(order))
    result = _core.allocate(moved.shape, dtype, image.device)
    if image.size:
        planes = moved.reshape(-1, *(math.prod(image.shape[axis] for axis in axes) for axes in (rows, cols)))
        constant = _core.call_in_ieee_mode(lambda: np.asarray(cval, image.dtype).tobytes())
        _core.run_stencil(name, planes, *plane_window(image.shape, window), constant, (result, *fields))
    return result if order == sorted(order) else dense(result.transpose(np.argsort(order).tolist()))
