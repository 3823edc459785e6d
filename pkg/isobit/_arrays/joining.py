"""Arrays put together from others. Each part is copied once, straight to its place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._arguments.array_arguments import (
    allocate_for,
    along,
    array_list,
    array_on,
    as_arrays,
    assign,
    device_of,
    with_length,
)
from .._arguments.nested_lists import bounded
from .._arguments.operands import require_array, to_the_end
from .._core import Array, Trace
from .._typing import Casting, DType, Operand
from .axes import expand_dims, with_depth, with_ndim
from .conversion import copy
from .layout import may_share_memory
from .views import reshape


def _joined_shape(function: str, shapes: Sequence[tuple[int, ...]], axis: int) -> tuple[int, ...]:
    for k, shape in enumerate(shapes):
        if len(shape) != len(shapes[0]) or with_length(shape, axis) != with_length(shapes[0], axis):
            raise ValueError(
                f"{function}: the shapes must match except along axis {axis}, "
                f"but array 0 has {shapes[0]} and array {k} has {shape}"
            )
    return with_length(shapes[0], axis, sum(shape[axis] for shape in shapes))


def _result(
    function: str,
    arrays: list[Array],
    shape: tuple[int, ...],
    out: Array | None,
    dtype: DType | None,
    casting: Casting,
) -> Array:
    dtypes = dict.fromkeys(a.dtype for a in arrays)
    if out is None:
        dtype = np.result_type(*dtypes) if dtype is None else _core.native_dtype(dtype)
    elif dtype is not None:
        raise TypeError(f"{function}: give `out` or `dtype`, but not both")
    elif array_on(arrays[0].device, out, function, "out").shape != shape:
        raise ValueError(f"{function}: the result has shape {shape}, but `out` has {out.shape}")
    else:
        dtype = out.dtype
    for source in dtypes:
        _core.check_cast(function, source, dtype, casting)
    return allocate_for(arrays, shape, dtype) if out is None else out


def _cast(function: str, a: Array, model: Array) -> Array:
    trace = Trace(function)
    return trace.evaluate(trace.value(a, "arrays", model.dtype))


def join(
    function: str,
    arrays: list[Array],
    axis: int | None,
    out: Array | None = None,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """`concatenate` of arrays of one device, on behalf of `function`."""
    if not arrays:
        raise ValueError(f"{function}: needs at least one array")
    if axis is None:
        shape: tuple[int, ...] = (sum(a.size for a in arrays),)
    elif arrays[0].ndim == 0:
        raise ValueError(f"{function}: zero-dimensional arrays cannot be concatenated; use stack")
    else:
        axis = normalize_axis_index(axis, arrays[0].ndim, function)
        shape = _joined_shape(function, [a.shape for a in arrays], axis)
    result = _result(function, arrays, shape, out, dtype, casting)
    if out is not None:
        # Every cast that can fail comes before the first write.
        arrays = [a if np.can_cast(a.dtype, out.dtype) else _cast(function, a, out) for a in arrays]
        arrays = [copy(a) if may_share_memory(a, out) else a for a in arrays]

    def fill() -> Array:
        stop = 0
        for a in arrays:
            start, stop = stop, stop + (a.size if axis is None else a.shape[axis])
            place = reshape(result[start:stop], a.shape) if axis is None else along(result, axis, start, stop)
            assign(place, a, function, "arrays")
        return result

    return fill() if out is None else to_the_end(fill)


def _optional_output(out: Array | None, function: str) -> Array | None:
    return None if out is None else require_array(out, function, "out")


def _concatenate(
    function: str, values: Any, axis: int | None, out: Array | None, dtype: DType | None, casting: Casting
) -> Array:
    out, arrays = _optional_output(out, function), array_list(values, function, "arrays")
    if axis is None and arrays and not isinstance(values, Array):
        # Only here can a Python number be a part, and it takes the dtype of the others.
        is_weak = [type(value) in (int, float, complex) for value in values]
        common = np.result_type(*(values[k] if weak else arrays[k].dtype for k, weak in enumerate(is_weak)))
        for k in np.flatnonzero(is_weak):
            arrays[k] = _core.allocate((), common, arrays[k].device)
            assign(arrays[k], values[k], function, "arrays")
    return join(function, arrays, axis, out, dtype, casting)


def concatenate(
    arrays: Sequence[Operand] | Array,
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """The arrays joined along an existing axis. With `axis=None` they are flattened first."""
    return _concatenate("concatenate", arrays, axis, out, dtype, casting)


def concat(
    arrays: Sequence[Operand] | Array,
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """The array API standard's name for `concatenate`."""
    return _concatenate("concat", arrays, axis, out, dtype, casting)


def stack(
    arrays: Sequence[Operand] | Array,
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Arrays of one shape joined along a new axis."""
    out, parts = _optional_output(out, "stack"), array_list(arrays, "stack", "arrays")
    if len(shapes := dict.fromkeys(a.shape for a in parts)) > 1:
        raise ValueError(f"stack: all arrays must have the same shape, but got {list(shapes)}")
    return join("stack", [expand_dims(a, axis) for a in parts], axis, out, dtype, casting)


def hstack(
    tup: Sequence[Operand] | Array, *, dtype: DType | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along their second axis, or end to end if they have only one."""
    parts = [with_ndim(a, 1) for a in array_list(tup, "hstack", "tup")]
    return join("hstack", parts, 0 if parts and parts[0].ndim == 1 else 1, None, dtype, casting)


def vstack(
    tup: Sequence[Operand] | Array, *, dtype: DType | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along their first axis. One with a single axis is a row."""
    return join(
        "vstack", [with_ndim(a, 2) for a in array_list(tup, "vstack", "tup")], 0, None, dtype, casting
    )


def dstack(tup: Sequence[Operand] | Array) -> Array:
    """The arrays joined along their third axis, after `atleast_3d`."""
    return join("dstack", [with_depth(a) for a in array_list(tup, "dstack", "tup")], 2)


def column_stack(tup: Sequence[Operand] | Array) -> Array:
    """The arrays joined along their second axis. One with a single axis is a column."""
    parts = array_list(tup, "column_stack", "tup")
    return join("column_stack", [a if a.ndim > 1 else reshape(a, (a.size, 1)) for a in parts], 1)


def append(arr: Operand, values: Operand, axis: int | None = None) -> Array:
    """A copy of `arr` with `values` at its end. With `axis=None` both are flattened first."""
    return join("append", as_arrays("append", {"arr": arr, "values": values}), axis)


def _blocks(nested: Any, depth: int = 0) -> list[tuple[object, int]]:
    """Everything in nested lists, with its depth."""
    if isinstance(nested, tuple):
        raise TypeError("block: only lists can arrange blocks, but got a tuple")
    if not isinstance(nested, list):
        return [(nested, depth)]
    if not nested:
        raise ValueError("block: a list of blocks cannot be empty")
    return [block for item in bounded(nested, "block", depth) for block in _blocks(item, depth + 1)]


def _arrange(nested: Any, axis: int, shapes: Any) -> tuple[tuple[int, ...], list[tuple[slice, ...]]]:
    """The shape of nested lists of blocks, and each block's slices. `shapes` yields the blocks' shapes."""
    if not isinstance(nested, list):
        return next(shapes), [()]
    parts = [_arrange(item, axis + 1, shapes) for item in nested]
    whole = _joined_shape("block", [shape for shape, _ in parts], axis)
    places, stop = [], 0
    for shape, inner in parts:
        start, stop = stop, stop + shape[axis]
        places += [(slice(start, stop), *place) for place in inner]
    return whole, places


def block(arrays: list[Any] | Operand) -> Array:
    """An array from nested lists of blocks. The innermost lists run along the last axis."""
    values, depths = zip(*_blocks(arrays), strict=True)
    device = device_of(values)
    parts = [array_on(device, value, "block", "arrays") for value in values]
    if len(set(depths)) > 1:
        raise ValueError(f"block: the blocks lie at different depths of lists: {sorted(set(depths))}")
    ndim = max(depths[0], *(a.ndim for a in parts))
    shape, places = _arrange(arrays, ndim - depths[0], (with_ndim(a, ndim).shape for a in parts))
    result = _result("block", parts, shape, None, None, "same_kind")
    for a, place in zip(parts, places, strict=True):
        assign(result[(..., *place)], a, "block", "arrays")
    return result
