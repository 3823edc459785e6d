"""The public functions, which check their arguments and describe a map of coordinates."""

import math
import warnings
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_array, host_integer, host_number, require_array, require_real, stacked
from ..._arrays.conversion import asarray, ascontiguousarray
from ..._core import Array, call_in_ieee_mode
from .._conventions import Output, check_output, chosen_axes, deliver_output
from .._pixels import one_for_each_axis
from .maps import FARTHEST, AffineMap, ArrayMap, CoordinateMap, overshoot
from .sampling import Order, require_input, samplings_of
from .warping import resample


def transformed(
    function: str,
    image: Array,
    mapping: CoordinateMap,
    output: Output,
    order: Order,
    mode: str | None,
    cval: complex | None,
    prefilter: bool,
    rim: bool = False,
) -> Array:
    check_output(output, image, mapping.shape, function)
    samplings = samplings_of(function, image, output, order, mode, cval, prefilter, rim)
    return deliver_output(resample(image, mapping, samplings), output, function)


def exact_number(value: Any, function: str, argument: str) -> Fraction:
    number = host_number(value, function, argument)
    if not abs(number) < FARTHEST:
        raise ValueError(
            f"{function}: `{argument}` must be finite and below 2**{_core.IB_FARTHEST_BITS}, not {number}"
        )
    return Fraction(number)


def exact_numbers(value: Any, ndim: int, function: str, argument: str) -> list[Fraction]:
    """One for each axis."""
    return [exact_number(x, function, argument) for x in one_for_each_axis(value, ndim, function, argument)]


def map_coordinates(
    input: Array,
    coordinates: Array | Sequence[Array],
    output: Output = None,
    order: Order = 3,
    mode: str | None = None,
    cval: complex | None = None,
    prefilter: bool = True,
) -> Array:
    """Interpolate an image at the given coordinates.

    Parameters
    ----------
    input : Array
        Real or complex. NaN marks a missing pixel, and gives NaN wherever it has a weight.
    coordinates : Array or sequence of Array
        The positions along each axis of `input`, such as (y, x). Pixel centres are at whole numbers. NaN, inf
        and positions of 2**52 or more give NaN.
    output : Array or dtype, optional
        By default, order 0 keeps the dtype. The others give float32 for float16 and float32, and otherwise
        float64, or their complex forms.
    order : int or str
        A B-spline's degree, from 0 to 5, or "lanczos2" to "lanczos5".
    mode : str, optional
        What lies outside the image, as in SciPy: "constant", "grid-constant", "nearest", "reflect",
        "grid-mirror", "mirror", "wrap" or "grid-wrap". By default, it is `cval`.
    cval : scalar, optional
        The constant outside. By default NaN, or 0 if a `mode` is named.
    prefilter : bool
        False if `input` already holds the coefficients from `spline_filter`.

    Returns
    -------
    Array
        Of the shape of `coordinates[0]`.

    Examples
    --------
    >>> image = ib.arange(12.0).reshape(4, 3)
    >>> ib.image.map_coordinates(image, ib.asarray([[0.5, 2, 4], [0.5, 1, 0]]), order=1).tolist()
    [2.0, 7.0, nan]
    """
    name = "map_coordinates"
    image = require_input(input, name)
    points = require_real(require_array(stacked(coordinates), name, "coordinates"), name, "coordinates")
    if points.device != image.device:
        raise TypeError(f"{name}: argument 'coordinates' is on {points.device}, not on {image.device}")
    if points.ndim < 2 or len(points) != image.ndim:
        raise ValueError(
            f"{name}: `coordinates` must have shape ({image.ndim}, n, ...), with a row for each axis of "
            f"`input`, not {points.shape}"
        )
    return transformed(name, image, ArrayMap(points), output, order, mode, cval, prefilter)


def affine_map(function: str, matrix: Any, offset: Any, ndim: int, shape: tuple[int, ...]) -> AffineMap:
    """SciPy's forms of `matrix` and `offset`, for an image of `ndim` axes and a result of this shape."""
    try:
        given = host_array(matrix, function, "matrix")
    except ValueError as error:
        raise ValueError(f"{function}: `matrix` is not an array of numbers: {error}") from error
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{function}: `matrix` must hold real numbers, not {given.dtype}")
    offsets = exact_numbers(offset, ndim, function, "offset")
    linear = np.diag(given) if given.shape == (ndim,) else given
    if len(shape) == ndim and given.shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        if given[ndim:].tolist() not in ([], [[0] * ndim + [1]]):
            raise ValueError(f"{function}: the last row of a homogeneous `matrix` must be {[0] * ndim + [1]}")
        if any(offsets):
            raise ValueError(f"{function}: a homogeneous `matrix` holds the offset, so `offset` must be 0")
        linear, offsets = given[:ndim, :ndim], exact_numbers(given[:ndim, ndim], ndim, function, "matrix")
    if linear.shape != (ndim, len(shape)):
        raise ValueError(
            f"{function}: `matrix` has shape {given.shape}, but needs a row for each of the {ndim} axes of "
            f"`input`, and a column for each of the result's {len(shape)}"
        )
    linear = call_in_ieee_mode(lambda: np.asarray(linear, np.float64))
    rows = [exact_numbers(row, len(shape), function, "matrix") for row in linear.tolist()]
    if np.linalg.matrix_rank(linear) < min(linear.shape):
        raise ValueError(f"{function}: `matrix` is singular: {linear.tolist()}")
    mapping = AffineMap(rows, offsets, shape)
    if overshoot(mapping.extents(), [1] * ndim) == math.inf:
        raise ValueError(
            f"{function}: `matrix` and `offset` give coordinates of 2**{_core.IB_FARTHEST_BITS} or more"
        )
    return mapping


def affine_transform(
    input: Array,
    matrix: Any,
    offset: float | Sequence[float] = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: Order = 3,
    mode: str | None = None,
    cval: complex | None = None,
    prefilter: bool = True,
) -> Array:
    """Resample an image, so that pixel `p` of the result comes from the position `matrix @ p + offset`.

    Parameters
    ----------
    input, output, order, mode, cval, prefilter
        As for `map_coordinates`.
    matrix : array_like
        A row for each axis of `input`, and a column for each of the result. It may also be a diagonal, or
        homogeneous, with the offset as a last column. It must not be singular.
    offset : float or sequence of float
        Where the result's first pixel comes from.
    output_shape : sequence of int, optional
        By default, that of `output` or else of `input`.

    Returns
    -------
    Array
        Of shape `output_shape`.

    Examples
    --------
    >>> ib.image.affine_transform(ib.asarray([0, 10, 20, 30]), [0.5], offset=2, order=1).tolist()
    [20.0, 25.0, 30.0, nan]
    """
    name = "affine_transform"
    image = require_input(input, name)
    shape = output.shape if isinstance(output, Array) else image.shape
    if output_shape is not None:
        lengths = output_shape if np.iterable(output_shape) else [output_shape]
        shape = tuple(host_integer(length, name, "output_shape") for length in lengths)
    if not shape or min(shape) < 0:
        raise ValueError(
            f"{name}: `output_shape` must have at least one axis and no negative length, not {shape}"
        )
    mapping = affine_map(name, matrix, offset, image.ndim, shape)
    return transformed(name, image, mapping, output, order, mode, cval, prefilter)


def _cosine_and_sine(degrees: Fraction) -> tuple[Fraction, Fraction]:
    """Exact at multiples of 90 degrees, and the same on every machine."""
    quarters = round(degrees / 90)
    radians = asarray(
        call_in_ieee_mode(float, (degrees - 90 * quarters) * Fraction(math.pi) / 180), device="cpu"
    )
    cosine, sine = Fraction(u.cos(radians).item()), Fraction(u.sin(radians).item())
    for _ in range(quarters % 4):
        cosine, sine = -sine, cosine
    return cosine, sine


def rotate(
    input: Array,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: Order = 3,
    mode: str | None = None,
    cval: complex | None = None,
    prefilter: bool = True,
) -> Array:
    """Turn an image about its centre. A multiple of 90 degrees gives the pixels of `rot90` exactly.

    Parameters
    ----------
    input, output, order, mode, cval, prefilter
        As for `map_coordinates`.
    angle : float
        In degrees: anticlockwise if the first row is drawn at the top, and clockwise if at the bottom.
    axes : pair of int
        The plane in which to turn, in either order.
    reshape : bool
        Whether the result grows to hold the whole image.

    Returns
    -------
    Array
        Its corners come from outside the image, and so are NaN by default.

    Examples
    --------
    >>> ib.image.rotate(ib.asarray([[1.0, 2], [3, np.nan]]), 90).tolist()
    [[2.0, nan], [1.0, 3.0]]
    """
    name = "rotate"
    image = require_input(input, name)
    if image.ndim < 2:
        raise ValueError(f"{name}: argument 'input' must have at least two axes")
    plane = sorted(chosen_axes(axes, image.ndim, name))
    if len(plane) != 2:
        raise ValueError(f"{name}: `axes` must name two axes, not {axes!r}")
    cosine, sine = _cosine_and_sine(exact_number(angle, name, "angle"))
    matrix = [[cosine, sine], [-sine, cosine]]
    height, width = sides = [image.shape[axis] for axis in plane]
    rows, columns = (
        [int(abs(a) * height + abs(b) * width + Fraction(1, 2)) for a, b in matrix] if reshape else sides
    )
    offset = [
        (side - 1 - a * (rows - 1) - b * (columns - 1)) / 2
        for side, (a, b) in zip(sides, matrix, strict=True)
    ]
    turned = dict(zip(plane, (rows, columns), strict=True))
    check_output(output, image, [turned.get(axis, length) for axis, length in enumerate(image.shape)], name)
    samplings = samplings_of(name, image, output, order, mode, cval, prefilter)
    plane_last = [axis for axis in range(image.ndim) if axis not in plane] + plane
    result = resample(
        image.transpose(plane_last), AffineMap(matrix, offset, (rows, columns)), samplings, image.ndim - 2
    )
    result = ascontiguousarray(result.transpose([plane_last.index(axis) for axis in range(image.ndim)]))
    return deliver_output(result, output, name)


def zoom(
    input: Array,
    zoom: float | Sequence[float],
    output: Output = None,
    order: Order = 3,
    mode: str | None = None,
    cval: complex | None = None,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Enlarge or shrink an image by interpolation. To shrink it without losing flux, use `block_reduce`.

    Parameters
    ----------
    input, output, order, mode, cval, prefilter
        As for `map_coordinates`.
    zoom : float or sequence of float
        The factor for every axis or for each. A length becomes `round(length * zoom)`.
    grid_mode : bool
        Whether the two images' outer borders coincide, and not their outer pixels' centres. With no `mode`,
        the outer half pixel then takes the edge's value.

    Returns
    -------
    Array
        Of the new lengths. It keeps the surface brightness, and not the flux.

    Examples
    --------
    >>> ib.image.zoom(ib.asarray([0, 4]), 2, order=1, grid_mode=True).tolist()
    [0.0, 1.0, 3.0, 4.0]
    """
    name = "zoom"
    image = require_input(input, name)
    factors = exact_numbers(zoom, image.ndim, name, "zoom")
    if min(factors) < 0:
        raise ValueError(f"{name}: `zoom` must not be negative, but is {zoom!r}")
    shape = call_in_ieee_mode(
        lambda: tuple(round(n * float(factor)) for n, factor in zip(image.shape, factors, strict=True))
    )
    if grid_mode and isinstance(mode, str) and mode in ("constant", "wrap"):
        message = f'{name}: with `grid_mode`, mode "{mode}" ends at the outer centres. "grid-{mode}" does not'
        warnings.warn(message, stacklevel=_core.callers_level())
    ends = 0 if grid_mode else 1
    scales = [
        Fraction(old - ends, new - ends) if new > ends else Fraction(1)
        for old, new in zip(image.shape, shape, strict=True)
    ]
    offset = [(scale - 1) / 2 if grid_mode else 0 for scale in scales]
    return transformed(
        name,
        image,
        AffineMap.diagonal(scales, offset, shape),
        output,
        order,
        mode,
        cval,
        prefilter,
        bool(grid_mode),
    )
