"""`ufunc.at`. Integer updates whose order does not matter are checked first, and then run in parallel."""

import math
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arrays.creation import zeros
from .._core import Array, IntegerOverflowError, Trace, checks_floats, plain_update, ufunc
from .._reductions.integer_totals import carried, halves
from .._runtime.error_modes import (
    UNCHECKED,
    heed_errstate,
    integer_bounds,
    integer_limits,
    unchecked_integers,
)
from .._tracing.passes import anywhere
from .advanced_indexing import Key

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_MOST_SUMMED = 2**30  # int64 holds the sum of this many halves, with room to spare
_FEW_STEPS = 2**13  # taking this many in order costs less than checking them first
_CHECKED_AT_EACH_STEP = {
    *(u.add, u.subtract, u.multiply, u.negative, u.absolute, u.square, u.power, u.gcd, u.lcm),
    *(u.floor_divide, u.remainder, u.fmod, u.reciprocal),
}


def _has_room(parsed: Key, offsets: Array, fall: int, rise: int) -> bool:
    """Whether every selected element could go down by `fall`, or up by `rise`, and still fit."""
    trace, (smallest, largest) = Trace(parsed.function), integer_limits(parsed.view.dtype)
    is_small = parsed.view.size <= offsets.size
    old = trace.value(parsed.view, "a") if is_small else trace.gather(*parsed.aligned(offsets))
    inside = (old >= smallest + fall) & (old <= largest - rise)
    return not anywhere(~inside)


def _compacted(parsed: Key, offsets: Array) -> tuple[Array, Any]:
    """A copy of just the selected elements, and the key that selects them from it in the same way."""
    trace = Trace(parsed.function)
    in_order = trace.sort(trace.value(offsets.reshape(-1), "indices"), False, False)
    trace = Trace(parsed.function)
    ranks = trace.search(trace.value(offsets, "indices"), in_order, False)
    trace = Trace(parsed.function)
    return trace.evaluate(trace.gather(*parsed.aligned(in_order))), (*[slice(None)] * parsed.start, ranks)


def _check_totals(function: str, op: ufunc, x: Array, key: Any, value: Array) -> None:
    """Check that each element's total fits, by summing the high and low halves separately."""
    trace = Trace(function)
    totals = [zeros(x.shape, np.int64, device=x.device) for _ in range(2)]
    for total, half in zip(totals, trace.evaluate_all(*halves(trace.value(value, "b"))), strict=True):
        with unchecked_integers():
            update(function, op, total, key, half, half.dtype)
    trace = Trace(function)
    with unchecked_integers():
        high, low = map(u.add, halves(trace.value(x, "a")), totals)
        high, low = carried(high, low)
    (least_high, least_low), (most_high, most_low) = (divmod(n, 2**32) for n in integer_limits(x.dtype))
    above = (high > least_high) | (high == least_high) & (low >= least_low)
    below = (high < most_high) | (high == most_high) & (low <= most_low)
    trace.check_fit(above & below, x.dtype)
    trace.verify()


def _check_products(function: str, x: Array, key: Any, value: Array) -> None:
    """Check that each product fits. One that wrapped is far from the same product in floats."""
    wrapped, rough = x.copy(), x.astype(np.float64)
    with unchecked_integers(), np.errstate(all="ignore"):
        for product in (wrapped, rough):
            update(function, u.multiply, product, key, value.astype(product.dtype), product.dtype)
    trace = Trace(function)
    gap = abs(trace.value(rough, "a") - trace.value(wrapped, "a", np.float64))
    trace.check_fit(~(gap > 2.0 ** (8 * x.itemsize - 1)), x.dtype)  # NaN is inf times 0
    trace.verify()


def _products_fit(parsed: Key, offsets: Array, value: Array) -> bool:
    """Whether every selected element would fit even if it met every factor but 0."""
    trace, (smallest, largest) = Trace(parsed.function), integer_limits(parsed.view.dtype)
    repeats = math.prod(parsed.result_shape(offsets)) // value.size
    sizes = u.maximum(abs(trace.value(value, "b", np.float64)), 1)
    bits = repeats * trace.reduce(u.log2(sizes), u.add, np.float64, (1 << value.ndim) - 1, False).item()
    if bits >= 64 or (smallest == 0 and value.min().item() < 0):
        return False
    limit = largest // math.ceil(2 ** (bits * 1.001))  # a margin for the logarithms' rounding
    return _has_room(parsed, offsets, max(-limit - smallest, 0), largest - limit)


def _divisors_fit(parsed: Key, offsets: Array, value: Array) -> bool:
    """Whether the magnitude of every value and selected element fits. No common divisor is larger."""
    (smallest, largest), (low, high) = integer_limits(parsed.view.dtype), integer_bounds(value)
    return max(-low, high) <= largest and _has_room(parsed, offsets, int(smallest < 0), 0)


def _as_extreme_of(function: str, op: ufunc, value: Array, dtype: np.dtype[Any]) -> Array:
    """The values in the target's dtype. One that is too extreme for it would win, and so is an error."""
    trace, (smallest, largest) = Trace(function), integer_limits(dtype)
    term, limit = trace.value(value, "b"), smallest if op in (u.maximum, u.fmax) else largest
    return trace.evaluate(trace.value(op(term, dtype.type(limit)), "b", dtype))


def _heed_errstate(function: str, op: ufunc, x: Array, key: Any, value: Array, dtype: np.dtype[Any]) -> None:
    """Run the updates on a copy, so that an error from `np.errstate` comes before any write."""
    trial = x.copy()
    with np.errstate(all="ignore"):
        update(function, op, trial, key, value, dtype)
    heed_errstate(function, trial[key], x[key], value, op=op)


def update(function: str, op: ufunc, x: Array, key: Any, value: Array, dtype: np.dtype[Any]) -> None:
    """Combine each selected element with its value, in `dtype` and in the order of the indices."""
    if dtype is x.dtype and plain_update(function, op, x, key, value):
        return
    parsed = Key(function, x, key)
    offsets = parsed.offsets()
    shape = parsed.result_shape(offsets)
    fitted, trace = parsed.fitted(value, shape), Trace(function)
    if not fitted.size:
        return

    def selection() -> tuple[Array, Any]:
        return (x, key) if x.size <= fitted.size else _compacted(parsed, offsets)

    if x.dtype.kind in "fc" and checks_floats():
        _heed_errstate(function, op, *selection(), value, dtype)
        trace = trace.unchecked()
    checked = x.dtype.kind in "iu" and dtype.kind in "iu" and not UNCHECKED.get()
    can_fail = dtype.kind in "iu" and op in _CHECKED_AT_EACH_STEP and (op is u.power or not UNCHECKED.get())
    if checked and op in (u.minimum, u.maximum, u.fmin, u.fmax) and dtype != x.dtype:
        fitted, dtype = parsed.fitted(_as_extreme_of(function, op, value, x.dtype), shape), x.dtype
    elif checked and op in (u.add, u.subtract) and offsets.size <= _MOST_SUMMED:
        low, high = integer_bounds(value)
        fall, rise = (max(size, 0) * offsets.size for size in ((-low, high) if op is u.add else (high, -low)))
        if not _has_room(parsed, offsets, fall, rise):
            _check_totals(function, op, *selection(), value)
        trace, can_fail = trace.unchecked(), False
    elif checked and op in (u.multiply, u.gcd) and offsets.size > _FEW_STEPS:
        all_fit = _divisors_fit if op is u.gcd else _products_fit
        if all_fit(parsed, offsets, value):
            trace, can_fail = trace.unchecked(), False
    try:
        return parsed.write_in_order(trace, offsets, fitted, dtype, op, can_fail=can_fail)
    except IntegerOverflowError:
        if op is not u.multiply or not checked:
            raise
    _check_products(function, *selection(), value)  # a later factor of 0 or -1 may bring it back
    parsed.write_in_order(Trace(function).unchecked(), offsets, fitted, dtype, op)
