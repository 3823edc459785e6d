"""`pad`, with the modes that compute their margins. Those that copy elements are in _arrays/padding.py."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import along, assign
from .._arguments.operands import as_array
from .._arrays import padding
from .._arrays.axes import moveaxis
from .._arrays.creation import arange
from .._core import Array, Trace
from .._math.ranges import linspace, whole_number
from .._reductions import moments, reductions
from .._runtime.error_modes import unchecked_integers
from .._tracing.wide_integers import require_exact
from .._typing import Operand
from .quantiles import median

_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": reductions.max,
    "mean": moments.mean,
    "median": median,
    "minimum": reductions.min,
}

_OPTION_OF_MODE = {
    "constant": "constant_values",
    **dict.fromkeys(("edge", "empty", "wrap")),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    "linear_ramp": "end_values",
    **dict.fromkeys(_STATISTICS, "stat_length"),
}


def _integer_ramp(margin: Array, edge: Array, end: int) -> None:
    """The floor of each sample, exactly. Dividing the two ends first keeps every digit, modulo 2**64."""
    trace, width = Trace("pad"), len(margin)
    wide = np.dtype(f"{edge.dtype.kind}8")
    first = trace.value(trace.value(end, "end_values", edge.dtype), "end_values", wide)
    with unchecked_integers():
        last = trace.value(edge, "array", wide)
        step = trace.value(arange(width, device=edge.device)[(..., *[None] * edge.ndim)], "array", wide)
        rest = (first % width * (width - step) + last % width * step) // width
        trace.store(first // width * (width - step) + last // width * step + rest, margin)


def _ramp(margin: Array, inside: Array, end: Any) -> None:
    edge = inside[0, ...]
    if edge.dtype.kind in "iu" and (whole := whole_number(end)) is not None and len(margin) < 2**31:
        return _integer_ramp(margin[::-1], edge, whole)
    require_exact(edge, np.dtype(np.float64), "pad")
    precise = edge.astype(np.promote_types(edge.dtype, np.float64))
    margin[::-1] = linspace(end, precise, len(margin), endpoint=False, dtype=edge.dtype)


def _statistic(mode: str, margin: Array, inside: Array, length: int | None) -> None:
    averages = mode in ("mean", "median")
    if length == 0 and not (averages and inside.dtype.kind in "fc"):
        raise ValueError(f"pad: a stat_length of 0 leaves no {mode} of {inside.dtype} to pad with")
    values, rounds = inside[:length], averages and inside.dtype.kind in "iu"
    result = _STATISTICS[mode](require_exact(values, np.dtype(np.float64), "pad") if rounds else values, 0)
    if rounds:
        # A large mean can round to a half, and from there the wrong way. The mean of what is left cannot.
        result = u.rint(result).astype(np.int64)
        if mode == "mean":
            result = result + u.rint(moments.mean(values.astype(np.int64) - result, 0)).astype(np.int64)
    assign(margin, result, "pad", "array")


def _computed(
    array: Array, pad_width: Any, mode: str, fill: Callable[[Array, Array, Any], None], settings: Any
) -> Array:
    """Calls `fill(margin, inside, setting)` for each side. Both arrays run from the edge along axis 0."""
    result, axes = padding.enlarged(array, padding.counts(pad_width, array.ndim, "pad_width"))
    for axis, lines, start, stop in axes:
        padding.require_elements(mode, axis, stop - start)
        lines = moveaxis(lines, axis, 0)
        before, inside, after = (along(lines, 0, *ends) for ends in ((0, start), (start, stop), (stop, None)))
        for side, setting in zip(
            ((before[::-1], inside), (after, inside[::-1])), settings[axis], strict=True
        ):
            if side[0].size:
                fill(*side, setting)
    return result


def _by_function(
    array: Array, pad_width: Any, function: Callable[..., Any], options: dict[str, Any]
) -> Array:
    widths = padding.counts(pad_width, array.ndim, "pad_width")
    result = padding.pad(array, widths or 0)
    for axis, pair in enumerate(widths):
        lines = moveaxis(result, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            function(lines[(*index, ...)], pair, axis, options)
    return result


def pad(
    array: Operand,
    pad_width: Any,
    mode: str | Callable[..., Any] = "constant",
    *,
    constant_values: Any = None,
    end_values: Any = None,
    stat_length: Any = None,
    reflect_type: str | None = None,
    **options: Any,
) -> Array:
    """A copy of the array with margins added along each axis.

    `mode` is one of these, each with the option that it takes:

    - "constant", with `constant_values` (0 by default).
    - "edge", "wrap" and "empty" (zeros).
    - "reflect" and "symmetric". With `reflect_type="odd"`, the mirrored values are subtracted from twice the
      edge value.
    - "linear_ramp", from the edge value to `end_values` (0 by default).
    - "maximum", "mean", "median" and "minimum", of the `stat_length` nearest elements (by default, all).
    - A function `mode(line, (before, after), axis, options)`, which fills the margins of each line in place.

    `pad_width`, `constant_values`, `end_values` and `stat_length` are each one value, a (before, after) pair,
    or one such pair for each axis.

    Unlike in NumPy, a constant or an end value that the dtype cannot hold is an OverflowError, and a ramp
    between integers is the floor of the exact line.
    """
    array = as_array(array, "pad", "array")
    named = {
        "constant_values": constant_values,
        "end_values": end_values,
        "stat_length": stat_length,
        "reflect_type": reflect_type,
    }
    options |= {name: value for name, value in named.items() if value is not None}
    if callable(mode):
        return _by_function(array, pad_width, mode, options)
    if not isinstance(mode, str) or mode not in _OPTION_OF_MODE:
        raise ValueError(f"pad: mode {mode!r} is not supported: the modes are {', '.join(_OPTION_OF_MODE)}")
    if unknown := options.keys() - {_OPTION_OF_MODE[mode]}:
        raise ValueError(f"pad: mode {mode!r} takes no {min(unknown)}")
    if mode == "linear_ramp":
        ends = padding.pairs(options.get("end_values", 0), array.ndim, "end_values")
        return _computed(array, pad_width, mode, _ramp, ends)
    if mode in _STATISTICS:
        lengths = padding.counts(
            options.get("stat_length", max(array.shape, default=0)), array.ndim, "stat_length"
        )
        return _computed(array, pad_width, mode, functools.partial(_statistic, mode), lengths)
    return padding.pad(array, pad_width, mode, **options)
