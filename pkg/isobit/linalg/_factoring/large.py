"""What small.py does, for large matrices: by the vendors' factorizations, with a condition estimate."""

import math
from typing import Any

from ... import _ufuncs as u
from ..._arrays.broadcasting import broadcast_to
from ..._arrays.creation import arange, ones
from ..._core import Array
from ..._indexing.diagonals import eye, tril, triu
from ..._tracing.fusion import fuse
from .._contraction import matmul
from .._stacks import adjoint, exponents, or_zero, scaled
from . import vendor
from .small import Solved

_FACTORS_IN_RANGE = 512  # so many mantissas have a finite product
_GROWTH_A_ROW = 16  # of U over the matrix. Random matrices stay far below it, and Wilkinson's has 2**n


def diagonals(a: Array) -> Array:
    return a.diagonal(0, 1, 2)


def scaled_product(factors: Array) -> tuple[Array, Array]:
    """The product along the last axis, as a value and a power of two."""
    exponent = or_zero(exponents(factors))
    mantissas, total = scaled(factors, -exponent), exponent.sum(axis=1)
    count, n = factors.shape
    if n <= _FACTORS_IN_RANGE:
        return mantissas.prod(axis=1), total
    padded = ones((count, n + -n % _FACTORS_IN_RANGE), factors.dtype, device=factors.device)
    padded[:, :n] = mantissas
    value, more = scaled_product(padded.reshape(count, -1, _FACTORS_IN_RANGE).prod(axis=2))
    return value, total + more


@fuse
def _column_sums(a: Any) -> Any:
    return abs(a).sum(axis=1)


@fuse
def _exceeds(a: Any, bound: float) -> Any:
    return (abs(a) > bound).any()


def _is_ill_conditioned(a: Array, factors: Array, pivots: Array, limit: float) -> Array:
    """One step of Hager's estimate of the inverse's 1-norm, from two vectors that follow no pattern.

    It never overestimates, and is sharp where it matters: when the inverse is dominated by a few directions.
    """
    count, n, _ = a.shape
    starts = (arange(1.0, 2 * n + 1, device=a.device) ** 2 * math.sqrt(2)) % 1 - 0.5
    y = vendor.lu_solve(factors, pivots, broadcast_to(starts.astype(a.dtype).reshape(n, 2), (count, n, 2)))
    z = vendor.lu_solve(factors, pivots, u.sign(y), is_adjoint=True)
    condition: Array = abs(z).max(axis=(1, 2)) * _column_sums(a).max(axis=1)
    return ~(condition < limit) | (diagonals(factors) == 0).any(axis=1)


def _solve_by_reflections(a: Array, b: Array, limit: float) -> Solved:
    packed, tau = vendor.householder(a)
    upper, pivots = triu(packed), vendor.no_pivots(a)
    x = vendor.lu_solve(upper, pivots, matmul(adjoint(vendor.reflected_basis(packed, tau, a.shape[1])), b))
    reflected = u.where(tau == 0, 1, -tau / u.conjugate(tau))  # the determinant of each reflector
    doubt = _is_ill_conditioned(upper, upper, pivots, limit)
    return Solved(x, doubt, *scaled_product(diagonals(upper) * reflected))


def _signs(pivots: Array) -> Array:
    return u.where(pivots == arange(1, pivots.shape[1] + 1, device=pivots.device), 1.0, -1.0)


def solve(a: Array, b: Array, limit: float) -> Solved:
    """`a` is equilibrated."""
    factors, pivots = vendor.lu(a)
    if _exceeds(factors.mT, _GROWTH_A_ROW * a.shape[1]).item():  # elimination has lost digits
        return _solve_by_reflections(a, b, limit)
    doubt = _is_ill_conditioned(a, factors, pivots, limit)
    determinant = scaled_product(diagonals(factors) * _signs(pivots))
    return Solved(vendor.lu_solve(factors, pivots, b), doubt, *determinant)


def elimination(a: Array) -> tuple[Array, Array]:
    factors, pivots = vendor.lu(a)
    identity = broadcast_to(eye(a.shape[1], dtype=a.dtype, device=a.device), a.shape)
    return vendor.lu_solve(tril(factors, -1) + identity, pivots, identity), _signs(pivots).prod(axis=1)


@fuse
def _as_lu(lower: Any, mirrored: Any, diagonal: Any, mirrored_diagonal: Any, row: Any, column: Any) -> Any:
    """The factors that elimination would give, from Cholesky's."""
    return u.where(row > column, lower / diagonal, u.conjugate(mirrored) * mirrored_diagonal)


def cholesky(a: Array, limit: float) -> tuple[Array, Array]:
    lower, failed = vendor.cholesky(a)
    diagonal, index = diagonals(lower).real[..., None].copy(), arange(a.shape[1], device=a.device)
    # Transposed, since the vendors store a matrix by columns.
    factors = _as_lu(lower.mT, lower, diagonal, diagonal.mT, index, index[:, None]).mT
    return tril(lower), failed | _is_ill_conditioned(a, factors, vendor.no_pivots(a), limit)
