"""Exact sums over regions. See csrc/math/image/region_sums.h."""

import numpy as np

from ..._core import IB_LIMBS, Array, Trace
from ..._indexing.coordinates import flatnonzero
from ..._reductions.integer_totals import halves, joined
from ..._reductions.scans import cumulative_sum
from ..._sorting.sorts import dense
from ..._tracing.wide_integers import is_wide, split
from .region_folds import Fold, RegionPixels, taken

_SHORT_WORDS, _LONG_WORDS = 13, 4 + 2 * IB_LIMBS
# Superaccumulators are large, so few regions have them at a time, and each takes many pixels but few others.
_LONG_BATCH, _LONG_WIDTHS = 4096, (1024, 16)


def summand_dtype(dtype: np.dtype[np.generic]) -> np.dtype[np.generic]:
    """The dtype in which `float_sums` wants real values: float64, unless that could round them."""
    return dtype if is_wide(dtype) else np.dtype(np.float64)


def float_sums(
    regions: RegionPixels,
    values: Array,
    factors: Array | None = None,
    *,
    average: bool = False,
    variance: bool = False,
    root: bool = False,
) -> Array:
    """Each region's float64 sum of `values`, which are ordered as its pixels, times any float64 `factors`.

    An `average` or a `variance` leaves NaN out. `root` takes the square root of the result.
    """
    rests = None
    if is_wide(values.dtype):
        trace = Trace("sum")
        values, rests = trace.evaluate_all(*split(trace.value(values, "input")))
    fields = (dense(values, np.dtype(np.float64)), rests, factors, average or variance, variance, root)
    states = regions.fold.run("region_sums", _SHORT_WORDS, *fields)
    results = states.view(np.float64)[:, 0].copy()
    in_doubt = flatnonzero(states[:, 1])
    for start in range(0, in_doubt.size, _LONG_BATCH):
        batch = in_doubt[start : start + _LONG_BATCH]
        fold = Fold(taken(regions.offsets, batch), taken(regions.offsets[1:], batch), *_LONG_WIDTHS)
        results[batch] = fold.run("region_long_sums", _LONG_WORDS, *fields).view(np.float64)[:, 0]
    return results


def integer_sums(regions: RegionPixels, values: Array, function: str) -> Array:
    """Each region's sum as int64, or as uint64 if the values are. One that does not fit is an error."""

    def totals(terms: Array) -> Array:
        running = taken(cumulative_sum(terms, dtype=np.int64, include_initial=True), regions.offsets)
        return running[1:] - running[:-1]

    if not is_wide(values.dtype):
        return totals(values)
    trace = Trace(function)
    high, low = map(totals, trace.evaluate_all(*halves(trace.value(values, "input"))))
    trace = Trace(function)
    return trace.evaluate(
        joined(trace.value(high, "input", values.dtype), trace.value(low, "input", values.dtype))
    )
