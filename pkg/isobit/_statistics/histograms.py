"""Histograms. A bin holds its lower edge, and the last one its upper edge too. Weights are summed exactly."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_list, array_on, as_arrays
from .._arguments.operands import as_array, require_real
from .._arrays.axes import with_ndim
from .._arrays.views import ravel
from .._core import Array, Trace, admit, call_in_ieee_mode, callers_level
from .._math.differences import diff
from .._math.ranges import linspace
from .._sorting.searching import places
from .._tracing.passes import anywhere
from .._tracing.wide_integers import EXACT_LIMIT, difference, is_wide, promotion_may_round
from .._typing import Operand
from .bin_counts import totals
from .bin_edges import edges_for, outer_edges, parse_bins


def _flat_weights(function: str, weights: Array | None, data: Array) -> Array | None:
    if weights is None:
        return None
    weights = array_on(data.device, weights, function, "weights")
    if weights.shape != data.shape:
        raise ValueError(f"{function}: the weights have shape {weights.shape}, but the data has {data.shape}")
    return ravel(weights)


def _flat_data(function: str, a: Operand, weights: Array | None) -> tuple[Array, Array | None]:
    x = require_real(as_array(a, function, "a"), function, "a")
    if x.dtype == bool:
        warnings.warn(
            "Converting input from bool to uint8 for compatibility.",
            RuntimeWarning,
            stacklevel=callers_level(),
        )
        x = x.astype(np.uint8)
    return ravel(x), _flat_weights(function, weights, x)


def _total_dtype(weights: Array | None, density: bool) -> np.dtype[Any]:
    if weights is None:
        return np.dtype(np.int64)
    if density:
        return np.promote_types(weights.dtype, np.float64)
    return np.dtype({"b": np.int64, "i": np.int64, "u": np.uint64}.get(weights.dtype.kind, weights.dtype))


def _needs_exact_search(x: Array, edges: Array) -> bool:
    """Promotion to float64 can only move a value across an edge that lies beyond 2**53."""
    if not promotion_may_round(x.dtype, edges.dtype):
        return False
    trace = Trace("histogram")
    size = abs(trace.value(edges, "bins", np.float64))
    return anywhere((size >= EXACT_LIMIT) & u.isfinite(size))


def _widths(edges: Array) -> Array:
    if edges.dtype in (np.float32, np.float64):
        return diff(edges)
    trace = Trace("histogram")
    return trace.evaluate(difference(trace.value(edges[1:], "bins"), trace.value(edges[:-1], "bins")))


def histogram_bin_edges(a: Operand, bins: Any = 10, range: Any = None, weights: Array | None = None) -> Array:
    """The edges that `histogram` would use.

    `bins` is the edges themselves, a number of equal bins over `range`, or the name of an estimator of that
    number: 'auto', 'doane', 'fd', 'rice', 'scott', 'sqrt', 'stone' or 'sturges'.

    Unlike NumPy's, 'doane', 'scott' and 'stone' use exact sums, so in a close case they may give one bin more
    or fewer.
    """
    x, weights = _flat_data("histogram_bin_edges", a, weights)
    return edges_for("histogram_bin_edges", x, bins, range, weights is not None)


def histogram(
    a: Operand, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Array | None = None
) -> tuple[Array, Array]:
    """The count of the elements in each bin, and the edges. `histogram_bin_edges` explains `bins`.

    With `weights` it is their total, and `density` scales the area to 1.

    Unlike in NumPy, weights are summed exactly, in the dtype that `sum` gives, and complex data is a
    TypeError.
    """
    x, weights = _flat_data("histogram", a, weights)
    edges = edges_for("histogram", x, bins, range, weights is not None)
    dtype = _total_dtype(weights, bool(density))
    if _needs_exact_search(x, edges):
        counts = totals(
            "histogram", _cells("histogram", None, x, edges), edges.size - 1, None, weights, dtype
        )
    else:
        counts = totals("histogram", x, max(edges.size - 1, 0), edges, weights, dtype)
    return (counts / _widths(edges).astype(np.float64) / counts.sum() if density else counts), edges


def _axis_edges(function: str, x: Array, bins: Any, given: Any) -> Array:
    if isinstance(bins, str):
        raise TypeError(f"{function}: `bins` must be numbers or edges: only histogram takes {bins!r}")
    edges = parse_bins(function, bins, x.device)
    if not isinstance(edges, Array):
        ends = call_in_ieee_mode(outer_edges, function, x, given)
        edges = linspace(*ends, edges + 1, device=x.device)
        if not u.isfinite(edges).all().item():
            raise ValueError(f"{function}: the width of [{ends[0]}, {ends[1]}] overflows {edges.dtype}")
    if not edges.size:
        raise ValueError(f"{function}: `bins` must have at least one edge")
    return edges


def _cells(function: str, outer: Array | None, x: Array, edges: Array) -> Array:
    """Each point's flat cell, from its cell on the axes before this one. It is negative outside the grid."""
    trace, count = Trace(function).unchecked(), edges.size - 1
    cell = trace.value(places(function, edges[:-1], x, True), "sample") - 1
    value, last = trace.value(x, "sample"), trace.value(edges[-1, ...], "bins")
    beyond = difference(value, last) > 0 if promotion_may_round(x.dtype, edges.dtype) else value > last
    inside = (cell >= 0) & (value == value) & ~beyond
    if outer is not None:
        cell = u.maximum(trace.value(outer, "sample"), -1) * count + cell
    return trace.evaluate(u.where(inside, cell, -1))


def _length(value: Any) -> int | None:
    return (
        len(value) if getattr(value, "ndim", isinstance(value, Sequence)) and type(value) is not str else None
    )


def _histogram_nd(
    function: str, columns: list[Array], bins: Any, ranges: Any, density: bool | None, weights: Array | None
) -> tuple[Array, list[Array]]:
    if not columns or any(x.ndim != 1 or x.shape != columns[0].shape for x in columns):
        shapes = [x.shape for x in columns]
        raise ValueError(
            f"{function}: the coordinates must be 1-D and of one length, but have shapes {shapes}"
        )
    if (weights := _flat_weights(function, weights, columns[0])) is not None:
        require_real(weights, function, "weights")
    bins = [bins] * len(columns) if _length(bins) is None else bins
    ranges = [None] * len(columns) if ranges is None else ranges
    for argument, value in (("bins", bins), ("range", ranges)):
        if _length(value) != len(columns):
            raise ValueError(f"{function}: `{argument}` must have one entry for each of {len(columns)} axes")
    dtype = np.result_type(*(require_real(x, function, "sample").dtype for x in columns))
    columns = [x if is_wide(x.dtype) else x.astype(dtype, copy=False) for x in columns]
    edges = [_axis_edges(function, *axis) for axis in zip(columns, bins, ranges, strict=True)]
    shape = tuple(axis.size - 1 for axis in edges)
    if math.prod(shape) >= 2**60:
        raise ValueError(f"{function}: bins of shape {shape} are too many to address")
    cells = _cells(function, None, columns[0], edges[0])
    for x, axis in zip(columns[1:], edges[1:], strict=True):
        cells = _cells(function, cells, x, axis)
    counts = totals(function, cells, math.prod(shape), None, weights, np.dtype(np.float64)).reshape(shape)
    if density:
        total = counts.sum()
        for k, axis in enumerate(edges):
            counts /= _widths(axis)[(..., *[None] * (len(edges) - 1 - k))]
        counts /= total
    return counts, edges


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Array | None = None
) -> tuple[Array, list[Array]]:
    """The float64 histogram of points in several dimensions, and the edges along each.

    `sample` has a row for each point, or is a sequence with an array for each coordinate. `bins` is one
    number for all axes, or a number or edges for each. `range` has a pair or None for each.

    Unlike in NumPy, weights are summed exactly.
    """
    if not isinstance(sample, list | tuple):
        sample = admit(sample, "histogramdd", "sample")
    if isinstance(sample, Array):
        sample = with_ndim(sample, 2) if sample.ndim < 2 else sample.T
    columns = array_list(sample, "histogramdd", "sample")
    return _histogram_nd("histogramdd", columns, bins, range, density, weights)


def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array, Array]:
    """`histogramdd` of two coordinates, and the edges of `x` and of `y`. One array of edges serves both."""
    bins = bins if _length(bins) in (None, 1, 2) else [bins, bins]
    columns = as_arrays("histogram2d", {"x": x, "y": y})
    counts, (x_edges, y_edges) = _histogram_nd("histogram2d", columns, bins, range, density, weights)
    return counts, x_edges, y_edges
