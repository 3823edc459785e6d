"""`shift`: whole pixels by a copy, and what is left by Lagrange interpolation, one axis at a time."""

import math
from collections.abc import Sequence
from typing import Literal

from .. import _ufuncs as u
from .._arguments.array_arguments import along
from .._arguments.operands import host_number, require_choice
from .._arrays.creation import full_like
from .._arrays.padding import pad
from .._core import Array, Trace, call_in_ieee_mode
from .._indexing.repeat_roll import roll
from ._conventions import Output, check_integer_output, check_output, deliver_output, working_float
from ._pixels import has_holes, one_for_each_axis, require_image
from ._resampling.maps import AffineMap
from ._resampling.sampling import Order, require_input
from ._resampling.transforms import exact_numbers, transformed

_NAME = "shift"
_NODES = range(-3, 5)  # the pixels that a point between 0 and 1 is interpolated from


def _lagrange_weights(point: float) -> dict[int, float]:
    return {k: math.prod((point - j) / (k - j) for j in _NODES if j != k) for k in _NODES}


def _interpolated(taps: Sequence[Array], point: float, holes: bool) -> Array:
    """Lagrange interpolation through `taps`, at the nodes. With `holes`, through the finite ones."""
    trace = Trace(_NAME)
    pixels = {k: trace.value(tap, "image") for k, tap in zip(_NODES, taps, strict=True)}
    weights = call_in_ieee_mode(_lagrange_weights, point)
    # Differences from the nearest pixel keep a flat sky exactly flat.
    nearest = pixels[round(point)]
    if not holes:
        return trace.evaluate(nearest + sum((pixels[k] - nearest) * weights[k] for k in _NODES))
    # Leaving node j out multiplies the weight of node k by k - j, and all weights by one common factor.
    finite = {k: u.isfinite(pixel) for k, pixel in pixels.items()}
    numbers = {n: trace.value(n, "image", nearest.dtype) for n in range(1 - len(_NODES), len(_NODES))}
    shares = {
        k: math.prod(
            (u.where(finite[j], numbers[1], numbers[k - j]) for j in _NODES if j not in (0, 1)),
            start=trace.value(weights[k], "image", nearest.dtype),
        )
        for k in _NODES
    }
    scale = 1 / sum(shares.values())
    change = sum(u.where(finite[k], pixels[k] - nearest, numbers[0]) * (shares[k] * scale) for k in _NODES)
    return trace.evaluate(u.where(finite[0] & finite[1], nearest + change, math.nan))


def _by_fraction(image: Array, axis: int, fraction: float, wraps: bool, holes: bool) -> Array:
    """Moved by less than a pixel along `axis`."""
    length, reach = image.shape[axis], _NODES[-1]
    margins = {axis: (reach, reach)}
    padded = pad(image, margins, "wrap") if wraps else pad(image, margins, constant_values=math.nan)
    # The nodes count from each pixel in the direction from which the image comes.
    starts = [reach - k if fraction > 0 else reach + k for k in _NODES]
    taps = [along(padded, axis, start, start + length) for start in starts]
    moved = _interpolated(taps, abs(fraction), holes)
    if not holes and not wraps:
        for edge in ((0, reach), (-reach, None)):
            strips = [along(tap, axis, *edge) for tap in taps]
            along(moved, axis, *edge)[...] = _interpolated(strips, abs(fraction), True)
    return moved


def _by_fractions(image: Array, fractions: list[float], wraps: bool) -> Array:
    if not image.size or not any(fractions):
        return image
    holes = has_holes(image)
    for axis, fraction in enumerate(fractions):
        if fraction:
            image = _by_fraction(image, axis, fraction, wraps, holes)
    return image


def _by_pixels(image: Array, offsets: list[float], fill_value: float) -> Array:
    """Moved by the whole part of each offset, and filled where the full offset leads beyond an edge."""
    targets, sources = [], []
    for length, distance in zip(image.shape, offsets, strict=True):
        start = min(max(math.ceil(distance), 0), length)
        stop = max(length + min(math.floor(distance), 0), start)
        targets.append(slice(start, stop))
        sources.append(slice(start - math.trunc(distance), stop - math.trunc(distance)))
    result = full_like(image, fill_value, order="C")
    result[tuple(targets)] = image[tuple(sources)]
    return result


def shift(
    image: Array,
    offset: float | Sequence[float],
    *,
    boundary: Literal["fill", "wrap"] = "fill",
    fill_value: float = math.nan,
    output: Output = None,
    order: Order | None = None,
    mode: str | None = None,
    cval: complex | None = None,
    prefilter: bool = True,
) -> Array:
    """Move an image by `offset`, such as the (dy, dx) from `register`, towards higher indices.

    Whole pixels are copied. Fractions are interpolated by the polynomial through the eight nearest pixels
    along each axis, so no pixel is felt more than four pixels away. Every device gives the same bits.

    Parameters
    ----------
    image : Array
        Real, with any number of axes. Pixels that are not finite are left out of the polynomials.
    offset : float or sequence of float
        The distance in pixels, along every axis or along each.
    boundary : {"fill", "wrap"}
        Whether a pixel from beyond an edge is `fill_value`, or comes from the other side.
    fill_value : float
        By default NaN, which marks a missing pixel.
    output : Array or dtype, optional
        Where the result goes, or its dtype.
    order, mode, cval, prefilter : optional
        Naming any of these gives SciPy's shift instead, as in `map_coordinates`, by a cubic spline unless
        `order` says otherwise. They cannot be combined with `boundary` or `fill_value`.

    Returns
    -------
    Array
        float32 for float16 and float32, and otherwise float64. A pixel that falls between two is NaN if
        either is not finite.

    Examples
    --------
    >>> ib.image.shift(ib.asarray([0.0, 10, 20, 30]), 1.5).round(9).tolist()
    [nan, nan, 5.0, 15.0]
    """
    if order is not None or mode is not None or cval is not None or not prefilter:
        if boundary != "fill" or not math.isnan(host_number(fill_value, _NAME, "fill_value")):
            raise TypeError(
                f"{_NAME}: `boundary` and `fill_value` do not go with SciPy's shift: use `mode` and `cval`"
            )
        image = require_input(image, _NAME, "image")
        starts = [-distance for distance in exact_numbers(offset, image.ndim, _NAME, "offset")]
        mapping = AffineMap.diagonal([1] * image.ndim, starts, image.shape)
        return transformed(
            _NAME, image, mapping, output, 3 if order is None else order, mode, cval, prefilter
        )
    image = require_image(image, _NAME, "image")
    check_output(output, image, image.shape, _NAME)
    check_integer_output(image, output, _NAME)
    offsets = [
        host_number(d, _NAME, "offset") for d in one_for_each_axis(offset, image.ndim, _NAME, "offset")
    ]
    if not all(map(math.isfinite, offsets)):
        raise ValueError(f"{_NAME}: `offset` must be finite, but is {offset!r}")
    require_choice(_NAME, boundary, "boundary", "fill", "wrap")
    fill_value, wraps = host_number(fill_value, _NAME, "fill_value"), boundary == "wrap"
    image = image.astype(working_float(image.dtype, output), copy=False)
    # Filling comes last, so that what is filled in is not interpolated.
    image = _by_fractions(image, [distance - math.trunc(distance) for distance in offsets], wraps)
    if wraps:
        image = roll(image, [math.trunc(distance) for distance in offsets], range(image.ndim))
    else:
        image = _by_pixels(image, offsets, fill_value)
    return deliver_output(image, output, _NAME)
