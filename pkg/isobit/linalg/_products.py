"""Products of two arrays that need no long sum."""

from collections.abc import Callable

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import require_target
from .._arrays.axes import moveaxis, with_ndim
from .._arrays.broadcasting import common_shape
from .._arrays.views import ravel, reshape
from .._core import Array, Trace, Traced
from .._reductions.scans import summing_dtype
from .._runtime.error_modes import unchecked_integers
from .._tracing.wide_integers import is_wide
from .._typing import Operand
from .._ufuncs import multiply

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_PRIME = 2**31 - 1


def outer(a: Operand, b: Operand, out: Array | None = None) -> Array:
    """The matrix of every flat element of `a` times every flat element of `b`."""
    a, b = as_arrays("outer", {"a": a, "b": b})
    if out is not None:
        array_on(a.device, require_target(out, "outer", "out"), "outer", "out")
    return multiply(ravel(a)[:, None], ravel(b), out=out)


def kron(a: Operand, b: Operand) -> Array:
    """The Kronecker product: a block `a[i, j] * b` for each element of `a`."""
    a, b = as_arrays("kron", {"a": a, "b": b})
    a, b = with_ndim(a, b.ndim), with_ndim(b, a.ndim)
    pairs = list(zip(a.shape, b.shape, strict=True))
    result = _core.allocate([m * n for m, n in pairs], np.result_type(a.dtype, b.dtype), a.device)
    if result.size:
        # Each axis splits into one of `a` and one of `b`. Leaving out those of length 1 keeps them few.
        loops = [loop for m, n in pairs for loop in ((m, 1), (1, n)) if loop != (1, 1)]
        left, right = reshape(a, [m for m, _ in loops]), reshape(b, [n for _, n in loops])
        multiply(left, right, out=reshape(result, [m * n for m, n in loops]))
    return result


def _determinant(p: Traced, q: Traced, r: Traced, s: Traced) -> Traced:
    return p * q - r * s


def _wide_determinant(*factors: Traced) -> Traced:
    """p q - r s for 64-bit integers, where only the result must fit.

    The wrapped result is off by k * 2^64. A float estimate shows that k is less than a prime, and the
    residues modulo that prime then show whether k is 0.
    """
    trace, dtype = factors[0].trace, factors[0].dtype
    with unchecked_integers():
        result = _determinant(*factors)
        rough = _determinant(*(trace.value(x, "a", np.float64) for x in factors))
        *residues, own = (trace.value(x % _PRIME, "a", np.int64) for x in (*factors, result))
        fits = (abs(rough) < 2.0**80) & (_determinant(*residues) % _PRIME == own)
    trace.check_fit(fits, dtype)
    return result


def cross(
    a: Operand, b: Operand, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross products of vectors of 3 elements, which lie along the axes given.

    Unlike in older releases of NumPy, vectors of 2 elements are a ValueError.
    """
    a, b = as_arrays("cross", {"a": a, "b": b})
    if axis is not None:
        axisa = axisb = axisc = axis
    a = moveaxis(a, normalize_axis_index(axisa, a.ndim, "axisa"), -1)
    b = moveaxis(b, normalize_axis_index(axisb, b.ndim, "axisb"), -1)
    if (a.shape[-1], b.shape[-1]) != (3, 3):
        raise ValueError(
            f"cross: vectors must have 3 elements, but these have {a.shape[-1]} and {b.shape[-1]}"
        )
    shape = common_shape("cross", [a.shape, b.shape])
    axisc = normalize_axis_index(axisc, len(shape), "axisc")
    result = _core.allocate(shape, np.result_type(a.dtype, b.dtype), a.device)
    working = summing_dtype(result.dtype, None, None) if result.dtype.kind in "iu" else result.dtype

    def fill(determinant: Callable[..., Traced]) -> None:
        for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            trace = Trace("cross")
            aj, ak, bj, bk = (trace.value(x[..., n], "a", working) for x in (a, b) for n in (j, k))
            trace.store(determinant(aj, bk, ak, bj), result[..., i])

    try:
        fill(_determinant)
    except _core.IntegerOverflowError:
        if not is_wide(result.dtype):
            raise
        fill(_wide_determinant)
    return moveaxis(result, -1, axisc)
