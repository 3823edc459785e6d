"""Medians and quantiles, with no full sort and no copy of the input. -0 ranks below +0.

Only complex medians and weighted quantiles sort.
"""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import as_array, deliver, host_array, require_real
from .._arrays.broadcasting import broadcast_to
from .._arrays.conversion import asarray
from .._arrays.creation import full
from .._arrays.joining import concatenate
from .._core import Array, Trace, Traced, callers_level
from .._indexing.take_put import take_along_axis
from .._reductions import moments
from .._reductions.reductions import as_lines, axis_bits, parse_axes
from .._reductions.scans import cumsum
from .._sorting.order_statistics import (
    at_ranks,
    kept_shape,
    line_length,
    restored,
    statistics,
    working_dtype,
)
from .._sorting.sorts import argsort, sort
from .._tracing.passes import Pass
from .._tracing.wide_integers import is_wide, split
from .._typing import Axes, DType, Operand
from .quantile_methods import METHODS, Method

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def median_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.kind == "f" else np.dtype(np.float64)


def median_of(value: Traced, axes: tuple[int, ...], dtype: DType, **rule: bool) -> Array:
    """Run the trace. The result keeps the axes, and is NaN for empty lines."""
    trace = value.trace
    if line_length(trace.shape, axes) == 0:
        return full(kept_shape(trace.shape, axes), np.nan, dtype, device=trace.device)
    value = trace.value(value, "a", working_dtype(value.dtype))
    return statistics(value, axes, {_core.IB_MEDIAN: dtype}, **rule)[0]


def _wide_median(name: str, a: Array, axes: tuple[int, ...]) -> Array:
    """The median of 64-bit integers, which are ranked and averaged as integers, and then rounded."""
    count = line_length(a.shape, axes)
    rank = full((1,) * (a.ndim + 1), (count - 1) // 2, device=a.device)
    lower, upper = at_ranks(name, a, axes, rank, skips_nan=False)
    trace = Trace(name)
    low, high = (restored(trace, x, a.dtype) for x in (lower, lower if count % 2 else upper))
    nearest, rest = split((low >> 1) + (high >> 1))
    return trace.evaluate(nearest + (rest + ((low & 1) + (high & 1)) / 2), True)


def _complex_median(a: Array, axes: tuple[int, ...], skips_nan: bool) -> Array:
    """The mean of the middle two in the order of `sort`, which puts NaN last."""
    lines = as_lines(a, axes)
    if not lines.size:
        return moments.mean(lines, -1)
    count = (lines == lines).sum(-1, keepdims=True)
    if skips_nan:
        _warn_unless_all(count)
    middle = take_along_axis(sort(lines), concatenate([count - 1, count], axis=-1) // 2, -1)
    is_known = count > 0 if skips_nan else count == lines.shape[-1]
    return moments.mean(u.where(is_known, middle, complex(np.nan, np.nan)), -1)


def _warn_unless_all(has_values: Array) -> None:
    if not has_values.all().item():
        warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=callers_level())


def _median(name: str, a: Operand, axis: Axes, out: Array | None, keepdims: bool) -> Array:
    run = Pass(name, a)
    value = run.value(a, "a")
    shape = value.shape if run.joined else run.trace.shape
    axes, skips_nan = parse_axes(axis, len(shape)), name.startswith("nan") and value.dtype.kind in "fc"
    if line_length(shape, axes) == 0:
        warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=callers_level())

    def finish(value: Traced) -> Array:
        dtype, trace = median_dtype(value.dtype), value.trace
        if value.dtype.kind == "c":
            result = _complex_median(a if type(a) is Array else trace.evaluate(value), axes, skips_nan)
        elif is_wide(value.dtype) and 0 not in shape:
            result = _wide_median(name, a if type(a) is Array else trace.evaluate(value), axes)
        else:
            result = median_of(value, axes, dtype, skips_nan=skips_nan, warns=skips_nan)
        return result.reshape(kept_shape(shape, axes, keepdims))

    return run.reduce(finish, (value,), out)


def median(
    a: Operand,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle value, or the mean of the two middle ones. Any NaN gives NaN.

    Complex numbers rank as in `sort`. Unlike in NumPy, the input is never overwritten, whatever
    `overwrite_input` says.
    """
    return _median("median", a, axis, out, keepdims)


def nanmedian(
    a: Operand,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median, ignoring NaN. A line of only NaN gives NaN, with a RuntimeWarning.

    Unlike in NumPy, the input is never overwritten, whatever `overwrite_input` says.
    """
    return _median("nanmedian", a, axis, out, keepdims)


def _fractions(name: str, q: Any) -> np.ndarray[Any, Any]:
    """`q` on the host, from 0 to 1."""
    given = host_array(q, name, "q")
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{name}: argument 'q' must be real numbers, not {given.dtype}")
    percent = name.endswith("percentile")
    fractions = np.asarray(np.true_divide(given, 100)) if percent else given
    if not ((fractions >= 0) & (fractions <= 1)).all():
        limits = (
            "Percentiles must be in the range [0, 100]"
            if percent
            else "Quantiles must be in the range [0, 1]"
        )
        raise ValueError(f"{name}: {limits}")
    return fractions


def _between(low: Traced, high: Traced, share: Traced, dtype: np.dtype[Any]) -> Traced:
    """Interpolate from the nearer of two floats, as NumPy does, but with no overflow of their gap."""

    def cast(value: Traced, to: DType = dtype) -> Traced:
        return low.trace.value(value, "a", to)

    from_high = share >= 0.5
    part = cast(u.where(from_high, 1 - share, share))
    unit = cast(u.where(u.isinf(high - low), 2, 1), low.dtype)
    step = cast(high / unit - low / unit) * (part * cast(unit))
    return u.where(from_high, cast(high) - step, cast(low) + step)


def _interpolate(low: Traced, high: Traced, share: Traced, dtype: np.dtype[Any]) -> Traced:
    trace = low.trace
    if is_wide(low.dtype):
        nearest, rest = (_between(*ends, share, dtype) for ends in zip(split(low), split(high), strict=True))
        return nearest + rest
    if low.dtype.kind != "f":
        return _between(trace.value(low, "a", dtype), trace.value(high, "a", dtype), share, dtype)
    # An infinite end gives that infinity, unless its weight is 0.
    limit = u.where(share == 0, low, u.where(share == 1, high, low + high))
    return u.where(u.isinf(low) | u.isinf(high), limit, _between(low, high, share, dtype))


def _quantiles_of(
    name: str, a: Array, axes: tuple[int, ...], q: Array, method: Method, dtype: np.dtype[Any]
) -> Array:
    """`q` has one axis more than `a`, and so has the result."""
    skips_nan = name.startswith("nan") and a.dtype.kind == "f"
    count: Array | int = line_length(a.shape, axes)
    if skips_nan:
        trace = Trace(name)
        value = trace.value(a, "a")
        count = trace.reduce(value == value, u.add, np.int64, axis_bits(axes), True)

    def locate(trace: Trace) -> tuple[Traced, Traced]:
        n = trace.value(count, "a", np.int64)
        top = trace.value(n - 1, "a", q.dtype)
        return method.position(trace.value(n, "a", q.dtype), top, trace.value(q, "q")), top

    trace = Trace(name).unchecked()
    ranks = trace.evaluate(trace.value(u.floor(locate(trace)[0]), "q", np.int64), True)
    lower, upper = at_ranks(name, a, axes, ranks, skips_nan=skips_nan, warns=skips_nan)
    trace = Trace(name).unchecked()
    low = restored(trace, lower, a.dtype)
    if method.share is None:
        return trace.evaluate(low, True)
    position, top = locate(trace)
    high = u.where(position < 0, low, restored(trace, upper, a.dtype))
    # Beyond either end the share is NumPy's too, though it can only show in the sign of a zero.
    below = u.where(position >= top, -1, u.maximum(u.floor(position), 0))
    share = method.share(position - (u.floor(position) if method is METHODS["midpoint"] else below))
    return trace.evaluate(_interpolate(low, high, share, dtype), True)


def _weights_of(name: str, a: Array, axes: tuple[int, ...], given: Array) -> Array:
    """The weights as float64, in the shape of `a`. They may be given for the reduced axes alone."""
    weights = require_real(given, name, "weights").astype(np.float64)
    if weights.shape != a.shape:
        if weights.shape != tuple(a.shape[k] for k in axes):
            raise ValueError(
                f"{name}: weights of shape {weights.shape} fit neither shape {a.shape} nor its axes {axes}"
            )
        lengths = [n if k in axes else 1 for k, n in enumerate(a.shape)]
        weights = weights.transpose(np.argsort(axes).tolist()).reshape(lengths)
    if not ((weights >= 0) & u.isfinite(weights)).all().item():
        raise ValueError(f"{name}: the weights must be finite, and not negative")
    return broadcast_to(weights, a.shape)


def _weighted_quantiles(name: str, a: Array, axes: tuple[int, ...], q: Array, weights: Array) -> Array:
    """The first value at which the running share of the weight reaches q, and is not 0. `q` has one axis."""
    lines, weights = as_lines(a, axes), as_lines(weights, axes)
    is_nan, order = lines != lines, argsort(lines)
    is_unknown = is_nan.all(-1) if name.startswith("nan") else is_nan.any(-1)
    weights = take_along_axis(u.where(is_nan, 0, weights), order, -1)
    running = cumsum(weights, -1)
    total = running[..., -1:]
    if not (((total > 0) & u.isfinite(total))[..., 0] | is_unknown).all().item():
        raise ValueError(f"{name}: the weights of a line add up to 0, or overflow")
    if name.startswith("nan"):
        _warn_unless_all(~is_unknown)
    trace = Trace(name)
    shares = trace.value((running / total).astype(q.dtype)[..., None, :], "weights")
    is_below = (shares < trace.value(q[:, None], "q")) | (trace.value(running[..., None, :], "weights") == 0)
    ranks = trace.reduce(is_below, u.add, np.int64, 1 << lines.ndim, False)
    # Rounded shares can reach 1 before the last value that has a weight.
    last = lines.shape[-1] - 1 - (weights[..., ::-1] > 0).argmax(-1, keepdims=True)
    ranks = u.where(q == 1, last, u.minimum(ranks, last))
    result = take_along_axis(lines, take_along_axis(order, ranks, -1), -1)
    result = u.where(is_unknown[..., None], np.nan, result) if a.dtype.kind == "f" else result
    return result.transpose(-1, *range(result.ndim - 1))


def _quantile(
    name: str,
    a: Operand,
    q: Any,
    axis: Axes,
    out: Array | None,
    method: str,
    keepdims: bool,
    weights: Operand | None,
) -> Array:
    a = as_array(a, name, "a")
    require_real(a, name, "a")
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(f"{name}: {method!r} is not a valid method. Use one of: {', '.join(METHODS)}")
    weights = None if weights is None else array_on(a.device, weights, name, "weights")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"{name}: only the method 'inverted_cdf' takes weights, not {method!r}")
    fractions, axes = _core.call_in_ieee_mode(_fractions, name, q), parse_axes(axis, a.ndim)
    if a.size == 0 and name.startswith("nan"):
        return moments.nanmean(a, axis, out=out, keepdims=keepdims)
    if line_length(a.shape, axes) == 0:
        raise IndexError(f"{name}: a zero-size axis has no quantiles (the shape is {a.shape})")
    is_whole = fractions.dtype.kind != "f"
    if is_whole and method == "linear":
        method = "lower"
    precision = np.dtype(np.float64) if is_whole or fractions.itemsize > 8 else fractions.dtype
    dtype = median_dtype(a.dtype) if type(q) in (int, float) else np.promote_types(a.dtype, precision)
    column = asarray(fractions.reshape(-1, *[1] * a.ndim).astype(precision), device=a.device)
    if weights is not None:
        result = _weighted_quantiles(name, a, axes, column.ravel(), _weights_of(name, a, axes, weights))
    else:
        counts_in_float32 = line_length(a.shape, axes) <= 2**24
        column = column.astype(working_dtype(precision) if counts_in_float32 else np.float64, copy=False)
        result = _quantiles_of(name, a, axes, column, METHODS[method], dtype)
    return deliver(result.reshape((*fractions.shape, *kept_shape(a.shape, axes, keepdims))), out, name)


_QUANTILE_NOTES = """\
`method` is any of NumPy's, and the axes of `q` come first in the result. As in NumPy,
only "inverted_cdf" takes `weights`, which have the shape of `a` or of its reduced axes.

Unlike in NumPy, the input is never overwritten, whatever `overwrite_input` says."""


def _quantile_function(name: str, doc: str) -> Callable[..., Array]:
    def function(
        a: Operand,
        q: "ArrayLike",
        axis: Axes = None,
        out: Array | None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: Operand | None = None,
    ) -> Array:
        return _quantile(name, a, q, axis, out, method, keepdims, weights)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{doc}\n\n{_QUANTILE_NOTES}"
    return function


quantile = _quantile_function("quantile", "The quantiles `q`, from 0 to 1. Any NaN gives NaN.")
percentile = _quantile_function("percentile", "The percentiles `q`, from 0 to 100. Any NaN gives NaN.")
nanquantile = _quantile_function("nanquantile", "The quantiles `q`, from 0 to 1, ignoring NaN.")
nanpercentile = _quantile_function("nanpercentile", "The percentiles `q`, from 0 to 100, ignoring NaN.")
