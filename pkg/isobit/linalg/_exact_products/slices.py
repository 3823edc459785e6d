"""Cuts the rows of a matrix into slices whose products BLAS cannot round (Ozaki, Ogita, Oishi and Rump).

Each row is scaled by a power of two to a norm below 1. A slice is what is left of it, rounded to a grid. In
units of that grid, the slice is a vector of whole numbers with a norm of at most 1.25 * 2^width. If the
widths of two slices add up to 52, every partial sum of their product is below 2^53, by the Cauchy-Schwarz
inequality. So it is exact in any order and in any rounding mode.
"""

import math
from typing import NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._core import Array, Trace, Traced
from ..._tracing.float_parts import exponent_of

LONGEST_ROW = 1 << 26  # beyond this, a slice after the first would hold too few bits

# A scaled element that is not 0 is raised to at least this. Every product and sum in BLAS is then a multiple
# of 2^-904, so nothing underflows there, and it does not matter whether its threads flush to zero.
FLOOR = math.ldexp(1, -400)


class Rows(NamedTuple):
    """A batch of matrices. The other fields have one float64 for each row, and the shape (batch, rows, 1)."""

    values: Array
    scale: Array
    unit: Array  # 1 / scale, or NaN if the row or its norm is not finite
    norm: Array  # at least the scaled row's, and 1/2 unless that is 0. It is NaN just if the row holds one


class Planes(NamedTuple):
    """Dense float64 parts of scaled rows. The slices and the rest add up to the whole."""

    slices: tuple[Array, ...]
    rest: Array
    partner: Array | None  # of the other factor's rest
    magnitudes: Array | None


def norms(x: Array) -> Array:
    """Of the rows. They are correct to a unit in the last place, and only a row of zeros has 0."""
    trace = Trace("matmul")
    value = trace.value(x, "a")
    return trace.reduce(value, u.add, x.dtype, 1 << x.ndim - 1, True, factor=value, root=True)


def measured(values: Array) -> Rows:
    trace = Trace("matmul")
    norm = trace.value(norms(values), "a", np.float64)
    lowest = max(
        np.finfo(values.dtype).minexp + 1, -1000
    )  # the norm is normal above it, and the scale finite
    scale = u.ldexp(trace.value(1.0, "a", np.float64), -u.maximum(exponent_of(norm), lowest))
    bound = u.where((norm > 0) & (norm * scale < 0.5), 0.5, norm * scale) * (1 + 2**-20)
    return Rows(values, *trace.evaluate_all(scale, u.where(u.isfinite(norm), 1 / scale, math.nan), bound))


def grids(counts: tuple[int, int], length: int) -> tuple[list[int], list[int]]:
    """The binary places of each slice of two factors, such that both leave rests of about the same size."""
    p, q = counts
    if not p:
        return [], []
    # What a grid leaves of a row has a norm of at most 2^spread steps of that grid.
    spread = ((length - 1).bit_length() + 1) // 2 - 1
    width = (2 * (52 * q + (p - q) * spread) + p + q) // (2 * (p + q))
    first, second = ([w + k * (w - spread) for k in range(n)] for n, w in ((p, width), (q, 52 - width)))
    return first, second


def cut(values: Array, scale: Array, places: list[int], is_first: bool, with_magnitudes: bool) -> Planes:
    """With rests R and S, the product AB is that of the slices, plus R (B - S), plus A S.

    Rows that get no slices are not scaled. They hold float32 values, whose products cannot underflow.
    """
    trace = Trace("matmul")
    given = trace.value(values, "a", np.float64)
    whole = rest = given * trace.value(scale, "a") if places else given
    if values.itemsize == 8:
        whole = rest = u.where((abs(whole) < FLOOR) & (given != 0), FLOOR, whole)
    parts: list[Traced] = []
    for place in places:
        shifter = math.ldexp(3, 51 - place)
        parts.append((rest + shifter) - shifter)
        rest = rest - parts[-1]
    needs_partner = len(places) > (0 if is_first else 1)
    parts += [
        rest,
        *([whole if is_first else whole - rest] * needs_partner),
        *([abs(whole)] * with_magnitudes),
    ]
    planes = tuple(_core.allocate(values.shape, np.float64, values.device) for _ in parts)
    trace.store_all(tuple(parts), planes)
    count = len(places)
    partner = planes[count + 1] if needs_partner else planes[0] if count else None
    return Planes(planes[:count], planes[count], partner, planes[-1] if with_magnitudes else None)
