"""Solves square systems of any size and scaling, and tells which are singular to working precision."""

import math
from collections.abc import Callable

import numpy as np

from ... import _ufuncs as u
from ..._arrays.broadcasting import broadcast_to
from ..._arrays.creation import zeros
from ..._core import IB_SMALL_MATRIX, Array
from ..._indexing.diagonals import eye
from .._contraction import matmul
from .._stacks import NO_EXPONENT, exponents, finite_part, or_zero, scaled
from . import large, small
from .small import Solved

# Rounding makes a singular matrix seem regular, but leaves its condition number above this.
SINGULAR = 2.0**50
TRUSTED = 2.0**30  # a condition number below which elimination keeps six digits or so
_TOP_EXPONENT = 1000  # of a scaled right-hand side

Scaling = Callable[[Array], Array]  # gives exponents by which to scale the columns ahead of the rows


def identities(a: Array) -> Array:
    return broadcast_to(eye(a.shape[1], dtype=a.dtype, device=a.device), a.shape)


def rows_first(a: Array) -> Array:
    return zeros((len(a), 1, a.shape[2]), np.int32, device=a.device)


def columns_first(a: Array) -> Array:
    return -or_zero(exponents(a).max(axis=1, keepdims=True))


def least_squares(a: Array) -> Array:
    """Curtis and Reid's scaling, which brings the logarithms of the nonzero elements nearest to 0.

    Its result is the same however the rows and columns were scaled before. These are its normal equations
    with the rows' unknowns eliminated, and a small ridge, since a common factor is left open.
    """
    counts = (a != 0).astype(np.float64)
    logs = or_zero(exponents(a)).astype(np.float64)
    shares = counts / u.maximum(counts.sum(axis=2, keepdims=True), 1)
    diagonal = counts.sum(axis=1, keepdims=True) + 2.0**-30
    normal = diagonal * identities(counts) - matmul(counts.mT, shares)
    wanted = (shares * logs.sum(axis=2, keepdims=True) - logs).sum(axis=1)
    return u.rint(solve_scaled(normal, wanted[..., None], math.inf).x.mT).astype(np.int32)


def equilibrated(a: Array, scaling: Scaling = rows_first) -> tuple[Array, Array, Array]:
    """The matrices with the largest element of each row and column about 1, and the exponents applied."""
    rows = -or_zero(exponents(a, scaling(a)).max(axis=2, keepdims=True))
    columns = -or_zero(exponents(a, rows).max(axis=1, keepdims=True))
    return scaled(a, rows + columns), rows, columns


def solve_equilibrated(a: Array, b: Array, limit: float) -> Solved:
    return small.solve(a, b, limit, math.inf) if a.shape[1] <= IB_SMALL_MATRIX else large.solve(a, b, limit)


def solve_scaled(a: Array, b: Array, limit: float, scaling: Scaling = rows_first) -> Solved:
    """Scales by exponents alone, so that no finite matrix is out of range."""
    a, rows, columns = equilibrated(a, scaling)
    sizes = exponents(b, rows)
    top = or_zero(sizes.max(axis=1, keepdims=True))
    bottom = or_zero(u.where(b == 0, -NO_EXPONENT, sizes).min(axis=1, keepdims=True))
    shift = u.maximum((top + bottom) >> 1, top - _TOP_EXPONENT)
    x, doubt, determinant, exponent = solve_equilibrated(a, scaled(b, rows - shift), limit)
    if exponent.size:
        exponent = exponent - rows.sum(axis=(1, 2)) - columns.sum(axis=(1, 2))
    return Solved(scaled(x, columns.mT + shift), doubt, determinant, exponent)


def solve(a: Array, b: Array, limit: float) -> tuple[Solved, bool]:
    """Solves each system that some scaling gives a condition number below the limit. The rest are in doubt.

    A matrix that is not finite gives NaN, and no doubt. There is a determinant only if `b` has no columns.
    The second result spares the caller a wait: if it is True, there is no doubt.
    """
    scalings = [rows_first, columns_first, least_squares]
    if a.shape[1] <= IB_SMALL_MATRIX:
        solved = small.solve(a, b, limit, small.REACH)
    else:
        solved = _solve_finite(a, b, limit, scalings.pop(0))
    for scaling in scalings:
        if not solved.doubt.any().item():
            return solved, True
        again = solved.doubt.copy()
        retried = _solve_finite(a[again], b[again], limit, scaling)
        for whole, part in zip(solved[: 2 if b.size else 4], retried, strict=False):
            whole[again] = part
    return solved, False


def solve_best_scaled(a: Array, b: Array, limit: float) -> tuple[Array, Array | None]:
    """As `solve`, but settles for a scaling that loses many digits only if the others do too.

    Returns x, and the doubt if there may be any.
    """
    (x, doubt, *_), is_sure = solve(a, b, min(limit, TRUSTED))
    if limit > TRUSTED and not is_sure and doubt.any().item():
        again = doubt.copy()
        retried, is_sure = solve(a[again], b[again], limit)
        x[again], doubt[again] = retried[:2]
    return x, None if is_sure else doubt


def _solve_finite(a: Array, b: Array, limit: float, scaling: Scaling) -> Solved:
    a, is_finite = finite_part(a, identities(a))
    x, doubt, determinant, exponent = solve_scaled(a, b, limit, scaling)
    nan = complex(math.nan, math.nan) if a.dtype.kind == "c" else math.nan
    if determinant.size:
        determinant = u.where(is_finite, determinant, nan)
    return Solved(u.where(is_finite[:, None, None], x, nan), doubt, determinant, exponent)


def elimination(a: Array) -> tuple[Array, Array]:
    """inv(L) P for equilibrated matrices, and its determinant, which is exactly 1 or -1."""
    if a.shape[1] > IB_SMALL_MATRIX:
        return large.elimination(a)
    solved = small.solve(a, identities(a), math.inf, math.inf, drops_upper=True)
    return solved.x, solved.determinant
