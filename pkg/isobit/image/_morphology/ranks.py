"""Median, rank and percentile filters."""

from collections.abc import Callable

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_integer, host_number, require_array
from ..._arrays.broadcasting import sliding_window_view
from ..._arrays.conversion import asarray
from ..._arrays.creation import full
from ..._core import Array, Trace, Traced
from ..._reductions.reductions import axis_bits
from ..._sorting.order_statistics import rankable, restored, statistics
from ..._statistics.quantiles import median_of
from ..._tracing.passes import anywhere
from .._conventions import Axes, Output, deliver_output
from .._pixel_keys import bits_of, key_rule
from .._stencils import apply_stencil, spanned_axes
from .._windows import MOST_TAPS, Integers, Modes, shape_of
from .extremes import extremes
from .footprints import Element, Footprint, footprint_of, margin_value, real_image
from .padding import filter_padded

# The rank to take, from the count of a window's values that are not NaN.
RankAmong = Callable[[Traced], Traced]


def _has_network(footprint: Footprint) -> bool:
    sizes = [footprint.window[axis].size for axis in spanned_axes(footprint.window)]
    return footprint.mask is None and sizes in ([3, 3], [5, 5])


def _network_medians(image: Array, footprint: Footprint, cval: float) -> Array:
    if image.dtype == np.float16 or image.dtype.kind == "b":
        wider = image.astype(np.float32 if image.dtype.kind == "f" else np.uint8)
        return _network_medians(wider, footprint, cval).astype(image.dtype)
    name, dtype = f"median{max(shape_of(footprint.window))}_i{8 * image.itemsize}", image.dtype
    bits = image.view(f"i{image.itemsize}")
    return apply_stencil(name, bits, footprint.window, bits_of(cval, dtype), dtype, key_rule(dtype))


def _has_nan(image: Array, cval: float, function: str) -> bool:
    return image.dtype.kind == "f" and (
        cval != cval or anywhere(u.isnan(Trace(function).value(image, "input")))
    )


def _windows_in(padded: Array, footprint: Footprint, function: str) -> tuple[Traced, tuple[int, ...]]:
    """A new trace that reads each window in place, and the axes along which a window's pixels lie."""
    trace, sizes, spanned = Trace(function), shape_of(footprint.window), spanned_axes(footprint.window)
    if footprint.mask is None:
        windows = sliding_window_view(padded, [sizes[axis] for axis in spanned], tuple(spanned))
        return trace.value(windows, "input"), tuple(range(padded.ndim, windows.ndim))
    corners = padded[(*(slice(n - size + 1) for n, size in zip(padded.shape, sizes, strict=True)), None)]
    return trace.gather(corners, asarray(footprint.offsets_in(padded), device=padded.device)), (padded.ndim,)


def _ranked(
    image: Array, footprint: Footprint, cval: float, rank: int, among: RankAmong | None, function: str
) -> Array:
    """The value of this rank in each window. Without `among`, floats give `nanmedian`'s answer."""
    count = footprint.pixels
    if rank in (0, count - 1) or not image.size:
        return extremes(image, footprint, cval, rank > 0, function)
    if count > MOST_TAPS:
        raise ValueError(f"{function}: `size` makes a window of {count} pixels, and the limit is 2**31 - 1")
    cval = margin_value(cval, footprint.window, image.dtype, function)
    is_holed = among is not None and _has_nan(image, cval, function)
    is_median = 2 * rank + 1 == count and not is_holed
    if is_median and _has_network(footprint):
        return _network_medians(image, footprint, cval)

    def select(padded: Array) -> Array:
        value, axes = _windows_in(padded, footprint, function)
        shape = value.trace.shape[: padded.ndim]
        if is_median and image.dtype.kind == "f":
            return median_of(value, axes, image.dtype).reshape(shape)
        if is_holed and among is not None:
            counts = value.trace.reduce(value == value, u.add, np.int64, axis_bits(axes), True)
            trace = Trace(function).unchecked()
            chosen = trace.value(among(trace.value(counts, "input")), "input", np.int64)
            ranks = trace.store(chosen, counts)[None]
        else:
            ranks = full((1,) * (len(value.trace.shape) + 1), rank, device=image.device)
        value = rankable(_windows_in(padded, footprint, function)[0])
        wanted = dict.fromkeys([_core.IB_AT_RANK, _core.IB_AFTER_RANK], value.dtype)
        found = statistics(value, axes, wanted, ranks=ranks)[0].reshape(shape)
        if found.dtype == image.dtype:
            return found
        trace = Trace(function)
        return trace.evaluate(restored(trace, found, image.dtype))

    return filter_padded(image, footprint.window, cval, select, function)


def median_filter(
    image: Array | None = None,
    size: Integers | None = None,
    footprint: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
    input: Array | None = None,
) -> Array:
    """The median of the values that are not NaN in a window around each pixel, in the image's dtype.

    Without NaN it equals `scipy.ndimage.median_filter`. So a window of an even number of pixels gives the
    upper of two middle values, and any other gives `nanmedian`'s answer. A window of only NaN gives NaN.

    Parameters
    ----------
    image : Array
        Real values.
    size, footprint, output, mode, cval, origin, axes
        As for `minimum_filter`.
    input : Array, optional
        SciPy's name for `image`.

    Returns
    -------
    Array
        With the shape and dtype of `image`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.median_filter(ib.asarray([1, 2, 900, 4, 5]), 3).tolist()
    [1, 2, 4, 5, 5]
    """
    name = "median_filter"
    if (input is None) == (image is None):
        raise TypeError(f"{name}: give the image once, as `input` or as `image`")
    image = real_image(require_array(image, name, "image") if input is None else input, output, name)
    under = footprint_of(size, footprint, None, mode, origin, axes, image.ndim, name)
    among: RankAmong | None = None if under.pixels % 2 else lambda left: left >> 1
    return deliver_output(_ranked(image, under, cval, under.pixels // 2, among, name), output, name)


def rank_filter(
    input: Array,
    rank: int,
    size: Integers | None = None,
    footprint: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The value of a given rank in a window around each pixel, as `scipy.ndimage.rank_filter` gives it.

    NaN is left out. If m of a window's n values remain, the result is the one that lies as far up among
    them: that of rank ``floor((rank + 0.5) * m / n)``.

    Parameters
    ----------
    input, size, footprint, output, mode, cval, origin, axes
        As for `minimum_filter`.
    rank : int
        0 is the least value, and -1 the greatest.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.rank_filter(ib.asarray([1, 2, 900, 4, 5]), -2, 4).tolist()
    [2, 2, 4, 5, 5]
    """
    name = "rank_filter"
    image = real_image(input, output, name)
    under = footprint_of(size, footprint, None, mode, origin, axes, image.ndim, name)
    count, rank = under.pixels, host_integer(rank, name, "rank")
    if not -count <= rank < count:
        raise ValueError(f"{name}: `rank` is {rank}, but a window has only {count} pixels")
    rank %= count
    result = _ranked(image, under, cval, rank, lambda left: left * (2 * rank + 1) // (2 * count), name)
    return deliver_output(result, output, name)


def percentile_filter(
    input: Array,
    percentile: float,
    size: Integers | None = None,
    footprint: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A percentile of a window around each pixel, as `scipy.ndimage.percentile_filter` gives it.

    Of a window's m values that are not NaN, the result is that of rank ``floor(m * percentile / 100)``, or
    the greatest. Nothing is interpolated.

    Parameters
    ----------
    input, size, footprint, output, mode, cval, origin, axes
        As for `minimum_filter`.
    percentile : float
        Up to 100. A negative one counts from 100.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.percentile_filter(ib.asarray([1, 2, 900, 4, 5]), 25, 5).tolist()
    [1, 1, 2, 4, 4]
    """
    name = "percentile_filter"
    image = real_image(input, output, name)
    under = footprint_of(size, footprint, None, mode, origin, axes, image.ndim, name)
    given = host_number(percentile, name, "percentile")
    if not -100 <= given <= 100:
        raise ValueError(f"{name}: `percentile` must be from -100 to 100, but is {given}")
    share = _core.call_in_ieee_mode(lambda: given + 100.0 if given < 0 else float(given))
    rank = min(_core.call_in_ieee_mode(lambda: int(under.pixels * share / 100)), under.pixels - 1)
    return deliver_output(
        _ranked(image, under, cval, rank, lambda left: left * share / 100, name), output, name
    )
