"""What the linear filters share: their precision, complex values, and the ways of adding weighted pixels."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import require_array
from ..._arrays.conversion import asarray
from ..._core import Array
from .._conventions import (
    Output,
    check_integer_output,
    check_output,
    deliver_output,
    held_value,
    working_float,
)
from .._stencils import apply_stencil, dense, fits_stencil, spanned_axes
from .._windows import Extent, HostArray, Window, shape_of

MOST_FLOAT32_TAPS = 1024  # the rounding errors of a longer sum could add up to more than 2**-14

FEW_WEIGHTS = 128  # as in csrc/math/image/correlation.h

_TAPS_A_LAUNCH = 2**33  # a display's watchdog ends a kernel that takes seconds
_MOST_TASK_AXES = 32
_SHORT_LINE = 16


def filter_input(input: object, output: Output, function: str) -> Array:
    image = require_array(input, function, "input")
    check_output(output, image, image.shape, function)
    return image


def tagged(name: str, dtype: np.dtype[Any]) -> str:
    """The name of a stencil or a task for float32 or float64."""
    return f"{name}_f{8 * dtype.itemsize}"


def precision_for(image: Array, output: Output, weights: Sequence[HostArray]) -> np.dtype[Any]:
    """The working float, or float64 where float32 cannot hold the weights or would add up too many."""
    dtype = working_float(image.dtype, output)
    if dtype == np.float32:
        sizes = np.abs(np.concatenate([some[some != 0] for some in weights] or [[]]))
        if (
            sizes.size > MOST_FLOAT32_TAPS
            or not 2.0**-126 <= sizes.min(initial=1) <= sizes.max(initial=1) < 2.0**127
        ):
            return np.dtype(np.float64)
    return dtype


def real_parts(
    image: Array, cval: complex, dtype: np.dtype[Any], window: Window, function: str
) -> list[tuple[Array, float]]:
    """The image's one or two parts in the float `dtype`, each with its part of `cval`."""
    constants: list[Any] = [cval, 0]
    if image.dtype.kind == "c" and isinstance(cval, complex | np.complexfloating):
        constants = [cval.real, cval.imag]
    is_used = any(extent.boundary == _core.IB_BOUNDARY_CONSTANT for extent in window)
    constants = [held_value(c, dtype if is_used else np.dtype(np.float64), function) for c in constants]
    parts = [image.real, image.imag] if image.dtype.kind == "c" else [image]
    return [
        (dense(part, dtype), float(c) if is_used else 0.0) for part, c in zip(parts, constants, strict=False)
    ]


def deliver_parts(
    parts: Sequence[Array], image: Array, output: Output, function: str, gain: float = 1
) -> Array:
    """The result that has these one or two new real parts, as `output` asks for it.

    `gain` is the sum of the weights' magnitudes, if they may be whole numbers.
    """
    check_integer_output(image, output, function, gain)
    dtype = working_float(image.dtype, output)
    if len(parts) == 1:
        return deliver_output(parts[0].astype(dtype, copy=False), output, function)
    result = _core.allocate(image.shape, np.result_type(dtype, np.complex64), image.device)
    result.real[...], result.imag[...] = parts
    return deliver_output(result, output, function)


def added(first: Array, second: Array) -> Array:
    return u.add(first, second, out=first)


def on_host(function: Callable[..., Any], *args: Any) -> Any:
    """Does arithmetic on weights, whatever the thread's floating-point mode and the caller's errstate."""
    with np.errstate(all="ignore"):
        return _core.call_in_ieee_mode(function, *args)


def _on_device(weights: HostArray, image: Array) -> Array:
    return asarray(on_host(weights.astype, image.dtype).ravel(), device=image.device)


def as_words(weights: HostArray, dtype: np.dtype[Any]) -> list[int]:
    """A few weights as a stencil's last field."""
    padded = np.zeros(weights.size + weights.size % 2, dtype)
    on_host(np.copyto, padded[: weights.size], weights.ravel())
    words: list[int] = padded.view(np.int64).tolist()
    return words


def _merged_axes(shape: Sequence[int], window: Window) -> list[tuple[int, Extent]]:
    """Each axis's length and extent, with neighbours that the window does not span as one axis."""
    axes: list[tuple[int, Extent]] = []
    for length, extent in zip(shape, window, strict=True):
        if axes and extent.size == axes[-1][1].size == 1:
            length *= axes.pop()[0]
        axes.append((length, extent))
    return axes


def _correlate_any_window(image: Array, weights: Array, window: Window, cval: float) -> Array:
    spanned = spanned_axes(window)
    axes = _merged_axes(image.shape, window)
    if (axes[-1][1].size == 1 and axes[-1][0] < _SHORT_LINE) or len(axes) > _MOST_TASK_AXES:
        order = [axis for axis in range(image.ndim) if axis not in spanned] + spanned
        moved = _correlate_any_window(
            dense(image.transpose(order)), weights, tuple(window[a] for a in order), cval
        )
        return dense(moved.transpose(np.argsort(order).tolist()))
    result = _core.allocate(image.shape, image.dtype, image.device)
    rows, words = (
        math.prod(shape_of(window[:-1])),
        [word for length, extent in axes for word in (length, *extent)],
    )
    step = max(_TAPS_A_LAUNCH // weights.size, 1)
    cost = min(weights.size, 2048)  # at a higher one, a thread would take too few pixels to fill its vectors
    for first in range(0, image.size, step):
        fields = result, image, weights, cval, first, rows, len(axes) - 1, words
        _core.run_task(tagged("correlate_nd", image.dtype), min(step, image.size - first), *fields, cost=cost)
    return result


def correlated(image: Array, weights: HostArray, window: Window, cval: float) -> Array:
    """The sums of a dense float image's weighted windows. Both ways of adding them give the same bits."""
    name = tagged("correlate", image.dtype)
    if not fits_stencil(name, image.shape, window):
        return _correlate_any_window(image, _on_device(weights, image), window, cval)
    if weights.size > FEW_WEIGHTS:
        return apply_stencil(name, image, window, cval, image.dtype, _on_device(weights, image), ())
    return apply_stencil(name, image, window, cval, image.dtype, None, as_words(weights, image.dtype))
