"""Derivatives from a pixel's nearest neighbours: `sobel`, `prewitt` and `laplace`."""

import functools
from collections.abc import Sequence

import numpy as np

from ..._core import Array
from .._conventions import Axes, Output, chosen_axes, working_float
from .._windows import Extent, Modes, Window, one_axis, window_of
from .linear import added, correlated, deliver_parts, filter_input, real_parts
from .separable import Factor, filter_terms, smooth


def _slope(
    input: Array, axis: int, across: Sequence[int], output: Output, mode: Modes, cval: complex, function: str
) -> Array:
    image = filter_input(input, output, function)
    axis, every = one_axis(axis, image.ndim, function), range(image.ndim)
    window = window_of(3, 0, mode, every, image.ndim, function)
    factors = [Factor(axis, np.array([-1.0, 0, 1]), window[axis])]
    factors += [
        Factor(other, np.array(across, np.float64), window[other]) for other in every if other != axis
    ]
    parts = filter_terms(image, [factors], cval, output, function, added)
    return deliver_parts(parts, image, output, function, 2 * sum(across) ** (image.ndim - 1))


def sobel(
    input: Array, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Array:
    """Take the central difference along one axis, and sum it with weights 1, 2, 1 along each other axis.

    This is `scipy.ndimage.sobel`. A result is NaN if a tap that is not 0 lies on a NaN.

    Parameters
    ----------
    input : Array
        Real or complex values.
    axis : int
        That of the difference.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges, of every axis or of each.
    cval : scalar
        The value there with "constant".

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.sobel(ib.asarray([[0, 0, 1, 1], [0, 0, 1, 1]]))[0].tolist()
    [0.0, 4.0, 4.0, 0.0]
    """
    return _slope(input, axis, [1, 2, 1], output, mode, cval, "sobel")


def prewitt(
    input: Array, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Array:
    """Take the central difference along one axis, and sum it with weights 1, 1, 1 along each other axis.

    This is `scipy.ndimage.prewitt`. A result is NaN if a tap that is not 0 lies on a NaN.

    Parameters
    ----------
    input : Array
        Real or complex values.
    axis : int
        That of the difference.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges, of every axis or of each.
    cval : scalar
        The value there with "constant".

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.prewitt(ib.asarray([[0, 0, 1, 1], [0, 0, 1, 1]]))[0].tolist()
    [0.0, 3.0, 3.0, 0.0]
    """
    return _slope(input, axis, [1, 1, 1], output, mode, cval, "prewitt")


def _second_differences(image: Array, axes: Sequence[int], window: Window, cval: float) -> Array:
    """Their sum along one or two axes, in one stencil."""
    weights = np.array([1.0, -2, 1] if len(axes) == 1 else [[0.0, 1, 0], [1, -4, 1], [0, 1, 0]])
    return correlated(
        image, weights, tuple(e if axis in axes else Extent() for axis, e in enumerate(window)), cval
    )


def laplace(
    input: Array, output: Output = None, mode: Modes = "reflect", cval: complex = 0.0, *, axes: Axes = None
) -> Array:
    """Sum the second differences along each axis, as `scipy.ndimage.laplace` does.

    A result is NaN if its pixel, or a neighbour along one of the axes, is NaN.

    Parameters
    ----------
    input : Array
        Real or complex values.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges, of every axis or of each.
    cval : scalar
        The value there with "constant".
    axes : sequence of int, optional
        The axes to filter. By default, all.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.laplace(ib.asarray([[0, 0, 0], [0, 1, 0], [0, 0, 0]]))[1].tolist()
    [1.0, -4.0, 1.0]
    """
    image = filter_input(input, output, "laplace")
    chosen = chosen_axes(axes, image.ndim, "laplace")
    window = window_of(3, 0, mode, chosen, image.ndim, "laplace")
    if not chosen:
        return smooth(image, [], cval, output, "laplace")
    pairs = [sorted(chosen)[max(end - 2, 0) : end] for end in range(len(chosen), 0, -2)]
    with np.errstate(all="ignore"):
        sums = [
            functools.reduce(added, (_second_differences(part, pair, window, constant) for pair in pairs))
            for part, constant in real_parts(
                image, cval, working_float(image.dtype, output), window, "laplace"
            )
        ]
    return deliver_parts(sums, image, output, "laplace", 4 * len(chosen))
