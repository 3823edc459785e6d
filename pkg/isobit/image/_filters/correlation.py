"""`correlate`, `convolve` and their forms for one axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _ufuncs as u
from ..._core import Array
from .._conventions import Axes, Output, chosen_axes
from .._windows import Integers, Modes, one_axis, window_array
from .linear import added, correlated, deliver_parts, filter_input, on_host, precision_for, real_parts


def _weighted_sums(
    image: Array,
    given: Any,
    axes: Sequence[int],
    output: Output,
    mode: Modes,
    cval: complex,
    origin: Integers,
    function: str,
) -> Array:
    weights, window = window_array(given, origin, mode, axes, image.ndim, function, "weights")
    is_complex = weights.dtype.kind == "c"
    weights = on_host(weights.astype, np.complex128 if is_complex else np.float64)
    if not np.isfinite(weights).all():
        raise ValueError(f"{function}: `weights` must be finite. A weight of 0 leaves its pixel out")
    if function.startswith("convolve"):
        weights, window = np.flip(weights), tuple(extent.reversed() for extent in window)
    else:
        weights = weights.conj()
    weights = np.asarray(weights)
    weight_parts = [weights.real, weights.imag] if is_complex else [weights]
    dtype = np.result_type(*(on_host(precision_for, image, output, [part]) for part in weight_parts))
    parts = real_parts(image, cval, dtype, window, function)
    sums = [correlated(part, some, window, constant) for part, constant in parts for some in weight_parts]
    if len(sums) == 4:
        with np.errstate(all="ignore"):
            sums = [u.subtract(sums[0], sums[3], out=sums[0]), added(sums[1], sums[2])]
    return deliver_parts(sums, image, output, function, on_host(lambda: float(abs(weights).sum())))


def correlate(
    input: Array,
    weights: Any,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Sum the weighted pixels of a window around each pixel, as `scipy.ndimage.correlate` does.

    Complex weights are conjugated. A result is NaN if a weight that is not 0 lies on a NaN. To smooth over
    missing pixels, use `gaussian_filter`, `uniform_filter` or `convolve_fft`.

    Parameters
    ----------
    input : Array
        Real or complex values.
    weights : array_like
        Finite weights, from the host or a device, with an axis for each one that is filtered.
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
    >>> ib.image.correlate(ib.asarray([[1, 2, 3], [4, 5, 6]]), [[1, 0], [0, 10]], mode="constant").tolist()
    [[10.0, 20.0, 30.0], [40.0, 51.0, 62.0]]
    """
    image = filter_input(input, output, "correlate")
    chosen = chosen_axes(axes, image.ndim, "correlate")
    return _weighted_sums(image, weights, chosen, output, mode, cval, origin, "correlate")


def convolve(
    input: Array,
    weights: Any,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Convolve with a kernel by direct sums, as `scipy.ndimage.convolve` does.

    This is `correlate` with the weights reversed, and not conjugated. It treats NaN in the same way.

    Parameters
    ----------
    input : Array
        Real or complex values.
    weights : array_like
        Finite weights, from the host or a device, with an axis for each one that is filtered.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"} or sequence
        What lies beyond the edges, of every axis or of each.
    cval : scalar
        The value there with "constant".
    origin : int or sequence of int
        Moves the window towards higher indices, along every axis or along each.
    axes : sequence of int, optional
        The axes to filter. By default, all.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.convolve(ib.asarray([[0, 1, 0, 0]]), [[1, 2, 3]]).tolist()
    [[1.0, 2.0, 3.0, 0.0]]
    """
    image = filter_input(input, output, "convolve")
    chosen = chosen_axes(axes, image.ndim, "convolve")
    return _weighted_sums(image, weights, chosen, output, mode, cval, origin, "convolve")


def correlate1d(
    input: Array,
    weights: Any,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """`correlate` along one axis.

    Parameters
    ----------
    input : Array
        Real or complex values.
    weights : array_like
        One axis of finite weights, from the host or a device.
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
    >>> ib.image.correlate1d(ib.asarray([1, 4, 9, 16]), [-1, 1], mode="nearest").tolist()
    [0.0, 3.0, 5.0, 7.0]
    """
    image = filter_input(input, output, "correlate1d")
    chosen = [one_axis(axis, image.ndim, "correlate1d")]
    return _weighted_sums(image, weights, chosen, output, mode, cval, origin, "correlate1d")


def convolve1d(
    input: Array,
    weights: Any,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """`convolve` along one axis.

    Parameters
    ----------
    input : Array
        Real or complex values.
    weights : array_like
        One axis of finite weights, from the host or a device.
    axis : int
        The axis to filter.
    output : Array or dtype, optional
        Where to put the result, or its dtype.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"}
        What lies beyond the edges.
    cval : scalar
        The value there with "constant".
    origin : int
        Moves the window towards higher indices.

    Returns
    -------
    Array
        With the input's shape. By default float32 for float16 or float32, and float64 for other real input.

    Examples
    --------
    >>> ib.image.convolve1d(ib.asarray([0, 1, 0, 0]), [1, 2, 3]).tolist()
    [1.0, 2.0, 3.0, 0.0]
    """
    image = filter_input(input, output, "convolve1d")
    chosen = [one_axis(axis, image.ndim, "convolve1d")]
    return _weighted_sums(image, weights, chosen, output, mode, cval, origin, "convolve1d")
