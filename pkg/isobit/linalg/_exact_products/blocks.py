"""Cuts a product into blocks, has BLAS propose each, and recomputes the entries that stay in doubt."""

import itertools
import math
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.creation import zeros
from ..._arrays.joining import stack
from ..._core import Array, Trace
from ..._indexing.coordinates import nonzero
from .choice import COST_IN_PLACE, best_method, cost_of_settling, methods_for
from .gemm import gemm
from .proposals import RUN, propose
from .slices import Rows, measured

# The elements of one float64 plane, of which a block holds from 3 to about 30.
CPU_ROOM = 1 << 21
GPU_ROOM = 1 << 23
_FEWEST_ROWS = 64  # of a block, however long they are
_WORTH_A_SAMPLE = 1 << 28  # products of elements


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


def _multiply_floats(a: Rows, b: Rows, out: Array, room: int) -> None:
    """A large block on the CPU starts with a sample. Any other first tries the method that usually serves."""
    length = a.values.shape[2]
    methods, doubts, cost = methods_for(out.dtype, length), None, COST_IN_PLACE
    if out.device != "cpu" or out.size * length < _WORTH_A_SAMPLE:
        doubts = propose(a, b, methods[0], out, room)
        methods, cost = methods[1:], cost_of_settling(doubts)
    if method := best_method(a, b, methods, out.dtype, cost, room):
        doubts = propose(a, b, method, out, room)
        cost = cost_of_settling(doubts)
    if doubts is None or cost >= COST_IN_PLACE:
        out[...] = _exact_sums(a.values[:, :, None], b.values[:, None], out.dtype)
    elif cost:
        _recompute(a.values, b.values, doubts, out, room)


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


def _by_blocks(a: Array, b: Array, dtype: np.dtype[Any], map_a: _core.ufunc | None = None) -> Array:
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
    for some, down in itertools.product(_pieces(batch, matrices), _pieces(m, rows)):
        own = a[some, down] if map_a is None else map_a(a[some, down])
        first = measured(_real_rows(own, dtype, False, room)) if dtype.kind in "fc" else None
        for across in _pieces(n, columns):
            out = result[some, down, across]
            if first is None:
                _multiply_integers(own, b[some, across], out, room)
                continue
            second = measured(_real_rows(b[some, across], dtype, True, room))
            _multiply_floats(first, second, out.view(np.finfo(dtype).dtype), room)
    return result


def multiply(a: Array, b: Array, dtype: np.dtype[Any], conjugates_a: bool) -> Array:
    """`a @ b.mT` for shapes (batch, m, k) and (batch, n, k), correctly rounded.

    float64 must hold each element. With an integer dtype, no sum of the products' magnitudes may exceed 2^53
    or the dtype's range.
    """
    if dtype.kind != "c" or a.dtype.kind == b.dtype.kind == "c":
        return _by_blocks(a, b, dtype, u.conjugate if conjugates_a else None)
    # A real factor is not made complex: its imaginary zeros would turn an infinity of the other into NaN.
    result, part = zeros((*a.shape[:2], b.shape[1]), dtype, device=a.device), np.finfo(dtype).dtype
    result.real[...] = _by_blocks(a.real, b.real, part)
    if a.dtype.kind == "c":
        result.imag[...] = _by_blocks(a.imag, b, part, u.negative if conjugates_a else None)
    elif b.dtype.kind == "c":
        result.imag[...] = _by_blocks(a, b.imag, part)
    return result
