"""The mean of a box: a stencil for a small box, and running sums by blocks for any other."""

import math
from collections.abc import Sequence

import numpy as np

from ... import _ufuncs as u
from ..._core import Array
from ..._tracing.fusion import fuse
from .._conventions import Axes, Output, chosen_axes, working_float
from .._pixels import unit_of
from .._running import most_additions, running_sum
from .._stencils import dense, spanned_axes
from .._windows import Integers, Modes, Window, integers_for_each, one_axis, shape_of, window_of
from .linear import MOST_FLOAT32_TAPS, deliver_parts, filter_input, on_host, real_parts
from .separable import Factor, mean_of_valid, smooth, smooth_parts

_LONGEST_STENCIL = 25  # about where running sums become quicker


def _box_sums(image: Array, window: Window, cval: float, divisor: int = 1) -> Array:
    axes = spanned_axes(window)
    for axis in axes:
        size, before, boundary = window[axis]
        image = running_sum(
            image, axis, before, size - 1 - before, boundary, cval, divisor if axis == axes[-1] else 1
        )
        cval = on_host(float.__mul__, float(cval), size)
    return dense(image)


@fuse
def _peak(image: Array) -> Array:
    return abs(image).max()


def _box_mean(image: Array, window: Window, cval: float) -> Array:
    if not image.size:
        return image.copy()
    count, peak = math.prod(shape_of(window)), _peak(image).item()
    # Values whose sum could overflow are scaled down by a power of two, which changes no other bits.
    scale = 2.0 ** (count.bit_length() + 2)
    safe = float(np.finfo(image.dtype).max) / scale
    is_huge = safe < abs(cval) < math.inf or (not peak <= safe and unit_of(image) >= min(safe, 2.0**1000))
    if is_huge:
        image, cval = image / scale, on_host(float.__truediv__, cval, scale)
    if math.isnan(peak) or math.isnan(cval):
        mean = mean_of_valid(image, cval, lambda pixels, constant: _box_sums(pixels, window, constant))
    else:
        mean = _box_sums(image, window, cval, count)
    return u.multiply(mean, scale, out=mean) if is_huge else mean


def _uniform(
    image: Array,
    axes: Sequence[int],
    size: Integers,
    output: Output,
    mode: Modes,
    cval: complex,
    origin: Integers,
    function: str,
) -> Array:
    window = window_of(size, origin, mode, axes, image.ndim, function)
    sizes = shape_of(window)
    if max(sizes, default=1) <= _LONGEST_STENCIL:
        # Weights that are a power of two round nothing, and keep each sum below the largest pixel.
        factors = [
            Factor(axis, np.full(sizes[axis], 0.5 ** sizes[axis].bit_length()), window[axis])
            for axis in spanned_axes(window)
        ]
        return smooth(image, factors, cval, output, function)
    if math.prod(sizes) > 2**53:
        raise ValueError(f"{function}: `size` must cover at most 2**53 pixels, but is {size!r}")
    is_long = sum(map(most_additions, sizes)) > MOST_FLOAT32_TAPS or math.prod(sizes) > 2**24
    dtype = np.dtype(np.float64) if is_long else working_float(image.dtype, output)
    parts = real_parts(image, cval, dtype, window, function)
    means = smooth_parts(lambda part, constant: _box_mean(part, window, constant), parts)
    return deliver_parts(means, image, output, function)


def uniform_filter(
    input: Array,
    size: Integers = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean of the pixels that are not NaN in a box around each, as in `scipy.ndimage.uniform_filter`.

    A box that holds only NaN gives NaN. No pixel, however large, affects a box that does not hold it.

    Parameters
    ----------
    input : Array
        Real or complex values.
    size : int or sequence of int
        The box's length, along every axis or along each. 0 or 1 leaves an axis alone.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges, of every axis or of each.
    cval : scalar
        The value there with "constant".
    origin : int or sequence of int
        Moves the window towards lower indices, along every axis or along each.
    axes : sequence of int, optional
        The axes to filter. By default, all.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.uniform_filter(ib.asarray([[1, 2, 3], [4, np.nan, 6], [7, 8, 9]]))[1].tolist()
    [4.25, 5.0, 5.75]
    """
    image = filter_input(input, output, "uniform_filter")
    chosen = chosen_axes(axes, image.ndim, "uniform_filter")
    sizes = [n or 1 for n in integers_for_each(size, chosen, "uniform_filter", "size")]
    return _uniform(image, chosen, sizes, output, mode, cval, origin, "uniform_filter")


def uniform_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """`uniform_filter` along one axis.

    Parameters
    ----------
    input : Array
        Real or complex values.
    size : int
        The window's length.
    axis : int
        The axis to filter.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"}
        What lies beyond the edges.
    cval : scalar
        The value there with "constant".
    origin : int
        Moves the window towards lower indices.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.uniform_filter1d(ib.asarray([1, 2, 4, 8]), 2).tolist()
    [1.0, 1.5, 3.0, 6.0]
    """
    image = filter_input(input, output, "uniform_filter1d")
    chosen = [one_axis(axis, image.ndim, "uniform_filter1d")]
    return _uniform(image, chosen, size, output, mode, cval, origin, "uniform_filter1d")
