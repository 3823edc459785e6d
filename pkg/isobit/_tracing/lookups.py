"""Indexing inside a fused function."""

import operator
from typing import Any

import numpy as np

from .._arguments.operands import require_plain
from .._core import Array, Trace, Traced

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py


def _items(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def trace_of_key(key: Any) -> Trace | None:
    """The trace of the key's first traced item, if it has one."""
    for item in _items(key):
        if type(item) is Traced:
            return item.trace
    return None


def _is_basic(item: Any) -> bool:
    return item is None or item is ... or isinstance(item, slice)


def _index(item: Any) -> Any:
    """A traced value, a Python int, or one of the items of basic indexing."""
    if _is_basic(item):
        return item
    if isinstance(item, bool | np.bool_) or (type(item) is Traced and item.dtype == bool):
        raise TypeError("a fused function cannot index by a mask: use isobit.where")
    if type(item) is Traced:
        return item
    if isinstance(item, Array | list | tuple | range) or getattr(item, "ndim", 0) > 0:
        raise TypeError(
            "a fused function cannot index by a list, or by an array that it captured or made: "
            "pass the indices as an argument, in an isobit array"
        )
    require_plain(item, "indexing", "key")
    try:
        return operator.index(item)
    except TypeError:
        raise IndexError(f"an index must be an integer, not {type(item).__name__}") from None


def index(trace: Trace, table: Array, key: Any) -> Traced:
    """`table[key]` as a value of the trace: a lookup if each axis has an index, and otherwise a view."""
    items = tuple(map(_index, _items(key)))
    indices = tuple(item for item in items if not _is_basic(item))
    if len(indices) > table.ndim:
        raise IndexError(
            f"too many indices: the array has {table.ndim} axes, but {len(indices)} were indexed"
        )
    is_computed = trace_of_key(indices) is not None
    if len(indices) == table.ndim > 0 and (
        len(items) == table.ndim or (is_computed and _has_bare_ellipsis(items))
    ):
        return _lookup(trace, table, indices)
    if is_computed:
        raise TypeError(
            f"a fused function cannot mix computed indices with slices or None, or leave axes out: give all "
            f"{table.ndim} axes an index, as in t[y, x], or slice first, as in t[1:][y, x]"
        )
    return trace.argument(table[items], "view")


def _has_bare_ellipsis(items: tuple[Any, ...]) -> bool:
    basic = [item for item in items if _is_basic(item)]
    return len(basic) == 1 and basic[0] is ...


def _lookup(trace: Trace, table: Array, indices: tuple[Traced | int, ...]) -> Traced:
    for axis, (item, length) in enumerate(zip(indices, table.shape, strict=True)):
        if isinstance(item, int) and not -length <= item < length:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {length}")
    shapes = [item.shape for item in indices if isinstance(item, Traced)]
    try:
        if len(set(shapes)) > 1:
            np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " ".join(map(str, shapes))
        raise IndexError(f"indices of shapes {listed} could not be broadcast together") from None
    return trace.lookup(table, indices)


def getitem(x: Traced, key: Any) -> Traced:
    table = x._source()
    if table is None:
        raise TypeError(
            "a fused function cannot index a value that it computed: index the operands, "
            "as in a[i] + b[i] for (a + b)[i]"
        )
    return index(x.trace, table, key)
