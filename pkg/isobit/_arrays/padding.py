"""Padding by copies: one of the array, and then its margins, axis by axis."""

from collections.abc import Mapping
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import along, assign
from .._arguments.operands import require_plain
from .._core import Array, Trace, allocate_for


def _is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def pairs(given: Any, ndim: int, argument: str) -> list[list[Any]]:
    """Scalars, broadcast to a (before, after) for each axis."""

    def stretched(value: Any, count: int) -> list[Any]:
        items = list(value) if _is_many(value) else [value]
        if len(items) not in (1, count):
            raise ValueError(f"pad: {argument} must broadcast to shape ({ndim}, 2), but is {given!r}")
        return items * count if len(items) == 1 else items

    require_plain(given, "pad", argument)
    is_nested = _is_many(given) and any(map(_is_many, given))
    rows = [stretched(row, 2) for row in stretched(given if is_nested else [given], ndim)]
    if any(_is_many(value) for pair in rows for value in pair):
        raise ValueError(f"pad: {argument} must broadcast to shape ({ndim}, 2), but has more axes")
    return rows


def counts(given: Any, ndim: int, argument: str) -> list[tuple[int, int]]:
    """`pairs` of numbers of elements."""
    if isinstance(given, Mapping):
        chosen = {normalize_axis_index(axis, ndim, argument): width for axis, width in given.items()}
        given = [pairs(chosen.get(axis, 0), 1, argument)[0] for axis in range(ndim)] or 0
    rows = pairs(given, ndim, argument)
    if not all(hasattr(width, "__index__") for pair in rows for width in pair):
        raise TypeError(f"pad: {argument} must hold integers, but is {given!r}")
    widths = [(before.__index__(), after.__index__()) for before, after in rows]
    if any(min(pair) < 0 for pair in widths):
        raise ValueError(f"pad: {argument} cannot be negative, but is {given!r}")
    return widths


def _wrap(lines: Array, axis: int, start: int, stop: int) -> None:
    """Extends the part from `start` to `stop` over the whole axis. Each step at least doubles it."""
    period, length = stop - start, lines.shape[axis]
    while start > 0 or stop < length:
        reach = (stop - start) // period * period
        before, after = min(reach, start), min(reach, length - stop)
        for first, count, shift in ((start - before, before, reach), (stop, after, -reach)):
            source = along(lines, axis, first + shift, first + shift + count)
            along(lines, axis, first, first + count)[...] = source
        start, stop = start - before, stop + after


def _mirror(lines: Array, axis: int, start: int, count: int, skip: int, odd: bool) -> None:
    """Fills the `count` places before `start` with the mirror image of those from `start + skip` on."""
    if count == 0:
        return
    trace = Trace("pad")
    image = trace.value(along(lines, axis, start + skip, start + skip + count), "array")
    if odd:
        edge = trace.value(along(lines, axis, start, start + 1), "array")
        if lines.dtype.kind in "iu":  # twice the edge may overflow where the result does not
            image = edge + (edge - u.minimum(edge, image)) - (u.maximum(edge, image) - edge)
        else:
            image = 2 * edge - image
    trace.store(image, along(along(lines, axis, start - count, start), axis, None, None, -1))


def _reflect(lines: Array, axis: int, start: int, stop: int, skip: int, odd: bool) -> None:
    """Like `_wrap`, with mirror images. It takes NumPy's steps, since an odd reflection rounds at each."""
    period, length = stop - start - skip, lines.shape[axis]
    backwards = along(lines, axis, None, None, -1)
    while start > 0 or stop < length:
        reach = (stop - start - skip) // period * period
        before, after = min(reach, start), min(reach, length - stop)
        _mirror(lines, axis, start, before, skip, odd)
        _mirror(backwards, axis, length - stop, after, skip, odd)
        start, stop = start - before, stop + after


def enlarged(array: Array, widths: list[tuple[int, int]]) -> tuple[Array, list[tuple[int, Array, int, int]]]:
    """A copy with unwritten margins, and (axis, lines, start, stop) for each axis that has some.

    `lines` is the view to fill along that axis, outside the part from `start` to `stop`. It takes in the
    margins of the axes before it, so the later axis decides the corners.
    """
    shape = [length + sum(pair) for length, pair in zip(array.shape, widths, strict=True)]
    inner = [slice(before, total - after) for total, (before, after) in zip(shape, widths, strict=True)]
    result = allocate_for([array], shape, array.dtype)
    result[(*inner, ...)] = array
    return result, [
        (axis, result[(..., *inner[axis + 1 :])], part.start, part.stop)
        for axis, part in enumerate(inner)
        if any(widths[axis])
    ]


def require_elements(mode: str, axis: int, length: int) -> None:
    if length == 0:
        raise ValueError(f"pad: can't extend empty axis {axis} in mode {mode!r}; use 'constant'")


def pad(
    array: Array,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = 0,
    reflect_type: str = "even",
) -> Array:
    """`isobit.pad` in mode "constant", "empty", "edge", "wrap", "reflect" or "symmetric"."""
    if reflect_type not in ("even", "odd"):
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', not {reflect_type!r}")
    widths = counts(pad_width, array.ndim, "pad_width")
    constants = pairs(constant_values, array.ndim, "constant_values")
    result, axes = enlarged(array, widths)
    for axis, lines, start, stop in axes:
        margins = along(lines, axis, 0, start), along(lines, axis, stop, None)
        if mode in ("constant", "empty"):
            for margin, value in zip(margins, constants[axis], strict=True):
                assign(margin, value, "pad", "constant_values")
            continue
        require_elements(mode, axis, stop - start)
        if mode == "edge" or stop - start == 1:
            for margin, edge in zip(margins, (start, stop - 1), strict=True):
                margin[...] = along(lines, axis, edge, edge + 1)
        elif mode == "wrap":
            _wrap(lines, axis, start, stop)
        else:
            _reflect(lines, axis, start, stop, int(mode == "reflect"), reflect_type == "odd")
    return result
