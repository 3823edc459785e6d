"""Sorts. All are stable: NaN of either sign goes last, the two zeros tie, and elements keep their bits."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import array_list
from .._arguments.operands import as_array, require_target
from .._arrays.axes import with_ndim
from .._arrays.creation import zeros
from .._arrays.views import ravel
from .._core import Array, Trace, allocate, plain_sort
from .._reductions.reductions import any as any_of
from .._typing import Operand


def dense(x: Array, dtype: np.dtype[Any] | None = None) -> Array:
    """`x` in C order and aligned, copied only if it must be."""
    if x._is_c_contiguous and x._address % x.itemsize == 0 and (dtype is None or dtype == x.dtype):
        return x
    trace = Trace("copy")
    return trace.evaluate(trace.value(x, "a", dtype), True)


def byte_offsets(places: Array, stride: int) -> Array:
    """Indices times a stride, unchecked: they are known to be in range, and a check would wait."""
    trace = Trace("take").unchecked()
    return trace.evaluate(trace.value(places, "indices") * stride)


def picked(x: Array, places: Array) -> Array:
    """The elements at these places along the last axis, which are known to be in range."""
    if not x.size or not places.size:
        return zeros((*x.shape[:-1], places.shape[-1]), x.dtype, device=x.device)
    trace = Trace("take")
    return trace.evaluate(trace.gather(x[..., :1], byte_offsets(places, x.strides[-1])), True)


def unsorted(x: Array, order: Array) -> Array:
    """The inverse of `picked`, for places that are a permutation of each line."""
    result, trace = allocate(x.shape, x.dtype, x.device), Trace("put")
    if x.size:
        trace.scatter(trace.value(x, "a"), result[..., :1], byte_offsets(order, result.strides[-1]), 0)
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
    """The order along the last axis by several keys, the primary one last: one stable sort for each."""
    order = None
    for key in (part for given in keys for part in _real_keys(given, descending)):
        trace = Trace(function)
        if order is None or not key.size:
            order = trace.sort(trace.value(key, "a"), descending, True)
        else:
            order = picked(
                order,
                trace.sort(
                    trace.gather(key[..., :1], byte_offsets(order, key.strides[-1])), descending, True
                ),
            )
    assert order is not None
    return order


def sort_lines(function: str, x: Array, descending: bool = False) -> Array:
    """Sorted along the last axis, in C order."""
    if x.dtype.kind == "c":
        return picked(x, order_by(function, [x], descending))
    trace = Trace(function)
    return trace.sort(trace.value(x, "a"), descending, False)


def _moved(x: Array, source: int, destination: int) -> Array:
    """`moveaxis` for axes that are already checked."""
    if x.ndim == 2 and (source - destination) % 2:
        return x.T
    axes = list(range(x.ndim))
    axes.insert(destination % x.ndim, axes.pop(source))
    return x._permuted(axes)


def along_axis(function: str, a: Array, axis: int | None, arrange: Callable[[Array], Array]) -> Array:
    """Applies a function of the last axis to another, or to the flat array. The result is in C order."""
    if axis is None:
        return arrange(ravel(a))
    axis = normalize_axis_index(axis, a.ndim, function)
    if axis == a.ndim - 1:
        return dense(arrange(a))
    return dense(_moved(arrange(_moved(a, axis, -1)), -1, axis))


def in_place(function: str, a: Array, axis: int, arrange: Callable[[Array], Array]) -> None:
    """As `along_axis`, with the result written back."""
    if not require_target(a, function, "a")._writeable:
        raise ValueError(f"{function}: the array is read-only")
    lines = _moved(a, normalize_axis_index(axis, a.ndim, function), -1)
    lines[...] = arrange(lines)


def refuse_fields(function: str, order: None) -> None:
    if order is not None:
        raise ValueError(f"{function}: `order` names fields, and isobit arrays have none: use lexsort")


def _check_options(function: str, kind: str | None, order: None, stable: bool | None) -> None:
    refuse_fields(function, order)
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
    """A copy sorted along an axis, or flattened and sorted if that is None.

    NaN goes last in either direction. Complex numbers go by real part, then by imaginary part.

    Unlike NumPy's, the sort is always stable, whatever `kind` and `stable` say.
    """
    a = as_array(a, "sort", "a")
    _check_options("sort", kind, order, stable)
    if (result := plain_sort("sort", a, axis, descending, False)) is not None:
        return result
    return along_axis("sort", a, axis, lambda lines: sort_lines("sort", lines, descending))


def argsort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The int64 indices that sort an array, as `sort` does.

    Unlike in NumPy, equal elements always stay in their order, whatever `kind` and `stable` say.
    """
    a = with_ndim(as_array(a, "argsort", "a"), 1)
    _check_options("argsort", kind, order, stable)
    if (result := plain_sort("argsort", a, axis, descending, True)) is not None:
        return result
    return along_axis("argsort", a, axis, lambda lines: order_by("argsort", [lines], descending))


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
    _check_options("sort", kind, order, stable)
    in_place("sort", a, axis, lambda lines: sort_lines("sort", lines, descending))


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


def sort_complex(a: Operand) -> Array:
    """The sorted array as complex numbers: by real part, then by imaginary part."""
    a = as_array(a, "sort_complex", "a")
    narrow = a.dtype == np.complex64 or (a.dtype.kind in "iu" and a.dtype.itemsize <= 2)
    return sort(a).astype(np.complex64 if narrow else np.complex128, copy=False)
