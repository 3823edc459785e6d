"""`pad`: one copy of the array, and then its margins, axis by axis."""

from collections.abc import Mapping
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import along, assign
from .._arguments.operands import as_array, require_plain
from .._core import Array, Trace, allocate_for
from .._typing import Operand

_MODES = ("constant", "edge", "empty", "reflect", "symmetric", "wrap")


def _is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _pairs(given: Any, ndim: int, argument: str) -> list[list[Any]]:
    """Scalars, broadcast to a (before, after) for each axis."""

    def stretched(value: Any, count: int) -> list[Any]:
        items = list(value) if _is_many(value) else [value]
        if len(items) not in (1, count):
            raise ValueError(f"pad: {argument} must broadcast to shape ({ndim}, 2), but is {given!r}")
        return items * count if len(items) == 1 else items

    require_plain(given, "pad", argument)
    is_nested = _is_many(given) and any(map(_is_many, given))
    pairs = [stretched(row, 2) for row in stretched(given if is_nested else [given], ndim)]
    if any(_is_many(value) for pair in pairs for value in pair):
        raise ValueError(f"pad: {argument} must broadcast to shape ({ndim}, 2), but has more axes")
    return pairs


def _widths(pad_width: Any, ndim: int) -> list[tuple[int, int]]:
    if isinstance(pad_width, Mapping):
        chosen = {normalize_axis_index(axis, ndim, "pad_width"): width for axis, width in pad_width.items()}
        pad_width = [_pairs(chosen.get(axis, 0), 1, "pad_width")[0] for axis in range(ndim)] or 0
    pairs = _pairs(pad_width, ndim, "pad_width")
    if not all(hasattr(width, "__index__") for pair in pairs for width in pair):
        raise TypeError(f"pad: pad_width must hold integers, but is {pad_width!r}")
    widths = [(before.__index__(), after.__index__()) for before, after in pairs]
    if any(min(pair) < 0 for pair in widths):
        raise ValueError(f"pad: pad_width cannot be negative, but is {pad_width!r}")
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


def _check_options(mode: str, constant_values: Any, reflect_type: str | None) -> None:
    if mode not in _MODES:
        raise ValueError(f"pad: mode {mode!r} is not supported: the modes are {', '.join(_MODES)}")
    if constant_values is not None and mode != "constant":
        raise ValueError(f"pad: mode {mode!r} takes no constant_values")
    if reflect_type is not None and mode not in ("reflect", "symmetric"):
        raise ValueError(f"pad: mode {mode!r} takes no reflect_type")
    if reflect_type not in (None, "even", "odd"):
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', not {reflect_type!r}")


def pad(
    array: Operand,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = None,
    reflect_type: str | None = None,
) -> Array:
    """A copy of the array with margins added along each axis.

    `mode` is "constant" (0 by default), "edge", "reflect", "symmetric", "wrap" or "empty" (zeros).
    `pad_width` and `constant_values` are each one value, a (before, after) pair, or one such pair for each
    axis. With `reflect_type="odd"`, the mirrored values are subtracted from twice the edge value.

    NumPy's ramps, statistics and functions are absent as modes. A constant that the dtype cannot hold is an
    OverflowError, where NumPy wraps it.
    """
    array = as_array(array, "pad", "array")
    _check_options(mode, constant_values, reflect_type)
    widths = _widths(pad_width, array.ndim)
    constants = _pairs(0 if constant_values is None else constant_values, array.ndim, "constant_values")
    shape = [length + sum(pair) for length, pair in zip(array.shape, widths, strict=True)]
    inner = [slice(before, total - after) for total, (before, after) in zip(shape, widths, strict=True)]
    result = allocate_for([array], shape, array.dtype)
    result[(*inner, ...)] = array
    for axis, (length, part) in enumerate(zip(array.shape, inner, strict=True)):
        if length == shape[axis]:
            continue
        # The axes before this one have their margins already, so this one decides the corners.
        lines = result[(..., *inner[axis + 1 :])]
        margins = along(lines, axis, 0, part.start), along(lines, axis, part.stop, None)
        if mode in ("constant", "empty"):
            for margin, value in zip(margins, constants[axis], strict=True):
                assign(margin, value, "pad", "constant_values")
        elif length == 0:
            raise ValueError(f"pad: can't extend empty axis {axis} in mode {mode!r}; use 'constant'")
        elif mode == "edge" or length == 1:
            for margin, edge in zip(margins, (part.start, part.stop - 1), strict=True):
                margin[...] = along(lines, axis, edge, edge + 1)
        elif mode == "wrap":
            _wrap(lines, axis, part.start, part.stop)
        else:
            _reflect(lines, axis, part.start, part.stop, int(mode == "reflect"), reflect_type == "odd")
    return result
