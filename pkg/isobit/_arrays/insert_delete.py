"""Copies with positions inserted or deleted along an axis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._arguments.array_arguments import along, as_arrays, assign, with_length
from .._arguments.operands import as_array, host_array
from .._core import Array, admit
from .._typing import Operand
from .axes import moveaxis, with_ndim
from .creation import ones
from .views import ravel, reshape


def _array_and_axis(a: Array, axis: int | None, function: str) -> tuple[Array, int]:
    return (ravel(a), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim, function))


def _positions(obj: Any, length: int, limit: int, function: str) -> np.ndarray[Any, Any]:
    """Integers, or a mask, as positions from 0 to below `limit`. They set a shape, so the host needs them."""
    given = host_array(obj, function, "obj")
    if given.dtype.kind == "b":
        if given.ndim != 1 or (function == "delete" and given.size != length):
            raise ValueError(f"{function}: a mask of shape {given.shape} does not fit an axis of {length}")
        given = np.flatnonzero(given)
    if given.size and given.dtype.kind not in "iu":
        raise IndexError(f"{function}: positions must be integers, a slice or a mask, not {given.dtype}")
    if given.size and (wrong := given[(given < -length) | (given >= limit)]).size:
        raise IndexError(f"{function}: index {wrong[0]} is out of bounds for an axis of size {length}")
    positions = given.astype(np.int64)
    return np.where(positions < 0, positions + length, positions)


def _ascending(positions: range) -> range:
    """The same positions from the lowest on, with a step of 1 if the step does not matter."""
    if len(positions) > 1:
        return positions if positions.step > 0 else positions[::-1]
    return range(positions[0], positions[0] + 1) if positions else range(0)


def _around(wide: Array, narrow: Array, axis: int, gaps: range) -> Iterator[tuple[Array, Array]]:
    """Matching views of two arrays, of which `narrow` lacks the ascending positions `gaps` of `wide`."""
    first, runs = gaps.start, max(len(gaps) - 1, 0)
    yield along(wide, axis, 0, first), along(narrow, axis, 0, first)
    if runs and gaps.step > 1:

        def in_runs(a: Array, length: int) -> Array:
            part = along(a, axis, first, first + runs * length)
            return reshape(part, with_length(a.shape, axis, runs, length), copy=False)

        yield along(in_runs(wide, gaps.step), axis + 1, 1, None), in_runs(narrow, gaps.step - 1)
    rest = gaps[-1] + 1 if gaps else 0
    yield along(wide, axis, rest, None), along(narrow, axis, rest - len(gaps), None)


def _all_but(positions: Any, length: int, axis: int, device: str) -> Any:
    """An index that leaves out these positions along an axis."""
    kept = ones(length, bool, device=device)
    kept[positions] = False
    return (*[slice(None)] * axis, kept)


def delete(arr: Array, obj: Any, axis: int | None = None) -> Array:
    """A copy without these positions (integers, a slice or a mask) along an axis, or of the flat array.

    The positions decide the result's shape, so a device array of them is read back to the host.
    """
    arr, axis = _array_and_axis(as_array(arr, "delete", "arr"), axis, "delete")
    length = arr.shape[axis]
    if isinstance(obj, slice):
        gaps = _ascending(range(length)[obj])
    else:
        positions = np.unique(_positions(obj, length, length, "delete"))
        if positions.size and np.ptp(positions) >= positions.size:
            return arr[_all_but(positions, length, axis, arr.device)]
        gaps = range(positions[0], positions[-1] + 1) if positions.size else range(0)
    result = _core.allocate(with_length(arr.shape, axis, length - len(gaps)), arr.dtype, arr.device)
    for source, target in _around(arr, result, axis, gaps):
        assign(target, source, "delete", "arr")
    return result


def _widened(arr: Array, axis: int, gaps: range) -> tuple[Array, Array]:
    """A copy with room at the ascending positions `gaps`, and a view of that room, which is not cleared."""
    shape = with_length(arr.shape, axis, arr.shape[axis] + len(gaps))
    result = _core.allocate(shape, arr.dtype, arr.device)
    for target, source in _around(result, arr, axis, gaps):
        assign(target, source, "insert", "arr")
    return result, along(result, axis, gaps.start, gaps.stop, gaps.step)


def _insert_at(arr: Array, axis: int, position: int, values: Operand, *, is_scalar: bool) -> Array:
    """Insert values before one position. If it was given as a scalar, their first axis counts them."""
    count = 1
    if isinstance(values, Array):
        values = with_ndim(values, arr.ndim)
        values = moveaxis(values, 0, axis) if is_scalar else values
        count = values.shape[axis]
    result, room = _widened(arr, axis, _ascending(range(position, position + count)))
    assign(room, values, "insert", "values")
    return result


def insert(arr: Array, obj: Any, values: Operand, axis: int | None = None) -> Array:
    """A copy with `values` before these positions (integers, a slice or a mask) along an axis.

    The positions decide the result's shape, so a device array of them is read back to the host.
    """
    values = admit(values, "insert", "values")
    arr, _ = as_arrays("insert", {"arr": arr, "values": values})
    arr, axis = _array_and_axis(arr, axis, "insert")
    length = arr.shape[axis]
    if isinstance(obj, slice):
        chosen = range(length)[obj]
        if len(chosen) == 1:
            return _insert_at(arr, axis, chosen[0], values, is_scalar=False)
        old = _ascending(chosen)
        result, room = _widened(arr, axis, range(old.start, length + len(old), old.step + 1)[: len(old)])
        assign(along(room, axis, None, None, 1 if chosen.step > 0 else -1), values, "insert", "values")
        return result
    positions = _positions(obj, length, length + 1, "insert")
    if positions.ndim > 1:
        raise ValueError(f"insert: positions must be a scalar or 1-d, but have shape {positions.shape}")
    if positions.size == 1:
        return _insert_at(arr, axis, positions.item(), values, is_scalar=positions.ndim == 0)
    positions[np.argsort(positions, kind="stable")] += np.arange(positions.size)
    length += positions.size
    result = _core.allocate(with_length(arr.shape, axis, length), arr.dtype, arr.device)
    new: Any = (*[slice(None)] * axis, positions)
    result[new] = values
    result[_all_but(positions, length, axis, arr.device)] = arr
    return result
