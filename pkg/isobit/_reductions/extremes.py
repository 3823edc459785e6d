"""The indices of minima and maxima, their range, and minima and maxima that ignore NaN."""

import warnings

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import as_array, deliver
from .._arrays.joining import concatenate
from .._core import Array, Trace, Traced, callers_level, ufunc
from .._runtime.error_modes import unchecked_integers
from .._typing import Axes, Operand
from . import reductions
from .reductions import as_lines, parse_axes

_SMALLEST_BLOCK, _LARGEST_BLOCK = 64, 4096
_FEW = 2**16  # elements, which are sooner read twice than cut into blocks


def _extreme(name: str, op: ufunc, lines: Array) -> Array:
    trace = Trace(name)
    return trace.reduce(trace.value(lines, "a"), op, lines.dtype, 1 << lines.ndim - 1, True)


def _first(name: str, op: ufunc, lines: Array, extreme: Array) -> Array:
    """The first place in each line that has its extreme, with the axis kept."""
    trace, length = Trace(name), lines.shape[-1]
    x = trace.value(lines, "a")
    found: Traced = x == trace.value(extreme, "a")
    if lines.dtype.kind in "fc" and op in (u.minimum, u.maximum):
        found = found | u.isnan(x)
    place = u.where(found, trace.index(), lines.size)
    return trace.reduce(place, u.minimum, np.int64, 1 << lines.ndim - 1, True) % length


def _locate(name: str, op: ufunc, lines: Array) -> tuple[Array, Array]:
    """Each line's extreme and its first place. A long line is read once, and then only its best block."""
    *outer, length = lines.shape
    if length < 8 * _SMALLEST_BLOCK or lines.size < _FEW:
        extreme = _extreme(name, op, lines)
        return extreme, _first(name, op, lines, extreme)
    size = min(max(1 << (length // 16).bit_length() - 1, _SMALLEST_BLOCK), _LARGEST_BLOCK)
    blocks = _extreme(name, op, lines[..., : length // size * size].reshape(*outer, -1, size))[..., 0]
    if length % size:
        blocks = concatenate([blocks, _extreme(name, op, lines[..., -size:])], axis=-1)
    extreme, block = _locate(name, op, blocks)
    with unchecked_integers():
        start, trace = u.minimum(block * size, length - size), Trace(name)
        best = trace.evaluate(trace.gather(lines[..., :size], start * lines.strides[-1]))
        return extreme, start + _first(name, op, best, extreme)


def _arg(name: str, op: ufunc, a: Operand, axis: int | None, out: Array | None, keepdims: bool) -> Array:
    a = as_array(a, name, "a")
    if isinstance(axis, tuple):
        raise TypeError(f"{name}: `axis` must be one integer, or None")
    axes = parse_axes(axis, a.ndim)
    extreme, place = _locate(name, op, as_lines(a, axes))
    if name.startswith("nan") and a.dtype.kind in "fc" and u.isnan(extreme).any().item():
        raise ValueError(f"{name}: All-NaN slice encountered")
    kept = [1 if k in axes else length for k, length in enumerate(a.shape)]
    return deliver(place.reshape(kept) if keepdims else place[..., 0], out, name)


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
