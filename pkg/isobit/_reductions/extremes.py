"""The indices of minima and maxima, their range, and minima and maxima that ignore NaN."""

import warnings

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import as_array, deliver
from .._core import Array, Trace, callers_level, ufunc
from .._typing import Axes, Operand
from . import reductions
from .reductions import parse_axes


def _arg(name: str, op: ufunc, a: Operand, axis: int | None, out: Array | None, keepdims: bool) -> Array:
    if type(a) is not Array:
        a = as_array(a, name, "a")
    if axis is not None and not (type(axis) is int and 0 <= axis < a.ndim):
        if isinstance(axis, tuple | list):
            raise TypeError(f"{name}: `axis` must be one integer, or None")
        (axis,) = parse_axes(axis, a.ndim) or (None,)
    result = _core.locate_extreme(name, op, a, axis, keepdims)
    return result if out is None else deliver(result, out, name)


def argmin(a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first index of the minimum, along an axis or in the flat array. NaN counts as the minimum."""
    return _arg("argmin", u.minimum, a, axis, out, keepdims)


def argmax(a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """The first index of the maximum, along an axis or in the flat array. NaN counts as the maximum."""
    return _arg("argmax", u.maximum, a, axis, out, keepdims)


def nanargmin(
    a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first index of the minimum, ignoring NaN. A line of only NaN is a ValueError.

    Unlike NumPy's, it gives the infinity's index for a line that holds only NaN and `inf`.
    """
    return _arg("nanargmin", u.fmin, a, axis, out, keepdims)


def nanargmax(
    a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The first index of the maximum, ignoring NaN. A line of only NaN is a ValueError.

    Unlike NumPy's, it gives the infinity's index for a line that holds only NaN and `-inf`.
    """
    return _arg("nanargmax", u.fmax, a, axis, out, keepdims)


def _warned(result: Array, name: str) -> Array:
    if isinstance(result, Array) and result.dtype.kind in "fc" and u.isnan(result).any().item():
        warnings.warn(f"{name}: All-NaN slice encountered", RuntimeWarning, stacklevel=callers_level())
    return result


def nanmin(
    a: Operand,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The smallest element, ignoring NaN. A line of only NaN gives NaN, with a RuntimeWarning."""
    return _warned(
        reductions.reduce("nanmin", u.fmin, a, axis, _core.native_dtype, out, keepdims, initial, where),
        "nanmin",
    )


def nanmax(
    a: Operand,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The largest element, ignoring NaN. A line of only NaN gives NaN, with a RuntimeWarning."""
    return _warned(
        reductions.reduce("nanmax", u.fmax, a, axis, _core.native_dtype, out, keepdims, initial, where),
        "nanmax",
    )


def ptp(a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element minus the smallest."""
    a = as_array(a, "ptp", "a")
    trace = Trace("ptp")
    high, low = (
        trace.value(end(a, axis, keepdims=keepdims), "a") for end in (reductions.max, reductions.min)
    )
    return deliver(trace.evaluate(high - low), out, "ptp")
