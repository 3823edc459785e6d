"""`ufunc.reduceat`. Slices of like length are gathered as the rows of a matrix, and reduced together.

So each result has the bits that `reduce` gives for its slice, and the same checks.
"""

from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arrays.axes import moveaxis
from .._arrays.creation import arange, full
from .._arrays.joining import concatenate
from .._core import Array, Trace, ufunc
from .._indexing.coordinates import integer_indices
from .._reductions.reductions import Reduction
from .._runtime.error_modes import heed_errstate, integer_bounds
from .._sorting.sets import unique_counts
from .._sorting.sorts import argsort

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

# These ops can fill a row up to a power of two, which leaves few lengths: with zeros, or its last element.
_IGNORE_ZEROS = {u.add, u.logical_xor, u.bitwise_xor}
_IGNORE_REPEATS = {
    u.minimum,
    u.maximum,
    u.fmin,
    u.fmax,
    u.logical_and,
    u.logical_or,
    u.bitwise_and,
    u.bitwise_or,
}

_LONG = 2**15  # a slice of this length is worth a call of its own, which needs no gather
_BATCH = 2**24  # elements in one matrix, since slices may overlap any number of times


def _starts(name: str, indices: Any, x: Array) -> Array:
    starts = integer_indices(indices, x.device, name)
    if starts.ndim != 1:
        raise ValueError(f"{name}: the indices must have 1 axis, but have shape {starts.shape}")
    for index in integer_bounds(starts) if starts.size else ():
        if not 0 <= index < len(x):
            raise IndexError(f"{name}: index {index} is out of bounds for an axis of length {len(x)}")
    return starts.astype(np.int64, copy=False)


def _lengths_and_widths(how: Reduction, starts: Array, end: int) -> tuple[Array, ...]:
    """The length of each slice, and that of its row."""
    trace = Trace(how.name).unchecked()
    stops = concatenate([starts[1:], full(1, end, device=starts.device)])
    width = length = u.maximum(trace.value(stops, "indices") - trace.value(starts, "indices"), 1)
    if how.op in _IGNORE_ZEROS | _IGNORE_REPEATS:
        bits = _core.hidden_ufuncs["exponent"](trace.value(length - 1, "indices", np.float64))
        width = 1 << trace.value(bits, "indices", np.int64)
    return trace.evaluate_all(length, width + 0)


def _reduce_rows(how: Reduction, x: Array, starts: Array, lengths: Array, width: int) -> Array:
    trace, others = Trace(how.name), [None] * (x.ndim - 1)
    step = trace.value(arange(width, device=x.device)[(slice(None), *others)], "indices")
    start, length = (trace.value(v[(slice(None), None, *others)], "indices") for v in (starts, lengths))
    value = trace.gather(x[:1], (start + u.minimum(step, length - 1)) * x.strides[0])
    if how.op in _IGNORE_ZEROS:
        value = u.where(step < length, value, x.dtype.type(0))
    return how.run(value)


def reduce_slices(name: str, op: ufunc, x: Array, indices: Any, axis: int, dtype: np.dtype[Any]) -> Array:
    """Reduce the slices from each index to the next, along an axis that is not negative."""
    x, how = moveaxis(x, axis, 0), Reduction(name, op, (1,), dtype, False)
    starts = _starts(name, indices, x)
    result = _core.allocate((*x.shape[1 : axis + 1], len(starts), *x.shape[axis + 1 :]), dtype, x.device)
    if not result.size:
        return result
    target, (lengths, widths) = moveaxis(result, axis, 0), _lengths_and_widths(how, starts, len(x))
    order, (distinct, counts), done = argsort(widths), unique_counts(widths), 0
    for width, count in zip(distinct.tolist(), counts.tolist(), strict=True):
        group, done = order[done : done + count], done + count
        if width >= _LONG:
            for k, start, length in zip(
                *(v.tolist() for v in (group, starts[group], lengths[group])), strict=True
            ):
                row = x[None, start : start + length]
                target[k : k + 1] = how.run(Trace(name).value(row, "array"), row)
        else:
            batch = max(_BATCH // (width * x.size // len(x)), 1)
            for rows in (group[k : k + batch] for k in range(0, count, batch)):
                target[rows] = _reduce_rows(how, x, starts[rows], lengths[rows], width)
    return heed_errstate(name, result, x, op=op)
