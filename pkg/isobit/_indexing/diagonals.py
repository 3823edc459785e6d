"""Diagonals and triangles."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._arguments.array_arguments import assign, device_like
from .._arguments.operands import as_array, host_integer, require_array, require_target
from .._arrays.creation import arange, ones, zeros
from .._arrays.views import ravel
from .._core import Array, Trace, Traced, admit
from .._reductions import reductions
from .._typing import DType, Operand, Order
from .._ufuncs import where
from .coordinates import nonzero
from .repeat_roll import resize


def _diagonal(function: str, a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A view that can be written to."""
    if a.ndim < 2:
        raise ValueError(f"{function}: the array must be at least 2-d, but has shape {a.shape}")
    axis1, axis2 = normalize_axis_index(axis1, a.ndim, "axis1"), normalize_axis_index(axis2, a.ndim, "axis2")
    if axis1 == axis2:
        raise ValueError(f"{function}: axis1 and axis2 cannot be the same, but both are {axis1}")
    offset = host_integer(offset, "diagonal", "offset")
    others = [axis for axis in range(a.ndim) if axis not in (axis1, axis2)]
    corner = a._permuted([*others, axis1, axis2])[..., max(-offset, 0) :, max(offset, 0) :]
    shape, strides = corner.shape, corner.strides
    return corner._strided((*shape[:-2], min(shape[-2:])), (*strides[:-2], sum(strides[-2:])))


def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the elements `a[i, i + offset]` over two axes, as the last axis."""
    return _diagonal("diagonal", as_array(a, "diagonal", "a"), offset, axis1, axis2)._readonly()


def trace(
    a: Operand,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DType | None = None,
    out: Array | None = None,
) -> Array:
    """The sum of a diagonal, as exact as `sum`."""
    a, out = as_array(a, "trace", "a"), None if out is None else require_target(out, "trace", "out")
    return reductions.sum(_diagonal("trace", a, offset, axis1, axis2), -1, dtype, out)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DType | None = float,
    order: Order = "C",
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """An N × M array with ones on the `k`-th diagonal and zeros elsewhere."""
    device = device if like is None else device_like("eye", like, device)
    result = zeros((N, N if M is None else M), dtype, order, device=device)
    _diagonal("eye", result, k)[...] = 1
    return result


def identity(
    n: int, dtype: DType | None = None, *, device: str | None = None, like: Array | None = None
) -> Array:
    """The n × n identity matrix."""
    device = device if like is None else device_like("identity", like, device)
    return eye(n, dtype=dtype, device=device)


def diag(v: Operand, k: int = 0) -> Array:
    """The `k`-th diagonal of a matrix as a read-only view, or a new matrix with a vector there."""
    v = as_array(v, "diag", "v")
    if v.ndim not in (1, 2):
        raise ValueError(f"diag: the array must be 1-d or 2-d, but has shape {v.shape}")
    return diagonal(v, k) if v.ndim == 2 else diagflat(v, k)


def diagflat(v: Operand, k: int = 0) -> Array:
    """A new matrix with the flat elements of `v` on its `k`-th diagonal."""
    v = as_array(v, "diagflat", "v")
    result = zeros((v.size + abs(host_integer(k, "diag", "k")),) * 2, v.dtype, device=v.device)
    _diagonal("diagflat", result, k)[...] = ravel(v)
    return result


def _main_diagonals(a: Array, wrap: bool) -> list[Array]:
    """Views that together hold, in order, the elements that `fill_diagonal` sets."""
    if a.ndim > 2:
        if len(set(a.shape)) > 1:
            raise ValueError(f"fill_diagonal: all axes must be of equal length, but the shape is {a.shape}")
        return [a._strided(a.shape[:1], [sum(a.strides)])]
    if a.ndim < 2 or not wrap:
        return [_diagonal("fill_diagonal", a)]
    # A wrapped diagonal starts again after each square and one more row.
    period = a.shape[1] + 1
    rounds = a.shape[0] // period
    whole = a._strided((rounds, a.shape[1]), (period * a.strides[0] if rounds > 1 else 0, sum(a.strides)))
    return [whole, _diagonal("fill_diagonal", a[rounds * period :])]


def fill_diagonal(a: Array, val: Operand, wrap: bool = False) -> None:
    """Set the main diagonal in place, to a scalar or to the flat elements of `val`, over and over."""
    a = require_target(a, "fill_diagonal", "a")
    val = admit(val, "fill_diagonal", "val", a.device)
    Trace("fill_diagonal", (), a.device).value(val, "val")
    parts = _main_diagonals(a, wrap)
    if not isinstance(val, Array):
        for part in parts:
            assign(part, val, "fill_diagonal", "val")
    elif val.size:
        values = resize(val, sum(part.size for part in parts))
        if len(parts) > 1:  # a cast that fails must come before the first write
            values = values.astype(a.dtype, copy=False)
        for part in parts:
            assign(part, values[: part.size].reshape(part.shape), "fill_diagonal", "val")
            values = values[part.size :]


def _on_or_below(program: Trace, result: Array, k: int) -> Traced:
    """Whether each element of a non-empty array lies on or below its `k`-th diagonal."""
    rows, columns = result.shape[-2:]
    # The answer depends on column - row alone, so it is a Toeplitz view of one line of values.
    diagonals = Trace("tri", rows + columns - 1, result.device)
    line = diagonals.evaluate(diagonals.index() < rows + max(-rows, min(k, columns)))
    return program.value(line._strided((rows, columns), (-1, 1), rows - 1), "k")


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DType | None = float,
    *,
    device: str | None = None,
    like: Array | None = None,
) -> Array:
    """An N × M array with ones on and below the `k`-th diagonal and zeros elsewhere."""
    device = device if like is None else device_like("tri", like, device)
    shape = [max(host_integer(length, "tri", "N"), 0) for length in (N, N if M is None else M)]
    result, program, k = _core.allocate(shape, dtype, device), Trace("tri"), host_integer(k, "tri", "k")
    return program.store(_on_or_below(program, result, k), result) if result.size else result


def _triangle(function: str, m: Operand, k: int, *, lower: bool) -> Array:
    m = as_array(m, function, "m")
    if m.ndim == 0:
        raise ValueError(f"{function}: the array must be at least 1-d")
    result = _core.allocate(m.shape * 2 if m.ndim == 1 else m.shape, m.dtype, m.device)
    if result.size == 0:
        return result
    program = Trace(function)
    kept, zero = program.value(m, "m"), program.value(np.False_, "m", m.dtype)
    below = _on_or_below(program, result, k)
    return program.store(where(below, kept, zero) if lower else where(below, zero, kept), result)


def tril(m: Operand, k: int = 0) -> Array:
    """A copy with zeros above the `k`-th diagonal of the last two axes."""
    return _triangle("tril", m, host_integer(k, "tril", "k"), lower=True)


def triu(m: Operand, k: int = 0) -> Array:
    """A copy with zeros below the `k`-th diagonal of the last two axes."""
    return _triangle("triu", m, host_integer(k, "triu", "k") - 1, lower=False)


def tril_indices(n: int, k: int = 0, m: int | None = None, *, device: str | None = None) -> tuple[Array, ...]:
    """The indices of an n × m matrix on and below diagonal k."""
    return nonzero(tri(n, m, k, bool, device=device))


def triu_indices(n: int, k: int = 0, m: int | None = None, *, device: str | None = None) -> tuple[Array, ...]:
    """The indices of an n × m matrix on and above diagonal k."""
    return nonzero(~tri(n, m, host_integer(k, "triu_indices", "k") - 1, bool, device=device))


def diag_indices(n: int, ndim: int = 2, *, device: str | None = None) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    return (arange(n, device=device),) * ndim


def _matrix(arr: Array, function: str) -> Array:
    if (arr := require_array(arr, function, "arr")).ndim != 2:
        raise ValueError(f"{function}: the array must be 2-d, but has shape {arr.shape}")
    return arr


def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """The indices of a matrix on and below diagonal k."""
    arr = _matrix(arr, "tril_indices_from")
    return tril_indices(len(arr), k, arr.shape[1], device=arr.device)


def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """The indices of a matrix on and above diagonal k."""
    arr = _matrix(arr, "triu_indices_from")
    return triu_indices(len(arr), k, arr.shape[1], device=arr.device)


def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array whose axes are of equal length."""
    if (arr := require_array(arr, "diag_indices_from", "arr")).ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"diag_indices_from: needs two or more axes of equal length, not shape {arr.shape}")
    return diag_indices(len(arr), arr.ndim, device=arr.device)


def mask_indices(
    n: int, mask_func: Callable[..., Any], k: int = 0, *, device: str | None = None
) -> tuple[Array, ...]:
    """The indices of an n × n matrix that `mask_func(matrix, k)` keeps, as `triu` and `tril` do."""
    kept = mask_func(ones((n, n), int, device=device), k)
    return nonzero(require_array(kept, "mask_indices", "mask_func(...)"))
