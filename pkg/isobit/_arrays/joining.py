"""Arrays put together from others. Each part is copied once, straight to its place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._arguments.array_arguments import (
    array_list,
    array_on,
    as_arrays,
    assign,
    device_of,
)
from .._arguments.nested_lists import bounded
from .._arguments.operands import require_target
from .._core import Array
from .._typing import Casting, DType, Operand
from .axes import with_depth, with_ndim
from .views import reshape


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
    if axis is not None:
        if arrays[0].ndim == 0:
            raise ValueError(f"{function}: zero-dimensional arrays cannot be concatenated; use stack")
        axis = normalize_axis_index(axis, arrays[0].ndim, function)
    return _core.join(function, arrays, axis, False, out, dtype, casting)


def _optional_output(out: Array | None, function: str) -> Array | None:
    return None if out is None else require_target(out, function, "out")


def _promote_numbers(function: str, values: Sequence[Any], arrays: list[Array]) -> None:
    """Give the dtype of the other parts to those that are Python numbers, as only flattened ones can be."""
    is_weak = [type(value) in (int, float, complex) for value in values]
    common = np.result_type(*(values[k] if weak else arrays[k].dtype for k, weak in enumerate(is_weak)))
    for k in np.flatnonzero(is_weak).tolist():
        arrays[k] = _core.allocate((), common, arrays[k].device)
        assign(arrays[k], values[k], function, "arrays")


def _concatenate(
    function: str, values: Any, axis: int | None, out: Array | None, dtype: DType | None, casting: Casting
) -> Array:
    out, arrays = _optional_output(out, function), array_list(values, function, "arrays")
    if axis is None and arrays and not isinstance(values, Array):
        _promote_numbers(function, values, arrays)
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
    if not parts:
        raise ValueError("stack: needs at least one array")
    axis = normalize_axis_index(axis, parts[0].ndim + 1, "stack")
    return _core.join("stack", parts, axis, True, out, dtype, casting)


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
    whole = _core.joined_shape("block", tuple(shape for shape, _ in parts), axis)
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
    result = _core.allocate_for(parts, shape, np.result_type(*{a.dtype for a in parts}))
    for a, place in zip(parts, places, strict=True):
        assign(result[(..., *place)], a, "block", "arrays")
    return result
