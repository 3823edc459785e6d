"""From coefficients to roots and back, in double precision. Coefficients start with the highest power."""

import math

import numpy as np

from .. import _ufuncs as u
from .._arrays.creation import arange, full, zeros
from .._arrays.joining import concatenate
from .._core import Array
from .._indexing.diagonals import eye
from .._indexing.trimming import trim_zeros
from .._reductions.closeness import array_equal
from .._sorting.sorts import sort
from ..linalg._decompositions import eigvals
from ..linalg._stacks import LinAlgError, in_double, result_dtype
from ._polishing import GOLDEN_ANGLE, polished
from ._powers import powers

_ERROR_PER_DEGREE = math.ldexp(1, -46)
_LEAST_DISTANCE = math.ldexp(1, -1022)


def _refined(z: Array, c: Array, steps: int) -> Array | None:
    """Aberth's iteration, until each is a root of a polynomial with nearly the coefficients `c`."""
    degree, is_self = len(z), eye(len(z), dtype=bool, device=z.device)
    exponents = arange(degree, -1, -1, device=z.device)
    for _ in range(steps):
        is_large = abs(z) > 1  # the terms are then divided by z ** degree, so that none overflows
        rising = powers(u.where(is_large, 1 / z, z), degree + 1, z.dtype)
        terms = u.where(is_large[:, None], rising, rising[:, ::-1]) * c
        value = terms.sum(axis=1)
        is_root = u.isfinite(z) & (abs(value) < degree * _ERROR_PER_DEGREE * abs(terms).sum(axis=1))
        if is_root.all().item():
            return z
        newton = z * (value / (terms * exponents).sum(axis=1))
        repulsion = u.where(is_self, 0, 1 / (z[:, None] - z)).sum(axis=1)
        z = u.where(is_root, z, z - newton / (1 - newton * repulsion))
    return None


def _rough_roots(c: Array) -> Array:
    """Bini's starting points, whose sizes are the slopes of the upper convex hull of log |c|."""
    k, heights = arange(len(c), device=c.device), u.log(abs(c))
    slopes = (heights - heights[:, None]) / (k - k[:, None])
    steepest = u.maximum.accumulate(slopes[:, ::-1], axis=1)[:, ::-1]  # to this point or a later one
    sizes = u.where((k[:, None] < k) & (c != 0)[:, None], steepest, math.inf).min(axis=0)
    return u.exp(sizes[1:] + GOLDEN_ANGLE * 1j * k[1:])


def _nonzero_roots(c: Array) -> Array:
    """Eigenvalues are right only relative to the largest, which can leave no digit of a small root."""
    companion = eye(len(c) - 1, k=-1, dtype=c.dtype, device=c.device)
    companion[0] = -c[1:] / c[0]
    if (z := _refined(eigvals(companion), c, 4)) is not None:
        return polished(z, c)
    if (z := _refined(_rough_roots(c), c, 200)) is None:
        raise LinAlgError("roots: the coefficients differ too widely in size to find every root: rescale x")
    return sort(polished(z, c))


def roots_of(p: Array) -> Array:
    dtype, significant = result_dtype(p), trim_zeros(p, "f")
    c = in_double(trim_zeros(significant, "b"), "roots")
    found = zeros(len(significant) - len(c), np.complex128, device=p.device)
    if not u.isfinite(c).all().item():
        return full(len(significant) - 1, math.nan, dtype, device=p.device)
    if len(c) < 2:
        return found.real.copy()
    found = concatenate([_nonzero_roots(c), found])
    if dtype.kind == "c" or found.imag.any().item():
        return found.astype(np.result_type(dtype, np.complex64))
    return found.real.astype(dtype)


def with_roots(roots: Array) -> Array:
    """Multiplies the factors in Leja's order, each as far as can be from those before.

    In another order, such as around a circle, the partial products can dwarf the result and leave no digit.
    """
    roots, count = in_double(roots, "poly"), len(roots)
    c = zeros(count + 1, roots.dtype, device=roots.device)
    c[0] = 1
    scores, is_used = abs(roots), zeros(count, bool, device=roots.device)
    for done in range(count):
        chosen = u.where(is_used, -math.inf, scores).argmax()
        root, is_used[chosen] = roots[chosen], True
        c[1 : done + 2] -= root * c[: done + 1]
        scores = (scores if done else 0) + u.log(u.maximum(abs(roots - root), _LEAST_DISTANCE))
    in_pairs = c.dtype.kind == "c" and array_equal(sort(roots), sort(roots.conj()))
    return c.real.copy() if in_pairs else c
