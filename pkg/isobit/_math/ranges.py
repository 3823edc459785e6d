"""Evenly spaced numbers, on a linear or a logarithmic scale."""

import math
from typing import Any

import numpy as np

from .. import _core, _ufuncs
from .._arguments.array_arguments import array_on, device_of
from .._arguments.operands import host_integer, host_number
from .._arrays.axes import moveaxis
from .._arrays.broadcasting import common_shape
from .._arrays.conversion import astype
from .._arrays.creation import arange, full
from .._arrays.views import reshape
from .._core import Array, Trace, admit
from .._reductions import reductions
from .._runtime.devices import resolve
from .._runtime.error_modes import unchecked_integers
from .._tracing.wide_integers import require_exact
from .._typing import DType, Operand
from .._ufuncs import where

_POWER_ULPS = 256  # an exponent's few ULP of error grow by the logarithm of the power, which is at most 44


def _device_and_dtype(function: str, device: str | None, **bounds: Operand) -> tuple[str, np.dtype[Any]]:
    """Checks the operands, and gives their device and the inexact dtype that they promote to."""
    if {*map(type, bounds.values())} <= {int, float}:
        return resolve(device), np.dtype(np.float64)
    device = resolve(device_of(bounds.values()) if device is None else device)
    kinds = [
        value
        if type(value) in (int, float, complex)
        else Trace(function, (), device).value(value, name).dtype
        for name, value in bounds.items()
    ]
    return device, np.result_type(*(0.0 if isinstance(kind, int) else kind for kind in kinds), 0.0)


def _count(num: int, function: str) -> int:
    if (num := host_integer(num, function, "num")) < 0:
        raise ValueError(f"{function}: the number of samples must be non-negative, but is {num}")
    return num


def _divided(value: Any, count: int, dtype: np.dtype[Any]) -> Any:
    """NumPy divides a complex number by a real one through its reciprocal."""
    return value * (1 / np.finfo(dtype).dtype.type(count)) if dtype.kind == "c" else value / count


def whole_number(bound: Any) -> int | None:
    """A host scalar's value, if that is a whole number."""
    if isinstance(bound, Array) or np.iscomplexobj(bound):
        return None
    number = host_number(bound, "linspace", "start")
    return int(number) if isinstance(number, int) or number.is_integer() else None


def _fill_exactly(function: str, result: Array, start: int, stop: int, intervals: int) -> Array:
    """The floor of each sample between two integers. Modulo 2**64, no step can lose a digit."""
    whole, part = divmod(stop - start, intervals)
    trace = Trace(function, result.shape, result.device)
    for end in (start, start + (len(result) - 1) * (stop - start) // intervals):
        trace.value(end, "stop", result.dtype)  # refuses one that does not fit
    with unchecked_integers():
        index = trace.value(trace.index(), "num", np.uint64)
        return trace.store(index * (whole % 2**64) + index * part // intervals + start % 2**64, result)


def _linspace(
    function: str,
    bounds: tuple[Any, Any],
    num: int,
    endpoint: bool,
    working: np.dtype[Any],
    dtype: np.dtype[Any],
    device: str,
) -> tuple[Array, Any]:
    """The samples along the first axis, and their step, by NumPy's steps. Host scalars take one pass."""
    start, stop = (
        astype(x, working, copy=False) if isinstance(x, Array) else working.type(x) for x in bounds
    )
    shape = start.shape if start.shape == stop.shape else common_shape(function, [start.shape, stop.shape])
    result = _core.allocate((num, *shape), dtype, device)
    intervals = num - 1 if endpoint else num
    delta = stop - start
    step = _divided(delta, intervals, working) if intervals > 0 else math.nan
    if result.size == 0:
        return result, step

    if dtype.kind in "iu":
        first, last = map(whole_number, bounds)
        if first is not None and last is not None and 0 < intervals < 2**32:
            return _fill_exactly(function, result, first, last, intervals), step
        for bound in bounds:
            if isinstance(bound, Array):
                require_exact(bound, working, function)
    trace = Trace(function, result.shape, device)
    index = (
        trace.value(reshape(arange(num, device=device), (num, *[1] * len(shape))), "num")
        if shape
        else trace.index()
    )
    position = trace.value(index, "num", working)
    if intervals <= 0:
        offset = position * delta
    elif isinstance(step, Array):
        underflows = trace.value(reductions.any(step == 0), "stop")
        offset = where(underflows, _divided(position, intervals, working) * delta, position * step)
    else:
        offset = position * step if step != 0 else _divided(position, intervals, working) * delta
    sample = offset + start
    if endpoint:
        sample = where(index == (num - 1 if num > 1 else -1), stop, sample)
    return trace.store(_ufuncs.floor(sample) if dtype.kind in "iu" else sample, result), step


def _samples(*arguments: Any) -> tuple[Array, Any]:
    with np.errstate(over="ignore", under="ignore"):
        return _core.call_in_ieee_mode(_linspace, *arguments)


def _plain_linspace(start: Any, stop: Any, num: int, dtype: np.dtype[Any], device: str) -> Array | None:
    """`_linspace` from Python numbers to floats, with the endpoint. None if the step is 0 or not finite."""
    start, stop = float(start), float(stop)
    step = (stop - start) / (num - 1)
    if step == 0 or not math.isfinite(step):
        return None
    trace = Trace("linspace", (num,), device)
    index = trace.index()
    sample = where(index == num - 1, stop, index * step + start)
    return trace.store(sample, _core.allocate((num,), dtype, device))


def linspace(
    start: Operand,
    stop: Operand,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`. With `retstep`, also the step.

    Floats have NumPy's bits. An integer `dtype` gives their floors, which, unlike NumPy's, are exact if the
    ends are whole numbers on the host.
    """
    device, working = _device_and_dtype("linspace", device, start=start, stop=stop)
    start, stop = admit(start, "linspace", "start", device), admit(stop, "linspace", "stop", device)
    dtype = working if dtype is None else _core.native_dtype(dtype)
    num = _count(num, "linspace")
    are_numbers = type(start) in (int, float) and type(stop) in (int, float)
    is_plain = are_numbers and num > 1 and endpoint and not retstep and type(axis) is int and axis == 0
    if is_plain and dtype.kind == "f" and not _core.checks_floats():
        plain = _core.call_in_ieee_mode(_plain_linspace, start, stop, num, dtype, device)
        if plain is not None:
            return plain
    samples, step = _samples("linspace", (start, stop), num, endpoint, working, dtype, device)
    samples = samples if type(axis) is int and axis == 0 else moveaxis(samples, 0, axis)
    return (samples, step) if retstep else samples


def _powers_as(powers: Array, dtype: DType | None) -> Array:
    """Cast the powers. For an integer dtype, one within rounding error of a whole number becomes it."""
    if dtype is None:
        return powers
    if _core.native_dtype(dtype).kind not in "iu":
        return astype(powers, dtype, copy=False)
    trace = Trace("logspace")
    power = trace.value(powers, "stop")
    whole = _ufuncs.rint(power)
    is_whole = abs(power - whole) <= abs(power) * (_POWER_ULPS * np.finfo(powers.dtype).eps)
    return trace.evaluate(trace.value(where(is_whole, whole, power), "dtype", dtype))


def logspace(
    start: Operand,
    stop: Operand,
    num: int = 50,
    endpoint: bool = True,
    base: Operand = 10.0,
    dtype: DType | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Array:
    """Values evenly spaced on a log scale: `base` to the powers `linspace(start, stop, num)`.

    Unlike in NumPy, with an integer `dtype` a sample that should be a whole number is never 1 less.
    """
    device, _ = _device_and_dtype("logspace", device, start=start, stop=stop, base=base)
    start, stop, base = (admit(x, "logspace", "start", device) for x in (start, stop, base))
    _, working = _device_and_dtype("logspace", device, start=start, stop=stop)
    num = _count(num, "logspace")
    exponents, _ = _samples("logspace", (start, stop), num, endpoint, working, working, device)
    added = max(getattr(base, "ndim", 0) + 1 - exponents.ndim, 0)
    powers = _ufuncs.power(base, reshape(exponents, (num, *[1] * added, *exponents.shape[1:])))
    return moveaxis(_powers_as(powers, dtype), 0, axis)


def geomspace(
    start: Operand,
    stop: Operand,
    num: int = 50,
    endpoint: bool = True,
    dtype: DType | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Array:
    """`num` values from `start` to `stop`, each a constant multiple of the one before.

    Unlike in NumPy, with an integer `dtype` a sample that should be a whole number is never 1 less.
    """
    device, _ = _device_and_dtype("geomspace", device, start=start, stop=stop)
    start, stop = admit(start, "geomspace", "start", device), admit(stop, "geomspace", "stop", device)
    for bound in (start, stop):
        if reductions.any(bound == 0).item() if isinstance(bound, Array) else bound == 0:
            raise ValueError("geomspace: a geometric sequence cannot include zero")
    first, last = (
        full((), x, float, device=device) if type(x) is int else array_on(device, x, "geomspace", "start")
        for x in (start, stop)
    )
    working = np.result_type(first.dtype, last.dtype, 0.0, _core.native_dtype(dtype))
    num, first, last = _count(num, "geomspace"), astype(first, working), astype(last, working)
    # Rotate both ends until `start` is real and positive, so that negative and complex ends work too.
    turn = _ufuncs.sign(first)
    first, last = first / turn, last / turn
    samples = logspace(_ufuncs.log10(first), _ufuncs.log10(last), num, endpoint)
    samples[:1] = first
    if endpoint and num > 1:
        samples[-1:] = last
    samples *= turn
    return moveaxis(_powers_as(samples, dtype), 0, axis)
