"""Sums, means, spreads, medians and histograms by label."""

import math
from typing import Any

import numpy as np

from ... import _ufuncs as u
from ..._arguments.operands import host_integer, host_number
from ..._arrays.conversion import asarray
from ..._arrays.creation import arange
from ..._arrays.joining import stack
from ..._core import Array, allocate, call_in_ieee_mode
from ..._reductions.moments import mean as mean_of
from ..._sorting.searching import places
from ..._sorting.sorts import order_by, sort_lines
from ..._statistics.bin_counts import totals
from .region_folds import taken
from .selection import Selection
from .sums import float_sums, integer_sums, summand_dtype


def _by_parts(selection: Selection, absent: float, *, average: bool) -> Array:
    """Sums or means as float64 or complex128."""
    regions, image = selection.regions, selection.image
    if image.dtype.kind != "c":
        values = regions.values(image, summand_dtype(image.dtype))
        return selection.arranged(float_sums(regions, values, average=average), absent)
    values = _complex_values(selection) if average else regions.values(image)
    results = allocate((regions.count,), np.complex128, image.device)
    results.real[...] = float_sums(regions, values.real, average=average)
    results.imag[...] = float_sums(regions, values.imag, average=average)
    return selection.arranged(results, complex(absent, absent))


def _complex_values(selection: Selection) -> Array:
    """A pixel with NaN in either part is missing from both."""
    values = selection.regions.values(selection.image)
    return u.where(u.isnan(values), complex(math.nan, math.nan), values)


def _spread(selection: Selection, *, root: bool) -> Array:
    regions, image = selection.regions, selection.image
    if image.dtype.kind != "c":
        values = regions.values(image, summand_dtype(image.dtype))
        return selection.arranged(float_sums(regions, values, variance=True, root=root), math.nan)
    values = _complex_values(selection)
    parts = (float_sums(regions, part, variance=True, root=root) for part in (values.real, values.imag))
    return selection.arranged((u.hypot if root else u.add)(*parts), math.nan)


def sum_labels(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The sum of each labelled region: exact, and rounded once.

    A region with a NaN has the sum NaN, and a label with no pixels has the sum 0.

    Parameters
    ----------
    input : Array
        Values of any dtype, with any number of axes.
    labels : Array, optional
        Each pixel's label. It broadcasts with `input`. By default all pixels are one region.
    index : int or array_like, optional
        The labels to measure, on the host or the device. By default all labels above 0 are one region.

    Returns
    -------
    Array
        In the shape of `index`. Floats give float64 or complex128. Integers give int64, or uint64 if they are
        that, and a sum that does not fit is an OverflowError.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.sum_labels(image, labels, [1, 2, 3]).tolist()
    [9.0, 7.0, 0.0]
    """
    selection = Selection("sum_labels", input, labels, index, real=False)
    if selection.image.dtype.kind in "fc":
        return _by_parts(selection, 0, average=False)
    values = selection.regions.values(selection.image)
    return selection.arranged(integer_sums(selection.regions, values, "sum_labels"), 0)


def sum(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """SciPy's older name for `sum_labels`.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`.

    Returns
    -------
    Array

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.sum(image, labels, [1, 2]).tolist()
    [9.0, 7.0]
    """
    return sum_labels(input, labels, index)


def mean(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The mean of each labelled region, without its NaN: exact, and rounded once.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`.

    Returns
    -------
    Array
        float64 or complex128, in the shape of `index`. NaN where no pixel is left.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.mean(image, labels, [1, 2, 3]).tolist()
    [3.0, 7.0, nan]
    """
    return _by_parts(Selection("mean", input, labels, index, real=False), math.nan, average=True)


def variance(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The variance of each labelled region, without its NaN, and with its number of pixels as the divisor.

    It is exact and rounded once, however large the mean is. That of complex values adds those of both parts.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`.

    Returns
    -------
    Array
        float64, in the shape of `index`. NaN where no pixel is left.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.variance(image, labels, [1, 2]).tolist()
    [4.666666666666667, 0.0]
    """
    return _spread(Selection("variance", input, labels, index, real=False), root=False)


def standard_deviation(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The root of each labelled region's `variance`, even where that overflows.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`.

    Returns
    -------
    Array
        float64, in the shape of `index`. NaN where no pixel is left.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.standard_deviation(image, labels, [1, 2]).round(2).tolist()
    [2.16, 0.0]
    """
    return _spread(Selection("standard_deviation", input, labels, index, real=False), root=True)


def median(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The median of each labelled region, without its NaN.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    Array
        In the shape of `index`. Floats keep their dtype, and integers give float64.
        NaN where no pixel is left.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.median(image, labels, [1, 2]).tolist()
    [2.0, 7.0]
    """
    selection = Selection("median", input, labels, index)
    regions = selection.regions
    values, counts = regions.values(selection.image), regions.areas
    if values.dtype.kind == "f":
        counts = u.maximum(counts - integer_sums(regions, u.isnan(values), "median"), 1)  # NaN sorts last
    middles = regions.offsets[:-1] + stack([(counts - 1) // 2, counts // 2])
    if regions.count < 2:
        values = sort_lines("median", values)
    else:
        middles = taken(order_by("median", [values, regions.numbers()]), middles)
    return selection.arranged(mean_of(taken(values, middles), axis=0), math.nan)


def histogram(
    input: Array, min: float, max: float, bins: int, labels: Array | None = None, index: Any = None
) -> Array:
    """Count each labelled region's values in bins of equal width. NaN is in no bin.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.
    min, max : float
        The first edge and the last. A bin holds its lower edge, and the last one its upper edge too.
    bins : int
        The number of bins.

    Returns
    -------
    Array
        int64 counts, in the shape of `index` with a last axis for the bins.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.histogram(image, 0, 8, 2, labels, [1, 2]).tolist()
    [[2, 1], [0, 1]]
    """
    low, high = float(host_number(min, "histogram", "min")), float(host_number(max, "histogram", "max"))
    if not 0 < high - low < math.inf:
        raise ValueError(f"histogram: `min` and `max` must span a finite range, not {low} to {high}")
    if (bins := host_integer(bins, "histogram", "bins")) < 1:
        raise ValueError(f"histogram: `bins` must be at least 1, not {bins}")
    selection = Selection("histogram", input, labels, index)
    regions, device = selection.regions, selection.image.device
    edges = asarray(call_in_ieee_mode(np.linspace, low, high, bins + 1), device=device)
    values = regions.values(selection.image)
    found = places("histogram", edges[:-1], values, True) - 1
    is_inside = (found >= 0) & (places("histogram", edges[-1:], values, False) == 0)
    cells = u.where(is_inside, regions.numbers() * bins + found, -1)
    counts = totals("histogram", cells, (regions.count + 1) * bins, None, None, np.dtype(np.int64))
    return taken(counts, selection.rows[..., None] * bins + arange(bins, device=device))
