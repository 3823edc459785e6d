"""Functions that call a caller's function on parts of an array."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import array_list, array_on
from .._arguments.nested_lists import bounded_throughout
from .._arguments.operands import as_array, host_array
from .._arrays.axes import expand_dims, moveaxis
from .._arrays.broadcasting import stretched
from .._arrays.creation import zeros, zeros_like
from .._arrays.joining import stack
from .._core import Array, admit
from .._typing import Operand


def _own_copy(result: Any, device: str) -> Array:
    """Of what a function returned, since it may write there again. A tuple or list gives one more axis."""
    if isinstance(result, list | tuple) and result:
        return stack([_own_copy(item, device) for item in result])
    return array_on(device, result, "apply_along_axis", "func1d(...)").copy()


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Operand, *args: Any, **kwargs: Any) -> Array:
    """`func1d(line, *args, **kwargs)` for each line along an axis, whose place the results' axes take.

    This is a Python loop: a function with an `axis` argument is far faster. Unlike in NumPy, the results are
    promoted to one dtype, and not cast to that of the first.
    """
    arr = as_array(arr, "apply_along_axis", "arr")
    axis = normalize_axis_index(axis, arr.ndim, "apply_along_axis")
    lines = moveaxis(arr, axis, -1)
    if 0 in (others := lines.shape[:-1]):
        raise ValueError(f"apply_along_axis: an array of shape {arr.shape} has no lines along axis {axis}")
    results = [
        _own_copy(bounded_throughout(func1d(lines[index], *args, **kwargs), "apply_along_axis"), arr.device)
        for index in np.ndindex(others)
    ]
    if len(shapes := {result.shape for result in results}) > 1:
        raise ValueError(f"apply_along_axis: the function's results differ in shape: {sorted(shapes)}")
    count = results[0].ndim
    return moveaxis(
        stack(results).reshape(others + results[0].shape), range(-count, 0), range(axis, axis + count)
    )


def apply_over_axes(func: Callable[..., Any], a: Operand, axes: int | Sequence[int]) -> Array:
    """`a = func(a, axis)` for each axis in turn. An axis that the function removes stays, with length 1."""
    a = as_array(a, "apply_over_axes", "a")
    for given in host_array(axes, "apply_over_axes", "axes").reshape(-1):
        axis = normalize_axis_index(given, a.ndim, "apply_over_axes")
        result = array_on(a.device, func(a, axis), "apply_over_axes", "func(...)")
        if result.ndim not in (a.ndim, a.ndim - 1):
            raise ValueError(f"apply_over_axes: the function turned shape {a.shape} into {result.shape}")
        a = result if result.ndim == a.ndim else expand_dims(result, axis)
    return a


def _masks(condlist: Any, x: Array) -> list[Array]:
    """A lone condition of at most one axis needs no list around it."""
    if not isinstance(condlist, Sequence):
        condlist = admit(condlist, "piecewise", "condlist", x.device)
    if isinstance(condlist, int | np.bool) or (
        isinstance(condlist, Array) and condlist.ndim <= min(x.ndim, 1)
    ):
        condlist = [condlist]
    elif isinstance(condlist, Array) and condlist.shape == x.shape:
        raise ValueError(
            "piecewise: each row of this condlist would be a condition. For one, write [condlist]"
        )
    given = condlist if isinstance(condlist, Sequence) else array_list(condlist, "piecewise", "condlist")
    masks = [array_on(x.device, mask, "piecewise", "condlist").astype(bool, copy=False) for mask in given]
    # As an index does, a mask of fewer axes chooses along the first ones.
    return [stretched(mask[(..., *[None] * (x.ndim - mask.ndim))], x.shape, "piecewise") for mask in masks]


def _kept_whole(piece: Any, x: Array) -> Array:
    """The piece in the dtype of `x`, unless an integer or bool dtype would change its value."""
    values = array_on(x.device, piece, "piecewise", "funclist")
    result = values.astype(x.dtype, copy=False)
    if x.dtype.kind in "biu" and values.dtype != x.dtype and u.not_equal(result, values).any().item():
        raise ValueError(
            f"piecewise: the result has the dtype of x, and {x.dtype} cannot hold the values of a piece. "
            "Cast x first, as in x.astype(float)"
        )
    return result


def piecewise(x: Operand, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Array:
    """A function of `x` that is given in pieces, in the dtype of `x`. The last condition that holds wins.

    Each piece is a constant, or is called as `piece(x[condition], *args, **kw)`. An extra piece serves
    where no condition holds; otherwise the result is 0 there. Unlike in NumPy, a fraction for an integer `x`
    is a ValueError.
    """
    x = as_array(x, "piecewise", "x")
    masks = _masks(condlist, x)
    if len(funclist) == len(masks) + 1:
        any_holds = zeros(x.shape, bool, device=x.device)
        for mask in masks:
            any_holds = any_holds | mask
        masks.append(~any_holds)
    elif len(funclist) != len(masks):
        raise ValueError(f"piecewise: there are {len(funclist)} pieces for {len(masks)} conditions")
    if not isinstance(funclist, Sequence):
        funclist = array_list(funclist, "piecewise", "funclist")
    result = zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if mask.any().item():
            result[mask] = _kept_whole(piece(x[mask], *args, **kw) if callable(piece) else piece, x)
    return result
