"""Counts and total weights by bin. A total of floats is exact, and rounded once."""

from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import as_array, host_integer, require_real
from .._arrays.creation import zeros
from .._arrays.joining import concatenate
from .._core import Array, Trace, allocate, plain_bincount, ufunc
from .._reductions.integer_totals import halves, joined
from .._runtime.error_modes import integer_limits
from .._sorting.sorts import dense
from .._tracing.wide_integers import EXACT_LIMIT, is_wide, split

# With this many weights per bin, full-range superaccumulators cost less than finding the exponents in use.
_CROWDED = 1024
_TOP_EXPONENT = 2046


def _exponents(weights: Array, bins: int) -> tuple[int, int]:
    """Bounds on the biased exponents of the float64 weights that are finite and not zero."""
    if not weights.size or weights.size >= _CROWDED * bins:
        return 0, _TOP_EXPONENT

    def extreme(op: ufunc, shift: int) -> int:
        """Doubling the bits drops the sign. The shift wraps zeros, or inf and NaN, to the other end."""
        trace = Trace("weights").unchecked()
        bits = trace.value(weights.view(np.uint64), "weights")
        found = trace.reduce(bits + bits + shift % 2**64, op, np.uint64, 1, False)
        return min(max(int(found.item()) - shift, 0) >> 53, _TOP_EXPONENT)

    return extreme(u.minimum, -1), extreme(u.maximum, 2**53)


def _largest(weights: Array, limit: int) -> int:
    """The size of the largest integer weight, or 0 if their dtype shows that none reaches `limit`."""
    if not weights.size or 2 ** (8 * weights.itemsize) < limit:
        return 0
    return max(-int(weights.min().item()), int(weights.max().item()))


def _integer_totals(
    function: str, x: Array, bins: int, edges: Array | None, weights: Array, dtype: np.dtype[Any]
) -> Array:
    """A bin's total wraps, so weights that might overflow it are summed as their high and low halves."""
    limit = 2**63 // max(weights.size, 1)
    if (largest := _largest(weights, limit)) < limit:
        return _sum_by_bin(function, x, bins, edges, dense(weights, np.dtype(np.int64)), dtype)
    bits, trace = largest.bit_length() // 2, Trace(function)
    parts = trace.evaluate_all(*halves(trace.value(weights, "weights"), bits))
    trace = Trace(function)
    high, low = (
        trace.value(_integer_totals(function, x, bins, edges, part, dtype), "weights") for part in parts
    )
    return trace.evaluate(joined(high, low, bits))


def totals(
    function: str, x: Array, bins: int, edges: Array | None, weights: Array | None, dtype: np.dtype[Any]
) -> Array:
    """The total weight in each bin, as `dtype`. All arrays are 1-D, and elements in no bin are left out.

    The last bin holds both of its edges. Without edges an element is its bin's number, read as unsigned.
    """
    if not bins:
        return zeros(0, dtype, device=x.device)
    if weights is not None and dtype.kind == "c":
        result = allocate((bins,), dtype, x.device)
        for out, part in ((result.real, weights.real), (result.imag, weights.imag)):
            out[...] = totals(function, x, bins, edges, part, out.dtype)
        return result
    if weights is None:
        return _sum_by_bin(function, x, bins, edges, None, dtype)
    if dtype.kind != "f":
        return _integer_totals(function, x, bins, edges, weights, dtype)
    if is_wide(weights.dtype) and _largest(weights, EXACT_LIMIT) > EXACT_LIMIT:
        trace = Trace(function)
        x, weights = (
            concatenate([x, x]),
            concatenate(trace.evaluate_all(*split(trace.value(weights, "weights")))),
        )
    return _sum_by_bin(function, x, bins, edges, dense(weights, np.dtype(np.float64)), dtype)


def _sum_by_bin(
    function: str, x: Array, bins: int, edges: Array | None, weights: Array | None, dtype: np.dtype[Any]
) -> Array:
    """Weights are dense, and float64 or int64."""
    exponents = _exponents(weights, bins) if weights is not None and dtype.kind == "f" else (0, 0)
    common = x.dtype if edges is None else np.promote_types(x.dtype, edges.dtype)
    common = np.dtype(np.uint8) if common.kind == "b" else common
    edges, trace = None if edges is None else dense(edges, common), Trace(function)
    result = trace.histogram(trace.value(x, "a", common), bins, edges, weights, exponents, dtype.itemsize < 8)
    return result.astype(dtype, copy=False)


def _length_for(x: Array) -> int:
    """One more than the largest element. Read as unsigned, a negative one is larger still."""
    if x.dtype.kind == "b":
        return 1 + int(x.max().item())
    largest = int(x.view(f"u{x.itemsize}").max().item())
    if largest > integer_limits(x.dtype)[1]:
        raise ValueError(f"bincount: the elements must not be negative, but one is {x.min().item()}")
    return 1 + largest


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2 and so on occurs in a 1-D array, as at least `minlength` int64 counts.

    With `weights` it is the float64 total of each one's weights. Unlike NumPy's, that is the exact sum,
    rounded once.
    """
    if weights is None and (counts := plain_bincount(x, minlength)) is not None:
        return counts
    x = as_array(x, "bincount", "x")
    if weights is not None:
        weights = require_real(array_on(x.device, weights, "bincount", "weights"), "bincount", "weights")
    if x.ndim != 1:
        raise ValueError(f"bincount: the array must have 1 axis, but has shape {x.shape}")
    if x.dtype.kind not in "biu":
        raise TypeError(f"bincount: argument 'x' must be integers, not {x.dtype}")
    if weights is not None and weights.shape != x.shape:
        raise ValueError(f"bincount: the weights have shape {weights.shape}, but the array has {x.shape}")
    if (minlength := host_integer(minlength, "bincount", "minlength")) < 0:
        raise ValueError(f"bincount: minlength must not be negative, but is {minlength}")
    if not x.size:
        return zeros(minlength, np.int64, device=x.device)
    if (bins := max(_length_for(x), minlength)) >= 2**60:
        raise ValueError(f"bincount: {bins} bins are too many to address")
    return totals("bincount", x, bins, None, weights, np.dtype(np.int64 if weights is None else np.float64))
