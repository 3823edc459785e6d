"""Partitions. NumPy leaves the order on each side open, but here it is the same on every device."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arguments.operands import as_array
from .._arrays.axes import with_ndim
from .._arrays.conversion import asarray
from .._arrays.creation import full
from .._arrays.views import ravel
from .._core import Array, Trace, plain_sort
from .order_statistics import at_ranks, restored
from .sorts import along_axis, in_place, order_by, refuse_fields, sort_lines

_LONGEST_SORTED = 2**16  # a longer line gets a stable three-way partition about its kth element


def _pivots(function: str, lines: Array, place: int) -> Array:
    """Each line's element of this rank. If that is NaN, the largest number, since NaN sorts last."""
    ranks = full((1,) * (lines.ndim + 1), place, np.int64, device=lines.device)
    found, _ = at_ranks(function, lines, (lines.ndim - 1,), ranks)
    trace = Trace(function)
    return trace.evaluate(restored(trace, found, lines.dtype), True)


def _places(function: str, kth: Any) -> Any:
    given = kth if isinstance(kth, Array) else asarray(kth, device="cpu")
    if given.dtype.kind not in "iu":
        raise TypeError(f"{function}: kth must be integers, not {given.dtype}")
    if given.ndim > 1:
        raise ValueError(f"{function}: kth must have one axis at most, but has shape {given.shape}")
    return ravel(given).tolist()


def _arranger(function: str, kth: Any, kind: str, order: None, gives_order: bool) -> Callable[[Array], Array]:
    refuse_fields(function, order)
    if kind != "introselect":
        raise ValueError(f"{function}: kind must be 'introselect', not {kind!r}")
    places = [kth] if type(kth) is int else _places(function, kth)

    def arrange(lines: Array) -> Array:
        length = lines.shape[-1]
        for place in places if lines.size else ():
            if not -length <= place < length:
                raise ValueError(f"{function}: kth {place} is out of bounds for length {length}")
        if length <= _LONGEST_SORTED or len(places) != 1 or lines.dtype.kind == "c" or not lines.size:
            return order_by(function, [lines]) if gives_order else sort_lines(function, lines)
        trace, pivots = Trace(function), _pivots(function, lines, places[0] % length)
        return trace.sort(trace.value(lines, "a"), False, gives_order, pivots)

    return arrange


def _partitioned(
    function: str, a: Array, kth: Any, axis: int | None, kind: str, order: None, gives_order: bool
) -> Array:
    if type(kth) is int and kind == "introselect" and order is None and a.size <= _LONGEST_SORTED:
        result = plain_sort(function, a, axis, False, gives_order)
        if result is not None and -(length := result.shape[axis or 0]) <= kth < length:
            return result
    return along_axis(function, a, axis, _arranger(function, kth, kind, order, gives_order))


def partition(
    a: Array, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Array:
    """A copy with each `kth` element in its sorted place, none larger before it and none smaller after it.

    Unlike in NumPy, the order on each side is the same on every device.
    """
    a = as_array(a, "partition", "a")
    return _partitioned("partition", a, kth, axis, kind, order, False)


def argpartition(
    a: Array, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Array:
    """The int64 indices that arrange an array as `partition` does."""
    a = with_ndim(as_array(a, "argpartition", "a"), 1)
    return _partitioned("argpartition", a, kth, axis, kind, order, True)


def partition_in_place(
    a: Array, kth: Any, axis: int = -1, kind: str = "introselect", order: None = None
) -> None:
    """Partition the array in place along an axis, as `isobit.partition` does."""
    in_place("partition", a, axis, _arranger("partition", kth, kind, order, False))
