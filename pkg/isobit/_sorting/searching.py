"""Where values go among sorted ones, in the order of `sort`."""

import math
from typing import Any, Literal

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on, as_arrays, device_of
from .._arguments.operands import is_foreign_gpu_array, require_real
from .._arrays.conversion import asarray
from .._arrays.joining import concatenate
from .._arrays.views import ravel
from .._core import Array, Trace, Traced
from .._reductions.scans import cumsum
from .._runtime.error_modes import unchecked_integers
from .._tracing.passes import anywhere
from .._tracing.wide_integers import promotion_may_round, require_exact, split
from .._typing import Operand
from .sorts import dense, order_by, picked, unsorted


def parameter_array(value: Any, device: str, function: str, argument: str) -> Array:
    """A small parameter, which may be host data, as an array on this device."""
    if isinstance(value, Array) or is_foreign_gpu_array(value):
        return array_on(device, value, function, argument)
    try:
        return asarray(value, device=device)
    except TypeError as error:
        raise TypeError(f"{function}: argument '{argument}': {error}") from None


def _merged_places(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """For complex values, which have no single key: a stable sort of the table and `x` together."""
    parts = [table, ravel(x)] if after_ties else [ravel(x), table]
    order = order_by(function, [concatenate(parts)])
    before = unsorted(cumsum(order < table.size if after_ties else order >= x.size), order)
    return (before[table.size :] if after_ties else before[: x.size]).reshape(x.shape)


def outside(x: Traced, dtype: np.dtype[Any]) -> tuple[Traced, Traced]:
    """Whether whole numbers lie below an integer dtype's range, and whether above it, as NaN does."""
    info = np.iinfo(dtype)
    return x < info.min, ~(x < info.max + 1)


def _places_among_integers(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """Round each value to the table's dtype, in the direction that keeps its place in the table."""

    def whole(trace: Trace) -> Traced:
        if x.dtype.kind != "f":
            return trace.value(x, "v")
        return (u.floor if after_ties else u.ceil)(trace.value(x, "v", np.float64))

    value = whole(trace := Trace(function).unchecked())
    key = u.where(u.logical_or(*outside(value, table.dtype)), 0, value)
    found = trace.search(trace.value(key, "v", table.dtype), dense(table), after_ties)
    below, above = outside(whole(trace := Trace(function)), table.dtype)
    return trace.store(u.where(above, table.size, u.where(below, 0, trace.value(found, "v"))), found)


def _places_among_floats(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """Round each 64-bit integer to float64, in the direction that keeps its place in the table."""
    trace, direction = Trace(function), -math.inf if after_ties else math.inf
    nearest, rest = split(trace.value(x, "v"))
    key = u.where(rest < 0 if after_ties else rest > 0, u.nextafter(nearest, direction), nearest)
    return trace.search(key, dense(table, key.dtype), after_ties)


def places(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """Binary search: how many items of a sorted 1-D table precede each element. Dtypes compare exactly."""
    dtype = np.promote_types(table.dtype, x.dtype)
    if dtype.kind == "c":
        table, x = require_exact(table, dtype, function), require_exact(x, dtype, function)
        return _merged_places(function, table, x, after_ties)
    if promotion_may_round(table.dtype, x.dtype):
        search = _places_among_floats if table.dtype.kind == "f" else _places_among_integers
        return search(function, table, x, after_ties)
    dtype = np.dtype(np.uint8) if dtype.kind == "b" else dtype
    trace = Trace(function)
    return trace.search(trace.value(x, "v", dtype), dense(table, dtype), after_ties)


def is_sorted(function: str, a: Array) -> bool:
    """Whether a 1-D array is in the order of `sort`, with any NaN last. It waits for the device."""
    if a.size < 2:
        return True
    if a.dtype.kind == "c":
        return is_sorted(function, order_by(function, [a]))
    trace = Trace(function)
    value, before = trace.value(a[1:], "a"), trace.value(a[:-1], "a")
    in_order = (value >= before) | u.isnan(value) if a.dtype.kind == "f" else value >= before
    return not anywhere(~in_order)


def _arranged(a: Array, sorter: Any) -> Array:
    order = parameter_array(sorter, a.device, "searchsorted", "sorter")
    if order.dtype.kind not in "iu" and order.size:
        raise TypeError(f"searchsorted: `sorter` must be integers, not {order.dtype}")
    if order.shape != a.shape:
        raise ValueError(f"searchsorted: `sorter` has shape {order.shape}, but the array has {a.shape}")
    if not a.size:
        return a
    if order.min().item() < 0 or order.max().item() >= a.size:
        raise ValueError(f"searchsorted: an index in `sorter` is out of range for length {a.size}")
    return picked(a, order.astype(np.int64, copy=False))


def searchsorted(a: Array, v: Operand, side: Literal["left", "right"] = "left", sorter: Any = None) -> Array:
    """The int64 index at which each of `v` would be inserted into the sorted 1-D array `a`.

    It goes to that `side` of any equal elements. `sorter` holds the indices that sort an unsorted `a`.

    Unlike in NumPy, an `a` that is not sorted is a ValueError. Each call checks the order, so search for many
    values at once. 64-bit integers are compared exactly with any other dtype.
    """
    a, v = as_arrays("searchsorted", {"a": a, "v": v})
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    if a.ndim != 1:
        raise ValueError(f"searchsorted: the sorted array must have 1 axis, but has shape {a.shape}")
    table = a if sorter is None else _arranged(a, sorter)
    if not is_sorted("searchsorted", table):
        given = "the array is not" if sorter is None else "`sorter` does not put the array"
        raise ValueError(
            f"searchsorted: {given} in rising order, with any NaN last. Sort it, or pass sorter=a.argsort()"
        )
    return places("searchsorted", table, v, side == "right")


def digitize(x: Operand, bins: Any, right: bool = False) -> Array:
    """The int64 number of each element's bin, for edges that rise or that fall.

    A bin holds its smaller edge, or with `right` its larger one. Bin 0 lies before the first edge.

    Unlike in NumPy, a NaN among the `bins` is the largest edge.
    """
    x = require_real(array_on(device_of([x, bins]), x, "digitize", "x"), "digitize", "x")
    edges = require_real(parameter_array(bins, x.device, "digitize", "bins"), "digitize", "bins")
    if edges.ndim != 1:
        raise ValueError(f"digitize: `bins` must have 1 axis, but has shape {edges.shape}")
    if is_sorted("digitize", edges):
        return places("digitize", edges, x, not right)
    if not is_sorted("digitize", edges[::-1]):
        raise ValueError("digitize: bins must be monotonically increasing or decreasing")
    with unchecked_integers():
        return edges.size - places("digitize", edges[::-1], x, not right)
