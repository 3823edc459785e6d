"""Filters whose weights are a product of one row of weights for each axis."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.creation import full
from ..._core import Array
from ..._tracing.fusion import fuse
from .._conventions import Output
from .._stencils import apply_stencil, fits_stencil, plane_window
from .._windows import Extent, HostArray, Window
from .linear import (
    FEW_WEIGHTS,
    as_words,
    correlated,
    deliver_parts,
    on_host,
    precision_for,
    real_parts,
    tagged,
)

_MOST_FUSED_TAPS = 49  # along either axis. With more, the halo costs more than a pass through memory
_LEAST_FLOAT32_WEIGHT = 2.0**-50
_LEAST_WEIGHT = {4: 2.0**-100, 8: 2.0**-900}  # as in csrc/math/image/correlation.h


class Factor(NamedTuple):
    """The weights along one axis."""

    axis: int
    weights: HostArray
    extent: Extent


def window_of_factors(factors: Sequence[Factor], ndim: int) -> Window:
    extents = {factor.axis: factor.extent for factor in factors}
    return tuple(extents.get(axis, Extent()) for axis in range(ndim))


def _in_axis_order(factors: Iterable[Factor]) -> list[Factor]:
    return sorted(factors, key=lambda factor: factor.axis)


def _fit_one_stencil(image: Array, factors: Sequence[Factor]) -> bool:
    """Whether the factors, which are in the order of their axes, are all applied within a tile."""
    sizes = [factor.extent.size for factor in factors]
    if not factors or min(sizes) == 1 or max(sizes) > (_MOST_FUSED_TAPS if sizes[1:] else FEW_WEIGHTS - 1):
        return False
    return fits_stencil(tagged("separable", image.dtype), image.shape, window_of_factors(factors, image.ndim))


def _in_one_stencil(image: Array, factors: Sequence[Factor], cval: float, total: float) -> Array:
    window, rows = window_of_factors(factors, image.ndim), [factor.weights for factor in factors]
    if len(rows) == 1:
        rows.insert(int(plane_window(image.shape, window)[0].size > 1), np.ones(1))
    weights = as_words(np.concatenate(rows), image.dtype)
    return apply_stencil(tagged("separable", image.dtype), image, window, cval, image.dtype, total, weights)


def _along_one_axis(image: Array, factor: Factor, cval: float) -> Array:
    return correlated(image, factor.weights, window_of_factors([factor], image.ndim), cval)


@functools.lru_cache(maxsize=64)
def _filtered_constant(value: float, weights: bytes, dtype: np.dtype[Any]) -> float:
    row = np.frombuffer(weights)
    result = correlated(full(1, value, dtype, device="cpu"), row, (Extent(row.size),), 0)
    return float(_core.call_in_ieee_mode(result.item))


def _response(value: float, factor: Factor, dtype: np.dtype[Any]) -> float:
    """What the factor makes of pixels that all have this value, to the bit."""
    is_small = factor.weights.size <= 1024
    return (_filtered_constant if is_small else _filtered_constant.__wrapped__)(
        value, factor.weights.tobytes(), dtype
    )


def _sums(image: Array, factors: Sequence[Factor], cval: float) -> Array:
    """A new array of the weighted sums, with `cval` around the image itself."""
    factors = _in_axis_order(factors)
    while len(factors) != 2 or not _fit_one_stencil(image, factors):
        factor = factors.pop(0)
        image = _along_one_axis(image, factor, cval)
        if not factors:
            return image
        cval = cval and _response(cval, factor, image.dtype)
    return _in_one_stencil(image, factors, cval, 0)


def filtered(image: Array, factors: Sequence[Factor], cval: float) -> Array:
    """Applies one or more factors to a dense float image. NaN spreads as far as the taps that are not 0.

    As in SciPy, `cval` lies around the result of each factor in turn. Only then does their order matter.
    """
    if cval == 0:
        return _sums(image, factors, 0)
    for factor in factors:
        image = _along_one_axis(image, factor, cval)
    return image


@fuse
def _zero_where_missing(image: Array) -> Array:
    return u.where(u.isnan(image), 0, image)


@fuse
def _one_where_valid(image: Array) -> Array:
    return u.equal(image, image).astype(image.dtype)


@fuse
def _quotient(sums: Array, totals: Array, least: float) -> Array:
    return u.where(totals < least, math.nan, sums / totals)


@fuse
def _any_nan(image: Array) -> Array:
    return u.isnan(image).any()


def mean_of_valid(image: Array, cval: float, add_up: Callable[[Array, float], Array]) -> Array:
    """Normalised convolution: `add_up` of the pixels that are not NaN, over that of 1 for each of them."""
    sums = add_up(_zero_where_missing(image), 0 if math.isnan(cval) else cval)
    totals = add_up(_one_where_valid(image), 0 if math.isnan(cval) else 1)
    return _quotient(sums, totals, _LEAST_WEIGHT[image.itemsize])


def weighted_mean(image: Array, factors: Sequence[Factor], cval: float) -> Array:
    """Of the pixels that are not NaN, in a dense float image. No weight is negative."""
    factors = _in_axis_order(factor for factor in factors if factor.extent.size > 1)
    if not factors or not image.size:
        return image.copy()
    total = functools.reduce(lambda value, factor: _response(value, factor, image.dtype), factors, 1.0)
    if _fit_one_stencil(image, factors):
        return _in_one_stencil(image, factors, cval, total)
    if math.isnan(cval) or _any_nan(image).item():
        return mean_of_valid(image, cval, lambda pixels, constant: _sums(pixels, factors, constant))
    sums = _sums(image, factors, cval)
    return u.divide(sums, total, out=sums)


@fuse
def _missing_with(part: Array, other: Array) -> Array:
    return u.where(u.isnan(other), math.nan, part)


def smooth_parts(mean: Callable[[Array, float], Array], parts: Sequence[tuple[Array, float]]) -> list[Array]:
    """The `mean` of each real part. A complex pixel is missing if either part is NaN."""
    if len(parts) == 2:
        (real, a), (imaginary, b) = parts
        a, b = (math.nan, math.nan) if math.isnan(a) or math.isnan(b) else (a, b)
        parts = [(_missing_with(real, imaginary), a), (_missing_with(imaginary, real), b)]
    with np.errstate(all="ignore"):
        return [mean(part, cval) for part, cval in parts]


def smooth(image: Array, factors: Sequence[Factor], cval: complex, output: Output, function: str) -> Array:
    """The weighted mean of any image, as `output` asks for it."""
    dtype = on_host(precision_for, image, output, [factor.weights for factor in factors])
    if on_host(math.prod, [float(factor.weights.min()) for factor in factors]) < _LEAST_FLOAT32_WEIGHT:
        dtype = np.dtype(np.float64)  # a hole may leave the least weight alone
    parts = real_parts(image, cval, dtype, window_of_factors(factors, image.ndim), function)
    means = smooth_parts(lambda part, constant: weighted_mean(part, factors, constant), parts)
    return deliver_parts(means, image, output, function)


def filter_terms(
    image: Array,
    terms: Sequence[Sequence[Factor]],
    cval: complex,
    output: Output,
    function: str,
    join: Callable[[Array, Array], Array],
) -> list[Array]:
    """For each real part of any image, its results from one or more filters, folded by `join`."""
    dtypes = [on_host(precision_for, image, output, [factor.weights for factor in term]) for term in terms]
    extents = tuple(factor.extent for term in terms for factor in term)
    parts = real_parts(image, cval, np.result_type(*dtypes), extents, function)
    with np.errstate(all="ignore"):
        return [functools.reduce(join, (filtered(part, term, c) for term in terms)) for part, c in parts]
