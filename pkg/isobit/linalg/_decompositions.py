"""Cholesky, QR, singular value and eigenvalue decompositions."""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import require_choice
from .._arrays.broadcasting import broadcast_to
from .._arrays.creation import zeros
from .._core import IB_SMALL_MATRIX, Array
from .._indexing.diagonals import eye, tri, tril, triu
from .._indexing.take_put import take_along_axis
from .._tracing.fusion import fuse
from .._typing import Operand
from ._factoring import large, small, systems, vendor
from ._factoring.conventions import eigenvalue_order, phases, turned
from ._factoring.large import diagonals
from ._stacks import (
    EPSILON,
    adjoint,
    epsilon_of,
    exponents,
    finished,
    finite_part,
    flat,
    in_double,
    in_range,
    matrices,
    or_zero,
    real_dtype,
    refuse,
    result_dtype,
    scaled,
)

_NOISE = 8 * EPSILON  # a singular value below this share of the largest does not tie its two vectors together
_SUMMED_ROUNDINGS = 16  # of the largest element, which any element of a computed matrix may be off by


class QRResult(NamedTuple):
    """Orthonormal columns Q and an upper triangle R."""

    Q: Array
    R: Array


class SVDResult(NamedTuple):
    """Left singular vectors as columns, singular values, and conjugated right singular vectors as rows."""

    U: Array
    S: Array
    Vh: Array


class EighResult(NamedTuple):
    """The real eigenvalues of a Hermitian matrix, and its eigenvectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """Complex eigenvalues, and right eigenvectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


def _identities(like: Array, rows: int, columns: int) -> Array:
    return broadcast_to(eye(rows, columns, dtype=like.dtype, device=like.device), (len(like), rows, columns))


def _from_lower(a: Array) -> Array:
    """The Hermitian matrices that have these lower triangles, and the real parts of these diagonals."""
    n, device = a.shape[1], a.device
    mirrored = u.where(tri(n, dtype=bool, device=device), a, adjoint(a))
    return u.where(eye(n, dtype=bool, device=device), a.real, mirrored) if a.dtype.kind == "c" else mirrored


def _asymmetry(a: Array) -> float:
    """The share by which mirrored elements may differ: half of their digits."""
    return 2.0**-26 if epsilon_of(a) == EPSILON else 2.0**-12


@fuse
def _differ(x: Any, mirrored: Any, row: Any, column: Any, noise: Any) -> Any:
    return abs(x - u.conjugate(mirrored)) > row * column + noise


def _require_hermitian(function: str, stack: Array, a: Array, advice: str) -> None:
    """Allows for the rounding errors of whatever computed `a`. One large row excuses no more than those."""
    rows = abs(stack).max(axis=2, keepdims=True)
    noise = _SUMMED_ROUNDINGS * epsilon_of(a) * rows.max(axis=1, keepdims=True)
    roots = u.sqrt(_asymmetry(a) * rows)
    failed = _differ(stack, stack.mT, roots, roots.mT, noise).any(axis=(1, 2))
    refuse(failed, a.shape[:-2], function, f"is not symmetric or Hermitian. {advice}")


def _careful_cholesky(stack: Array, a: Array, takes_triangles: bool) -> tuple[Array, Array]:
    """L for matrices of any size and range, and which of them are finite."""
    stack, is_finite = finite_part(stack, systems.identities(stack))
    if takes_triangles:
        is_triangle = (triu(stack, 1) == 0).all(axis=(1, 2), keepdims=True)
        stack = u.where(is_triangle, _from_lower(stack), stack)
    halves = or_zero(exponents(diagonals(stack)))[..., None] >> 1
    advice = "To factor one of its triangles, pass tril(a) with upper=False, or triu(a) with upper=True"
    stack = scaled(stack, -halves - halves.mT)
    _require_hermitian("cholesky", stack, a, advice)
    if a.shape[-1] <= IB_SMALL_MATRIX:
        lower, doubt = small.cholesky(stack, systems.SINGULAR, math.inf, math.inf)
    else:  # the vendors take for granted that the diagonal is real
        lower, doubt = large.cholesky(_from_lower(stack) if a.dtype.kind == "c" else stack, systems.SINGULAR)
    refuse(doubt, a.shape[:-2], "cholesky", "is not positive definite to working precision")
    return scaled(lower, halves), is_finite


def cholesky(a: Operand, /, *, upper: bool | None = None) -> Array:
    """The triangle L with a positive diagonal for which a = L @ L.conj().mT.

    Parameters
    ----------
    a : Array
        Hermitian, positive definite matrices, of shape (..., M, M). One that holds NaN or inf gives NaN.
    upper : bool, optional
        True gives L.conj().mT instead. With True or False, `a` may also be just its upper or lower triangle,
        with zeros in the other.

    Returns
    -------
    Array
        Of the same shape. Up to M = 16, it has the same bits on every device.

    Raises
    ------
    LinAlgError
        If a matrix is not Hermitian, or not positive definite to working precision.

    Examples
    --------
    >>> ib.linalg.cholesky(ib.asarray([[4.0, 2], [2, 10]])).tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """
    a = matrices(a, "cholesky", square=True)
    stack, batch, dtype = flat(in_double(a, "cholesky")), a.shape[:-2], result_dtype(a)
    if not stack.size:
        return zeros(a.shape, dtype, device=a.device)
    stack, is_finite, lower = adjoint(stack) if upper else stack, None, None
    if a.shape[-1] <= IB_SMALL_MATRIX:
        lower, doubt = small.cholesky(stack, systems.SINGULAR, small.REACH, _asymmetry(a))
    if lower is None or doubt.any().item():
        lower, is_finite = _careful_cholesky(stack, a, upper is not None)
    return finished(adjoint(lower) + 0 if upper else lower, is_finite, batch, dtype)


def qr(a: Operand, mode: str = "reduced") -> Any:
    """Factor each matrix into orthonormal columns Q and an upper triangle R, by Householder reflections.

    Unlike in NumPy, the diagonal of R is real and not negative.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, N). One that holds NaN or inf gives NaN.
    mode : {"reduced", "complete", "r", "raw"}, optional
        With K = min(M, N), "reduced" gives Q of (M, K) and R of (K, N), "complete" gives (M, M) and (M, N),
        and "r" gives R alone. "raw" gives the transposed reflectors and their factors, with LAPACK's or
        cuSOLVER's signs.

    Returns
    -------
    Q, R : Array
        As a named tuple, unless `mode` says otherwise.

    Examples
    --------
    >>> ib.linalg.qr(ib.asarray([[3.0], [4]])).R.round(12).tolist()
    [[5.0]]
    """
    require_choice("qr", mode, "mode", "reduced", "complete", "r", "raw")
    a = matrices(a, "qr")
    batch, (m, n), dtype = a.shape[:-2], a.shape[-2:], result_dtype(a)
    k = min(m, n)
    stack, is_finite = finite_part(flat(in_double(a, "qr")))
    columns = or_zero(exponents(stack).max(axis=1, keepdims=True)) if stack.size else 0
    stack = scaled(stack, -columns)
    packed, tau = vendor.householder(stack) if stack.size else (stack, diagonals(stack))
    r = scaled(triu(packed), columns)
    if mode == "raw":
        return tuple(finished(x, is_finite, batch, dtype) for x in ((r + tril(packed, -1)).mT, tau))
    width, signs = m if mode == "complete" else k, phases(diagonals(packed))
    r = r[:, :width]
    top, on_diagonal = r[:, :k], eye(k, n, dtype=bool, device=a.device)
    r[:, :k] = u.where(on_diagonal, abs(top), triu(top * u.conjugate(signs)[..., None]))
    r = finished(r, is_finite, batch, dtype)
    if mode == "r":
        return r
    q = vendor.reflected_basis(packed, tau, width) if stack.size else _identities(stack, m, width).copy()
    q[..., :k] *= signs[:, None]
    if width > k:
        q[..., k:] = turned(q[..., k:])[0]
    return QRResult(finished(q, is_finite, batch, dtype), r)


class Singular(NamedTuple):
    """A flat stack's SVD, with the vendor's signs. The singular values are `values * 2**exponent`."""

    left: Array
    values: Array
    right: Array
    exponent: Array
    is_finite: Array


def singular(function: str, a: Array, with_vectors: bool, is_full: bool = False) -> Singular:
    stack, is_finite = finite_part(flat(in_double(a, function)))
    stack, exponent = in_range(stack)
    if stack.size:
        left, values, right, failed = vendor.svd(stack, with_vectors, is_full)
        refuse(failed, a.shape[:-2], function, "made the SVD fail to converge")
    else:
        m, n = a.shape[-2:]
        values = diagonals(stack).real
        rows, columns = (m, n) if is_full and with_vectors else (min(m, n),) * 2
        left, right = _identities(stack, m, rows), _identities(stack, columns, n)
    return Singular(left, abs(values), right, exponent[:, None], is_finite)


def singular_values(found: Singular, a: Array) -> Array:
    dtype = real_dtype(result_dtype(a))
    return finished(scaled(found.values, found.exponent), found.is_finite, a.shape[:-2], dtype)


def svd(a: Operand, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """The singular value decomposition of each matrix: a = (U * S[..., None, :]) @ Vh.

    In each row of Vh, the first element that is nearly the largest is real and positive.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, N). One that holds NaN or inf gives NaN.
    full_matrices : bool, optional
        Whether U and Vh are square. Otherwise they have min(M, N) columns and rows, as the formula needs.
    compute_uv : bool, optional
        False gives S alone.
    hermitian : bool, optional
        A hint for NumPy, which changes nothing here.

    Returns
    -------
    U, S, Vh : Array
        As a named tuple. S is in descending order.

    Examples
    --------
    >>> ib.linalg.svd(ib.asarray([[3.0, 4], [6, 8]])).Vh[0].round(12).tolist()
    [0.6, 0.8]
    """
    a = matrices(a, "svd")
    found = singular("svd", a, bool(compute_uv), bool(full_matrices))
    if not compute_uv:
        return singular_values(found, a)
    left, values, right = found[:3]
    if a.size:
        k = values.shape[1]
        columns, factors = turned(right.mT)
        following = left[..., :k] * u.conjugate(factors[..., :k])
        left, right = turned(left)[0], columns.mT
        is_tied = (values > _NOISE * values[:, :1])[:, None]
        left[..., :k] = u.where(is_tied, following, left[..., :k])
    left, right = (finished(x, found.is_finite, a.shape[:-2], result_dtype(a)) for x in (left, right))
    return SVDResult(left, singular_values(found, a), right)


def svdvals(x: Operand, /) -> Array:
    """The singular values of each matrix, in descending order.

    Parameters
    ----------
    x : Array
        Matrices of shape (..., M, N). One that holds NaN or inf gives NaN.

    Returns
    -------
    Array
        Of shape (..., min(M, N)).

    Examples
    --------
    >>> ib.linalg.svdvals(ib.asarray([[0.0, 2], [-3, 0]])).round(12).tolist()
    [3.0, 2.0]
    """
    x = matrices(x, "svdvals", argument="x")
    return singular_values(singular("svdvals", x, False), x)


def _eigh(function: str, operand: Operand, triangle: str | None, with_vectors: bool) -> list[Array]:
    a = matrices(operand, function, square=True)
    stack, batch, dtype = flat(in_double(a, function)), a.shape[:-2], result_dtype(a)
    if triangle is not None:
        triangle = triangle.upper() if isinstance(triangle, str) else triangle
        require_choice(function, triangle, "UPLO", "L", "U")
        stack = _from_lower(stack if triangle == "L" else adjoint(stack))
    if not stack.size:
        return [
            zeros(a.shape[:-1], real_dtype(dtype), device=a.device),
            zeros(a.shape, dtype, device=a.device),
        ]
    stack, is_finite = finite_part(stack)
    stack, exponent = in_range(stack)
    if triangle is None:
        _require_hermitian(function, stack, a, "Use eig, or name the triangle to read with UPLO")
        stack = _from_lower(stack)
    values, vectors, failed = vendor.eigh(stack, with_vectors)
    refuse(failed, batch, function, "has eigenvalues that did not converge")
    results = [finished(scaled(values, exponent[:, None]), is_finite, batch, real_dtype(dtype))]
    return [*results, finished(turned(vectors)[0], is_finite, batch, dtype)] if with_vectors else results


def eigh(a: Operand, UPLO: str | None = None) -> EighResult:
    """The eigenvalues and eigenvectors of each symmetric or Hermitian matrix.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, M). One that holds NaN or inf gives NaN.
    UPLO : {"L", "U"}, optional
        Read only the lower or the upper triangle. Unlike in NumPy, by default both are read, and a matrix
        that is not Hermitian raises LinAlgError.

    Returns
    -------
    eigenvalues : Array
        In ascending order.
    eigenvectors : Array
        Orthonormal columns. In each, the first element that is nearly the largest is real and positive.

    Examples
    --------
    >>> values, vectors = ib.linalg.eigh(ib.asarray([[2.0, 1], [1, 2]]))
    >>> values.round(12).tolist(), vectors.round(2).tolist()
    ([1.0, 3.0], [[0.71, 0.71], [-0.71, 0.71]])
    """
    return EighResult(*_eigh("eigh", a, UPLO, True))


def eigvalsh(a: Operand, UPLO: str | None = None) -> Array:
    """The eigenvalues of each symmetric or Hermitian matrix, in ascending order.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, M). One that holds NaN or inf gives NaN.
    UPLO : {"L", "U"}, optional
        As for `eigh`.

    Returns
    -------
    Array
        Real, of shape (..., M).

    Examples
    --------
    >>> ib.linalg.eigvalsh(ib.asarray([[2, 1j], [-1j, 2]])).round(12).tolist()
    [1.0, 3.0]
    """
    return _eigh("eigvalsh", a, UPLO, False)[0]


def _eig(function: str, operand: Operand, with_vectors: bool) -> list[Array]:
    a = matrices(operand, function, square=True)
    batch, dtype = a.shape[:-2], np.promote_types(result_dtype(a), np.complex64)
    if not a.size:
        return [zeros(shape, dtype, device=a.device) for shape in (a.shape[:-1], a.shape)]
    stack, is_finite = finite_part(flat(in_double(a, function)))
    stack, exponent = in_range(stack)
    values, vectors, failed = vendor.eig(stack, with_vectors)
    refuse(failed, batch, function, "has eigenvalues that did not converge")
    order = eigenvalue_order(values)
    results = [scaled(take_along_axis(values, order, 1), exponent[:, None])]
    if with_vectors:
        results.append(take_along_axis(turned(vectors)[0], order[:, None], 2))
    return [finished(x, is_finite, batch, dtype) for x in results]


def eig(a: Operand) -> EigResult:
    """The eigenvalues and right eigenvectors of each square matrix. Both are always complex.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, M). One that holds NaN or inf gives NaN.

    Returns
    -------
    eigenvalues : Array
        In ascending order of their real parts, and then of their imaginary parts.
    eigenvectors : Array
        Columns of norm 1. In each, the first element that is nearly the largest is real and positive.

    Examples
    --------
    >>> ib.linalg.eig(ib.asarray([[1.0, -2], [2, 1]])).eigenvalues.round(12).tolist()
    [(1-2j), (1+2j)]
    """
    return EigResult(*_eig("eig", a, True))


def eigvals(a: Operand) -> Array:
    """The eigenvalues of each square matrix, in the order of `eig`.

    Parameters
    ----------
    a : Array
        Matrices of shape (..., M, M). One that holds NaN or inf gives NaN.

    Returns
    -------
    Array
        Complex, of shape (..., M).

    Examples
    --------
    >>> ib.linalg.eigvals(ib.asarray([[5.0, 1], [0, 2]])).round(12).tolist()
    [(2+0j), (5+0j)]
    """
    return _eig("eigvals", a, False)[0]
