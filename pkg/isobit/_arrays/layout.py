"""An array's memory layout: its shape, order and flags, and whether it overlaps another."""

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._arguments.array_arguments import as_arrays
from .._arguments.nested_lists import bounded
from .._arguments.operands import require_array, require_plain
from .._core import Array, Traced, axes_in_order, spans_overlap
from .._publishing import unexported


def axes_to_flatten(a: Array, order: str) -> Sequence[int]:
    """As `axes_in_order`, but in K order a broadcast axis, which has no place in memory, is not moved.

    This is the insertion sort of NumPy's iterator, from the fastest axis on.
    """
    if order != "K" or a._is_c_contiguous or a._is_f_contiguous:
        return axes_in_order(a, order)
    steps = [abs(stride) if length > 1 else 0 for length, stride in zip(a.shape, a.strides, strict=True)]
    axes: list[int] = []
    for axis in reversed(range(a.ndim)):
        place = 0
        for k, other in enumerate(axes):
            if steps[axis] and steps[other]:
                if steps[other] <= steps[axis]:
                    break
                place = k + 1
        axes.insert(place, axis)
    return axes


def has_order(a: Array, order: str) -> bool:
    """Any layout will do for A and K."""
    return a._is_c_contiguous if order == "C" else order != "F" or a._is_f_contiguous


@unexported
class Flags:
    """An array's contiguity and whether it can be written to, by attribute or by NumPy's keys."""

    __slots__ = ("_array",)
    aligned = True

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return self._array._is_c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return self._array._is_f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return self._array._writeable

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array._writeable = value

    contiguous = c_contiguous
    fortran = f_contiguous

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _flag_name(key)))

    def __setitem__(self, key: str, value: bool) -> None:
        if _flag_name(key) != "writeable":
            raise KeyError(f"only the flag WRITEABLE can be set, not {key!r}")
        self.writeable = value

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {getattr(self, name)}\n" for name in _FLAG_LETTERS.values())


_FLAG_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "O": "owndata", "W": "writeable", "A": "aligned"}
_FLAG_KEYS = _FLAG_LETTERS | {
    name.upper(): name for name in (*_FLAG_LETTERS.values(), "contiguous", "fortran", "forc")
}


def _flag_name(key: str) -> str:
    if key not in _FLAG_KEYS:
        raise KeyError(f"unknown flag {key!r}: the flags are {', '.join(_FLAG_KEYS)}")
    return _FLAG_KEYS[key]


def setflags(a: Array, write: bool | None = None) -> None:
    """Allow or forbid assignment through this array and through views made of it from now on."""
    if write is not None:
        a._writeable = write


def _host_stand_in(a: Array) -> Any:
    """A host array at the same addresses, for NumPy's overlap solver. Its elements must never be read."""
    interface = {"shape": a.shape, "strides": a.strides, "typestr": a.dtype.str, "data": (a._address, True)}
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _overlap(function: str, a: object, b: object, max_work: int | None) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):  # only addresses are compared: no data moves
        require_plain(a, function, "a")
        require_plain(b, function, "b")
        if any(isinstance(x, Array) and x.device != "cpu" for x in (a, b)):
            return False
        a, b = (_host_stand_in(x) if isinstance(x, Array) else x for x in (a, b))
        return bool(getattr(np, function)(a, b, max_work))
    (x,), (y,) = as_arrays(function, {"a": a}), as_arrays(function, {"b": b})
    if x.device != y.device or x.size == 0 or y.size == 0:
        return False
    if function == "may_share_memory" and max_work is None:
        return spans_overlap(x, y)
    return bool(getattr(np, function)(_host_stand_in(x), _host_stand_in(y), max_work))


def shares_memory(a: object, b: object, /, max_work: int | None = None) -> bool:
    """Whether two arrays have a byte in common. Either may be a NumPy array."""
    return _overlap("shares_memory", a, b, max_work)


def may_share_memory(a: object, b: object, /, max_work: int | None = None) -> bool:
    """Whether the address ranges of two arrays overlap. They may still have no byte in common.

    Either may be a NumPy array. For a read-only one the answer is True, since it may be what `np.asarray`
    gave for the other: a library that asks in order to write to it then takes a copy of its own.
    """
    overlaps = _overlap("may_share_memory", a, b, max_work)
    return overlaps or any(isinstance(x, np.ndarray) and not x.flags.writeable for x in (a, b))


def _shape(a: Any, depth: int) -> tuple[int, ...]:
    bounded(a, "shape", depth)
    if isinstance(a, list | tuple) and any(isinstance(item, Array | list | tuple) for item in a):
        if len(shapes := {_shape(item, depth + 1) for item in a}) > 1:
            raise ValueError(f"shape: the items of a sequence have different shapes: {sorted(shapes)}")
        return (len(a), *shapes.pop())
    return a.shape if isinstance(a, Array | Traced) else np.shape(a)


def shape(a: Any) -> tuple[int, ...]:
    """The length of each axis. No data moves, so `a` may be on the host."""
    return _shape(a, 0)


def ndim(a: Any) -> int:
    """The number of axes. `a` may be on the host."""
    return len(shape(a))


def size(a: Any, axis: int | Sequence[int] | None = None) -> int:
    """The number of elements, in all or along these axes. `a` may be on the host."""
    lengths = shape(a)
    axes = range(len(lengths)) if axis is None else normalize_axis_tuple(axis, len(lengths), "axis")
    return math.prod(lengths[k] for k in axes)


def isfortran(a: Array) -> bool:
    """Whether the array is contiguous in Fortran order, and not also in C order."""
    a = require_array(a, "isfortran", "a")
    return a._is_f_contiguous and not a._is_c_contiguous
