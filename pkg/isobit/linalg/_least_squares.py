"""What follows from the singular values: least squares, pseudo-inverses, ranks and condition numbers."""

import math
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on, as_arrays
from .._arrays.broadcasting import broadcast_shapes, broadcast_to
from .._arrays.creation import zeros
from .._core import Array
from .._indexing.take_put import take_along_axis
from .._sorting.sorts import order_by
from .._typing import Operand
from ._contraction import matmul
from ._decompositions import Singular, singular, singular_values
from ._factoring import systems
from ._norms import matrix_norm, vector_norm
from ._stacks import (
    EPSILON,
    NO_EXPONENT,
    LinAlgError,
    adjoint,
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

_WELL_SCALED = 2.0**-20  # singular values above this share of the largest have ten good digits
_NOT_FINITE = "holds NaN or inf, so it has no rank"


def _noise(a: Array) -> float:
    """The share of the largest singular value that rounding can give another: in the SVD, or in the data."""
    short, long = sorted(a.shape[-2:])
    return max(long, 4) * EPSILON if epsilon_of(a) == EPSILON else 2 * math.isqrt(short) * epsilon_of(a)


def _one_of(function: str, **tolerances: Operand | None) -> tuple[str, Operand | None]:
    given = [(name, value) for name, value in tolerances.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"{function}: give only one of {' and '.join(tolerances)}")
    return given[0] if given else ("rtol", None)


def _tolerances(function: str, argument: str, value: Operand | None, a: Array) -> Array:
    """A column with one for each matrix."""
    given = array_on(a.device, _noise(a) if value is None else value, function, argument)
    if given.dtype.kind == "c" or (value is not None and u.isnan(given).any().item()):
        raise ValueError(f"{function}: `{argument}` must be real, and not NaN")
    return broadcast_to(given.astype(np.float64), a.shape[:-2]).reshape(-1, 1)


def _kept(found: Singular, share: Array | float) -> Array:
    return found.values > u.maximum(share * found.values[:, :1], 0)


def _solution(found: Singular, kept: Array, projected: Array) -> Array:
    """V inv(S) `projected`, without the power of two of S."""
    return matmul(adjoint(found.right), u.where(kept[..., None], projected / found.values[..., None], 0))


def pinv(
    a: Operand, rcond: Operand | None = None, hermitian: bool = False, *, rtol: Operand | None = None
) -> Array:
    """The Moore-Penrose pseudo-inverse of each matrix.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, N). One that holds NaN or inf gives NaN.
    rcond, rtol : float or Array, optional
        Two names for one thing: singular values up to this share of the largest count as 0. By default, those
        that rounding could have made, as for `matrix_rank`.
    hermitian : bool, optional
        A hint for NumPy, which changes nothing here.

    Returns
    -------
    Array
        Of shape (..., N, M).

    Examples
    --------
    >>> ib.linalg.pinv(ib.ones((2, 2))).round(12).tolist()
    [[0.25, 0.25], [0.25, 0.25]]
    """
    a = matrices(a, "pinv")
    share = _tolerances("pinv", *_one_of("pinv", rcond=rcond, rtol=rtol), a)
    found = singular("pinv", a, True)
    inverse = scaled(_solution(found, _kept(found, share), adjoint(found.left)), -found.exponent[..., None])
    return finished(inverse, found.is_finite, a.shape[:-2], result_dtype(a))


def matrix_rank(
    A: Operand, tol: Operand | None = None, hermitian: bool = False, *, rtol: Operand | None = None
) -> Array:
    """How many singular values of each matrix lie above a tolerance.

    Parameters
    ----------
    A : Array
        Matrices of shape (..., M, N), or one vector. NaN or inf raises LinAlgError.
    tol : float or Array, optional
        The tolerance itself.
    hermitian : bool, optional
        A hint for NumPy, which changes nothing here.
    rtol : float or Array, optional
        The tolerance as a share of the largest singular value. By default max(M, N, 4) * 2**-52, or for
        single precision about 2 * sqrt(min(M, N)) * 2**-23.

    Returns
    -------
    Array
        Integers, of shape (...).

    Examples
    --------
    >>> int(ib.linalg.matrix_rank(ib.arange(1, 10).reshape(3, 3)))
    2
    """
    (a,) = as_arrays("matrix_rank", {"A": A})
    a = a.reshape(1, a.size) if a.ndim < 2 else a
    bound = _tolerances("matrix_rank", *_one_of("matrix_rank", tol=tol, rtol=rtol), a)
    found = singular("matrix_rank", a, False)
    refuse(~found.is_finite, a.shape[:-2], "matrix_rank", _NOT_FINITE)
    kept = _kept(found, bound) if tol is None else found.values > scaled(bound, -found.exponent)
    return finished(kept.sum(axis=1), None, a.shape[:-2], np.int64)


def _fit(found: Singular, kept: Array, b: Array, rows: Array | int = 0, columns: Array | int = 0) -> Array:
    """`found` is the SVD of matrices that were scaled by these exponents. Their stack may be of one."""
    shift = or_zero(exponents(b, rows).max(axis=1, keepdims=True, initial=NO_EXPONENT))
    x = _solution(found, kept, matmul(adjoint(found.left), scaled(b, rows - shift)))
    return scaled(x, shift + columns - found.exponent[..., None])


def _fit_equilibrated(a: Array, b: Array, x: Array, rank: Array, share: float) -> tuple[Array, Array]:
    """Corrects the fit and the rank of those matrices that only their scaling made seem deficient.

    With full rank, the scale of a tall matrix's columns or of a wide one's rows does not change the problem.
    """
    stack, (m, n) = flat(a), a.shape[-2:]
    if m > n:  # reflections keep the digits of light rows only if the heavy ones come first
        order = order_by("lstsq", [-exponents(stack).max(axis=2)])[..., None]
        stack, b = take_along_axis(stack, order, 1), take_along_axis(b, order, 1)
    if m == n:
        _, rows, columns = systems.equilibrated(stack)
    else:
        scales = -or_zero(exponents(stack).max(axis=1 if m > n else 2, keepdims=True))
        unscaled = zeros((1, 1, 1), scales.dtype, device=a.device)
        rows, columns = (unscaled, scales) if m > n else (scales, unscaled)
    found = singular("lstsq", scaled(stack, rows + columns), True)
    kept = _kept(found, share)
    is_full, own_rank = kept.all(axis=1), kept.sum(axis=1)
    if m != n and not is_full.all().item():  # the other scales, such as weights, may hide rank too
        both = singular("lstsq", systems.equilibrated(stack)[0], False)
        own_rank = u.maximum(own_rank, _kept(both, max(share, _WELL_SCALED)).sum(axis=1))
    problem = "seems to lack full rank, but is too badly scaled to tell. Rescale it, or give `rcond`"
    refuse(~is_full & (own_rank > rank), a.shape[:-2], "lstsq", problem)
    better = _fit(found, kept, b, rows, columns.mT)
    return u.where(is_full[:, None, None], better, x), u.where(is_full, own_rank, rank)


def lstsq(a: Operand, b: Operand, rcond: Operand | None = None) -> tuple[Array, Array, Array, Array]:
    """The x that brings a @ x nearest to b, and of several such the shortest, by the SVD.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, N). NaN or inf raises LinAlgError.
    b : Array
        One vector of shape (M,), or matrices of shape (..., M, K). A column that holds NaN gives NaN.
    rcond : float or Array, optional
        Singular values up to this share of the largest count as 0, and a negative one means 2**-52. The
        default is that of `matrix_rank` but, unlike in NumPy, columns in very different units lose no rank.

    Returns
    -------
    x : Array
        Of shape (..., N) or (..., N, K).
    residuals : Array
        The sum of squared residuals of each column, of shape (..., K). As in NumPy, it is empty for a single
        matrix unless M > N and the rank is N.
    rank : Array
        The rank that was used.
    s : Array
        The singular values of `a`.

    Examples
    --------
    >>> a = ib.asarray([[1.0, 0], [1, 1], [1, 2]])
    >>> ib.linalg.lstsq(a, ib.asarray([1.0, 3, 5]))[0].round(12).tolist()
    [1.0, 2.0]
    """
    a, b = as_arrays("lstsq", {"a": a, "b": b})
    (m, n), dtype = matrices(a, "lstsq").shape[-2:], result_dtype(a, b)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != m:
        raise LinAlgError(
            f"lstsq: `a` has shape {a.shape}, so `b` must have ({m},) or (..., {m}, K), not {b.shape}"
        )
    batch = broadcast_shapes(a.shape[:-2], columns.shape[:-2])
    a = a if a.ndim == 2 else broadcast_to(a, (*batch, m, n))
    right = flat(broadcast_to(in_double(columns, "lstsq"), batch + columns.shape[-2:]))
    share, wide = _tolerances("lstsq", "rcond", rcond, a), in_double(a, "lstsq")
    found = singular("lstsq", wide, True)
    refuse(~found.is_finite, a.shape[:-2], "lstsq", _NOT_FINITE)
    kept = _kept(found, u.where(share < 0, EPSILON, share))
    x, rank = _fit(found, kept, right), kept.sum(axis=1)
    if rcond is None and not _kept(found, max(_noise(a), _WELL_SCALED)).all().item():
        x, rank = _fit_equilibrated(wide, right, x, rank, _noise(a))
    if batch or (m > n and rank.item() == n):
        residuals = finished(
            vector_norm(right - matmul(flat(wide), x), axis=1) ** 2, None, batch, real_dtype(dtype)
        )
    else:
        residuals = zeros(0, real_dtype(dtype), device=a.device)
    values = singular_values(found, wide).astype(real_dtype(dtype), copy=False)
    x = finished(x[..., 0] if b.ndim == 1 else x, None, batch, dtype)
    return x, residuals, finished(rank, None, a.shape[:-2], np.int32), values


def _by_inverse(stack: Array, p: Any) -> Array:
    stack = scaled(stack, -or_zero(exponents(stack).max(axis=(1, 2), keepdims=True)))
    inverse, is_singular, *_ = systems.solve(stack, systems.identities(stack), systems.SINGULAR)[0]
    product = matrix_norm(stack, ord=p) * matrix_norm(inverse, ord=p)
    return u.where(is_singular | u.isnan(product), math.inf, product)


def cond(x: Operand, p: float | str | None = None) -> Array:
    """The condition number of each matrix: its norm times that of its inverse.

    Parameters
    ----------
    x : Array
        Matrices of shape (..., M, N). One that holds NaN or inf gives NaN.
    p : {2, -2, 1, -1, inf, -inf, "fro", "nuc"}, optional
        The norm, by default 2. All but 2 and -2 need square matrices.

    Returns
    -------
    Array
        Of shape (...). Unlike in NumPy, it is inf for a matrix that is singular in double precision, or for
        p = -2 it is 0, and not a figure made of rounding errors.

    Examples
    --------
    >>> float(ib.linalg.cond(ib.arange(1, 10).reshape(3, 3)))
    inf
    """
    is_spectral = p is None or p in (2, -2)
    x = matrices(x, "cond", square=not is_spectral, argument="x")
    if not min(x.shape[-2:]):
        raise LinAlgError(f"cond: an empty matrix has no condition number, and the shape is {x.shape}")
    batch, dtype, stack = x.shape[:-2], real_dtype(result_dtype(x)), flat(in_double(x, "cond"))
    if not stack.size:
        return zeros(batch, dtype, device=x.device)
    if not is_spectral:
        return finished(_by_inverse(stack, p), u.isfinite(stack).all(axis=(1, 2)), batch, dtype)
    found = singular("cond", x, False)
    ratio = found.values[:, 0] / found.values[:, -1]
    is_rough = ~(ratio < 1 / _WELL_SCALED)  # the least singular value is off by a share of the largest
    ratio = u.where(ratio < systems.SINGULAR, ratio, math.inf)
    if x.shape[-1] == x.shape[-2] and is_rough.any().item():
        ratio[is_rough] = _by_inverse(stack[is_rough], 2)
    return finished(1 / ratio if p == -2 else ratio, found.is_finite, batch, dtype)
