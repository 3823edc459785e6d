"""Functions that find elements, or pick and place them by index."""

import math
from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _indexing
from . import _ufuncs as u
from ._assembly import array_on, as_arrays, device_of
from ._core import Array, Trace
from ._creation import arange, full, zeros
from ._devices import resolve
from ._indexing import Axis, checked_offsets, index_array, where_true
from ._joining import stack
from ._operands import as_array, deliver, require_array
from ._passes import PYTHON_NUMBERS
from ._reductions import count_nonzero
from ._scans import cumsum
from ._strides import as_lengths, broadcast_arrays
from ._typing import Operand, Shape
from ._views import ravel

Mode = Literal["raise", "wrap", "clip"]


def _flat_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def coordinates(a: Operand, function: str, argument: str) -> tuple[Array, ...]:
    a = as_array(a, function, argument)
    if not a.ndim:
        raise ValueError(f"{function}: a 0-d array has no indices: use atleast_1d")
    count = count_nonzero(a).item()
    return tuple(where_true(a, tuple(int(k == axis) for k in range(a.ndim)), count) for axis in range(a.ndim))


def nonzero(a: Operand) -> tuple[Array, ...]:
    """The indices of the non-zero elements in C order, as an int64 array for each axis."""
    return coordinates(a, "nonzero", "a")


def flatnonzero(a: Operand) -> Array:
    """The indices of the non-zero elements in the flat array."""
    a = as_array(a, "flatnonzero", "a")
    return where_true(a, _flat_strides(a.shape))


def argwhere(a: Operand) -> Array:
    """The indices of the non-zero elements, as a row for each."""
    a = as_array(a, "argwhere", "a")
    return stack(nonzero(a), axis=1) if a.ndim else argwhere(a[None])[:, :0]


def _integers(indices: Any, device: str, function: str, length: int = 0, mode: Mode = "raise") -> Array:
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


def _flat_key(a: Array, indices: Array, function: str) -> tuple[Array, Any]:
    """An array and a key that mean `a.flat[indices]`, with no copy of `a`."""
    if (flat := a._reshaped(-1)) is not None:
        return flat, indices[None]
    return a, _unravelled(checked_offsets(function, [Axis(indices[None], 0, a.size, 1)], []), a.shape)


def take(
    a: Operand, indices: Any, axis: int | None = None, out: Array | None = None, mode: Mode = "raise"
) -> Array:
    """The elements at these indices along an axis, or along the flat array."""
    a = as_array(a, "take", "a")
    if axis is None or not a.ndim:
        source, key = _flat_key(a, _integers(indices, a.device, "take", a.size, mode), "take")
        return deliver(_indexing.get(source, key, "take")[0, ...], out, "take")
    before = (slice(None),) * normalize_axis_index(axis, a.ndim, "take")
    indices = _integers(indices, a.device, "take", a.shape[axis], mode)
    return deliver(_indexing.get(a, (*before, indices[None]), "take")[(*before, 0, ...)], out, "take")


def _cycled(values: Array, count: int) -> Array:
    values = ravel(values)
    if values.size == 1 or values.size >= count:
        return values[:count]
    return values[arange(count, device=values.device) % values.size]


def put(a: Array, ind: Any, v: Operand, mode: Mode = "raise") -> None:
    """`a.flat[ind] = v`, with `v` repeated as needed."""
    a = require_array(a, "put", "a")
    indices, values = ravel(_integers(ind, a.device, "put", a.size, mode)), array_on(a.device, v, "put", "v")
    if values.size:
        _indexing.put(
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
    """From each lane along an axis, the elements at that lane's own indices."""
    arr = require_array(arr, "take_along_axis", "arr")
    arr = ravel(arr) if axis is None else arr
    return _indexing.get(arr, _key_along("take_along_axis", arr, indices, axis or 0), "take_along_axis")


def put_along_axis(arr: Array, indices: Any, values: Operand, axis: int | None) -> None:
    """Set the elements that `take_along_axis` would give."""
    name = "put_along_axis"
    arr = require_array(arr, name, "arr")
    Trace(name, (), arr.device).value(values, "values")
    if axis is None:
        _indexing.put(*_flat_key(arr, _integers(indices, arr.device, name), name), values, name)
    else:
        _indexing.put(arr, _key_along(name, arr, indices, axis), values, name)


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
    a = require_array(a, "putmask", "a")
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
        "place", {"arr": require_array(arr, "place", "arr"), "mask": mask, "vals": vals}
    )
    if mask.size != arr.size:
        raise ValueError(f"place: the mask has {mask.size} elements, but the array has {arr.size}")
    indices = flatnonzero(mask)
    if indices.size and not source.size:
        raise ValueError("place: there are no values to place")
    put(arr, indices, vals)


def choose(a: Array, choices: Any, out: Array | None = None, mode: Mode = "raise") -> Array:
    """For each element, that of the choice which `a` names."""
    a = require_array(a, "choose", "a")
    out = None if out is None else require_array(out, "choose", "out")
    given = [c if type(c) in PYTHON_NUMBERS else array_on(a.device, c, "choose", "choices") for c in choices]
    dtype = np.result_type(False, *(getattr(choice, "dtype", choice) for choice in given))
    a, *options = broadcast_arrays(
        a, *(c if isinstance(c, Array) else full((), c, dtype, device=a.device) for c in given)
    )
    indices = _integers(a, a.device, "choose", len(options), mode)
    if indices.size and not 0 <= indices.min().item() <= indices.max().item() < len(options):
        raise ValueError(f"choose: an index is not that of one of the {len(options)} choices")
    return deliver(take_along_axis(stack(options), indices[None], 0)[0, ...], out, "choose")


def _unravelled(flat: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    results = []
    for length, stride in zip(shape, _flat_strides(shape), strict=True):
        trace = Trace("unravel_index")
        results.append(
            trace.evaluate(trace.value(flat, "indices", np.int64) // max(stride, 1) % max(length, 1))
        )
    return tuple(results)


def _in_order(items: tuple[Any, ...], order: str, function: str) -> tuple[Any, ...]:
    if order not in ("C", "F"):
        raise ValueError(f"{function}: order must be 'C' or 'F', not {order!r}")
    return items if order == "C" else items[::-1]


def _check_range(indices: Array, length: int, function: str) -> None:
    for index in (indices.min().item(), indices.max().item()) if indices.size else ():
        if not 0 <= index < length:
            raise ValueError(f"{function}: index {index} is out of bounds for size {length}")


def unravel_index(indices: Any, shape: Shape, order: Literal["C", "F"] = "C") -> tuple[Array, ...]:
    """Flat indices as an array of coordinates for each axis of this shape."""
    name = "unravel_index"
    flat, lengths = _integers(indices, resolve(device_of([indices])), name), as_lengths(shape, name)
    if math.prod(lengths) >= 2**63:
        raise ValueError(f"{name}: an array of shape {lengths} is too big to address")
    _check_range(flat, math.prod(lengths), name)
    return _in_order(_unravelled(flat, _in_order(lengths, order, name)), order, name)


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
            Axis(_integers(item, resolve(device_of(given)), name, length, modes[k]), k, length, strides[k])
        )
        _check_range(axes[-1].indices, length, name)
    return checked_offsets(name, axes, [])


def ix_(*args: Any) -> tuple[Array, ...]:
    """Indices or masks, one for each axis, shaped so that together they select every combination."""
    arrays = [index_array(item, resolve(device_of(args)), "ix_") for item in args]
    if any(array.ndim != 1 for array in arrays):
        raise ValueError("ix_: each index must have 1 axis")
    lists = [flatnonzero(array) if array.dtype == bool else array for array in arrays]
    return tuple(array[(*[None] * k, ..., *[None] * (len(args) - 1 - k))] for k, array in enumerate(lists))


def repeat_each(x: Array, repeats: Any, axis: int) -> Array:
    """Each slice along an axis, as many times as its count says."""
    counts, length = _integers(repeats, x.device, "repeat"), x.shape[axis]
    if counts.shape not in ((1,), (length,)):
        raise ValueError(f"repeat: counts of shape {counts.shape} do not match an axis of length {length}")
    counts = broadcast_arrays(counts, arange(length, device=x.device))[0]
    if length and (least := counts.min().item()) < 0:
        raise ValueError(f"repeat: a count may not be negative, but one is {least}")
    if counts.sum(dtype=np.float64).item() >= 2**62:
        raise ValueError("repeat: the result would be too big to address")
    ends = cumsum(counts, dtype=np.int64)
    steps = zeros(ends.item(-1) + 1 if length else 1, np.int64, device=x.device)
    _indexing.update("repeat", u.add, steps, ends, array_on(x.device, 1, "repeat", "repeats"), steps.dtype)
    return take(x, cumsum(steps[:-1]), axis)
