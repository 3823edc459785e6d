"""Where values go among sorted ones, in the order of `sort`."""

from typing import Any, Literal

import numpy as np

from . import _ufuncs as u
from ._assembly import array_on, as_arrays, device_of
from ._core import Array, Trace
from ._indexing import Axis, checked_offsets
from ._ingest import asarray
from ._joining import concatenate
from ._operands import is_foreign_gpu_array, require_real
from ._reductions import any as any_of
from ._scans import cumsum
from ._sorting import dense, order_by, picked, unsorted
from ._typing import Operand
from ._views import ravel


def parameter_array(value: Any, device: str, function: str, argument: str) -> Array:
    """A small parameter, which is welcome from the host, as an array of this device."""
    if isinstance(value, Array) or is_foreign_gpu_array(value):
        return array_on(device, value, function, argument)
    try:
        return asarray(value, device=device)
    except TypeError as error:
        raise TypeError(f"{function}: argument '{argument}': {error}") from None


def _merged_places(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """For values with no single key: a stable sort of both together puts each among the table's."""
    parts = [table, ravel(x)] if after_ties else [ravel(x), table]
    order = order_by(function, [concatenate(parts)])
    before = unsorted(cumsum(order < table.size if after_ties else order >= x.size), order)
    return (before[table.size :] if after_ties else before[: x.size]).reshape(x.shape)


def places(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """For each element, how many of a sorted 1-D table come before it, in the dtype that both promote to."""
    dtype = np.promote_types(table.dtype, x.dtype)
    if dtype.kind == "c":
        return _merged_places(function, table, x, after_ties)
    dtype = np.dtype(np.uint8) if dtype.kind == "b" else dtype
    trace = Trace(function)
    return trace.search(trace.value(x, "v", dtype), dense(table, dtype), after_ties)


def _exact_places(function: str, table: Array, x: Array, after_ties: bool) -> Array:
    """As `places`, but uint64 and signed integers do not meet in float64, which would round identifiers."""
    if {table.dtype.kind, x.dtype.kind} != {"i", "u"} or np.uint64 not in (table.dtype, x.dtype):
        return places(function, table, x, after_ties)
    signed = table.dtype.kind == "i"
    found = places(function, table, x.astype(np.int64 if signed else np.uint64), after_ties)
    return u.where(x >= 2**63, table.size, found) if signed else u.where(x < 0, 0, found)


def _arranged(a: Array, sorter: Any) -> Array:
    order = parameter_array(sorter, a.device, "searchsorted", "sorter")
    if order.dtype.kind not in "iu" and order.size:
        raise TypeError(f"searchsorted: `sorter` must be integers, not {order.dtype}")
    if order.shape != a.shape:
        raise ValueError(f"searchsorted: `sorter` has shape {order.shape}, but the array has {a.shape}")
    if not a.size:
        return a
    try:
        checked = checked_offsets("searchsorted", [Axis(order.astype(np.uint64), 0, a.size, 1)], [])
    except IndexError:
        raise ValueError(f"searchsorted: an index in `sorter` is out of range for length {a.size}") from None
    return picked(a, checked)


def searchsorted(a: Array, v: Operand, side: Literal["left", "right"] = "left", sorter: Any = None) -> Array:
    """The int64 index at which each of `v` would be inserted into the sorted 1-D array `a`.

    It goes to that `side` of any equal elements. `sorter` holds the indices that sort an unsorted `a`.
    """
    a, v = as_arrays("searchsorted", {"a": a, "v": v})
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    if a.ndim != 1:
        raise ValueError(f"searchsorted: the sorted array must have 1 axis, but has shape {a.shape}")
    return _exact_places("searchsorted", a if sorter is None else _arranged(a, sorter), v, side == "right")


def _ever_before(first: Array, second: Array) -> bool:
    """Whether any element sorts before its counterpart."""
    trace = Trace("digitize")
    a, b = trace.value(first, "bins"), trace.value(second, "bins")
    return bool(any_of(trace.evaluate((a == a) & ~(a >= b))).item())


def digitize(x: Operand, bins: Any, right: bool = False) -> Array:
    """The int64 number of each element's bin, for edges that rise or that fall.

    A bin holds its smaller edge, or with `right` its larger one. Bin 0 lies before the first edge.
    """
    x = require_real(array_on(device_of([x, bins]), x, "digitize", "x"), "digitize", "x")
    edges = require_real(parameter_array(bins, x.device, "digitize", "bins"), "digitize", "bins")
    if edges.ndim != 1:
        raise ValueError(f"digitize: `bins` must have 1 axis, but has shape {edges.shape}")
    if not _ever_before(edges[1:], edges[:-1]):
        return _exact_places("digitize", edges, x, not right)
    if _ever_before(edges[:-1], edges[1:]):
        raise ValueError("digitize: bins must be monotonically increasing or decreasing")
    return edges.size - _exact_places("digitize", edges[::-1], x, not right)
