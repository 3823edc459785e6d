"""Functions that pick and place elements by index or by mask."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import as_array, deliver, require_array, require_target
from .._arrays.broadcasting import broadcast_arrays
from .._arrays.creation import arange, full, zeros
from .._arrays.joining import stack
from .._arrays.views import ravel
from .._core import Array, Trace
from .._reductions.scans import cumsum
from .._runtime.error_modes import unchecked_integers
from .._tracing.passes import PYTHON_NUMBERS
from .._typing import Operand
from . import advanced_indexing, ufunc_at
from .advanced_indexing import Axis, checked_offsets, index_array
from .coordinates import Mode, flatnonzero, integer_indices, unravelled


def _flat_key(a: Array, indices: Array, function: str) -> tuple[Array, Any]:
    """An array and a key that mean `a.flat[indices]`, with no copy of `a`."""
    if (flat := a._reshaped(-1)) is not None:
        return flat, indices[None]
    return a, unravelled(checked_offsets(function, [Axis(indices[None], 0, a.size, 1)], []), a.shape)


def _plain_key(a: Array, indices: Any, axis: int | None) -> Any:
    """A key that means `take(a, indices, axis)` and that C can follow, or None if there is none."""
    if not a.ndim or (axis is None and a.ndim > 1):
        return None
    axis = 0 if axis is None else normalize_axis_index(axis, a.ndim, "take")
    if type(indices) is int and -a.shape[axis] <= indices < a.shape[axis]:
        return (*[slice(None)] * axis, indices)
    is_plain = type(indices) is Array and indices.ndim and indices.dtype.kind in "iu"
    return indices if is_plain and axis == 0 and indices.device == a.device else None


def take(
    a: Operand, indices: Any, axis: int | None = None, out: Array | None = None, mode: Mode = "raise"
) -> Array:
    """The elements at these indices along an axis, or along the flat array."""
    a = as_array(a, "take", "a")
    if axis is None and a.ndim > 1 and (flat := a._reshaped(-1)) is not None:
        a = flat
    if mode == "raise" and (key := _plain_key(a, indices, axis)) is not None:
        taken = a[key]
        return deliver(taken.copy() if type(indices) is int and taken.ndim else taken, out, "take")
    if axis is None or not a.ndim:
        normalize_axis_index(axis or 0, 1, "take")
        source, key = _flat_key(a, integer_indices(indices, a.device, "take", a.size, mode), "take")
        return deliver(advanced_indexing.get(source, key, "take")[0, ...], out, "take")
    before = (slice(None),) * normalize_axis_index(axis, a.ndim, "take")
    indices = integer_indices(indices, a.device, "take", a.shape[axis], mode)
    return deliver(advanced_indexing.get(a, (*before, indices[None]), "take")[(*before, 0, ...)], out, "take")


def _cycled(values: Array, count: int) -> Array:
    values = ravel(values)
    if values.size == 1 or values.size >= count:
        return values[:count]
    return values[arange(count, device=values.device) % values.size]


def put(a: Array, ind: Any, v: Operand, mode: Mode = "raise") -> None:
    """Set the elements at flat indices, as `a.flat[ind] = v` does. `v` is repeated as needed."""
    a = require_target(a, "put", "a")
    indices, values = (
        ravel(integer_indices(ind, a.device, "put", a.size, mode)),
        array_on(a.device, v, "put", "v"),
    )
    if values.size:
        advanced_indexing.put(
            *_flat_key(a, indices, "put"), _cycled(values, indices.size) if values.ndim else v, "put"
        )


def _key_along(function: str, a: Array, indices: Any, axis: int) -> tuple[Array, ...]:
    indices, axis = index_array(indices, a.device, function), normalize_axis_index(axis, a.ndim, function)
    if indices.dtype == bool:
        raise IndexError(f"{function}: the indices must be integers, not bool")
    if indices.ndim != a.ndim:
        raise ValueError(f"{function}: the indices have {indices.ndim} axes, but the array has {a.ndim}")
    return tuple(
        indices if k == axis else arange(n, device=a.device)[(..., *[None] * (a.ndim - 1 - k))]
        for k, n in enumerate(a.shape)
    )


def take_along_axis(arr: Array, indices: Any, axis: int | None = -1) -> Array:
    """From each line along an axis, the elements at that line's own indices."""
    arr = require_array(arr, "take_along_axis", "arr")
    arr = ravel(arr) if axis is None else arr
    return advanced_indexing.get(
        arr, _key_along("take_along_axis", arr, indices, axis or 0), "take_along_axis"
    )


def put_along_axis(arr: Array, indices: Any, values: Operand, axis: int | None) -> None:
    """Set the elements that `take_along_axis` would give."""
    name = "put_along_axis"
    arr = require_target(arr, name, "arr")
    Trace(name, (), arr.device).value(values, "values")
    if axis is None:
        advanced_indexing.put(*_flat_key(arr, integer_indices(indices, arr.device, name), name), values, name)
    else:
        advanced_indexing.put(arr, _key_along(name, arr, indices, axis), values, name)


def compress(condition: Any, a: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The slices along an axis, or the elements of the flat array, where a 1-D condition holds."""
    a = require_array(a, "compress", "a")
    mask = condition if isinstance(condition, Array) else index_array(condition, a.device, "compress")
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must have 1 axis, not {mask.ndim}")
    return deliver(take(a, flatnonzero(mask), axis), out, "compress")


def extract(condition: Array, arr: Array) -> Array:
    """The elements of the flat array where the flat condition holds."""
    condition, arr = as_arrays("extract", {"condition": condition, "arr": arr})
    return take(arr, flatnonzero(condition))


def putmask(a: Array, mask: Operand, values: Operand) -> None:
    """Where the mask holds, set `a` from the same flat place in `values`, which is repeated as needed."""
    a = require_target(a, "putmask", "a")
    mask, source = (
        array_on(a.device, mask, "putmask", "mask"),
        array_on(a.device, values, "putmask", "values"),
    )
    if mask.size != a.size:
        raise ValueError(f"putmask: the mask has {mask.size} elements, but the array has {a.size}")
    if source.size:
        chosen = (
            values if not source.ndim else _cycled(source, a.size).reshape(a.shape if source.size > 1 else ())
        )
        u.where(mask.reshape(a.shape), chosen, a, out=a)


def place(arr: Array, mask: Operand, vals: Operand) -> None:
    """Set the elements where the mask holds to the first of `vals`, which is repeated as needed."""
    arr, mask, source = as_arrays(
        "place", {"arr": require_target(arr, "place", "arr"), "mask": mask, "vals": vals}
    )
    if mask.size != arr.size:
        raise ValueError(f"place: the mask has {mask.size} elements, but the array has {arr.size}")
    indices = flatnonzero(mask)
    if indices.size and not source.size:
        raise ValueError("place: there are no values to place")
    put(arr, indices, vals)


def choose(a: Array, choices: Any, out: Array | None = None, mode: Mode = "raise") -> Array:
    """For each element of `a`, the element of the array in `choices` that it indexes."""
    a = require_array(a, "choose", "a")
    out = None if out is None else require_target(out, "choose", "out")
    given = [c if type(c) in PYTHON_NUMBERS else array_on(a.device, c, "choose", "choices") for c in choices]
    dtype = np.result_type(False, *(getattr(choice, "dtype", choice) for choice in given))
    a, *options = broadcast_arrays(
        a, *(c if isinstance(c, Array) else full((), c, dtype, device=a.device) for c in given)
    )
    indices = integer_indices(a, a.device, "choose", len(options), mode)
    if indices.size and not 0 <= indices.min().item() <= indices.max().item() < len(options):
        raise ValueError(f"choose: an index is not that of one of the {len(options)} choices")
    return deliver(take_along_axis(stack(options), indices[None], 0)[0, ...], out, "choose")


def repeat_each(x: Array, repeats: Any, axis: int) -> Array:
    """Each slice along an axis, as many times as its count says."""
    counts, length = integer_indices(repeats, x.device, "repeat"), x.shape[axis]
    if counts.shape not in ((1,), (length,)):
        raise ValueError(f"repeat: counts of shape {counts.shape} do not match an axis of length {length}")
    counts = broadcast_arrays(counts, arange(length, device=x.device))[0]
    if length and (least := counts.min().item()) < 0:
        raise ValueError(f"repeat: a count may not be negative, but one is {least}")
    if counts.sum(dtype=np.float64).item() >= 2**62:
        raise ValueError("repeat: the result would be too big to address")
    with unchecked_integers():
        ends = cumsum(counts, dtype=np.int64)
        steps = zeros(ends.item(-1) + 1 if length else 1, np.int64, device=x.device)
        ufunc_at.update("repeat", u.add, steps, ends, array_on(x.device, 1, "repeat", "repeats"), steps.dtype)
        places = cumsum(steps[:-1])
    return take(x, places, axis)
