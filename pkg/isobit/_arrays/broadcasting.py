"""Views that show an element more than once: broadcasts and sliding windows. They are read-only."""

import itertools
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .._arguments.array_arguments import array_list
from .._arguments.operands import as_array, host_integer, require_array
from .._core import IB_MAX_AXES, Array
from .._typing import Operand, Shape


def as_lengths(shape: Any, function: str) -> tuple[int, ...]:
    """A shape argument, an integer or a sequence of them, as a checked tuple."""
    is_many = isinstance(shape, Iterable) and getattr(shape, "ndim", 1) > 0
    given = itertools.islice(shape, IB_MAX_AXES + 1) if is_many else (shape,)
    lengths = tuple([host_integer(length, function, "shape") for length in given])
    if len(lengths) > IB_MAX_AXES:
        raise ValueError(f"{function}: an array has at most {IB_MAX_AXES} dimensions")
    if min(lengths, default=0) < 0:
        raise ValueError(f"{function}: negative dimensions are not allowed, got {lengths}")
    return lengths


def common_shape(function: str, shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, length in enumerate(shape, -len(shape)):
            if result[axis] == 1:
                result[axis] = length
            elif length not in (1, result[axis]):
                listed = ", ".join(map(str, dict.fromkeys(shapes)))
                raise ValueError(f"{function}: shapes {listed} cannot be broadcast together")
    if math.prod(filter(None, result)) > sys.maxsize:
        raise ValueError(f"{function}: an array of shape {tuple(result)} is too big to address")
    return tuple(result)


def broadcast_shapes(*args: Shape) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    return common_shape("broadcast_shapes", [as_lengths(shape, "broadcast_shapes") for shape in args])


def stretched(a: Array, shape: tuple[int, ...], function: str) -> Array:
    """`a` broadcast to `shape`. An error names `function`."""
    added = len(shape) - a.ndim
    if added < 0 or any(old not in (1, new) for old, new in zip(a.shape, shape[added:], strict=True)):
        raise ValueError(f"{function}: could not broadcast shape {a.shape} to {shape}")
    strides = [stride if length != 1 else 0 for length, stride in zip(a.shape, a.strides, strict=True)]
    return a._strided(shape, [0] * added + strides)


def broadcast_to(array: Operand, shape: Shape, subok: bool = False) -> Array:
    """A read-only view of the array, broadcast to `shape`."""
    array = as_array(array, "broadcast_to", "array")
    return stretched(array, as_lengths(shape, "broadcast_to"), "broadcast_to")._readonly()


def broadcast_arrays(*args: Operand, subok: bool = False) -> tuple[Array, ...]:
    """Views of the arrays, broadcast to one shape.

    Unlike NumPy's, a view that repeats elements is always read-only.
    """
    arrays = array_list(args, "broadcast_arrays", "args")
    shape = common_shape("broadcast_arrays", [a.shape for a in arrays])
    return tuple(a if a.shape == shape else stretched(a, shape, "broadcast_arrays") for a in arrays)


class broadcast:
    """The `shape`, `size` and `ndim` that arrays broadcast to, and the broadcast views as `values`.

    Unlike NumPy's, it is no iterator.
    """

    def __init__(self, *arrays: Operand) -> None:
        given = array_list(arrays, "broadcast", "arrays")
        self.shape = common_shape("broadcast", [a.shape for a in given])
        self.values = broadcast_arrays(*given)
        self.size, self.numiter = math.prod(self.shape), len(given)
        self.ndim = self.nd = len(self.shape)


def sliding_window_view(
    x: Operand,
    window_shape: Shape,
    axis: int | Sequence[int] | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A read-only view of every window of this shape, with the window's axes last.

    Unlike NumPy's, windows that overlap cannot be made writeable: that is a ValueError.
    """
    x = as_array(x, "sliding_window_view", "x")
    window = as_lengths(window_shape, "sliding_window_view")
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, "axis", allow_duplicate=True)
    if len(window) != len(axes):
        raise ValueError(f"sliding_window_view: got {len(window)} window lengths for {len(axes)} axes")
    positions = list(x.shape)
    for k, length in zip(axes, window, strict=True):
        if length > positions[k]:
            raise ValueError(f"sliding_window_view: window {window} is larger than the array {x.shape}")
        positions[k] -= length - 1
    view = x._strided((*positions, *window), (*x.strides, *(x.strides[k] for k in axes)))
    if writeable and x._writeable and not view._writeable:
        raise ValueError("sliding_window_view: windows that overlap cannot be writeable")
    return view if writeable else view._readonly()


def as_strided(
    x: Array,
    shape: Shape | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view of `x` with the given shape and strides in bytes.

    Unlike in NumPy, a view that reaches beyond the memory that `x` spans is a ValueError, and one whose
    elements overlap is read-only.
    """
    x = require_array(x, "as_strided", "x")
    lengths = x.shape if shape is None else as_lengths(shape, "as_strided")
    view = x._strided(lengths, x.strides if strides is None else strides)
    return view if writeable else view._readonly()
