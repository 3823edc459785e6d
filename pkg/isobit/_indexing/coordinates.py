"""Indices as results: where the non-zero elements are, and flat indices to coordinates and back."""

import functools
import math
from typing import Any, Literal

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import device_of
from .._arguments.operands import as_array
from .._arrays.broadcasting import as_lengths
from .._arrays.joining import stack
from .._core import Array, Trace, where_true
from .._runtime.devices import resolve
from .._typing import Operand, Shape
from .advanced_indexing import Axis, checked_offsets, index_array

Mode = Literal["raise", "wrap", "clip"]


def _flat_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@functools.cache
def _unit_strides(ndim: int) -> list[tuple[int, ...]]:
    return [tuple(int(k == axis) for k in range(ndim)) for axis in range(ndim)]


def coordinates(a: Operand, function: str, argument: str) -> tuple[Array, ...]:
    a = as_array(a, function, argument)
    if not a.ndim:
        raise ValueError(f"{function}: a 0-d array has no indices: use atleast_1d")
    return where_true(a, *_unit_strides(a.ndim))


def nonzero(a: Operand) -> tuple[Array, ...]:
    """The indices of the non-zero elements in C order, as an int64 array for each axis."""
    return coordinates(a, "nonzero", "a")


def flatnonzero(a: Operand) -> Array:
    """The indices of the non-zero elements in the flat array."""
    a = as_array(a, "flatnonzero", "a")
    return where_true(a, _flat_strides(a.shape))[0]


def argwhere(a: Operand) -> Array:
    """The indices of the non-zero elements, as a row for each."""
    a = as_array(a, "argwhere", "a")
    return stack(nonzero(a), axis=1) if a.ndim else argwhere(a[None])[:, :0]


def integer_indices(indices: Any, device: str, function: str, length: int = 0, mode: Mode = "raise") -> Array:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{function}: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    try:
        array = index_array(indices, device, function)
    except IndexError as error:
        raise TypeError(str(error)) from None
    if array.dtype == bool or (mode != "raise" and array.dtype != np.uint64):
        array = array.astype(np.int64, copy=False)
    if mode == "raise" or length == 0:
        return array
    return array % length if mode == "wrap" else u.minimum(u.maximum(array, 0), length - 1)


def unravelled(flat: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    results = []
    for length, stride in zip(shape, _flat_strides(shape), strict=True):
        trace = Trace("unravel_index")
        results.append(
            trace.evaluate(trace.value(flat, "indices", np.int64) // max(stride, 1) % max(length, 1))
        )
    return tuple(results)


def _in_order(items: tuple[Any, ...], order: str | None, function: str) -> tuple[Any, ...]:
    if order not in ("C", "F", None):
        raise ValueError(f"{function}: order must be 'C' or 'F', not {order!r}")
    return items[::-1] if order == "F" else items


def _check_range(indices: Array, length: int, function: str) -> None:
    for index in (indices.min().item(), indices.max().item()) if indices.size else ():
        if not 0 <= index < length:
            raise ValueError(f"{function}: index {index} is out of bounds for size {length}")


def unravel_index(indices: Any, shape: Shape, order: Literal["C", "F"] = "C") -> tuple[Array, ...]:
    """Flat indices as an array of coordinates for each axis of this shape."""
    name = "unravel_index"
    flat, lengths = integer_indices(indices, resolve(device_of([indices])), name), as_lengths(shape, name)
    if math.prod(lengths) >= 2**63:
        raise ValueError(f"{name}: an array of shape {lengths} is too big to address")
    _check_range(flat, math.prod(lengths), name)
    return _in_order(unravelled(flat, _in_order(lengths, order, name)), order, name)


def ravel_multi_index(
    multi_index: Any, dims: Shape, mode: Mode | tuple[Mode, ...] = "raise", order: Literal["C", "F"] = "C"
) -> Array:
    """Coordinates in an array of shape `dims` as flat indices."""
    name = "ravel_multi_index"
    lengths, given = as_lengths(dims, name), list(multi_index)
    modes = (mode,) * len(lengths) if isinstance(mode, str) else mode
    if not len(given) == len(modes) == len(lengths) > 0 or math.prod(lengths) >= 2**63:
        raise ValueError(f"{name}: {len(given)} arrays of coordinates cannot index shape {lengths}")
    strides, axes = _in_order(_flat_strides(_in_order(lengths, order, name)), order, name), []
    for k, (item, length) in enumerate(zip(given, lengths, strict=True)):
        axes.append(
            Axis(
                integer_indices(item, resolve(device_of(given)), name, length, modes[k]),
                k,
                length,
                strides[k],
            )
        )
        _check_range(axes[-1].indices, length, name)
    return checked_offsets(name, axes, [])


def ix_(*args: Any) -> tuple[Array, ...]:
    """Indices or masks, one for each axis, shaped so that together they select every combination.

    Unlike in NumPy, floats are an IndexError.
    """
    arrays = [index_array(item, resolve(device_of(args)), "ix_") for item in args]
    if any(array.ndim != 1 for array in arrays):
        raise ValueError("ix_: each index must have 1 axis")
    lists = [flatnonzero(array) if array.dtype == bool else array for array in arrays]
    return tuple(array[(*[None] * k, ..., *[None] * (len(args) - 1 - k))] for k, array in enumerate(lists))
