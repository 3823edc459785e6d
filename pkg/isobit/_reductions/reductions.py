"""Reductions. Each takes any axes, and gives a device array: 0-d when every axis is reduced."""

import builtins
import functools
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import deliver, require_plain
from .._arrays.axes import axis_last
from .._arrays.broadcasting import broadcast_to
from .._arrays.creation import full
from .._arrays.joining import concatenate
from .._core import Array, Trace, Traced, plain_count, ufunc
from .._runtime.error_modes import heed_errstate
from .._tracing.passes import Pass
from .._typing import Axes, DType, Operand
from . import scans
from .scans import summing_dtype

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_BOOL, _INT64 = np.dtype(bool), np.dtype(np.int64)
_EXTREMES = {u.minimum, u.maximum, u.fmin, u.fmax}
_PLAIN = scans.IN_ANY_ORDER - {u.multiply}  # with no options these are one call to the core


def parse_axes(axis: Axes, ndim: int) -> tuple[int, ...]:
    """As in NumPy, a 0-d array lets axis 0 or -1 pass."""
    if axis is None or (ndim == 0 and axis in (0, -1)):
        return tuple(range(ndim))
    if type(axis) is int:
        return (normalize_axis_index(axis, ndim, "axis"),)
    if isinstance(axis, float | str):
        raise TypeError(f"`axis` must be an integer or a tuple of them, not {axis!r}")
    require_plain(axis, "reduction", "axis")
    return normalize_axis_tuple(axis, ndim, "axis")


def axis_bits(axes: Iterable[int]) -> int:
    bits = 0
    for axis in axes:
        bits |= 1 << axis
    return bits


def reduced_axes(axis: Axes, ndim: int) -> int:
    """The set of bits that `Trace.reduce` takes, from an `axis` argument."""
    return (1 << ndim) - 1 if axis is None else axis_bits(parse_axes(axis, ndim))


def as_lines(x: Array, axes: tuple[int, ...]) -> Array:
    """`x` with these axes as one last axis, in C order."""
    if len(axes) == 1:
        return axis_last(x, axes[0])
    if len(axes) == x.ndim and (flat := x._reshaped(-1)) is not None:
        return flat
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = (*(x.shape[axis] for axis in kept), math.prod(x.shape[axis] for axis in axes))
    return x.transpose([*kept, *sorted(axes)]).reshape(shape)


class Reduction(NamedTuple):
    name: str
    op: ufunc
    axes: tuple[int, ...]
    dtype: np.dtype[Any]
    keepdims: bool
    initial: Operand | None = None

    def run(self, value: Traced, array: Array | None = None) -> Array:
        """Reduce `value`. `array`, if given, already holds it in memory."""
        trace = value.trace
        # A sum or product takes `initial` as one more element, so that it is rounded or checked just once.
        totals = self.op in (u.add, u.multiply) and self.initial is not None
        rounds = self.dtype.kind in "fc" and self.op is u.multiply
        empty = self.initial is not None and not builtins.all(trace.shape[axis] for axis in self.axes)
        if self.op not in scans.IN_ANY_ORDER or totals or rounds or empty:
            return self._by_lines(trace.evaluate(value) if array is None else array)
        result = trace.reduce(value, self.op, self.dtype, axis_bits(self.axes), self.keepdims)
        return result if self.initial is None else self.op(result, self._start(result), out=result)

    def is_integer_total(self) -> bool:
        """Whether it is an integer sum or product, of which only the result must fit the dtype."""
        return self.dtype.kind in "iu" and self.op in (u.add, u.multiply)

    def _start(self, model: Array) -> Array:
        start = self.op.identity if self.initial is None else self.initial
        if start is None:
            raise ValueError(f"{self.name}: a zero-size axis has no {self.op.__name__} (give `initial`)")
        if getattr(start, "ndim", 0):
            array_on(model.device, start, self.name, "initial")
            raise ValueError(f"{self.name}: `initial` must be a scalar")
        return full((), start, self.dtype, device=model.device)

    def _by_lines(self, x: Array) -> Array:
        lines = as_lines(x, self.axes)
        needs_start = self.op.identity is not None and self.op is not u.multiply and self.op is not u.add
        if self.initial is not None or lines.shape[-1] == 0 or needs_start:
            start = broadcast_to(self._start(x), (*lines.shape[:-1], 1))
            exact = np.result_type(start, lines)
            if self.dtype.kind not in "fc" and not (self.is_integer_total() and exact.kind in "iu"):
                exact = self.dtype
            lines = concatenate([start, lines], axis=-1, dtype=exact, casting="unsafe")
        if self.op is u.add or self.is_integer_total():
            trace = Trace(self.name)
            result = trace.reduce(trace.value(lines, "a"), self.op, self.dtype, 1 << lines.ndim - 1, False)
        else:
            result = scans.reduce_last_axis(self.name, self.op, lines, self.dtype)
        return (
            result.reshape([1 if k in self.axes else n for k, n in enumerate(x.shape)])
            if self.keepdims
            else result
        )


def _neutral(run: Pass, how: Reduction, dtype: np.dtype[Any]) -> Traced:
    """The value that replaces an element that `where` leaves out."""
    if how.op in _EXTREMES and how.initial is not None:
        return run.value(how.initial, "initial", how.dtype)
    if how.op.identity is None:
        raise ValueError(f"{how.name} has no identity, so it takes `where` only as an extreme with `initial`")
    return run.value(np.asarray(how.op.identity).astype(dtype)[()], "initial")


def reduce(
    name: str,
    op: ufunc,
    a: Operand,
    axis: Axes,
    dtype_for: Callable[[np.dtype[Any]], np.dtype[Any]],
    out: Array | None,
    keepdims: bool,
    initial: Operand | None = None,
    where: Operand = True,
    skips_nan: bool = False,
) -> Array:
    if type(a) is Array and where is True and initial is None and not skips_nan and op in _PLAIN:
        result = Trace(name).reduce(a, op, dtype_for(a.dtype), reduced_axes(axis, a.ndim), keepdims)
        if op is u.add and _core.checks_floats():
            heed_errstate(name, result, a)
        return result if out is None else deliver(result, out, name)
    return _reduce_with_options(name, op, a, axis, dtype_for, out, keepdims, initial, where, skips_nan)


def _reduce_with_options(
    name: str,
    op: ufunc,
    a: Operand,
    axis: Axes,
    dtype_for: Callable[[np.dtype[Any]], np.dtype[Any]],
    out: Array | None,
    keepdims: bool,
    initial: Operand | None,
    where: Operand,
    skips_nan: bool,
) -> Array:
    run = Pass(name, a, where)
    value = run.value(a, "array" if "." in name else "a")
    shape = value.shape if run.joined else run.trace.shape
    if initial is not None:
        Pass(name).weak(initial, "initial")
    how = Reduction(name, op, parse_axes(axis, len(shape)), dtype_for(value.dtype), bool(keepdims), initial)
    if how.dtype.kind in "iu" and isinstance(initial, float | np.floating) and 0 < float(initial) % 1 < 1:
        raise ValueError(f"{name}: {how.dtype} cannot hold initial={initial}: cast the array to floats first")
    if len(how.axes) > 1 and op not in scans.ASSOCIATIVE:
        raise ValueError(f"{name}: the order matters, so it takes one axis at most")
    if skips_nan and value.dtype.kind in "fc":
        value = u.where(u.isnan(value), op.identity, value)
    if where is not True:
        if op is not u.add and not how.is_integer_total():
            value = run.value(u.where(run.mask(where), value, value.dtype.type(0)), "a", how.dtype)
        value = u.where(run.mask(where), value, _neutral(run, how, value.dtype))
        if value.shape != shape:
            raise ValueError(f"{name}: `where` does not broadcast to the array's shape {shape}")
    stored = a if isinstance(a, Array) and where is True and not skips_nan else None

    def finish(value: Traced) -> Array:
        result = how.run(value, stored)
        if type(a) is Array and initial is None:
            heed_errstate(name, result, a, op=op)
        return result

    return run.reduce(finish, (value,), out)


_default_summing = functools.cache(functools.partial(summing_dtype, dtype=None, out=None))


def _summing(dtype: DType | None, out: Array | None) -> Callable[[np.dtype[Any]], np.dtype[Any]]:
    """What gives the dtype of a sum or a product from that of its elements."""
    if dtype is None and out is None:
        return _default_summing
    return functools.partial(summing_dtype, dtype=dtype, out=out)


def sum(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The sum of the elements. Bools and integers are summed in 64 bits unless `dtype` says otherwise.

    Unlike NumPy's, a float result is the exact sum, rounded once, and an exact zero is +0. An integer result
    that does not fit its dtype is an IntegerOverflowError.
    """
    return reduce("sum", u.add, a, axis, _summing(dtype, out), out, keepdims, initial, where)


def prod(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The product of the elements.

    Unlike in NumPy, floats are multiplied in double precision and in a fixed order, and cannot overflow or
    underflow on the way. An integer result that does not fit its dtype is an IntegerOverflowError.
    """
    has_no_options = dtype is None and out is None and initial is None and where is True and keepdims is False
    if has_no_options and type(a) is Array:
        size = a.size
        if a.dtype.kind in "fc" and size and not _core.checks_floats():
            lines = a if axis is None and a.ndim == 1 else as_lines(a, parse_axes(axis, a.ndim))
            by_lines = scans.reduce_in_sequence if size <= scans.BLOCK else scans.reduce_last_axis
            return by_lines("prod", u.multiply, lines, a.dtype)
    return reduce("prod", u.multiply, a, axis, _summing(dtype, out), out, keepdims, initial, where)


def nansum(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The sum, with NaN counted as 0. Like `sum`, it is exact and rounded once."""
    return reduce(
        "nansum", u.add, a, axis, _summing(dtype, out), out, keepdims, initial, where, skips_nan=True
    )


def nanprod(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The product, as `prod` computes it, with NaN counted as 1."""
    return reduce(
        "nanprod", u.multiply, a, axis, _summing(dtype, out), out, keepdims, initial, where, skips_nan=True
    )


def min(
    a: Operand,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The smallest element, or NaN if there is one.

    Unlike in NumPy, -0 is below +0 whatever their order, and any complex NaN gives `nan+nanj`.
    """
    return reduce("min", u.minimum, a, axis, _core.native_dtype, out, keepdims, initial, where)


def max(
    a: Operand,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The largest element, or NaN if there is one.

    Unlike in NumPy, -0 is below +0 whatever their order, and any complex NaN gives `nan+nanj`.
    """
    return reduce("max", u.maximum, a, axis, _core.native_dtype, out, keepdims, initial, where)


def _bool(_: np.dtype[Any]) -> np.dtype[Any]:
    return _BOOL


def any(
    a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False, *, where: Operand = True
) -> Array:
    """Whether any element is non-zero."""
    return reduce("any", u.logical_or, a, axis, _bool, out, keepdims, where=where)


def all(
    a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False, *, where: Operand = True
) -> Array:
    """Whether every element is non-zero."""
    return reduce("all", u.logical_and, a, axis, _bool, out, keepdims, where=where)


def count_nonzero(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of non-zero elements, as int64."""
    if axis is None and not keepdims and (count := plain_count(a)) is not None:
        return count
    if type(a) is Array:
        trace = Trace("count_nonzero")
        is_set = a if a.dtype is _BOOL else trace.value(a, "a", _BOOL)
        bits = (1 << a.ndim) - 1 if axis is None else reduced_axes(axis, a.ndim)
        return trace.reduce(is_set, u.add, _INT64, bits, keepdims)
    run = Pass("count_nonzero", a)
    value = run.value(a, "a", bool)
    bits = reduced_axes(axis, len(value.shape))
    return run.reduce(lambda x: x.trace.reduce(x, u.add, np.int64, bits, bool(keepdims)), (value,), None)
