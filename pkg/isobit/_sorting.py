"""Sorts. All are stable: NaN of either sign goes last, the two zeros tie, and elements keep their bits."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _ufuncs as u
from ._assembly import array_list
from ._axes import moveaxis
from ._core import Array, Trace, allocate
from ._creation import zeros
from ._ingest import asarray
from ._operands import as_array, require_array
from ._reductions import any as any_of
from ._views import ravel


def dense(x: Array, dtype: np.dtype[Any] | None = None) -> Array:
    """`x` in C order, copied only if it must be."""
    if x.flags.c_contiguous and (dtype is None or dtype == x.dtype):
        return x
    trace = Trace("copy")
    return trace.evaluate(trace.value(x, "a", dtype), True)


def picked(x: Array, places: Array) -> Array:
    """The elements at these places along the last axis, which are known to be in range."""
    if not x.size or not places.size:
        return zeros((*x.shape[:-1], places.shape[-1]), x.dtype, device=x.device)
    trace = Trace("take")
    return trace.evaluate(trace.gather(x[..., :1], places * x.strides[-1]), True)


def unsorted(x: Array, order: Array) -> Array:
    """The inverse of `picked`, for places that are a permutation of each lane."""
    result, trace = allocate(x.shape, x.dtype, x.device), Trace("put")
    if x.size:
        trace.scatter(trace.value(x, "a"), result[..., :1], order * result.strides[-1], 0)
    return result


def _real_keys(x: Array, descending: bool) -> list[Array]:
    """Real arrays that order `x`, the one that matters most last."""
    if x.dtype.kind != "c":
        return [x]
    if not any_of(u.isnan(x)).item():
        return [x.imag, x.real]
    trace = Trace("sort")
    re, im = (trace.value(u.isnan(trace.value(part, "a")), "a", np.int8) for part in (x.real, x.imag))
    return [x.imag, x.real, trace.evaluate((re * 2 + im) * (-1 if descending else 1))]


def order_by(function: str, keys: Sequence[Array], descending: bool = False) -> Array:
    """The order along the last axis by several keys, the one that matters most last."""
    order = None
    for key in (part for given in keys for part in _real_keys(given, descending)):
        trace = Trace(function)
        if order is None or not key.size:
            order = trace.sort(trace.value(key, "a"), descending, True)
        else:
            order = picked(
                order, trace.sort(trace.gather(key[..., :1], order * key.strides[-1]), descending, True)
            )
    assert order is not None
    return order


def sort_lanes(function: str, x: Array, descending: bool = False) -> Array:
    """Sorted along the last axis, in C order."""
    if x.dtype.kind == "c":
        return picked(x, order_by(function, [x], descending))
    trace = Trace(function)
    return trace.sort(trace.value(x, "a"), descending, False)


def _moved(x: Array, source: int, destination: int) -> Array:
    return x if source % x.ndim == destination % x.ndim else moveaxis(x, source, destination)


def _along(function: str, a: Array, axis: int | None, descending: bool, gives_order: bool) -> Array:
    a = as_array(a, function, "a")
    if axis is None or (gives_order and not a.ndim):
        a, axis = ravel(a), axis or 0
    axis = normalize_axis_index(axis, a.ndim, function)
    lanes = _moved(a, axis, -1)
    result = (
        order_by(function, [lanes], descending) if gives_order else sort_lanes(function, lanes, descending)
    )
    return result if axis == a.ndim - 1 else dense(moveaxis(result, -1, axis))


def _check_options(function: str, a: Array, kind: str | None, order: None, stable: bool | None) -> None:
    as_array(a, function, "a")
    if order is not None:
        raise ValueError(f"{function}: `order` names fields, and isobit arrays have none: use lexsort")
    if kind is not None and stable is not None:
        raise ValueError(f"{function}: give `kind` or `stable`, not both")
    if kind is not None and not (isinstance(kind, str) and kind[:1].lower() in ("q", "m", "h", "s")):
        raise ValueError(
            f"{function}: kind must be 'quicksort', 'mergesort', 'heapsort' or 'stable', not {kind!r}"
        )


def sort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy sorted along an axis, or flat if that is None. It is stable whatever `kind` and `stable` say.

    NaN goes last in either direction. Complex numbers go by real part, then by imaginary part.
    """
    _check_options("sort", a, kind, order, stable)
    return _along("sort", a, axis, descending, False)


def argsort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The int64 indices that sort an array, as `sort` does. Equal elements stay in their order."""
    _check_options("argsort", a, kind, order, stable)
    return _along("argsort", a, axis, descending, True)


def _require_writeable(function: str, a: Array) -> None:
    if not require_array(a, function, "a")._writeable:
        raise ValueError(f"{function}: the array is read-only")


def sort_in_place(
    a: Array,
    axis: int = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> None:
    """Sort the array in place along an axis, as `isobit.sort` does."""
    _require_writeable("sort", a)
    _check_options("sort", a, kind, order, stable)
    lanes = _moved(a, normalize_axis_index(axis, a.ndim, "sort"), -1)
    lanes[...] = sort_lanes("sort", lanes, descending)


def lexsort(keys: Any, axis: int = -1) -> Array:
    """The indices that sort by several keys of one shape. The last key matters most."""
    arrays = array_list(keys, "lexsort", "keys")
    if not arrays:
        raise TypeError("lexsort: there must be at least one key")
    if any(key.shape != arrays[0].shape for key in arrays):
        raise ValueError(f"lexsort: the keys must have one shape, but have {[key.shape for key in arrays]}")
    if not arrays[0].ndim and axis in (0, -1):
        return zeros((), np.int64, device=arrays[0].device)
    axis = normalize_axis_index(axis, arrays[0].ndim, "lexsort")
    return dense(_moved(order_by("lexsort", [_moved(key, axis, -1) for key in arrays]), -1, axis))


def _check_partition(function: str, a: Array, kth: Any, axis: int | None, kind: str, order: None) -> None:
    a = as_array(a, function, "a")
    _check_options(function, a, None, order, None)
    if kind != "introselect":
        raise ValueError(f"{function}: kind must be 'introselect', not {kind!r}")
    length = a.size if axis is None or not a.ndim else a.shape[normalize_axis_index(axis, a.ndim, function)]
    places = asarray(kth, device="cpu") if not isinstance(kth, Array) else kth
    if places.dtype.kind not in "iu":
        raise TypeError(f"{function}: kth must be integers, not {places.dtype}")
    if places.ndim > 1:
        raise ValueError(f"{function}: kth must have one axis at most, but has shape {places.shape}")
    for place in map(operator.index, ravel(places).tolist()):
        if a.size and not -length <= place < length:
            raise ValueError(f"{function}: kth {place} is out of bounds for length {length}")


def partition(
    a: Array, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Array:
    """A copy with each `kth` element in its sorted place, and none larger before it. It is fully sorted."""
    _check_partition("partition", a, kth, axis, kind, order)
    return _along("partition", a, axis, False, False)


def argpartition(
    a: Array, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Array:
    """The indices that partition an array. They are those of `argsort`."""
    _check_partition("argpartition", a, kth, axis, kind, order)
    return _along("argpartition", a, axis, False, True)


def partition_in_place(
    a: Array, kth: Any, axis: int = -1, kind: str = "introselect", order: None = None
) -> None:
    """Partition the array in place along an axis, as `isobit.partition` does."""
    _require_writeable("partition", a)
    _check_partition("partition", a, kth, axis, kind, order)
    sort_in_place(a, axis)
