"""Piecewise linear interpolation, by NumPy's steps and so with its bits."""

import math
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import host_number, require_real
from .._arrays.joining import concatenate
from .._core import Array, Trace, Traced, allocate
from .._sorting.searching import is_sorted, places
from .._sorting.sorts import byte_offsets, dense, order_by, picked
from .._tracing.wide_integers import difference, is_wide, require_exact
from .._typing import Operand

_FLOAT = np.dtype(np.float64)


def _one_period(xp: Array, fp: Array, period: float) -> tuple[Array, Array]:
    """The points within one period, in order, and one more from the period on each side."""
    xp = xp % period
    order = order_by("interp", [xp])
    xp, fp = picked(xp, order), picked(fp, order)
    return concatenate([xp[-1:] - period, xp, xp[:1] + period]), concatenate([fp[-1:], fp, fp[:1]])


def _coordinates(x: Array) -> np.dtype[Any]:
    """The dtype in which coordinates are compared and subtracted."""
    return x.dtype if is_wide(x.dtype) else _FLOAT


def _ascending(xp: Array, fp: Array) -> tuple[Array, Array]:
    """The points in ascending order of `xp`, which must be monotonic."""
    if not is_sorted("interp", xp):
        xp, fp = xp[::-1], fp[::-1]
        if not is_sorted("interp", xp):
            raise ValueError(
                "interp: xp must rise throughout or fall throughout, with no NaN. "
                "Sort the points first: order = xp.argsort(), then xp[order] and fp[order]"
            )
    if xp.dtype.kind == "f" and math.isnan(xp.item(-1)):
        raise ValueError("interp: xp holds NaN, which is no place. Leave those points out")
    return dense(xp, _coordinates(xp)), fp


def _ends(trace: Trace, points: Array, offsets: Array) -> tuple[Traced, Traced]:
    """The values at both ends of each element's segment. A lone point is both."""
    return trace.gather(points[0, ...], offsets), trace.gather(points[min(1, points.size - 1), ...], offsets)


def _fill(out: Array, x: Array, offsets: Array, xp: Array, fp: Array, beyond: Any, part: str | None) -> None:
    """One real result, or one part of a complex one, for which NumPy multiplies by a reciprocal."""
    trace = Trace("interp")
    at = trace.value(x, "x", _coordinates(x))
    (x0, x1), (y0, y1) = _ends(trace, xp, offsets), _ends(trace, fp, offsets)
    width, past_first, past_second = difference(x1, x0), difference(at, x0), difference(at, x1)
    slope = (y1 - y0) * (1 / width) if part else (y1 - y0) / width
    y = slope * past_first + y0
    # An infinite end gives NaN from one side, and may not from the other.
    y = u.where(u.isnan(y), slope * past_second + y1, y)
    y = u.where(u.isnan(y) & (y0 == y1), y0, y)
    # At an infinite end itself the distance is NaN, so neither comparison holds.
    y = u.where(~(past_second < 0), y1, u.where(~(past_first > 0), y0, y))
    y = u.where(u.isnan(at), 0.0 if part == "imag" else math.nan, y)
    for outside, value in zip((past_first < 0, past_second > 0), beyond, strict=True):
        if value is not None:
            y = u.where(outside, trace.value(value, "left", np.float64), y)
    trace.store(y, out)


def _bound(value: Operand | None, fp: Array, argument: str) -> Array | None:
    if value is None:
        return None
    bound = array_on(fp.device, value, "interp", argument)
    if bound.ndim:
        raise TypeError(f"interp: argument '{argument}' must be a scalar, but has shape {bound.shape}")
    return bound.astype(fp.dtype) if fp.dtype.kind == "c" else require_real(bound, "interp", argument)


def interp(
    x: Operand,
    xp: Array,
    fp: Array,
    left: Operand | None = None,
    right: Operand | None = None,
    period: float | None = None,
) -> Array:
    """Interpolate linearly between the points (`xp`, `fp`) at each `x`, as float64 or complex128.

    Below the least `xp` the result is `left`, and above the greatest `right`: by default, `fp` at that end.
    With a `period`, `x` and `xp` are angles, in any order.

    Unlike in NumPy, `xp` may also fall throughout, and one that is not monotonic or holds NaN is a
    ValueError.
    """
    x, xp, fp = as_arrays("interp", {"x": x, "xp": xp, "fp": fp})
    beyond = [_bound(left, fp, "left"), _bound(right, fp, "right")]
    if xp.ndim != 1 or fp.shape != xp.shape:
        raise ValueError(f"interp: xp and fp must be 1-D and of one length, not {xp.shape} and {fp.shape}")
    x, xp = require_real(x, "interp", "x"), require_real(xp, "interp", "xp")
    result = allocate(x.shape, np.complex128 if fp.dtype.kind == "c" else np.float64, x.device)
    if period is not None and (period := math.fabs(host_number(period, "interp", "period"))) == 0:
        raise ValueError("interp: period must be a non-zero value")
    if not xp.size:
        raise ValueError("interp: the array of sample points is empty")
    if period is not None:
        x, xp = (require_exact(a, _FLOAT, "interp").astype(_FLOAT, copy=False) for a in (x, xp))
        x, beyond = x % period, [None, None]
        xp, fp = _one_period(xp, fp, period)
    xp, fp = _ascending(xp, fp)
    offsets = byte_offsets(places("interp", xp[1:-1], x, True), xp.itemsize)
    if fp.dtype.kind != "c":
        _fill(result, x, offsets, xp, dense(fp, _FLOAT), beyond, None)
        return result
    for part in ("real", "imag"):
        ends = [None if bound is None else getattr(bound, part) for bound in beyond]
        _fill(getattr(result, part), x, offsets, xp, dense(getattr(fp, part), _FLOAT), ends, part)
    return result
