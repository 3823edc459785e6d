"""Cuts a product into blocks, picks a method for each, and recomputes the entries that stay in doubt."""

import itertools
import math
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.joining import stack
from ..._core import Array, Trace
from ..._indexing.coordinates import nonzero
from ..._reductions.reductions import count_nonzero
from .gemm import gemm
from .proposals import RUN, Method, propose
from .slices import Rows, measured

# The elements of one float64 plane, of which a block holds from 3 to about 30.
CPU_ROOM = 1 << 21
GPU_ROOM = 1 << 23
_FEWEST_ROWS = 64  # of a block, however long they are

# Rough costs of an exact sum, in units of one GEMM's work on an entry.
_COST_IN_PLACE = 32
_COST_GATHERED = 100
_SAMPLE_ROWS = 24

_SLICES_FOR_DOUBLES = (2, 1), (2, 2), (3, 3), (4, 4)
_SLICES_FOR_OTHERS = (0, 0), (1, 1), (2, 2), (3, 3)


def _exact_sums(a: Array, b: Array, dtype: np.dtype[Any]) -> Array:
    """Of products along the last axis."""
    a, b = a.astype(dtype, copy=False), b.astype(dtype, copy=False)
    return Trace("matmul").reduce(a, u.add, dtype, 1 << a.ndim - 1, False, factor=b)


def _recompute(a: Array, b: Array, doubts: Array, out: Array, room: int) -> None:
    places = nonzero(doubts)
    step = max(room // 2 // a.shape[2], 1)
    for first in range(0, len(places[0]), step):
        matrix, row, column = (x[first : first + step] for x in places)
        out[matrix, row, column] = _exact_sums(a[matrix, row], b[matrix, column], out.dtype)


def _cost_of(doubts: Array) -> float:
    """Of settling them, for each entry of the block."""
    return min(_COST_GATHERED * int(count_nonzero(doubts).item()) / doubts.size, _COST_IN_PLACE)


def _methods(dtype: np.dtype[Any]) -> list[Method]:
    """The cheapest first."""
    slices = _SLICES_FOR_DOUBLES if dtype.itemsize == 8 else _SLICES_FOR_OTHERS
    return [Method(counts, with_magnitudes) for counts in slices for with_magnitudes in (False, True)]


def _sample(x: Rows, phase: int) -> Rows:
    batch, rows, _ = x.values.shape
    some = slice(None, None, -(-batch // 4)), slice(phase % rows, None, max(rows // _SAMPLE_ROWS, 2) | 1)
    return Rows(*(field[some] for field in x))


def _best_method(a: Rows, b: Rows, dtype: np.dtype[Any], cost_to_beat: float, room: int) -> Method | None:
    """Tries the methods on a sample of the rows. None if none of them would pay."""
    a, b, best = _sample(a, 0), _sample(b, 1), None
    out = _core.allocate((*a.values.shape[:2], b.values.shape[1]), dtype, a.values.device)
    for method in _methods(dtype)[1:]:
        if method.products >= cost_to_beat:
            break
        if (cost := method.products + _cost_of(propose(a, b, method, out, room))) < cost_to_beat:
            best, cost_to_beat = method, cost
    return best


def _multiply_floats(a: Rows, b: Rows, method: Method, out: Array, room: int) -> Method:
    """Returns the method with which the next block should start."""
    doubts = propose(a, b, method, out, room)
    cost = _cost_of(doubts)
    better = _best_method(a, b, out.dtype, cost, room) if cost > method.products + 1 else None
    if better and better != method:
        doubts, method = propose(a, b, better, out, room), better
        cost = _cost_of(doubts)
    if cost >= _COST_IN_PLACE:
        out[...] = _exact_sums(a.values[:, :, None], b.values[:, None], out.dtype)
    elif cost:
        _recompute(a.values, b.values, doubts, out, room)
    return method


def _multiply_integers(a: Array, b: Array, out: Array, room: int) -> None:
    step = max(room // (len(a) * max(a.shape[1], b.shape[1])), RUN)
    parts = (
        gemm(*(x[..., first : first + step].astype(np.float64, order="C") for x in (a, b)))
        for first in range(0, a.shape[2], step)
    )
    total = next(parts)
    for part in parts:
        total += part
    trace = Trace("matmul").unchecked()
    trace.store(trace.value(total, "a", out.dtype), out)


def _real_rows(x: Array, dtype: np.dtype[Any], is_second: bool, room: int) -> Array:
    """The rows as float32 or float64. A complex row of the second factor gives two, one for each part."""
    if dtype.kind == "c":
        x = x.astype(dtype, order="C", copy=False)
        if is_second:
            x = stack([u.conjugate(x), stack([x.imag, x.real], -1).view(dtype)[..., 0]], 2)
            x = x.reshape(len(x), -1, x.shape[3])
        return x.view(np.finfo(dtype).dtype)
    x = x.astype(dtype, copy=False) if x.dtype.kind != "f" else x
    in_order = "C" if x.strides[2] != x.itemsize and x.size <= 4 * room else "K"
    return x.astype(np.promote_types(dtype, np.float32), order=in_order, copy=False)


def _pieces(length: int, longest: int) -> list[slice]:
    step = -(-length // -(-length // longest))
    return [slice(first, first + step) for first in range(0, length, step)]


def multiply(a: Array, b: Array, dtype: np.dtype[Any]) -> Array:
    """`a @ b.mT` for shapes (batch, m, k) and (batch, n, k), correctly rounded.

    With an integer dtype, no sum of the products' magnitudes may exceed 2^53 or the dtype's range.
    """
    (batch, m, length), n = a.shape, b.shape[1]
    room = CPU_ROOM if a.device == "cpu" else GPU_ROOM
    entries = room // (4 if dtype.kind == "c" else 2)
    most_rows = max(room // min(length, RUN) // (2 if dtype.kind == "c" else 1), _FEWEST_ROWS)
    if length > RUN and (dtype.kind == "c" or a.dtype != dtype or b.dtype != dtype or dtype.itemsize == 2):
        most_rows = min(most_rows, max(4 * room // length, _FEWEST_ROWS))  # whole rows are converted
    rows = min(m, most_rows, max(math.isqrt(entries), entries // n))
    columns = min(n, most_rows, max(entries // rows, 1))
    matrices = max(min(entries // (rows * columns), room // (max(rows, columns) * length)), 1)
    result = _core.allocate((batch, m, n), dtype, a.device)
    method = _methods(np.finfo(dtype).dtype)[0] if dtype.kind in "fc" else None
    for some, down in itertools.product(_pieces(batch, matrices), _pieces(m, rows)):
        first = measured(_real_rows(a[some, down], dtype, False, room)) if method else None
        for across in _pieces(n, columns):
            out = result[some, down, across]
            if first is None or method is None:
                _multiply_integers(a[some, down], b[some, across], out, room)
                continue
            second = measured(_real_rows(b[some, across], dtype, True, room))
            method = _multiply_floats(first, second, method, out.view(np.finfo(dtype).dtype), room)
    return result
