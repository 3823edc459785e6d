"""Uniform draws between bounds. Scalar bounds are checked on the host, and arrays in the pass."""

import math
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._core import Array, Trace, Traced
from .._runtime.error_modes import integer_limits
from .._typing import Operand
from ._draws import Draw, Number, Parameter, cast, working_type


def whole(name: str, argument: str, number: Number, dtype: np.dtype[Any]) -> int:
    if isinstance(number, float) and not number.is_integer():
        raise ValueError(
            f"{name}: {argument} = {number} is not a whole number, so {dtype} cannot hold that range"
        )
    return int(number)


def traced_whole(trace: Trace, array: Array, argument: str, least: int, most: int) -> tuple[Traced, Traced]:
    """An array of any real dtype as integers, and whether each is a whole number from `least` to `most`.

    A float of 2^63 or more comes wrapped into int64, so `most` may be as much as 2^64.
    """
    x = trace.value(array, argument, np.uint8 if array.dtype.kind == "b" else None)
    if x.dtype.kind != "f":
        smallest, largest = integer_limits(x.dtype)
        return x, (x >= max(least, smallest)) & (x <= min(most, largest))
    x = cast(x, np.float64)
    below = float(most) > most
    holds = (x >= least) & (x < float(most) if below else x <= float(most)) & (u.floor(x) == x)
    return cast(u.where(holds, u.where(x < 2.0**63, x, x - 2.0**64), 0), np.int64), holds


def _integer_range(
    name: str, low: Number, high: Number, endpoint: bool, dtype: np.dtype[Any]
) -> tuple[int, int]:
    """The first and last value."""
    first, last = whole(name, "low", low, dtype), whole(name, "high", high, dtype) - (not endpoint)
    smallest, largest = integer_limits(dtype)
    if smallest == 0 and (first < 0 or last < -1):
        raise ValueError(f"{name}: a bound is negative, but {dtype} is unsigned and cannot hold that range")
    if first > last:
        raise ValueError(f"{name}: the range is empty: low must be below high")
    if first < smallest or last > largest:
        raise ValueError(
            f"{name}: {dtype} cannot hold the range {first} to {last}: it holds {smallest} to {largest}"
        )
    return first, last


def _traced_integer_range(
    trace: Trace, name: str, low: Number | Array, high: Number | Array, endpoint: bool, dtype: np.dtype[Any]
) -> tuple[Traced, Traced, Traced]:
    """The first value and the distance to the last, both unsigned and wrapped, and whether they are good."""
    smallest, largest = integer_limits(dtype)
    unsigned = np.dtype(np.uint64 if dtype.itemsize == 8 else np.uint32)

    def place(bound: Number | Array, argument: str, past: int) -> tuple[Traced, Any]:
        """How far `bound - past` is above the dtype's smallest value, and whether the dtype holds it."""
        least, wrap = smallest + past, 2 ** (8 * unsigned.itemsize)
        if isinstance(bound, Array):
            x, holds = traced_whole(trace, bound, argument, least, largest + past)
            return cast(x, unsigned) - least % wrap, holds
        number = whole(name, argument, bound, dtype)
        return trace.value((number - least) % wrap, argument, unsigned), least <= number <= largest + past

    (first, first_holds), (last, last_holds) = place(low, "low", 0), place(high, "high", int(not endpoint))
    return first - abs(smallest), last - first, (first <= last) & first_holds & last_holds


def integers(draw: Draw, low: Operand, high: Operand, endpoint: bool, dtype: np.dtype[Any]) -> Array:
    """Lemire's method. The sampler takes the span, and the threshold below which it rejects."""
    name, start, end = draw.name, draw.operand(low, "low"), draw.operand(high, "high")
    first: Parameter
    if isinstance(start, Array) or isinstance(end, Array):
        first, span, holds = _traced_integer_range(draw.trace, name, start, end, endpoint, dtype)
        draw.require(
            holds,
            lambda trace, *bounds: _traced_integer_range(trace, name, bounds[0], bounds[1], endpoint, dtype)[
                2
            ],
            lambda start, end: _integer_range(name, start, end, endpoint, dtype),
            start,
            end,
        )
        drawn = draw.sample(f"up_to_u{8 * span.dtype.itemsize}", span, ~span % u.maximum(span + 1, 1))
    else:
        takes_none = start == end and 0 in draw.trace.shape  # which an empty range allows
        first, last = _integer_range(name, start, end, endpoint or takes_none, dtype)
        bits = 32 if last - first < 2**32 else 64
        drawn = draw.sample(f"up_to_u{bits}", last - first, 2**bits % (last - first + 1))
    return draw.run(cast(drawn, dtype) + draw.trace.value(first, "low", dtype))  # wraps into range


def _float_range(low: Number, high: Number, dtype: np.dtype[Any]) -> tuple[float, float, float, int]:
    """A sampler's first value, span and last value, and a factor for a span that would overflow."""
    largest = float(np.finfo(dtype).max)
    if not (abs(low) <= largest and abs(high) <= largest):
        raise ValueError(f"uniform: {dtype} cannot hold the range {low} to {high}: it ends at ±{largest}")
    if low > high:
        raise ValueError(f"uniform: low = {low} is above high = {high}")
    start, end = dtype.type(float(low)), dtype.type(float(high))
    if low == high:
        return float(start), 0.0, float(end), 1
    with np.errstate(all="ignore"):
        first = float(np.nextafter(start, dtype.type(math.inf)) if float(start) < low else start)
        last = float(end if float(end) < high else np.nextafter(end, dtype.type(-math.inf)))
    if first > last:
        raise ValueError(
            f"uniform: {dtype} cannot hold the range {low} to {high}: it has no value in between"
        )
    if dtype != np.float16 and high - first > largest:
        return first / 2, high / 2 - first / 2, last / 2, 2
    return first, high - first, last, 1


def _traced_float_range(
    trace: Trace, bounds: tuple[Number | Array, ...], dtype: np.dtype[Any]
) -> tuple[Traced, ...]:
    """As `_float_range`, and then whether the range is good."""
    low, high = trace.value(bounds[0], "low", np.float64), trace.value(bounds[1], "high", np.float64)
    start, end, equal = cast(low, dtype), cast(high, dtype), low == high
    first = u.where((start < low) & ~equal, u.nextafter(start, math.inf), start)
    last = u.where((end < high) | equal, end, u.nextafter(end, -math.inf))
    first, last = cast(first, np.float64), cast(last, np.float64)
    largest = float(np.finfo(dtype).max)
    holds = (low >= -largest) & (low <= high) & (high <= largest) & (first <= last)
    top, working = u.where(equal, first, high), working_type(dtype)
    shrink = u.where(top - first > float(np.finfo(working).max), 0.5, 1.0)
    return first * shrink, top * shrink - first * shrink, last * shrink, cast(1 / shrink, dtype), holds


def floats(draw: Draw, low: Operand, high: Operand, dtype: np.dtype[Any], out: Array | None = None) -> Array:
    start, end = draw.operand(low, "low"), draw.operand(high, "high")
    parameters: list[Parameter]
    if isinstance(start, Array) or isinstance(end, Array):
        *parameters, holds = _traced_float_range(draw.trace, (start, end), dtype)
        draw.require(
            holds,
            lambda trace, *bounds: _traced_float_range(trace, bounds, dtype)[-1],
            lambda start, end: _float_range(start, end, dtype),
            start,
            end,
        )
    else:
        parameters = list(_core.call_in_ieee_mode(_float_range, start, end, dtype))
    factor = parameters.pop()
    drawn = draw.sample(f"between_f{8 * dtype.itemsize}", *parameters)
    return draw.run(drawn * factor if isinstance(factor, Traced) or factor != 1 else drawn, out)


def trials(draw: Draw, n: Operand) -> Parameter:
    """The number of trials of a binomial, as a Python int or as int64."""
    operand, most = draw.operand(n, "n"), 2**63 - 1

    def checked(number: Number) -> int:
        if not (0 <= number <= most and number == int(number)):
            raise ValueError(f"{draw.name}: n must be a whole number from 0 to 2**63 - 1, got {number}")
        return int(number)

    if not isinstance(operand, Array):
        return checked(operand)
    count, holds = traced_whole(draw.trace, operand, "n", 0, most)
    draw.require(holds, lambda trace, x: traced_whole(trace, x, "n", 0, most)[1], checked, operand)
    return u.where(holds, cast(count, np.int64), 0)


def binomial(draw: Draw, n: Parameter, p: Parameter) -> Traced:
    return draw.sample("binomial", n & -1024, n & 1023, p)  # each part of n fits a float
