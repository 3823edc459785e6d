"""`unwrap`. It counts whole periods, so that no rounding error builds up along a line."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import along
from .._arguments.operands import as_array, host_number, require_real
from .._core import Array, Trace, Traced
from .._reductions.scans import cumulative_sum
from .._tracing.wide_integers import difference, require_exact
from .._typing import Operand


def _periods_in(step: Traced, period: Any, discont: float, dtype: np.dtype[Any]) -> Any:
    """How many to take from each step. Half of one, as `dtype` rounds that, is left as it is."""
    size = abs(step)
    if dtype.kind == "f":
        half = step.trace.value(step.trace.value(period, "period", np.float64) / 2, "period", dtype)
        is_small, count = size <= u.where(u.isinf(half), 0, half), u.ceil(size / period - 0.5)
    else:
        is_small, count = size <= period // 2, (size + (period - 1) // 2) // period
    return u.where(is_small | (size < discont), 0, u.sign(step) * count)


def unwrap(p: Operand, discont: float | None = None, axis: int = -1, *, period: float = math.tau) -> Array:
    """`p` plus the multiples of `period` that keep each step along an axis within half a period.

    A step smaller than `discont` is left as it is. Everything after a NaN is NaN. Unlike in NumPy, the error
    does not grow along the axis, and an integer result that does not fit is an IntegerOverflowError.
    """
    p = require_real(as_array(p, "unwrap", "p"), "unwrap", "p")
    axis, length = normalize_axis_index(axis, p.ndim, "unwrap"), host_number(period, "unwrap", "period")
    if not 0 < length < math.inf:
        raise ValueError(f"unwrap: `period` must be positive and finite, but is {length}")
    least = 0 if discont is None else host_number(discont, "unwrap", "discont")
    dtype = np.result_type(p.dtype, getattr(period, "dtype", length))
    if p.shape[axis] < 2:
        return p.astype(dtype)
    if dtype.kind == "f":
        require_exact(p, np.dtype(np.float64), "unwrap")
    working = np.float64 if dtype.kind == "f" else np.int64
    trace = Trace("unwrap")
    later, earlier = (trace.value(along(p, axis, *cut), "p") for cut in ((1, None), (None, -1)))
    if dtype.kind == "f":
        step = difference(later, earlier)
    else:
        step = trace.value(later, "p", working) - trace.value(earlier, "p", working)
    counts = trace.evaluate(_periods_in(step, length, least, dtype))
    totals = cumulative_sum(counts, axis=axis, include_initial=True)
    trace = Trace("unwrap")
    result = trace.value(p, "p", working) - trace.value(totals, "p") * length
    return trace.evaluate(trace.value(result, "p", dtype))
