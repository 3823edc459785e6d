"""Products by BLAS, rounded to their dtype wherever an error bound shows that the rounding is correct.

A sum of n products that are not 0 is off by at most about n u times the sum of their magnitudes, in whatever
order it is added (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). The product of the
rows' norms bounds that sum. Here u is 2^-52, which holds in every rounding mode.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._core import Array, Trace, Traced
from ..._tracing.float_parts import two_sum
from .gemm import gemm
from .slices import FLOOR, Planes, Rows, cut, grids, norms

RUN = 2048  # terms that one GEMM adds. A longer sum is added run by run, which keeps its bound small
_ROUNDOFF = math.ldexp(1.01, -52)  # with room for what is of second order, and for the bound's own roundings
_TERMS_A_PASS = 9
_LEAST_NORMAL = math.ldexp(1, -1021)  # with a bit to spare


class Method(NamedTuple):
    """How many slices to cut from each factor, and whether |A| |B| is to sharpen the bound."""

    slices: tuple[int, int]
    with_magnitudes: bool = False

    @property
    def products(self) -> int:
        return math.prod(self.slices) + (2 if self.slices[0] else 1) + self.with_magnitudes


def _segments(length: int, most_runs: int) -> list[tuple[slice, int]]:
    """Stretches of a sum, each with its number of runs of equal length."""
    end = length - length % RUN
    edges = [*range(0, end, most_runs * RUN), end, length]
    return [(slice(i, j), -((i - j) // RUN)) for i, j in itertools.pairwise(edges) if i < j]


def _by_runs(x: Array, runs: int) -> Array:
    """Shape (batch, rows, k) becomes (runs, batch, rows, k / runs)."""
    return x[None] if runs == 1 else x.reshape(*x.shape[:2], runs, -1).transpose(2, 0, 1, 3)


def _plus_product(total: Array | None, a: Array, b: Array) -> Array:
    product = gemm(a.reshape(-1, *a.shape[2:]), b.reshape(-1, *b.shape[2:]))
    return _plus_runs(total, product.reshape(*a.shape[:3], -1))


def _plus_runs(total: Array | None, runs: Array) -> Array:
    part = runs[0] if len(runs) == 1 else runs.sum(axis=0)
    return part if total is None else u.add(total, part, out=total)


class _Products:
    """The products of the planes of two factors, added up over the segments of the sum."""

    def __init__(self, a: Rows, b: Rows, method: Method, room: int) -> None:
        batch, m, length = a.values.shape
        segments = _segments(length, max(room // (batch * max(m, b.values.shape[1]) * RUN), 1))
        self.later_roundings = len(segments) + 3
        self.roundings = min(length, RUN) + self.later_roundings  # at most so many touch one term
        self.exact: dict[tuple[int, int], Array] = {}  # by the numbers of their slices
        # By the factor whose rest they hold. Its weight, times the other's norm, bounds the error.
        self.rounded: dict[int, Array] = {}
        self.squared_weights: dict[int, Array] = {}
        self.magnitudes: Array | None = None
        first, second = grids(method.slices, length)
        for terms, runs in segments:
            self._add(
                cut(_by_runs(a.values[..., terms], runs), a.scale, first, True, method.with_magnitudes),
                cut(_by_runs(b.values[..., terms], runs), b.scale, second, False, method.with_magnitudes),
            )

    def _add(self, x: Planes, y: Planes) -> None:
        if x.partner is None or y.partner is None:
            self.rounded[0] = _plus_product(self.rounded.get(0), x.rest, y.rest)
        else:
            has_rest = self._weigh(0, x.rest), self._weigh(1, y.rest)
            for side, pair in enumerate([(x.rest, y.partner), (x.partner, y.rest)]):
                if has_rest[side]:
                    self.rounded[side] = _plus_product(self.rounded.get(side), *pair)
        for (i, a), (j, b) in itertools.product(enumerate(x.slices), enumerate(y.slices)):
            self.exact[i, j] = _plus_product(self.exact.get((i, j)), a, b)
        if x.magnitudes is not None and y.magnitudes is not None:
            self.magnitudes = _plus_product(self.magnitudes, x.magnitudes, y.magnitudes)

    def _weigh(self, side: int, rest: Array) -> bool:
        """Returns False if the rest is all zeros, as it is for whole numbers."""
        trace = Trace("matmul")
        counts = trace.reduce(trace.value(rest, "a") != 0, u.add, np.int64, 1 << 3, True)
        if not counts.any().item():
            return False
        trace = Trace("matmul")
        count, norm = trace.value(counts, "a", np.float64), trace.value(norms(rest), "a")
        # The second part covers the elements that were raised to FLOOR, which all lie in the rest.
        weight = (count + self.later_roundings) * _ROUNDOFF * norm + count * (4 * FLOOR)
        self.squared_weights[side] = _plus_runs(
            self.squared_weights.get(side), trace.evaluate(weight * weight)
        )
        return True


def _double_double(terms: list[Array]) -> tuple[Array, ...]:
    """The sum as a high and a low part, and with over two terms, the magnitudes of what those lost."""
    state, rest = tuple(terms[:2]), terms[2:]
    for first in range(0, len(rest), _TERMS_A_PASS):
        trace = Trace("matmul")
        high, low, *lost = (trace.value(x, "a") for x in state)
        high, low = two_sum(high, low)
        for term in rest[first : first + _TERMS_A_PASS]:
            high, carry = two_sum(high, trace.value(term, "a"))
            low, error = two_sum(low, carry)
            lost = [sum(lost, abs(error))]
        state = trace.evaluate_all(high, low, *lost)
    return state


def _error_bound(trace: Trace, a: Rows, b: Rows, products: _Products) -> Traced:
    """Of the sum of the rounded products. Without slices, it is NaN where a row is not finite."""
    roundoff = products.roundings * _ROUNDOFF
    if not products.exact:
        bound = trace.value(a.norm * a.unit * roundoff, "a") * trace.value((b.norm * b.unit).mT, "b")
    else:
        weights = {side: u.sqrt(squares) for side, squares in products.squared_weights.items()}
        factors = [(w, b.norm) if side == 0 else (a.norm, w) for side, w in weights.items()]
        first, *others = (trace.value(x, "a") * trace.value(y.mT, "b") for x, y in factors)
        bound = sum(others, first)
    if products.magnitudes is None:
        return bound
    # A rest is no larger than its element, and the slices add up to at most twice that.
    magnitudes = trace.value(products.magnitudes, "a")
    sharper = magnitudes * (3 * roundoff if products.exact else roundoff) + math.ldexp(FLOOR, 30)
    return u.where(magnitudes > 0, u.minimum(bound, sharper), bound * 0)


def _margin(error: Traced, value: Traced) -> Traced:
    """Adds room for rounding the value, and the ends of its interval. An exact value needs none."""
    return u.where(error > 0, error + abs(value) * 2**-50, 0.0)


def _round_double(high: Traced, low: Traced, error: Traced, unit: Traced) -> tuple[Traced, Traced]:
    """A result, and whether it is certain. A subnormal one is not, since the unit rounds it a second time."""
    margin = _margin(error, low)
    least, most = high + (low - margin), high + (low + margin)
    result = most * unit
    return result, (least == most) & u.isfinite(result) & ((abs(result) >= _LEAST_NORMAL) | (most == 0))


def _round_narrow(value: Traced, margin: Traced, dtype: np.dtype[Any]) -> tuple[Traced, Traced]:
    """The same for float32 and float16."""
    value = value + 0.0  # an exact sum of 0 is positive
    least, most = (value.trace.value(end, "a", dtype) for end in (value - margin, value + margin))
    return most, (least == most) & (u.signbit(least) == u.signbit(most))


def propose(a: Rows, b: Rows, method: Method, out: Array, room: int) -> Array:
    """Write `a @ b.mT`, and return a mask of the entries that the method did not prove, which may be wrong.

    Rounding is monotonic, so an entry is proved if both ends of its interval round alike. `room` is about the
    most elements that a plane may have.
    """
    products = _Products(a, b, method, room)
    parts = _double_double([products.exact[pair] for pair in sorted(products.exact, key=sum)])
    trace = Trace("matmul")
    zero = trace.value(0.0, "a", np.float64)
    error = _error_bound(trace, a, b, products) if products.rounded else zero
    rounded = [trace.value(x, "a") for x in products.rounded.values()]
    if not parts:
        result, is_certain = _round_narrow(rounded[0], error, out.dtype)
    else:
        unit = trace.value(a.unit, "a") * trace.value(b.unit.mT, "b")
        high, *others = (trace.value(x, "a") for x in parts)
        high, low = two_sum(high, others[0]) if others else (high, zero)
        error = error + 2 * others[1] if len(others) > 1 else error
        tail = sum(rounded[1:], rounded[0]) if rounded else zero
        if out.itemsize == 8:
            result, is_certain = _round_double(high, low + tail, error, unit)
        else:
            value = high + tail
            margin = _margin(error + 2 * abs(low), value)
            result, is_certain = _round_narrow(value * unit, margin * unit, out.dtype)
    holds_nan = trace.value(u.isnan(a.norm), "a") | trace.value(u.isnan(b.norm).mT, "b")
    doubts = _core.allocate(out.shape, np.bool_, out.device)
    trace.store_all((result, ~(is_certain | holds_nan)), (out, doubts))
    return doubts
