"""One choice of signs, phases and order, whatever a vendor returns. Rounding errors do not change it."""

from ... import _ufuncs as u
from ..._arrays.creation import arange, zeros
from ..._core import Array
from ..._indexing.take_put import take_along_axis
from ..._sorting.sorts import order_by

# The largest element of a vector is often tied with another, but hardly ever in this ratio.
_LEADING = 0.9137
_TIED = 2.0**-30  # parts of eigenvalues that differ by less than this share of the largest count as equal


def phases(x: Array) -> Array:
    """x / |x|, or 1."""
    return u.where(x == 0, 1, u.sign(x))


def turned(vectors: Array) -> tuple[Array, Array]:
    """The columns with their first nearly largest element made positive, and the factors that did it."""
    sizes = abs(vectors)
    leading = (sizes >= _LEADING * sizes.max(axis=1, keepdims=True)).argmax(axis=1, keepdims=True)
    factors = u.conjugate(phases(take_along_axis(vectors, leading, 1)))
    is_leading = arange(vectors.shape[1], device=vectors.device)[:, None] == leading
    return u.where(is_leading, sizes, vectors * factors), factors


def _ranks(x: Array, order: Array, tolerance: Array, groups: Array | None = None) -> Array:
    """Numbers the runs of nearly equal values that `order` lists. A run ends with its group."""
    listed = take_along_axis(x, order, 1)
    starts = zeros(x.shape, bool, device=x.device)
    starts[:, 1:] = listed[:, 1:] - listed[:, :-1] > tolerance
    if groups is not None:
        groups = take_along_axis(groups, order, 1)
        starts[:, 1:] |= groups[:, 1:] != groups[:, :-1]
    return take_along_axis(starts.cumsum(axis=1), order_by("eig", [order]), 1)


def eigenvalue_order(values: Array) -> Array:
    """By real part, and by imaginary part where the real parts differ only by rounding."""
    re, im, tolerance = values.real, values.imag, _TIED * abs(values).max(axis=1, keepdims=True)
    by_real = _ranks(re, order_by("eig", [re]), tolerance)
    return order_by("eig", [re, _ranks(im, order_by("eig", [im, by_real]), tolerance, by_real)])
