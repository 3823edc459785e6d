"""Vector and matrix norms."""

import math
import operator

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import as_array
from .._arrays.axes import expand_dims, moveaxis
from .._core import Array, Trace, call_in_ieee_mode
from .._reductions.reductions import Reduction, axis_bits, parse_axes
from .._typing import Axes, Operand
from ._decompositions import singular
from ._stacks import finished, real_dtype, scaled


def _vector_norm(name: str, x: Array, ord: float, axes: tuple[int, ...], keepdims: bool) -> Array:
    dtype = np.finfo(x.dtype).dtype if x.dtype.kind in "fc" else np.dtype(np.float64)
    trace, bits = Trace(name), axis_bits(axes)
    value = trace.value(x, "x")
    if ord == 2:
        factor = u.conjugate(value) if x.dtype.kind == "c" else value
        return trace.reduce(value, u.add, dtype, bits, keepdims, factor=factor, root=True)
    size = abs(value if x.dtype.kind in "fc" else trace.value(value, "x", dtype))
    if math.isinf(ord):
        op, initial = (u.maximum, 0) if ord > 0 else (u.minimum, None)
        return Reduction(name, op, axes, dtype, keepdims, initial).run(size)
    if ord in (0, 1):
        return trace.reduce(size if ord else size != 0, u.add, dtype, bits, keepdims)
    # Divide by the dominant element first, so that the powers neither overflow nor underflow.
    op, start = (u.maximum, 0.0) if ord > 0 else (u.minimum, math.inf)
    unit = Reduction(name, op, axes, np.dtype(np.float64), True, start).run(size)
    unit, trace = u.where(u.isfinite(unit) & (unit > 0), unit, 1), Trace(name)
    ratio = abs(trace.value(x, "x", np.result_type(x.dtype, np.float64))) / trace.value(unit, "x")
    total = trace.reduce(ratio ** float(ord), u.add, np.float64, bits, True)
    exponent: float = call_in_ieee_mode(operator.truediv, 1, float(ord))
    result = (total**exponent * unit).astype(dtype, copy=False)
    return result if keepdims else result.squeeze(axes)


def _spectral_norm(name: str, x: Array, ord: float | str | None) -> Array:
    found = singular(name, x, False)
    if ord == -2:
        value = found.values.min(axis=1)
    else:
        value = found.values.max(axis=1, initial=0) if ord == 2 else found.values.sum(axis=1)
    dtype = real_dtype(x.dtype if x.dtype.kind in "fc" else np.dtype(np.float64))
    return finished(scaled(value, found.exponent[:, 0]), found.is_finite, x.shape[:-2], dtype)


def _matrix_norm(
    name: str, x: Array, ord: float | str | None, axes: tuple[int, ...], keepdims: bool
) -> Array:
    if ord in (None, "fro", "f"):
        return _vector_norm(name, x, 2, axes, keepdims)
    if ord in (2, -2, "nuc"):
        result = _spectral_norm(name, moveaxis(x, axes, (-2, -1)), ord)
        return expand_dims(result, axes) if keepdims else result
    if isinstance(ord, str) or abs(ord or 0) not in (1, math.inf):
        raise ValueError(f"{name}: a matrix norm has ord 'fro', 'nuc', ±1, ±2 or ±inf, not {ord!r}")
    summed, other = axes if abs(ord or 0) == 1 else axes[::-1]
    result = _vector_norm(
        name, _vector_norm(name, x, 1, (summed,), True), (ord or 0) * math.inf, (other,), True
    )
    return result if keepdims else result.squeeze(axes)


def norm(x: Operand, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """A vector or matrix norm: by default, the Euclidean or Frobenius norm.

    Unlike in NumPy, the sum of squares is exact, so it cannot overflow or underflow. The matrix norms that
    need an SVD (`ord` 2, -2 and "nuc") have its error bound, and are NaN for a matrix that holds NaN or inf.
    """
    x = as_array(x, "norm", "x")
    axes = parse_axes(axis, x.ndim)
    if ord is None and axis is None:
        return _vector_norm("norm", x, 2, axes, keepdims)
    if len(axes) == 2:
        return _matrix_norm("norm", x, ord, axes, keepdims)
    if len(axes) != 1 or isinstance(ord, str):
        raise ValueError(f"norm: there is no norm of ord {ord!r} over {len(axes)} axes")
    return _vector_norm("norm", x, 2 if ord is None else ord, axes, keepdims)


def vector_norm(x: Operand, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of the elements along any axes: by default, the Euclidean norm.

    Unlike in NumPy, the sum of squares is exact, so it cannot overflow or underflow.
    """
    x = as_array(x, "vector_norm", "x")
    return _vector_norm("vector_norm", x, ord, parse_axes(axis, x.ndim), keepdims)


def matrix_norm(x: Operand, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """The norm of each matrix in the last two axes: by default, the Frobenius norm.

    Unlike in NumPy, the sum of squares is exact, so it cannot overflow or underflow. The matrix norms that
    need an SVD (`ord` 2, -2 and "nuc") have its error bound, and are NaN for a matrix that holds NaN or inf.
    """
    x = as_array(x, "matrix_norm", "x")
    return _matrix_norm("matrix_norm", x, ord, parse_axes((-2, -1), x.ndim), keepdims)
