"""Copies in which the elements repeat or wrap around."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _core
from .._arguments.array_arguments import assign, with_length
from .._arguments.nested_lists import bounded
from .._arguments.operands import as_array, host_integer, require_plain
from .._arrays.axes import with_ndim
from .._arrays.broadcasting import as_lengths
from .._arrays.creation import zeros
from .._arrays.views import ravel, reshape
from .._core import Array, allocate_for
from .._typing import Operand, Shape
from .take_put import repeat_each

_AXES_PER_PASS = 3  # a pass that rolls n axes copies 2^n blocks


def _rolled(a: Array, shifts: list[tuple[int, int]]) -> Array:
    moves = [[(slice(None), slice(None))]] * a.ndim
    for axis, shift in shifts:
        moves[axis] = [(slice(-shift), slice(shift, None)), (slice(-shift, None), slice(shift))]
    result = allocate_for([a], a.shape, a.dtype)
    for block in itertools.product(*moves):
        result[(*(target for _, target in block), ...)] = a[(*(source for source, _ in block), ...)]
    return result


def roll(a: Operand, shift: int | Sequence[int], axis: int | Sequence[int] | None = None) -> Array:
    """A copy with the elements shifted circularly along axes, or along the flat array.

    A fractional shift is a ValueError, where NumPy truncates it. A device array of shifts is read back to the
    host.
    """
    a = as_array(a, "roll", "a")
    if axis is None:
        return reshape(roll(ravel(a), shift, 0), a.shape)
    if type(shift) is int and type(axis) is int:
        axis = normalize_axis_index(axis, a.ndim, "axis")
        shift %= a.shape[axis] or 1
        return _rolled(a, [(axis, shift)] if shift else [])
    axes = normalize_axis_tuple(axis, a.ndim, "axis", allow_duplicate=True)
    require_plain(shift, "roll", "shift")
    given = np.array(shift.tolist() if isinstance(shift, Array) else _host_shifts(shift), object, ndmin=1)
    if given.ndim > 1 or (len(given) != len(axes) and 1 not in (len(given), len(axes))):
        raise ValueError(f"roll: shifts of shape {given.shape} do not match {len(axes)} axes")
    totals = dict.fromkeys(axes, 0)
    for amount, k in np.broadcast(given, axes):
        if int(amount) != amount:
            raise ValueError(
                f"roll: a shift must be whole, not {amount!r}. Round it, or use isobit.image.shift"
            )
        totals[k] = (totals[k] + int(amount)) % max(a.shape[k], 1)
    shifts = [(k, amount) for k, amount in totals.items() if amount]
    for first in range(0, max(len(shifts), 1), _AXES_PER_PASS):
        a = _rolled(a, shifts[first : first + _AXES_PER_PASS])
    return a


def _host_shifts(shift: Any) -> Any:
    """Shifts may be 0-d device arrays, as from `argmax`."""
    if isinstance(shift, list | tuple):
        return bounded([x.tolist() if isinstance(x, Array) else x for x in shift], "roll")
    return bounded(shift, "roll")


def _strided_copy(a: Array, shape: Sequence[int], walk: list[tuple[int, int]]) -> Array:
    """A new array of the elements that nested loops over `a` visit. Each loop is (length, stride)."""
    result = _core.allocate(shape, a.dtype, a.device)
    if result.size:
        lengths = [length for length, _ in walk if length != 1]
        strides = [stride for length, stride in walk if length != 1]
        result._reshape(lengths, False)[...] = a._strided(lengths, strides)
    return result


def tile(A: Operand, reps: Shape) -> Array:
    """The whole array repeated `reps` times along each axis."""
    A = as_array(A, "tile", "A")
    counts = as_lengths(reps, "tile")
    A = with_ndim(A, len(counts))
    axes = list(zip((1,) * (A.ndim - len(counts)) + counts, A.shape, A.strides, strict=True))
    walk = [loop for count, length, stride in axes for loop in ((count, 0), (length, stride))]
    return _strided_copy(A, [count * length for count, length, _ in axes], walk)


def repeat(a: Operand, repeats: Any, axis: int | None = None) -> Array:
    """Each element repeated along an axis, or along the flat array: by one count, or by a count each."""
    if (result := _core.plain_repeat(a, repeats, axis)) is not None:
        return result
    a = as_array(a, "repeat", "a")
    if axis is not None:
        a = with_ndim(a, 1)
        axis = normalize_axis_index(axis, a.ndim, "repeat")
    if type(repeats) is not int and (isinstance(repeats, Sequence) or getattr(repeats, "ndim", 0) > 0):
        return repeat_each(ravel(a) if axis is None else a, repeats, axis or 0)
    if (count := host_integer(repeats, "repeat", "repeats")) < 0:
        raise ValueError(f"repeat: the count may not be negative, but is {count}")
    walk = list(zip(a.shape, a.strides, strict=True))
    walk.insert(a.ndim if axis is None else axis + 1, (count, 0))
    shape = (a.size * count,) if axis is None else with_length(a.shape, axis, a.shape[axis] * count)
    return _strided_copy(a, shape, walk)


def resize(a: Operand, new_shape: Shape) -> Array:
    """A new array filled with the flat elements of `a`, over and over. An empty `a` gives zeros."""
    a = as_array(a, "resize", "a")
    shape = as_lengths(new_shape, "resize")
    if a.size == 0:
        return zeros(shape, a.dtype, device=a.device)
    result = _core.allocate(shape, a.dtype, a.device)
    source, target = ravel(a), ravel(result)
    rounds, rest = divmod(math.prod(shape), a.size)
    assign(reshape(target[: rounds * a.size], (rounds, a.size)), source, "resize", "a")
    assign(target[rounds * a.size :], source[:rest], "resize", "a")
    return result
