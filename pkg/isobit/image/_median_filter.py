"""`median_filter`: the lines primitive, over a view of every window."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import host_number, require_choice
from .._arrays.broadcasting import sliding_window_view
from .._arrays.padding import pad
from .._core import Array, Trace
from .._reductions.reductions import axis_bits
from .._sorting.order_statistics import statistics, working_dtype
from .._statistics.quantiles import median_of, quantile
from ._pixels import one_for_each_axis, require_image

_NAME = "median_filter"
# scipy.ndimage's names, and those of `pad` for the same margins.
_MODES = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "constant": "constant",
}


def _window(size: int | Sequence[int], ndim: int) -> list[int]:
    lengths = one_for_each_axis(size, ndim, _NAME, "size")
    if not all(hasattr(n, "__index__") for n in lengths):
        raise TypeError(f"{_NAME}: `size` must hold integers, but is {size!r}")
    if min(lengths) < 1:
        raise ValueError(f"{_NAME}: `size` must be at least 1, but is {size!r}")
    return [operator.index(n) for n in lengths]


def _margin_value(cval: float, dtype: np.dtype[Any]) -> float:
    """`pad` would wrap or truncate a value that the dtype cannot hold."""
    if dtype.kind == "f":
        return cval
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not least <= cval <= most or cval != int(cval):
        raise ValueError(f"{_NAME}: {dtype} cannot hold cval = {cval}: cast the image to a float dtype")
    return int(cval)


def _upper_median(windows: Array, axes: tuple[int, ...]) -> Array:
    """Of the floats that are not NaN."""
    trace = Trace(_NAME)
    value = trace.value(windows, "image")
    ranks = trace.reduce(value == value, u.add, np.int64, axis_bits(axes), True)
    ranks >>= 1
    value = Trace(_NAME).value(windows, "image", working_dtype(windows.dtype))
    wanted = dict.fromkeys([_core.IB_AT_RANK, _core.IB_AFTER_RANK], value.dtype)
    return statistics(value, axes, wanted, ranks=ranks[None])[0].astype(windows.dtype, copy=False)


def median_filter(
    image: Array,
    size: int | Sequence[int],
    *,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] = "reflect",
    cval: float = 0,
) -> Array:
    """The median of the values that are not NaN in a box around each pixel, in the image's dtype.

    Without NaN it equals `scipy.ndimage.median_filter`, whose `mode` and `cval` these are. So a box of an
    even number of pixels gives the upper of two middle values, and any other box gives `nanmedian`'s answer.
    A box that holds only NaN gives NaN.

    Parameters
    ----------
    image : Array
        Real values.
    size : int or sequence of int
        The box's length, along every axis or along each.
    mode : {"reflect", "mirror", "nearest", "wrap", "constant"}
        What lies beyond the edges.
    cval : float
        The value there with "constant".

    Returns
    -------
    Array
        With the image's shape.

    Examples
    --------
    >>> ib.image.median_filter(ib.asarray([1, 2, 900, 4, 5]), 3).tolist()
    [1, 2, 4, 5, 5]
    """
    image = require_image(image, _NAME, "image")
    window = _window(size, image.ndim)
    require_choice(_NAME, mode, "mode", *_MODES)
    cval = host_number(cval, _NAME, "cval")
    constant = _margin_value(cval, image.dtype) if mode == "constant" else None
    if not image.size:
        return image.copy()
    margins = [(n // 2, (n - 1) // 2) for n in window]
    padded = pad(image, margins, _MODES[mode], constant_values=constant)
    windows, axes = sliding_window_view(padded, window), tuple(range(image.ndim, 2 * image.ndim))
    if image.dtype.kind != "f":
        result = quantile(windows, 0.5, axes, method="higher")
    elif math.prod(window) % 2:
        result = median_of(Trace(_NAME).value(windows, "image"), axes, image.dtype)
    else:
        result = _upper_median(windows, axes)
    return result.reshape(image.shape)
