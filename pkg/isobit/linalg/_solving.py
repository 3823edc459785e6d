"""Square systems, inverses, determinants and powers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import as_array, host_integer
from .._arrays.axes import moveaxis
from .._arrays.broadcasting import broadcast_shapes, broadcast_to
from .._arrays.creation import ones, zeros
from .._core import Array
from .._typing import Operand
from ._contraction import matmul
from ._factoring import systems
from ._factoring.determinants import determinants
from ._stacks import (
    LinAlgError,
    epsilon_of,
    exponents,
    finished,
    flat,
    in_double,
    matrices,
    or_zero,
    real_dtype,
    refuse,
    result_dtype,
    scaled,
)

_LN_2 = 0.6931471805599453


class SlogdetResult(NamedTuple):
    """The sign of a determinant, and the logarithm of its magnitude."""

    sign: Array
    logabsdet: Array


def _solve(function: str, a: Array, b: Array | None) -> Array:
    """In double precision. `b` is a stack of matrices, or None for the identity."""
    limit = systems.SINGULAR if epsilon_of(a) < 2.0**-23 else 2.0**23
    own_batch, n = a.shape[:-2], a.shape[-1]
    a = in_double(a, function, a.dtype if b is None else b.dtype)
    if b is None:
        batch, right = own_batch, systems.identities(flat(a))
    else:
        batch = own_batch if own_batch == b.shape[:-2] else broadcast_shapes(own_batch, b.shape[:-2])
        right = flat(broadcast_to(in_double(b, function, a.dtype), batch + b.shape[-2:]))
    count, _, k = right.shape
    if not right.size:
        return zeros((*batch, n, k), a.dtype, device=a.device)
    if a.size == n * n and count > 1:  # one matrix is factored once
        x, doubt = systems.solve_best_scaled(flat(a), right.swapaxes(0, 1).reshape(1, n, -1), limit)
        x, named = x.reshape(n, count, k).swapaxes(0, 1), own_batch
    else:
        x, doubt = systems.solve_best_scaled(flat(broadcast_to(a, (*batch, n, n))), right, limit)
        named = batch
    if doubt is not None:
        refuse(doubt, named, function, "is singular to working precision. lstsq and pinv take such a matrix")
    return x.reshape(*batch, n, k)


def _narrowed(x: Array, *operands: Array) -> Array:
    return x.astype(result_dtype(*operands), "C", copy=False)


def solve(a: Operand, b: Operand) -> Array:
    """Solve a @ x = b, by Gaussian elimination with equilibration and partial pivoting.

    Parameters
    ----------
    a : Array
        Square matrices, of shape (..., M, M). One that holds NaN or inf gives NaN.
    b : Array
        One vector of shape (M,), or matrices of shape (..., M, K). The leading axes broadcast.

    Returns
    -------
    Array
        Of shape (..., M) or (..., M, K). Up to M = 16, it has the same bits on every device.

    Raises
    ------
    LinAlgError
        If a matrix is singular to working precision. Unlike in NumPy, that need not be exactly so.

    Examples
    --------
    >>> ib.linalg.solve(ib.asarray([[2.0, 1], [1, 3]]), ib.asarray([4.0, 7])).tolist()
    [1.0, 2.0]
    """
    a, b = as_arrays("solve", {"a": a, "b": b})
    matrices(a, "solve", square=True)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != a.shape[-1]:
        raise ValueError(
            f"solve: `a` has shape {a.shape}, so `b` must have ({a.shape[-1]},) or (..., {a.shape[-1]}, K), "
            f"not {b.shape}. For a stack of vectors, pass b[..., None]"
        )
    x = _solve("solve", a, columns)
    return _narrowed(x[..., 0] if b.ndim == 1 else x, a, b)


def inv(a: Operand) -> Array:
    """The inverse of each matrix, as `solve` finds it.

    Parameters
    ----------
    a : Array
        Square matrices, of shape (..., M, M). One that holds NaN or inf gives NaN.

    Returns
    -------
    Array
        Of the same shape.

    Raises
    ------
    LinAlgError
        If a matrix is singular to working precision.

    Examples
    --------
    >>> ib.linalg.inv(ib.asarray([[2.0, 1], [2, 2]])).tolist()
    [[1.0, -0.5], [-1.0, 1.0]]
    """
    a = matrices(a, "inv", square=True)
    return _narrowed(_solve("inv", a, None), a)


def tensorsolve(a: Operand, b: Operand, axes: Sequence[int] | None = None) -> Array:
    """Solve tensordot(a, x, x.ndim) = b, as `solve` does.

    Parameters
    ----------
    a : Array
        Of shape ``b.shape + x.shape``, where `x` has as many elements as `b`.
    b : Array
        The right-hand side.
    axes : sequence of int, optional
        Axes of `a` to move to the end first.

    Returns
    -------
    Array
        The solution x.

    Examples
    --------
    >>> ib.linalg.tensorsolve(2 * ib.eye(4).reshape(4, 2, 2), ib.arange(4.0)).tolist()
    [[0.0, 0.5], [1.0, 1.5]]
    """
    a, b = as_arrays("tensorsolve", {"a": a, "b": b})
    if axes is not None:
        moved = normalize_axis_tuple(axes, a.ndim, "axes")
        a = moveaxis(a, moved, range(-len(moved), 0))
    shape, n = a.shape[b.ndim :], b.size
    if a.shape[: b.ndim] != b.shape or math.prod(shape) != n:
        raise LinAlgError(
            f"tensorsolve: `a` must have b's shape {b.shape} and then axes of as many elements, not {a.shape}"
        )
    return _narrowed(_solve("tensorsolve", a.reshape(n, n), b.reshape(n, 1)), a, b).reshape(shape)


def tensorinv(a: Operand, ind: int = 2) -> Array:
    """The inverse for ``tensordot(..., a, ind)``, as `inv` finds it.

    Parameters
    ----------
    a : Array
        Its first `ind` axes must have as many elements as the others.
    ind : int, optional
        How many axes count as the rows.

    Returns
    -------
    Array
        Of shape ``a.shape[ind:] + a.shape[:ind]``.

    Examples
    --------
    >>> ib.linalg.tensorinv(ib.eye(6).reshape(2, 3, 6)).shape
    (6, 2, 3)
    """
    a, ind = as_array(a, "tensorinv", "a"), host_integer(ind, "tensorinv", "ind")
    if ind < 1:
        raise ValueError(f"tensorinv: `ind` must be at least 1, not {ind}")
    rows, columns = a.shape[:ind], a.shape[ind:]
    square = matrices(a.reshape(math.prod(rows), math.prod(columns)), "tensorinv", square=True)
    return _narrowed(_solve("tensorinv", square, None), a).reshape(columns + rows)


def _determinants(function: str, a: Array) -> tuple[Array, Array]:
    stack = flat(in_double(a, function))
    if not stack.size:
        return ones(len(stack), stack.dtype, device=a.device), zeros(len(stack), np.int64, device=a.device)
    return determinants(stack)


def det(a: Operand) -> Array:
    """The determinant of each matrix.

    Unlike in NumPy, nothing overflows or underflows on the way, and a singular matrix gives exactly 0. The
    result is NaN if the matrix is not finite, or is regular but too ill-conditioned for any digit to show.

    Parameters
    ----------
    a : Array
        Square matrices, of shape (..., M, M).

    Returns
    -------
    Array
        Of shape (...).

    Examples
    --------
    >>> float(ib.linalg.det(ib.arange(1, 10).reshape(3, 3)))
    0.0
    """
    a = matrices(a, "det", square=True)
    value, exponent = _determinants("det", a)
    return finished(scaled(value + 0, exponent), None, a.shape[:-2], result_dtype(a))


def slogdet(a: Operand) -> SlogdetResult:
    """The sign and the natural logarithm of `det`, which have no limit of range.

    Parameters
    ----------
    a : Array
        Square matrices, of shape (..., M, M).

    Returns
    -------
    sign : Array
        Of magnitude 1, or 0 for a singular matrix.
    logabsdet : Array
        It is -inf for a singular matrix.

    Examples
    --------
    >>> sign, logarithm = ib.linalg.slogdet(-1e200 * ib.eye(3))
    >>> float(sign), round(float(logarithm), 2)
    (-1.0, 1381.55)
    """
    a = matrices(a, "slogdet", square=True)
    value, exponent = _determinants("slogdet", a)
    exponent = exponent + (own := or_zero(exponents(value)))
    kept = exponent.clip(-1, 1)  # so that the two terms below do not cancel
    logarithm = u.log(abs(scaled(value, kept - own))) + (exponent - kept) * _LN_2
    batch, dtype = a.shape[:-2], result_dtype(a)
    return SlogdetResult(
        finished(u.sign(value) + 0, None, batch, dtype), finished(logarithm, None, batch, real_dtype(dtype))
    )


def matrix_power(a: Operand, n: int) -> Array:
    """Each matrix to a whole power, by repeated squaring with `matmul`.

    Parameters
    ----------
    a : Array
        Square matrices, of shape (..., M, M).
    n : int
        A negative power is that of `inv`, so it is a float, and a singular matrix raises LinAlgError.

    Returns
    -------
    Array
        Of the same shape. Unlike in NumPy, integers that do not fit their dtype raise IntegerOverflowError.

    Examples
    --------
    >>> ib.linalg.matrix_power(ib.asarray([[1, 1], [1, 0]]), 10).tolist()
    [[89, 55], [55, 34]]
    """
    a = matrices(a, "matrix_power", square=True)
    try:
        n = host_integer(n, "matrix_power", "n")
    except TypeError as error:
        raise TypeError(f"matrix_power: `n` must be a plain integer, not {n!r}") from error
    if n == 0:
        return systems.identities(flat(a)).reshape(a.shape).copy()
    if n < 0:
        base, dtype = _solve("matrix_power", a, None), result_dtype(a)
    else:
        base, dtype = in_double(a, "matrix_power") if a.dtype.kind in "fc" else a, a.dtype
    power = base
    for bit in f"{abs(n):b}"[1:]:
        power = matmul(power, power)
        if bit == "1":
            power = matmul(power, base)
    return power.astype(dtype, "C", copy=power is a)
