"""Views that move, add, drop or reverse axes."""

from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._arguments.operands import as_array, host_integer
from .._core import Array
from .._typing import Operand
from .views import reshape, swapaxes


def axis_tuple(axis: Any, ndim: int, argument: str) -> tuple[int, ...]:
    """NumPy's `normalize_axis_tuple`, which takes ten times as long for one integer."""
    if type(axis) is int:
        return (normalize_axis_index(axis, ndim, argument),)
    return normalize_axis_tuple(axis, ndim, argument)


def moveaxis(a: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view with some axes at new positions, and the others in their old order."""
    a = as_array(a, "moveaxis", "a")
    sources = axis_tuple(source, a.ndim, "source")
    destinations = axis_tuple(destination, a.ndim, "destination")
    if len(sources) != len(destinations):
        raise ValueError(f"moveaxis: got {len(sources)} source axes but {len(destinations)} destinations")
    if sources == destinations:
        return a[...]
    axes = [axis for axis in range(a.ndim) if axis not in sources]
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        axes.insert(position, axis)
    return a._permuted(axes)


def axis_last(a: Array, axis: int) -> Array:
    """`moveaxis(a, axis, -1)` for an axis that is already checked and not negative."""
    return a if axis == a.ndim - 1 else a._permuted([*range(axis), *range(axis + 1, a.ndim), axis])


def rollaxis(a: Operand, axis: int, start: int = 0) -> Array:
    """A view with one axis moved to just before the axis `start`."""
    a = as_array(a, "rollaxis", "a")
    axis = normalize_axis_index(axis, a.ndim)
    start = start if start == a.ndim else normalize_axis_index(start, a.ndim, "start")
    return moveaxis(a, axis, start - (axis < start))


def squeeze(a: Operand, axis: int | Sequence[int] | None = None) -> Array:
    """A view without these axes of length 1, or without all such axes."""
    a = as_array(a, "squeeze", "a")
    if axis is None:
        return a._squeezed()
    if a.ndim == 0 and axis in (0, -1):
        return a[...]
    axes = axis_tuple(axis, a.ndim, "axis")
    for k in axes:
        if a.shape[k] != 1:
            raise ValueError(f"squeeze: axis {k} of shape {a.shape} does not have length 1")
    return reshape(a, [length for k, length in enumerate(a.shape) if k not in axes])


def expand_dims(a: Operand, axis: int | Sequence[int]) -> Array:
    """A view with axes of length 1 at these positions of the result."""
    a = as_array(a, "expand_dims", "a")
    ndim = a.ndim + (len(axis) if type(axis) is not int and isinstance(axis, Sequence) else 1)
    axes, lengths = axis_tuple(axis, ndim, "axis"), iter(a.shape)
    return reshape(a, [1 if k in axes else next(lengths) for k in range(ndim)])


def with_ndim(a: Array, ndim: int) -> Array:
    """`a` with axes of length 1 in front, if it has fewer than `ndim`."""
    return a if a.ndim >= ndim else reshape(a, (1,) * (ndim - a.ndim) + a.shape)


def with_depth(a: Array) -> Array:
    """`a` with at least three axes, placed as `atleast_3d` places them."""
    return a if a.ndim >= 3 else with_ndim(a, 2)[..., None]


def _one_or_all(arrays: list[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def atleast_1d(*arys: Operand) -> Any:
    """Each array with at least one axis: a view, or a tuple of views."""
    return _one_or_all([with_ndim(as_array(a, "atleast_1d", "arys"), 1) for a in arys])


def atleast_2d(*arys: Operand) -> Any:
    """Each array with at least two axes, new ones in front: a view, or a tuple of views."""
    return _one_or_all([with_ndim(as_array(a, "atleast_2d", "arys"), 2) for a in arys])


def atleast_3d(*arys: Operand) -> Any:
    """Each array with at least three axes: (N,) gives (1, N, 1), and (M, N) gives (M, N, 1)."""
    return _one_or_all([with_depth(as_array(a, "atleast_3d", "arys")) for a in arys])


def flip(m: Operand, axis: int | Sequence[int] | None = None) -> Array:
    """A view with these axes reversed, or all of them."""
    m = as_array(m, "flip", "m")
    axes = range(m.ndim) if axis is None else axis_tuple(axis, m.ndim, "axis")
    return m[(*(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim)), ...)]


def _flip_one(function: str, m: Operand, axis: int) -> Array:
    m = as_array(m, function, "m")
    if m.ndim <= axis:
        raise ValueError(f"{function}: the array must be at least {axis + 1}-d, but has shape {m.shape}")
    return flip(m, axis)


def flipud(m: Operand) -> Array:
    """A view with the first axis reversed."""
    return _flip_one("flipud", m, 0)


def fliplr(m: Operand) -> Array:
    """A view with the second axis reversed."""
    return _flip_one("fliplr", m, 1)


def rot90(m: Operand, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view turned by `k` right angles, from the first of `axes` towards the second."""
    m = as_array(m, "rot90", "m")
    if len(axes) != 2:
        raise ValueError(f"rot90: a plane has 2 axes, but got {axes}")
    first, second = axis_tuple(axes, m.ndim, "axes")
    turns = host_integer(k, "rot90", "k") % 4
    flipped = flip(m, [(), (second,), (first, second), (first,)][turns])
    return swapaxes(flipped, first, second) if turns % 2 else flipped
