"""The arguments that `scipy.ndimage`'s functions share: `mode`, `cval`, `axes` and `output`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import host_integer, host_number, require_choice, require_target
from .._core import Array, Trace
from .._runtime.error_modes import unchecked_integers
from .._tracing.passes import anywhere
from .._typing import DType

Output = Array | DType | None
Axes = int | Sequence[int] | None

BOUNDARIES = {
    "reflect": _core.IB_BOUNDARY_REFLECT,
    "constant": _core.IB_BOUNDARY_CONSTANT,
    "nearest": _core.IB_BOUNDARY_NEAREST,
    "mirror": _core.IB_BOUNDARY_MIRROR,
    "wrap": _core.IB_BOUNDARY_WRAP,
    "grid-mirror": _core.IB_BOUNDARY_REFLECT,
    "grid-constant": _core.IB_BOUNDARY_CONSTANT,
    "grid-wrap": _core.IB_BOUNDARY_WRAP,
}


def boundary_of(mode: str, function: str) -> int:
    """A filter's `mode`, as in csrc/math/image/boundary.h."""
    require_choice(function, mode, "mode", *BOUNDARIES)
    return BOUNDARIES[mode]


def chosen_axes(axes: Axes, ndim: int, function: str, argument: str = "axes") -> tuple[int, ...]:
    """Distinct axes, counted from the first, in the order given. None is all of them."""
    if axes is None:
        return tuple(range(ndim))
    given = [host_integer(axis, function, argument) for axis in (axes if np.iterable(axes) else [axes])]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise np.exceptions.AxisError(axis, ndim, f"{function}: `{argument}`")
    if len({axis % ndim for axis in given}) < len(given):
        raise ValueError(f"{function}: `{argument}` names an axis twice: {given}")
    return tuple(axis % ndim for axis in given)


def held_value(value: Any, dtype: np.dtype[Any], function: str, argument: str = "cval") -> float:
    """A number that is to stand among pixels of this dtype, which must not wrap, truncate or overflow it."""
    number = host_number(value, function, argument)
    if dtype.kind == "f":
        if not float(np.finfo(dtype).max) < abs(number) < math.inf:
            return number
    else:
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if least <= number <= most and number == int(number):
            return int(number)
    raise ValueError(f"{function}: {dtype} cannot hold {argument} = {number}: cast the image to float64")


def output_dtype(output: Output, default: DType) -> np.dtype[Any]:
    """The dtype that `output` asks for."""
    return _core.native_dtype(
        default if output is None else output.dtype if isinstance(output, Array) else output
    )


def check_output(output: Output, image: Array, shape: Sequence[int], function: str) -> None:
    """Refuses a bad `output` before any work is done."""
    if isinstance(output, Array) or (hasattr(output, "__array__") and not isinstance(output, type)):
        array = require_target(output, function, "output")
        if array.device != image.device:
            raise TypeError(f"{function}: argument 'output' is on {array.device}, not on {image.device}")
        if array.shape != tuple(shape):
            raise ValueError(
                f"{function}: `output` has shape {array.shape}, but the result has {tuple(shape)}"
            )
    output_dtype(output, image.dtype)


def working_float(dtype: np.dtype[Any], output: Output = None) -> np.dtype[Any]:
    """The real dtype in which to filter or interpolate: float32 only if that is all that both ends hold."""
    narrow = (np.float16, np.float32, np.complex64)
    return np.dtype(np.float32 if dtype in narrow and output_dtype(output, dtype) in narrow else np.float64)


def check_integer_output(image: Array, output: Output, function: str, gain: float = 1) -> None:
    """Refuses an integer `output` if float64 would round the image's integers, or sums `gain` times as large.

    What is rounded there is a whole number, so `deliver_output` would take it for an exact result.
    """
    if image.dtype.kind in "fc" or output_dtype(output, np.float64).kind in "fc" or not image.size:
        return
    most = 2**53 / max(gain, 1)
    if 256**image.itemsize > most and max(-image.min().item(), image.max().item()) > most:
        raise ValueError(
            f"{function}: `output` is an integer dtype, but float64 sums of these pixels may pass 2**53, "
            "and would not be exact: leave it out, or subtract an offset first"
        )


def deliver_output(result: Array, output: Output, function: str) -> Array:
    """A new result as `output` asks for it. An integer or bool dtype must hold every value exactly."""
    dtype = output_dtype(output, result.dtype)
    if result.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError(f"{function}: the result is complex, but `output` is {dtype}")
    if dtype.kind in "biu" and dtype != result.dtype and result.dtype.kind != "b" and result.size:
        trace = Trace(function)
        value = trace.value(result, "input")
        with unchecked_integers():
            changed = value != trace.value(value, "input", dtype)
        if dtype.kind != "b" and result.dtype.kind == "f":  # the largest integer may round up to the value
            changed = u.logical_or(changed, value >= np.float64(np.iinfo(dtype).max + 1))
        if anywhere(changed):
            raise ValueError(
                f"{function}: `output` is {dtype}, which cannot hold the result exactly: "
                "leave it out, and round the result as you see fit"
            )
    if not isinstance(output, Array):
        return result.astype(dtype, copy=False)
    trace = Trace(function)
    return trace.store(trace.value(result, "input", dtype), output)
