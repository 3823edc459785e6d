"""New arrays, made on the device."""

import functools
import math
import sys
from typing import Any, cast

import numpy as np

from .. import _core
from .._arguments.array_arguments import device_like
from .._arguments.operands import host_number, own_dtype, require_array
from .._core import Array, Trace, Traced, axes_in_order, parse_order
from .._runtime.error_modes import UNCHECKED
from .._typing import DType, Operand, Order, Scalar, Shape
from .._ufuncs import where

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)


def _filled_like(
    name: str,
    a: Array,
    value: Operand,
    dtype: DType | None,
    order: Order,
    shape: Shape | None,
    device: str | None,
) -> Array:
    if isinstance(a, Traced) and shape is None and device is None:
        element = a.trace.value(value, "fill_value", a.dtype if dtype is None else dtype)
        filled = where(a == a, element, element)  # the condition only gives it the shape of `a`
        return cast(Array, filled if a.shape else filled._frozen())  # `+=` must not rebind it
    a = require_array(a, name, "a")
    shape, order = a.shape if shape is None else shape, parse_order(order, name)
    layout: Order | tuple[int, ...] = order
    if order in "AK":
        layout = axes_in_order(a, order) if len(Trace(name, shape).shape) == a.ndim else "C"
    dtype, device = a.dtype if dtype is None else dtype, a.device if device is None else device
    return _core.full(name, shape, value, dtype, layout, device)


def blank(dtype: DType | None) -> Scalar:
    """The value that `empty` fills with."""
    if not _core.poisons():
        return 0.0
    dtype = _core.native_dtype(dtype)
    if dtype.kind in "iu":
        return np.iinfo(dtype).max
    return complex(math.nan, math.nan) if dtype.kind == "c" else math.nan


def full(
    shape: Shape,
    fill_value: Operand,
    dtype: DType | None = None,
    order: Order = "C",
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """An array filled with `fill_value`. By default it has that value's dtype."""
    device = device if like is None else device_like("full", like, device)
    return _core.full(
        "full", shape, fill_value, own_dtype(fill_value) if dtype is None else dtype, order, device
    )


def zeros(
    shape: Shape,
    dtype: DType | None = None,
    order: Order = "C",
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """An array of zeros, float64 by default."""
    device = device if like is None else device_like("zeros", like, device)
    return _core.full("zeros", shape, 0.0, dtype, order, device)


def ones(
    shape: Shape,
    dtype: DType | None = None,
    order: Order = "C",
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """An array of ones, float64 by default."""
    device = device if like is None else device_like("ones", like, device)
    return _core.full("ones", shape, 1.0, dtype, order, device)


def empty(
    shape: Shape,
    dtype: DType | None = None,
    order: Order = "C",
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """An array for you to fill, float64 by default.

    Unlike NumPy's, it holds zeros. With ISOBIT_POISON=1 it holds NaN, or an integer dtype's largest value, so
    that you notice an element that you forgot to set.
    """
    device = device if like is None else device_like("empty", like, device)
    return _core.full("empty", shape, blank(dtype), dtype, order, device)


def full_like(
    a: Array,
    fill_value: Operand,
    dtype: DType | None = None,
    order: Order = "C",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """An array filled with `fill_value`, with the shape, dtype and device of `a` by default.

    Unlike NumPy's, it is in C order unless `order` says otherwise.
    """
    return _filled_like("full_like", a, fill_value, dtype, order, shape, device)


def zeros_like(
    a: Array,
    dtype: DType | None = None,
    order: Order = "C",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """An array of zeros, with the shape, dtype and device of `a` by default.

    Unlike NumPy's, it is in C order unless `order` says otherwise.
    """
    return _filled_like("zeros_like", a, 0.0, dtype, order, shape, device)


def ones_like(
    a: Array,
    dtype: DType | None = None,
    order: Order = "C",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """An array of ones, with the shape, dtype and device of `a` by default.

    Unlike NumPy's, it is in C order unless `order` says otherwise.
    """
    return _filled_like("ones_like", a, 1.0, dtype, order, shape, device)


def empty_like(
    a: Array,
    dtype: DType | None = None,
    order: Order = "C",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """An array for you to fill, with the shape, dtype and device of `a` by default.

    Unlike NumPy's, it holds what `empty` does, and is in C order unless `order` says otherwise.
    """
    value = blank(require_array(a, "empty_like", "a").dtype if dtype is None else dtype)
    return _filled_like("empty_like", a, value, dtype, order, shape, device)


def _arange_length(start: float, stop: float, step: float) -> int:
    if step == 0:
        raise ZeroDivisionError("arange: the step is zero")
    if isinstance(step, int) and isinstance(stop, int) and isinstance(start, int):
        return max(-((start - stop) // step), 0)
    steps = (stop - start) / step
    if not math.isfinite(steps):
        raise ValueError(f"arange: there is no number of steps of {step} from {start} to {stop}")
    if steps > 0:
        return math.ceil(steps)
    underflowed = steps == 0 and start != stop and math.copysign(1, steps) > 0
    return 1 if underflowed else 0


def _drifts(start: float, second: float, step: float, length: int, dtype: np.dtype[Any]) -> bool:
    """Whether NumPy's step, the gap between the first two elements in the dtype, builds up an error."""
    if dtype.kind == "b" or length < 3:
        return False
    if dtype.kind in "iu":
        return start != int(start) or step != int(step)
    if dtype is _FLOAT64:
        epsilon, gap = sys.float_info.epsilon, float(second) - float(start)
    else:
        info = np.finfo(dtype)
        with np.errstate(all="ignore"):
            epsilon, gap = float(info.eps), float(info.dtype.type(second)) - float(info.dtype.type(start))
    error = length * abs(gap - step)
    return error > abs(step) / 2**16 and error > 4 * epsilon * max(abs(start), abs(start + length * step))


_PLAIN = (float, int)
_EXACT = 2.0**52  # float64 holds each smaller integer, and its sum with another


def _float64_range(start: Any, stop: Any, step: Any, device: str | None) -> Array | None:
    """What `_arange` gives, if one formula serves the first two elements too. Else None."""
    if not (step and math.hypot(start, stop, step) < _EXACT):
        return None
    steps, second = (stop - start) / step, start + step
    gap = second - start
    if not 2.0 < steps < _EXACT or start + gap != second:
        return None
    if type(start) is float and start == 0 and math.copysign(1, start) < 0:
        return None
    length = math.ceil(steps)
    if gap != step and _drifts(start, second, step, length, _FLOAT64):
        return None
    trace = Trace("arange", length, device).unchecked()
    offsets = trace.index() * float(gap)
    return trace.evaluate(offsets if start == 0 < gap else offsets + float(start))


def _arange(bounds: dict[str, Any], dtype: DType | None, device: str | None) -> Array:
    start, stop, step = (host_number(value, "arange", name) for name, value in bounds.items())
    if dtype is None and all(isinstance(bound, int) for bound in (start, stop, step)):
        dtype = np.int64 if max(start, stop - 1) < 2**63 else np.uint64
    dtype = _core.native_dtype(dtype)
    # As in NumPy, a float32 bound makes the count of steps a float32 division.
    narrow = [
        b.dtype.type(v) if getattr(b, "dtype", None) in (np.float16, np.float32) else v
        for b, v in zip(bounds.values(), (start, stop, step), strict=True)
    ]
    with np.errstate(all="ignore"):
        length = _arange_length(*narrow)
        second_value = host_number(narrow[0] + narrow[2], "arange", "step")
    if dtype.kind == "b" and length > 2:
        raise TypeError("arange: a bool range has at most 2 elements")
    if _drifts(start, second_value, step, length, dtype):
        trace = Trace("arange", length, device)
        return trace.evaluate(trace.value(trace.index() * float(step) + float(start), "step", dtype))
    trace = Trace("arange", length, device).unchecked()
    index = trace.index()
    # NumPy rounds the first two elements to the dtype, and takes their difference as the step.
    first = trace.value(start if length > 0 else 0, "start", dtype)
    second = trace.value(second_value if length > 1 else 0, "step", dtype)
    if dtype.kind in "iu" and length > 2 and not UNCHECKED.get():  # the last element must fit too
        trace.value(int(start) + (length - 1) * (int(second_value) - int(start)), "stop", dtype)
    working = {"e": np.float32, "?": np.int8}.get(dtype.char, dtype)

    def widened(value: Traced) -> Traced:
        return trace.value(value, "start", working)

    rest = trace.value(widened(first) + widened(index) * (widened(second) - widened(first)), "step", dtype)
    return trace.evaluate(where(index == 0, first, where(index == 1, second, rest)))


@functools.cache
def _exact_integers(dtype: np.dtype[Any]) -> tuple[int, int]:
    """Bounds on the integers whose range needs no rounding and no check in the dtype, nor in int64."""
    if dtype.kind in "iu":
        return max(np.iinfo(dtype).min, -(2**61)), min(np.iinfo(dtype).max, 2**61)
    largest = 2 ** np.finfo(dtype).nmant if dtype.kind == "f" else -1
    return -largest, largest


def _exact_range(start: int, stop: int, step: int, dtype: DType | None, device: str | None) -> Array | None:
    """The commonest range, or None if its integers are too large for it."""
    dtype = _INT64 if dtype is None else _core.native_dtype(dtype)
    low, high = _exact_integers(dtype)
    if not (low <= start <= high and low <= stop <= high and 0 < abs(step) <= high):
        return None
    length = -((start - stop) // step)
    trace = Trace("arange", length if length > 0 else 0, device).unchecked()
    value = trace.index() if start == 0 and step == 1 else trace.index() * step + start
    return trace.evaluate(value if dtype is _INT64 else trace.value(value, "stop", dtype))


def arange(
    start: Operand = 0,
    stop: Operand | None = None,
    step: Operand | None = 1,
    dtype: DType | None = None,
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """Evenly spaced values from `start` (default 0) up to but not including `stop`.

    The values are NumPy's, bit for bit, except where NumPy's drift because the dtype rounds the step. There
    each value is `start + k * step`, cast once.
    """
    device = device if like is None else device_like("arange", like, device)
    if stop is None:
        start, stop = 0, start
    result = None
    if type(start) is int and type(stop) is int and type(step) is int:
        result = _exact_range(start, stop, step, dtype, device)
    elif dtype is None and type(start) in _PLAIN and type(stop) in _PLAIN and type(step) in _PLAIN:
        result = _core.call_in_ieee_mode(_float64_range, start, stop, step, device)
    if result is not None:
        return result
    bounds = {"start": start, "stop": stop, "step": 1 if step is None else step}
    return _core.call_in_ieee_mode(_arange, bounds, dtype, device)
