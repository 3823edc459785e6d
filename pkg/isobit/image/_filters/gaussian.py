"""Gaussian smoothing, and derivatives by the Gaussian's own."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _ufuncs as u
from ..._arguments.operands import host_number
from ..._arrays.conversion import asarray
from ..._arrays.creation import zeros_like
from ..._core import Array
from ..._tracing.fusion import fuse
from .._conventions import Axes, Output, boundary_of, chosen_axes
from .._windows import Extent, HostArray, Integers, Modes, for_each, integers_for_each, one_axis
from .linear import added, deliver_parts, filter_input, on_host
from .separable import Factor, filter_terms, smooth

Sigmas = float | Sequence[float]
Radii = int | Sequence[int | None] | None

_NO_WIDTH = 1e-15  # SciPy's threshold
_LARGEST_RADIUS = 2**22
_HIGHEST_ORDER = 64


@functools.lru_cache(maxsize=64)
def _weights(sigma: float, order: int, radius: int) -> HostArray:
    """Samples of a Gaussian that add up to 1, times the Hermite polynomial of its derivative."""
    x = np.arange(-radius, radius + 1) / sigma
    bell = u.exp(asarray(-0.5 * x * x, device="cpu"))  # NumPy's exp differs between machines
    previous, weights = np.zeros(x.size), (bell / bell.sum()).get()
    for n in range(order):
        previous, weights = weights / sigma, (x * weights - n * previous) / sigma
    return weights


def _non_negative(value: Any, function: str, argument: str) -> float:
    number = host_number(value, function, argument)
    if not 0 <= number < 2.0**1000:
        raise ValueError(f"{function}: `{argument}` must be finite and not negative, but is {number}")
    return float(number)


def _factor(axis: int, sigma: float, order: int, mode: str, radius: int, function: str) -> Factor:
    if not 0 <= order <= _HIGHEST_ORDER:
        raise ValueError(f"{function}: `order` must be from 0 to {_HIGHEST_ORDER}, but is {order}")
    if not 0 <= radius <= _LARGEST_RADIUS:
        raise ValueError(
            f"{function}: `radius`, or `truncate` * `sigma`, must be from 0 to {_LARGEST_RADIUS}"
        )
    if sigma <= _NO_WIDTH:
        if order:
            raise ValueError(f"{function}: a derivative needs a positive `sigma`, but that is {sigma}")
        sigma, radius = 1, 0
    weights = on_host(_weights if radius < 512 else _weights.__wrapped__, sigma, order, radius)
    if not np.isfinite(weights).all():
        raise ValueError(f"{function}: the derivative of `order` {order} overflows with `sigma` {sigma}")
    return Factor(axis, weights, Extent(weights.size, radius, boundary_of(mode, function)))


def _radius(radius: Any, truncate: float, sigma: float, function: str) -> int:
    if radius is None:
        return int(min(on_host(lambda: truncate * sigma + 0.5), _LARGEST_RADIUS + 1))
    if not hasattr(radius, "__index__"):
        raise ValueError(f"{function}: `radius` must be an integer, but is {radius!r}")
    return int(radius)


def _factors(
    axes: Sequence[int],
    sigma: Sigmas,
    order: Integers,
    mode: Modes,
    truncate: float,
    radius: Radii,
    function: str,
) -> list[Factor]:
    truncate = _non_negative(truncate, function, "truncate")
    sigmas = [_non_negative(value, function, "sigma") for value in for_each(sigma, axes, function, "sigma")]
    orders, modes = integers_for_each(order, axes, function, "order"), for_each(mode, axes, function, "mode")
    radii = for_each(radius, axes, function, "radius")
    factors = [
        _factor(
            axis, sigmas[k], orders[k], modes[k], _radius(radii[k], truncate, sigmas[k], function), function
        )
        for k, axis in enumerate(axes)
    ]
    return [factor for factor, width in zip(factors, sigmas, strict=True) if width > _NO_WIDTH]


def _gaussian(
    image: Array,
    axes: Sequence[int],
    sigma: Sigmas,
    order: Integers,
    output: Output,
    mode: Modes,
    cval: complex,
    truncate: float,
    radius: Radii,
    function: str,
) -> Array:
    factors = _factors(axes, sigma, order, mode, truncate, radius, function)
    if not any(integers_for_each(order, axes, function, "order")):
        return smooth(image, factors, cval, output, function)
    return deliver_parts(
        filter_terms(image, [factors], cval, output, function, added), image, output, function
    )


def gaussian_filter(
    input: Array,
    sigma: Sigmas,
    order: Integers = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Radii = None,
    axes: Axes = None,
) -> Array:
    """Smooth with a Gaussian, or with its derivatives, as `scipy.ndimage.gaussian_filter` does.

    Smoothing leaves NaN out: each result is the weighted mean of the other pixels of its window, and NaN only
    if there are none. A derivative is NaN if a tap that is not 0 lies on a NaN.

    Parameters
    ----------
    input : Array
        Real or complex values.
    sigma : float or sequence of float
        The standard deviation in pixels, along every axis or along each. 0 leaves an axis alone.
    order : int or sequence of int
        That of the derivative, along every axis or along each.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges, of every axis or of each.
    cval : scalar
        The value there with "constant".
    truncate : float
        The kernel ends at this many standard deviations.
    radius : int or sequence of int, optional
        Where it ends in pixels, in place of `truncate`.
    axes : sequence of int, optional
        The axes to filter. By default, all.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> frame = ib.asarray([[0, 0, 0], [0, 9, 0], [0, 0, np.nan]])
    >>> ib.image.gaussian_filter(frame, 1, radius=1).round(2).tolist()
    [[0.68, 1.11, 0.68], [1.11, 1.99, 1.39], [0.68, 1.39, 1.43]]
    """
    image = filter_input(input, output, "gaussian_filter")
    chosen = chosen_axes(axes, image.ndim, "gaussian_filter")
    return _gaussian(image, chosen, sigma, order, output, mode, cval, truncate, radius, "gaussian_filter")


def gaussian_filter1d(
    input: Array,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """`gaussian_filter` along one axis.

    Parameters
    ----------
    input : Array
        Real or complex values.
    sigma : float
        The standard deviation in pixels.
    axis : int
        The axis to filter.
    order : int
        That of the derivative.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"}
        What lies beyond the edges.
    cval : scalar
        The value there with "constant".
    truncate : float
        The kernel ends at this many standard deviations.
    radius : int, optional
        Where it ends in pixels, in place of `truncate`.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.gaussian_filter1d(ib.asarray([1, 2, 3, 4, 5]), 1).round(2).tolist()
    [1.43, 2.07, 3.0, 3.93, 4.57]
    """
    image = filter_input(input, output, "gaussian_filter1d")
    chosen = [one_axis(axis, image.ndim, "gaussian_filter1d")]
    return _gaussian(image, chosen, sigma, order, output, mode, cval, truncate, radius, "gaussian_filter1d")


def _derivatives(
    ndim: int,
    axes: Axes,
    sigma: Sigmas,
    order: int,
    mode: Modes,
    truncate: float,
    radius: Radii,
    function: str,
) -> list[list[Factor]]:
    """The factors of the derivative along each of the axes."""
    chosen = chosen_axes(axes, ndim, function)
    terms = [
        _factors(
            chosen, sigma, [order * (other == axis) for other in chosen], name, truncate, radius, function
        )
        for axis, name in zip(chosen, for_each(mode, chosen, function, "mode"), strict=True)
    ]
    return [sorted(term, key=lambda factor: factor.axis) for term in terms]


def gaussian_laplace(
    input: Array,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Array:
    """Sum the second Gaussian derivatives along each axis, as `scipy.ndimage.gaussian_laplace` does.

    A result is NaN if a tap that is not 0 lies on a NaN.

    Parameters
    ----------
    input : Array
        Real or complex values.
    sigma : float or sequence of float
        The standard deviation in pixels, along every axis or along each.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges. As in SciPy, a sequence gives the mode of each axis's derivative, which
        holds for that derivative's smoothing along the other axes too.
    cval : scalar
        The value there with "constant".
    axes : sequence of int, optional
        The axes to filter. By default, all.
    truncate : float
        The kernel ends at this many standard deviations.
    radius : int or sequence of int, optional
        Where it ends in pixels, in place of `truncate`.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.gaussian_laplace(ib.asarray([0, 0, 9, 0, 0]), 1, mode="constant").round(2).tolist()
    [1.46, 0.0, -3.59, 0.0, 1.46]
    """
    name = "gaussian_laplace"
    image = filter_input(input, output, name)
    terms = _derivatives(image.ndim, axes, sigma, 2, mode, truncate, radius, name)
    if not terms:
        return smooth(image, [], cval, output, name)
    return deliver_parts(filter_terms(image, terms, cval, output, name, added), image, output, name)


@fuse
def _root_of_squares(a: Array, b: Array) -> Array:
    """Without overflow or underflow. Unlike `hypot`, it is NaN if either is."""
    if a.dtype.kind == "c":
        unit = u.maximum(u.maximum(abs(a), abs(b)), 2.0**-1000)
        a, b = a / unit, b / unit
        return u.sqrt(a * a + b * b) * unit
    return u.where(u.isnan(a) | u.isnan(b), math.nan, u.hypot(a, b))


def gaussian_gradient_magnitude(
    input: Array,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Array:
    """The length of the smoothed image's gradient, as in `scipy.ndimage.gaussian_gradient_magnitude`.

    A result is NaN if a tap that is not 0 lies on a NaN.

    Parameters
    ----------
    input : Array
        Real or complex values.
    sigma : float or sequence of float
        The standard deviation in pixels, along every axis or along each.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges. As in SciPy, a sequence gives the mode of each axis's derivative, which
        holds for that derivative's smoothing along the other axes too.
    cval : scalar
        The value there with "constant".
    axes : sequence of int, optional
        The axes to filter. By default, all.
    truncate : float
        The kernel ends at this many standard deviations.
    radius : int or sequence of int, optional
        Where it ends in pixels, in place of `truncate`.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> spike = ib.asarray([0, 0, 9, 0, 0])
    >>> ib.image.gaussian_gradient_magnitude(spike, 1, mode="constant").round(2).tolist()
    [0.97, 2.18, 0.0, 2.18, 0.97]
    """
    name = "gaussian_gradient_magnitude"
    image = filter_input(input, output, name)
    terms = _derivatives(image.ndim, axes, sigma, 1, mode, truncate, radius, name)
    if not terms:
        return smooth(image, [], cval, output, name)
    with np.errstate(all="ignore"):
        if image.dtype.kind != "c":
            (length,) = filter_terms(image, terms, cval, output, name, _root_of_squares)
            return deliver_parts([abs(length) if len(terms) == 1 else length], image, output, name)
        wide = image.astype(np.complex128, copy=False)
        slopes = (
            deliver_parts(filter_terms(wide, [term], cval, None, name, added), wide, None, name)
            for term in terms
        )
        length = functools.reduce(_root_of_squares, slopes, zeros_like(wide))
        return deliver_parts([length.real, length.imag], image, output, name)
