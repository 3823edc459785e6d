"""Reductions. Each takes any axes, and gives a device array: 0-d when every axis is reduced."""

import builtins
import math
import warnings
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _core
from ._core import Array, Trace, Traced
from ._operands import require_array
from ._typing import Axes, DType, Operand


def _check_output(name: str, out: Array, result: Array) -> None:
    if out.device != result.device:
        raise TypeError(
            f"{name}: argument 'out' is on {out.device}, but the work is on {result.device}. "
            f"Move it with .to_device('{result.device}')"
        )
    if out.shape != result.shape:
        raise ValueError(f"{name}: the result has shape {result.shape}, but `out` has {out.shape}")


def _reduce(
    name: str,
    kind: str,
    trace: Trace,
    value: Traced,
    axis: Axes,
    dtype: DType,
    out: Array | None,
    keepdims: bool,
) -> Array:
    out = None if out is None else require_array(out, name, "out")
    shape = trace.shape
    axes = range(len(shape)) if axis is None else normalize_axis_tuple(axis, len(shape), "axis")
    if kind == "mean" and math.prod(shape[a] for a in axes) == 0:
        warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=3)
    result = trace.reduce(value, kind, dtype, builtins.sum(1 << a for a in axes), keepdims)
    if out is None:
        return result
    _check_output(name, out, result)
    out[...] = result
    return out


def _result_dtype(natural: np.dtype[Any], dtype: DType | None, out: Array | None) -> np.dtype[Any]:
    """An exact result is rounded straight to the type of a float `out`, not twice."""
    if dtype is not None:
        return _core.native_dtype(dtype)
    return out.dtype if isinstance(out, Array) and out.dtype.kind in "fc" else natural


def sum(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum. A float result is the exact sum, rounded once; an integer one wraps.

    Bools and integers are summed in 64 bits unless `dtype` says otherwise.
    """
    trace = Trace("sum")
    value = trace.value(a, "a")
    natural = np.dtype({"b": np.int64, "i": np.int64, "u": np.uint64}.get(value.dtype.kind, value.dtype))
    return _reduce("sum", "sum", trace, value, axis, _result_dtype(natural, dtype, out), out, keepdims)


def mean(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The exact mean, rounded once. Bools and integers give float64."""
    trace = Trace("mean")
    value = trace.value(a, "a")
    natural = value.dtype if value.dtype.kind in "fc" else np.dtype(np.float64)
    return _reduce("mean", "mean", trace, value, axis, _result_dtype(natural, dtype, out), out, keepdims)


def min(a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The smallest element. NaN wins, and -0 is below +0."""
    trace = Trace("min")
    value = trace.value(a, "a")
    return _reduce("min", "min", trace, value, axis, value.dtype, out, keepdims)


def max(a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element. NaN wins, and -0 is below +0."""
    trace = Trace("max")
    value = trace.value(a, "a")
    return _reduce("max", "max", trace, value, axis, value.dtype, out, keepdims)


def any(a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether any element is non-zero."""
    trace = Trace("any")
    return _reduce("any", "any", trace, trace.value(a, "a"), axis, bool, out, keepdims)


def all(a: Operand, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether every element is non-zero."""
    trace = Trace("all")
    return _reduce("all", "all", trace, trace.value(a, "a"), axis, bool, out, keepdims)


def count_nonzero(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of non-zero elements, as int64."""
    trace = Trace("count_nonzero")
    return _reduce("count_nonzero", "sum", trace, trace.value(a, "a", bool), axis, np.int64, None, keepdims)
