"""Minimum and maximum filters."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ... import _ufuncs as u
from ..._core import Array
from .._conventions import Axes, Output, deliver_output
from .._pixel_keys import bits_of, key_rule
from .._running import running_extreme
from .._stencils import apply_stencil, dense, fits_stencil, spanned_axes
from .._windows import Extent, Integers, Modes, one_axis, shape_of
from .chords import extremes_in
from .footprints import Element, Footprint, footprint_of, margin_value, real_image
from .padding import filter_padded

Filter = Callable[[Array], Array]

_SMALL_BOX = 25  # pixels. A larger box is taken an axis at a time
_SMALL_FOOTPRINT = 512  # pixels of its window; the stencil has bits for 1024. A larger one is cut into chords
_SHORT_LINE = 12  # pixels. Along a longer one the window runs


def _by_stencil(like: Array, footprint: Footprint, cval: float, greatest: bool) -> Filter:
    dtype, tag, window = like.dtype, f"i{like.itemsize}", footprint.window
    mask = np.ones(footprint.pixels, bool) if footprint.mask is None else footprint.mask.ravel()
    words = np.packbits(np.append(mask, np.zeros(-mask.size % 64, bool)), bitorder="little").view("<i8")
    fields = dtype, words.tolist(), key_rule(dtype, greatest)
    name, constant = f"least_i{8 * like.itemsize}", bits_of(cval, dtype)
    return lambda image: apply_stencil(name, image.view(tag), window, constant, *fields)


def _axis_by_axis(like: Array, footprint: Footprint, cval: float, greatest: bool) -> Filter:
    def along(axis: int) -> Filter:
        extent = footprint.window[axis]
        if extent.size <= _SHORT_LINE:
            line = tuple(extent if k == axis else Extent() for k in range(like.ndim))
            return _by_stencil(like, Footprint(line), cval, greatest)
        reach = extent.before, extent.size - 1 - extent.before
        return lambda image: running_extreme(image, axis, *reach, extent.boundary, cval, greatest)

    steps = [along(axis) for axis in spanned_axes(footprint.window)]

    def apply(image: Array) -> Array:
        for step in steps:
            image = step(image)
        return dense(image)

    return apply


def extreme_filter(like: Array, footprint: Footprint, cval: float, greatest: bool, function: str) -> Filter:
    """The filter for images `like` this one. It makes a new array, in which a bool may be any byte that the
    image has. Heights are as csrc/math/image/taps.h takes them.
    """
    if not like.size:
        return lambda image: image.copy()
    if footprint.heights is None:
        is_small = math.prod(shape_of(footprint.window)) <= (
            _SMALL_BOX if footprint.mask is None else _SMALL_FOOTPRINT
        )
        if is_small and fits_stencil(f"least_i{8 * like.itemsize}", like.shape, footprint.window):
            return _by_stencil(like, footprint, cval, greatest)
        if footprint.mask is None:
            return _axis_by_axis(like, footprint, cval, greatest)
    of_padded = partial(extremes_in, footprint=footprint, greatest=greatest)
    return lambda image: filter_padded(image, footprint.window, cval, of_padded, function)


def extremes(image: Array, footprint: Footprint, cval: float, greatest: bool, function: str) -> Array:
    """A new array of the extreme under each footprint. `cval` is the caller's."""
    cval = margin_value(cval, footprint.window, image.dtype, function)
    if image.dtype.kind == "b":
        image = u.not_equal(image, False)
    return extreme_filter(image, footprint, cval, greatest, function)(image)


def _filter(
    function: str,
    input: Array,
    size: Integers | None,
    footprint: Element,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Integers,
    axes: Axes,
) -> Array:
    image = real_image(input, output, function)
    under = footprint_of(size, footprint, None, mode, origin, axes, image.ndim, function)
    return deliver_output(
        extremes(image, under, cval, function.startswith("max"), function), output, function
    )


def minimum_filter(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least value in a window around each pixel, as `scipy.ndimage.minimum_filter` gives it.

    NaN is left out, so the result is NaN only where a window holds nothing else. A box takes about the same
    time however large it is.

    Parameters
    ----------
    input : Array
        Real values.
    size : int or sequence of int, optional
        The sides of a box: one for all filtered axes, or one for each.
    footprint : array_like, optional
        In place of `size`, a window that is not 0 at the pixels that count.
    output : Array or dtype, optional
        Where to put the result, or its dtype. By default, that of `input`.
    mode : {"reflect", "mirror", "nearest", "wrap", "constant"} or a sequence of them
        What lies beyond the edges.
    cval : float
        The value there with "constant". NaN leaves the outside out.
    origin : int or sequence of int
        Moves the window by this many pixels towards lower indices.
    axes : int or sequence of int, optional
        The axes to filter. By default, all.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.minimum_filter(ib.asarray([4, 2, np.nan, 7, 9]), 3).tolist()
    [2.0, 2.0, 2.0, 7.0, 7.0]
    """
    return _filter("minimum_filter", input, size, footprint, output, mode, cval, origin, axes)


def maximum_filter(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest value in a window around each pixel, leaving out NaN.

    Parameters
    ----------
    input, size, footprint, output, mode, cval, origin, axes
        As for `minimum_filter`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.maximum_filter(ib.asarray([4, 2, 0, 7, 9]), footprint=[1, 0, 1]).tolist()
    [4, 4, 7, 9, 9]
    """
    return _filter("maximum_filter", input, size, footprint, output, mode, cval, origin, axes)


def minimum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The least value in a window along one axis, leaving out NaN.

    Parameters
    ----------
    input, size, output, mode, cval, origin
        As for `minimum_filter`.
    axis : int
        The axis to filter.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.minimum_filter1d(ib.asarray([4, 2, 0, 7, 9]), 3).tolist()
    [2, 0, 0, 0, 7]
    """
    name = "minimum_filter1d"
    axis = one_axis(axis, real_image(input, None, name).ndim, name)
    return _filter(name, input, size, None, output, mode, cval, origin, axis)


def maximum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The greatest value in a window along one axis, leaving out NaN.

    Parameters
    ----------
    input, size, output, mode, cval, origin
        As for `minimum_filter`.
    axis : int
        The axis to filter.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.maximum_filter1d(ib.asarray([4, 2, 0, 7, 9]), 3).tolist()
    [4, 4, 7, 9, 9]
    """
    name = "maximum_filter1d"
    axis = one_axis(axis, real_image(input, None, name).ndim, name)
    return _filter(name, input, size, None, output, mode, cval, origin, axis)
