"""The functions of `numpy.polynomial`. Coefficients start with the lowest power."""

from typing import Any

import numpy as np

from .._arguments.array_arguments import array_list, as_arrays
from .._arguments.operands import as_array, host_integer, host_number
from .._arrays.axes import with_ndim
from .._arrays.creation import zeros
from .._core import Array
from .._indexing.diagonals import eye
from .._indexing.trimming import trim_zeros
from .._typing import Operand
from ._powers import powers


def _inexact(x: Array) -> Array:
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def trimseq(seq: Operand) -> Array:
    """A view of a vector without its trailing zeros. The first element always stays."""
    seq = as_array(seq, "trimseq", "seq")
    if seq.ndim != 1:
        raise ValueError(f"trimseq: needs a vector, not shape {seq.shape}")
    return seq[: max(len(trim_zeros(seq, "b")), 1)]


def _series(name: str, arrays: list[Array], trim: bool = True) -> list[Array]:
    if any(c.ndim > 1 or not c.size or c.dtype == bool for c in arrays):
        found = ", ".join(f"{c.dtype} of shape {c.shape}" for c in arrays)
        raise ValueError(f"{name}: coefficients must be vectors of one or more numbers, not {found}")
    dtype = np.result_type(np.float16, *(c.dtype if c.dtype.kind in "fc" else np.float64 for c in arrays))
    return [(trimseq(with_ndim(c, 1)) if trim else with_ndim(c, 1)).astype(dtype) for c in arrays]


def as_series(alist: Any, trim: bool = True) -> list[Array]:
    """Copies of vectors of coefficients in one float or complex dtype, with no trailing zeros if `trim`."""
    return _series("as_series", array_list(alist, "as_series", "alist"), trim)


def trimcoef(c: Operand, tol: float = 0) -> Array:
    """A copy of the coefficients without the trailing ones of size `tol` or less. A NaN stays."""
    (c,) = _series("trimcoef", [as_array(c, "trimcoef", "c")])
    if not (tol := host_number(tol, "trimcoef", "tol")) >= 0:
        raise ValueError(f"trimcoef: `tol` must not be negative, but is {tol}")
    count = len(trim_zeros(~(abs(c) <= tol), "b"))
    return c[:count] if count else zeros(1, c.dtype, device=c.device)


def polyvander(x: Operand, deg: int) -> Array:
    """The powers of `x` from 0 to `deg`, along a new last axis."""
    x = _inexact(with_ndim(as_array(x, "polyvander", "x"), 1))
    if (degree := host_integer(deg, "polyvander", "deg")) < 0:
        raise ValueError(f"polyvander: `deg` must not be negative, but is {degree}")
    return powers(x, degree + 1, x.dtype)


def polycompanion(c: Operand) -> Array:
    """The companion matrix, whose eigenvalues are the polynomial's roots."""
    (c,) = _series("polycompanion", [as_array(c, "polycompanion", "c")])
    if len(c) < 2:
        raise ValueError("polycompanion: the degree must be at least 1")
    matrix = eye(len(c) - 1, k=-1, dtype=c.dtype, device=c.device)
    matrix[:, -1] -= c[:-1] / c[-1]
    return matrix


def _columns(name: str, x: Operand, argument: str, c: Operand, tensor: bool) -> tuple[Any, Array]:
    """The points, of which a Python number stays one, and `c` with axes to broadcast against them."""
    points, c = as_arrays(name, {"x": x, argument: c})
    c = _inexact(with_ndim(c, 1))
    return x if type(x) in (int, float, complex) else points, c[(..., *[None] * points.ndim)] if tensor else c


def polyval(x: Operand, c: Operand, tensor: bool = True) -> Array:
    """The polynomial at `x`, by Horner's rule. Further axes of `c` hold further polynomials.

    With `tensor`, each is taken at every point. Otherwise those axes broadcast against `x`.
    """
    points, c = _columns("polyval", x, "c", c, tensor)
    if not len(c):
        raise ValueError("polyval: needs at least one coefficient")
    result: Array = c[-1] + points * 0
    for k in range(len(c) - 2, -1, -1):
        result = c[k] + result * points
    return result


def polyvalfromroots(x: Operand, r: Operand, tensor: bool = True) -> Array:
    """The product of `x - root` over the first axis of `r`. `tensor` is as for `polyval`."""
    points, r = _columns("polyvalfromroots", x, "r", r, tensor)
    if getattr(points, "ndim", 0) >= r.ndim:
        raise ValueError("polyvalfromroots: without `tensor`, x must have fewer axes than r")
    differences: Array = points - r
    return differences.prod(axis=0)
