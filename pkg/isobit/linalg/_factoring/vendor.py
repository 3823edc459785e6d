"""The factorizations of LAPACK and cuSOLVER, for stacks that are not empty. No operand is changed.

Both libraries store a matrix by columns, so what they get is the dense stack of transposes.
"""

import functools

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.broadcasting import broadcast_to
from ..._arrays.creation import arange, zeros
from ..._core import Array, allocate
from ..._indexing.take_put import take_along_axis
from ..._runtime import library_calls, nvidia_libraries
from . import lapack

# Ctrl-C is heard between calls, which take at most so many multiplications, roughly, and so many matrices.
_LONG_CALL = 1 << 26
_MOST_A_CALL = 1 << 10


def _run(routine: str, *arrays: Array, option: bool = False) -> Array:
    """Returns which matrices the routine reports a failure for."""
    info = zeros(len(arrays[0]), np.int32, device=arrays[0].device)
    cost = max(x.size for x in arrays) // len(info) * min(arrays[-1 if routine == "getrs" else 0].shape[1:])
    step = min(max(_LONG_CALL // cost, 1), _MOST_A_CALL)
    for first in range(0, len(info), step):
        parts = [x[first : first + step] for x in (info, *arrays)]
        if info.device == "cpu":
            work = functools.partial(lapack.run, routine, option, *parts)
            library_calls.call(work, cost >= _LONG_CALL)
        else:
            nvidia_libraries.math_library("cusolver")
            _core.call_in_ieee_mode(_core.cusolver, routine, option, *parts)  # it computes on the host too
    return info != 0


def _room(a: Array, *shape: int, is_real: bool = False) -> Array:
    """For one result of each matrix. It is cleared, since a routine that fails need not write it."""
    return zeros((len(a), *shape), np.float64 if is_real else a.dtype, device=a.device)


def _pivot_dtype(a: Array) -> type[np.integer]:
    return np.int32 if a.device == "cpu" else np.int64


def no_pivots(a: Array) -> Array:
    """The pivots that swap no rows."""
    return broadcast_to(arange(1, a.shape[1] + 1, dtype=_pivot_dtype(a), device=a.device), a.shape[:2]).copy()


def lu(a: Array) -> tuple[Array, Array]:
    """L and U in one matrix, and the row that each row was swapped with, counted from 1."""
    factors, pivots = a.mT.copy(), no_pivots(a)
    _run("getrf", factors, pivots)  # a pivot of 0 shows in U
    return factors.mT, pivots


def lu_solve(factors: Array, pivots: Array, b: Array, is_adjoint: bool = False) -> Array:
    x = b.mT.copy()
    if x.size:
        _run("getrs", factors.mT.astype(factors.dtype, "C", copy=False), pivots, x, option=is_adjoint)
    return x.mT


def cholesky(a: Array) -> tuple[Array, Array]:
    """L, with anything above its diagonal, and which matrices are not positive definite."""
    lower = a.mT.copy()
    return lower.mT, _run("potrf", lower)


def householder(a: Array) -> tuple[Array, Array]:
    """R with the reflectors' vectors below it, and their factors."""
    packed, tau = a.mT.copy(), _room(a, min(a.shape[1:]))
    _run("geqrf", packed, tau)
    return packed.mT, tau


def reflected_basis(packed: Array, tau: Array, columns: int) -> Array:
    """The first columns of Q: at least as many as there are reflectors."""
    q, count = _room(packed, columns, packed.shape[1]), tau.shape[1]
    q[:, :count] = packed.mT[:, :count]
    _run("orgqr", q, tau)
    return q.mT


def eigh(a: Array, with_vectors: bool) -> tuple[Array, Array, Array]:
    """Ascending eigenvalues, eigenvectors, and where it did not converge."""
    vectors, values = a.mT.copy(), _room(a, a.shape[1], is_real=True)
    return values, vectors.mT, _run("syevd", vectors, values, option=with_vectors)


def svd(a: Array, with_vectors: bool, is_full: bool) -> tuple[Array, Array, Array, Array]:
    """U, S, Vh, and where it did not converge."""
    m, n = a.shape[1:]
    if m < n:  # which cuSOLVER does not take
        left, values, right, failed = svd(a.mT, with_vectors, is_full)
        return right.mT, values, left.mT, failed
    values = _room(a, n, is_real=True)
    left = _room(a, m if is_full else n, m) if with_vectors else _room(a, 1, 1)
    right = _room(a, n, n) if with_vectors else _room(a, 1, 1)
    return left.mT, values, right.mT, _run("gesvd", a.mT.copy(), values, left, right, option=with_vectors)


def _complex(re: Array, im: Array) -> Array:
    z = allocate(re.shape, np.complex128, re.device)
    z.real, z.imag = re, im
    return z


def eig(a: Array, with_vectors: bool) -> tuple[Array, Array, Array]:
    """Complex eigenvalues in any order, their eigenvectors, and where it did not converge."""
    n, is_real = a.shape[1], a.dtype.kind == "f"
    values, vectors = _room(a, 2 * n if is_real else n), _room(a, n, n) if with_vectors else _room(a, 1, 1)
    failed = _run("geev", a.mT.copy(), values, vectors, option=with_vectors)
    if is_real:
        values = _complex(values[:, :n], values[:, n:])
    if is_real and with_vectors:
        # A conjugate pair has two columns, of real and of imaginary parts. The first's eigenvalue is above 0.
        imag, own = values.imag[..., None], arange(n, device=a.device)[:, None]
        re, im = (take_along_axis(vectors, k.clip(0, n - 1), 1) for k in (own - (imag < 0), own + (imag > 0)))
        vectors = _complex(re, im * u.sign(imag))
    return values, vectors.mT, failed
