"""Chooses how finely to slice the factors. That decides the time of a product, and none of its bits.

Costs are rough, and are in units of what a large GEMM spends on one entry.
"""

from typing import Any

import numpy as np

from ... import _core
from ..._core import Array
from ..._reductions.reductions import count_nonzero
from .proposals import Method, propose
from .slices import Rows

COST_IN_PLACE = 28.0  # of an exact sum, if all entries of a block get one
_COST_GATHERED = 100  # of one whose row and column must be copied first
_COST_OF_A_PLANE = 50  # of writing and reading one of its elements, in units of a GEMM's multiply-add
_COST_OF_A_TRIAL = 1 << 24  # of the calls that try a method and then use it, in the same units

_SLICES_FOR_DOUBLES = (2, 1), (2, 2), (3, 3), (4, 4)
_SLICES_FOR_OTHERS = (0, 0), (1, 1), (2, 2), (3, 3)
_LONG_SUM = 8192  # beyond this, the first way of slicing doubles leaves several percent in doubt
_SAMPLE_ROWS = 24


def methods_for(dtype: np.dtype[Any], length: int) -> list[Method]:
    """For sums of so many terms of a real or complex dtype. The cheapest come first."""
    slices = _SLICES_FOR_DOUBLES[length > _LONG_SUM :] if np.finfo(dtype).bits == 64 else _SLICES_FOR_OTHERS
    return [Method(counts, with_magnitudes) for counts in slices for with_magnitudes in (False, True)]


def cost_of(method: Method, m: int, n: int, length: int) -> float:
    """A thin matrix spends most of its time outside the GEMM."""
    return method.products * (1 + _COST_OF_A_PLANE * (1 / m + 1 / n) + min(_COST_OF_A_PLANE / length, 1))


def cost_of_settling(doubts: Array) -> float:
    """For each entry of the block."""
    return min(_COST_GATHERED * int(count_nonzero(doubts).item()) / doubts.size, COST_IN_PLACE)


def _sample(x: Rows, first: int) -> Rows:
    batch, rows, _ = x.values.shape
    some = slice(None, None, -(-batch // 4)), slice(first % rows, None, max(rows // _SAMPLE_ROWS, 2) | 1)
    return Rows(*(field[some] for field in x))


def best_method(
    a: Rows, b: Rows, methods: list[Method], dtype: np.dtype[Any], cost_to_beat: float, room: int
) -> Method | None:
    """Tries the methods on a sample of the rows. None if none of them would pay."""
    best = None
    for method in methods:
        cost = cost_of(method, a.values.shape[1], *b.values.shape[1:])
        cost += _COST_OF_A_TRIAL / (a.values.size * b.values.shape[1])
        if cost >= cost_to_beat:
            break
        x, y = _sample(a, 0), _sample(b, 1)
        out = _core.allocate((*x.values.shape[:2], y.values.shape[1]), dtype, x.values.device)
        cost += cost_of_settling(propose(x, y, method, out, room))
        if cost < cost_to_beat:
            best, cost_to_beat = method, cost
    return best
