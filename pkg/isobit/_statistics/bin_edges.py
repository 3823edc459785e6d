"""The edges of a histogram's bins. Their ends are NumPy scalars, so that they promote as they do in NumPy."""

import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arguments.operands import explain, require_real
from .._core import Array, Trace, call_in_ieee_mode, callers_level
from .._math.ranges import linspace
from .._reductions.moments import mean, std
from .._sorting.searching import is_sorted, parameter_array, places
from .._sorting.sorts import sort_lines
from .._ufuncs import where
from .quantiles import percentile

Ends = tuple[Any, Any]


def _scalar(x: Array) -> Any:
    return x.get()[()]


def _extremes(x: Array) -> Ends:
    """The least and the greatest element, brought to the host together."""
    trace = Trace("histogram", (2,), x.device)
    least, greatest = trace.evaluate(where(trace.index() == 0, x.min(), x.max())).get()
    return least, greatest


def _given_ends(function: str, given: Any) -> Ends:
    try:
        first, last = (_scalar(end) if isinstance(end, Array) else end for end in given)
    except (TypeError, ValueError):
        raise ValueError(f"{function}: a range must be a pair (min, max), not {given!r}") from None
    first, last = (end[()] if type(end) is np.ndarray else end for end in (first, last))
    for end in (first, last):
        if not isinstance(end, int | float | np.integer | np.floating | np.bool):
            problem = explain(end) or f"a {type(end).__name__}"
            raise TypeError(f"{function}: the ends of `range` must be real scalars, but one is {problem}")
    if first > last:
        raise ValueError(f"{function}: max must be larger than min in the range [{first}, {last}]")
    return first, last


def _outwards(end: Any, direction: float) -> Any:
    """Round an integer end that float64 cannot hold away from the data, so that the data stays inside."""
    if not isinstance(end, int | np.integer) or (nearest := float(end)) == int(end):
        return end
    rounded = nearest if (nearest > int(end)) == (direction > 0) else math.nextafter(nearest, direction)
    return rounded if isinstance(end, int) else np.float64(rounded)


def outer_edges(function: str, x: Array, given: Any) -> Ends:
    """The given range, or that of the data. One with no width is widened by a half on each side."""
    if given is not None:
        first, last = _given_ends(function, given)
    else:
        first, last = _extremes(x) if x.size else (0, 1)
    if not (math.isfinite(first) and math.isfinite(last)):
        source, hint = ("autodetected", ": give `range`") if given is None else ("supplied", "")
        raise ValueError(f"{function}: {source} range of [{first}, {last}] is not finite{hint}")
    first, last = _outwards(first, -math.inf), _outwards(last, math.inf)
    return (first - 0.5, last + 0.5) if first == last else (first, last)


def parse_bins(function: str, bins: Any, device: str) -> int | Array:
    """A number of bins, or their edges."""
    if not isinstance(bins, int | np.integer):
        edges = require_real(parameter_array(bins, device, function, "bins"), function, "bins")
        if edges.ndim > 1:
            raise ValueError(f"{function}: `bins` must be 1d when an array, but has shape {edges.shape}")
        if edges.ndim == 1:
            if not is_sorted(function, edges):
                raise ValueError(f"{function}: `bins` must increase monotonically when an array")
            return edges
        if edges.dtype.kind not in "iu":
            raise TypeError(f"{function}: `bins` must be an integer when a scalar, not {edges.dtype}")
        bins = edges.item()
    if (count := operator.index(bins)) < 1:
        raise ValueError(f"{function}: `bins` must be positive when an integer, but is {count}")
    return count


def _width(first: Any, last: Any) -> Any:
    """last - first, which for integers cannot wrap."""
    dtype = np.result_type(first, last)
    if dtype.kind in "iu":
        return np.dtype(f"u{dtype.itemsize}").type(int(last) - int(first))
    return np.subtract(last, first, dtype=dtype)


def _data_range(x: Array) -> Any:
    return _width(*_extremes(x))


def _surely_rise(ends: Ends, count: int, dtype: np.dtype[Any]) -> bool:
    """Whether the edges are finite, and too far apart for rounding to join two. It needs no device."""
    coarsest = np.finfo(min(dtype, np.result_type(*ends, 0.0), key=lambda kind: kind.itemsize))
    first, last = map(float, ends)
    size, step = max(-first, last), (last - first) / count
    # Each of the five roundings that make an edge moves it by at most eps * size. A subnormal step is
    # coarser than that, and its multiples can pass the last edge.
    least_step = max(16 * float(coarsest.eps) * size, float(coarsest.smallest_normal))
    return size < float(coarsest.max) / 4 and step > least_step


def _equal_edges(function: str, x: Array, ends: Ends, count: int) -> Array:
    dtype = np.result_type(*ends, x.dtype)
    edges: Array = linspace(*ends, count + 1, dtype=dtype if dtype.kind == "f" else float, device=x.device)
    if not _surely_rise(ends, count, edges.dtype) and not (edges[:-1] < edges[1:]).all().item():
        raise ValueError(
            f"{function}: too many bins for the data's range: [{ends[0]}, {ends[1]}] cannot be cut into "
            f"{count} finite-sized bins in {edges.dtype}"
        )
    return edges


def _sqrt(x: Array, _: Ends) -> Any:
    return _data_range(x) / np.sqrt(x.size)


def _sturges(x: Array, _: Ends) -> Any:
    return _data_range(x) / (np.log2(x.size) + 1.0)


def _rice(x: Array, _: Ends) -> Any:
    return _data_range(x) / (2.0 * x.size ** (1 / 3))


def _scott(x: Array, _: Ends) -> Any:
    return (24.0 * math.sqrt(math.pi) / x.size) ** (1 / 3) * _scalar(std(x))


def _freedman_diaconis(x: Array, _: Ends) -> Any:
    upper, lower = percentile(x, [75, 25]).get()
    return 2.0 * (upper - lower) * x.size ** (-1 / 3)


def _auto(x: Array, ends: Ends) -> Any:
    return min(max(_freedman_diaconis(x, ends), _sqrt(x, ends) / 2), _sturges(x, ends))


def _doane(x: Array, _: Ends) -> Any:
    n, sigma = x.size, _scalar(std(x))
    if n <= 2 or not sigma > 0:
        return 0
    trace = Trace("histogram")
    score = (trace.value(x, "a") - mean(x)) / sigma
    skewness = _scalar(mean(trace.evaluate(score * score * score)))
    error = np.sqrt(6.0 * (n - 2) / ((n + 1.0) * (n + 3)))
    return _data_range(x) / (1.0 + np.log2(n) + np.log2(1.0 + abs(skewness) / error))


def _stone(x: Array, ends: Ends) -> Any:
    """Stone's rule: leave-one-out cross-validation of every number of bins, on data sorted once."""
    n, spread = x.size, _data_range(x)
    if n <= 1 or spread == 0:
        return 0
    ranked = sort_lines("histogram", x)
    ranked = ranked.astype(_equal_edges("histogram", x, ends, 1).dtype, copy=False)

    def risk(count: int) -> Any:
        starts = places("histogram", ranked, _equal_edges("histogram", x, ends, count), False)
        starts[-1] = n
        shares = (starts[1:] - starts[:-1]) / n
        return (2 - (n + 1) * _scalar(shares.dot(shares))) / (spread / count)

    most = max(100, math.isqrt(n))
    if (best := min(range(1, most + 1), key=risk)) == most:
        warnings.warn(
            "The number of bins estimated may be suboptimal.", RuntimeWarning, stacklevel=callers_level()
        )
    return spread / best


# Each gives the width of a bin, or 0, for data that is not empty and lies within the ends.
_ESTIMATORS: dict[str, Callable[[Array, Ends], Any]] = {
    "auto": _auto,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": _rice,
    "scott": _scott,
    "sqrt": _sqrt,
    "stone": _stone,
    "sturges": _sturges,
}


def _estimated_count(x: Array, estimator: str, ends: Ends) -> int:
    width = _ESTIMATORS[estimator](x, ends) if x.size else 0
    if not width:
        return 1
    return math.ceil(float(_width(*ends) / (max(width, 1) if x.dtype.kind in "iu" else width)))


def _edges(function: str, x: Array, bins: Any, given: Any, weighted: bool) -> Array:
    if not isinstance(bins, str):
        parsed = parse_bins(function, bins, x.device)
        if isinstance(parsed, Array):
            return parsed
        return _equal_edges(function, x, outer_edges(function, x, given), parsed)
    if bins not in _ESTIMATORS:
        raise ValueError(
            f"{function}: {bins!r} is not a valid estimator: use one of {', '.join(_ESTIMATORS)}"
        )
    if weighted:
        raise TypeError(f"{function}: the number of bins cannot be estimated for weighted data")
    ends = outer_edges(function, x, given)
    inside = x if given is None else x[(x >= ends[0]) & (x <= ends[1])]
    return _equal_edges(function, x, ends, _estimated_count(inside, bins, ends))


def edges_for(function: str, x: Array, bins: Any, given: Any, weighted: bool) -> Array:
    """The edges that `histogram` uses for a 1-D array, given its `bins` and its range."""
    return call_in_ieee_mode(_edges, function, x, bins, given, weighted)
