"""Robust statistics with astropy.stats's names, defaults and rules, and the combining of stacks.

NaN takes the place of a masked array. In a `mask`, true means left out.
"""

from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from . import _ufuncs as u
from ._assembly import array_on
from ._clipping import MAD_TO_STD, Sample, clip, clipping_rule, inner_bounds, require_choice
from ._core import Array, Trace, Traced
from ._ingest import asarray
from ._lanes import MAX_SORTED, Rule, Statistic, kept_shape, statistics, working_dtype
from ._nests import bounded
from ._operands import as_array, host_number, is_foreign_gpu_array, require_real
from ._quantiles import median_dtype, median_of
from ._reductions import axis_bits, parse_axes
from ._strides import stretched
from ._typing import Axes, Operand

__all__ = ["Combined", "combine", "mad_std", "median_absolute_deviation", "sigma_clip", "sigma_clipped_stats"]

_Centre = Literal["median", "mean"]
_Spread = Literal["std", "mad_std"]


def _sample(name: str, data: Operand, axis: Axes, mask: Operand | None, argument: str = "data") -> Sample:
    data = as_array(data, name, argument)
    require_real(data, name, argument)
    if mask is not None:
        mask = stretched(array_on(data.device, mask, name, "mask"), data.shape, f"{name}: `mask`")
    return Sample(name, data, parse_axes(axis, data.ndim), mask)


def _result_dtype(data: Array) -> np.dtype[Any]:
    return data.dtype if data.dtype.kind == "f" else working_dtype(data.dtype)


def _without_axes(sample: Sample, results: list[Array]) -> list[Array]:
    return [result.reshape(kept_shape(sample.data.shape, sample.axes, False)) for result in results]


@overload
def sigma_clip(
    data: Operand,
    sigma: float = ...,
    sigma_lower: float | None = ...,
    sigma_upper: float | None = ...,
    maxiters: int | None = ...,
    cenfunc: _Centre = ...,
    stdfunc: _Spread = ...,
    axis: Axes = ...,
    *,
    mask: Operand | None = ...,
    return_bounds: Literal[False] = ...,
) -> Array: ...
@overload
def sigma_clip(
    data: Operand,
    sigma: float = ...,
    sigma_lower: float | None = ...,
    sigma_upper: float | None = ...,
    maxiters: int | None = ...,
    cenfunc: _Centre = ...,
    stdfunc: _Spread = ...,
    axis: Axes = ...,
    *,
    mask: Operand | None = ...,
    return_bounds: Literal[True],
) -> tuple[Array, Array, Array]: ...
def sigma_clip(
    data: Operand,
    sigma: float = 3.0,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: _Centre = "median",
    stdfunc: _Spread = "std",
    axis: Axes = None,
    *,
    mask: Operand | None = None,
    return_bounds: bool = False,
) -> Array | tuple[Array, Array, Array]:
    """A copy of the data, with NaN for what is masked, is not finite, or lies outside the last bounds.

    Each round drops what is more than `sigma` spreads from the centre, until nothing goes or `maxiters`
    rounds are done. Floats keep their dtype; integers of up to 16 bits give float32, and wider ones float64.
    With `return_bounds`, each lane's lower and upper bound follow, as float64.
    """
    sample = _sample("sigma_clip", data, axis, mask)
    rule = clipping_rule(sample.name, sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    bounds = clip(sample, rule, {Statistic.LOW_BOUND: np.float64, Statistic.HIGH_BOUND: np.float64})
    least, most = inner_bounds(sample, *bounds)
    trace = Trace(sample.name)
    value = sample.value(trace)
    kept = u.where((value >= least) & (value <= most), value, np.nan)
    clipped = trace.evaluate(trace.value(kept, "data", _result_dtype(sample.data)))
    low, high = _without_axes(sample, bounds)
    return (clipped, low, high) if return_bounds else clipped


def sigma_clipped_stats(
    data: Operand,
    mask: Operand | None = None,
    mask_value: float | None = None,
    sigma: float = 3.0,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: _Centre = "median",
    stdfunc: _Spread = "std",
    std_ddof: int = 0,
    axis: Axes = None,
) -> tuple[Array, Array, Array]:
    """The mean, median and std of what sigma clipping keeps, in `sigma_clip`'s dtype. NaN if that is nothing.

    As in astropy, the last bounds are applied to all the data again if an axis is given. With none, a value
    that has gone stays out.
    """
    name = "sigma_clipped_stats"
    if type(mask) in (int, float) and mask:
        raise TypeError(f"{name}: the second argument is `mask`, and {mask} masks all: write sigma={mask}")
    sample = _sample(name, data, axis, mask)
    if mask_value is not None:
        sample = sample._replace(mask_value=host_number(mask_value, name, "mask_value"))
    rule = clipping_rule(name, sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    if not abs(ddof := host_number(std_ddof, name, "std_ddof")) < 2**60:
        raise ValueError(f"{name}: `std_ddof` must be a finite count, not {ddof}")
    rule = rule._replace(ddof=ddof, reapplies=axis is not None)
    wanted = [Statistic.KEPT_MEAN, Statistic.KEPT_MEDIAN, Statistic.KEPT_STD]
    results = clip(sample, rule, dict.fromkeys(wanted, _result_dtype(sample.data)))
    mean, median, std = _without_axes(sample, results)
    return mean, median, std


def _mad(name: str, data: Operand, axis: Axes, func: None, ignore_nan: bool, mask: Operand | None) -> Array:
    if func is not None:
        raise TypeError(f"{name}: `func` must be None: only the median runs on the device")
    sample = _sample(name, data, axis, mask)
    dtype, rule = median_dtype(sample.data.dtype), Rule(skips_nan=bool(ignore_nan) or mask is not None)
    centre = median_of(sample.value(Trace(name)), sample.axes, dtype, rule)

    def distance(value: Traced) -> Traced:
        return abs(value.trace.value(value, "data", dtype) - centre)

    result = median_of(distance(sample.value(Trace(name))), sample.axes, dtype, rule)
    if sample.mask is not None and not ignore_nan:  # a NaN that is not masked still wins
        trace = Trace(name)
        spoils = u.isnan(distance(trace.value(sample.data, "data"))) & ~trace.value(sample.mask, "mask", bool)
        result = u.where(
            trace.reduce(spoils, u.logical_or, bool, axis_bits(sample.axes), True), np.nan, result
        )
    return _without_axes(sample, [result])[0]


def median_absolute_deviation(
    data: Operand,
    axis: Axes = None,
    func: None = None,
    ignore_nan: bool = False,
    *,
    mask: Operand | None = None,
) -> Array:
    """`median(abs(data - median(data)))`, in `median`'s dtype. NaN wins, unless it is ignored or masked."""
    return _mad("median_absolute_deviation", data, axis, func, ignore_nan, mask)


def mad_std(
    data: Operand,
    axis: Axes = None,
    func: None = None,
    ignore_nan: bool = False,
    *,
    mask: Operand | None = None,
) -> Array:
    """1.4826 times `median_absolute_deviation`: the std of normal data, whatever its outliers."""
    return _mad("mad_std", data, axis, func, ignore_nan, mask) * MAD_TO_STD


class Combined(NamedTuple):
    """What `combine` gives. Each has the shape of one frame."""

    image: Array
    count: Array  # type: ignore[assignment]
    scatter: Array


Combined.image.__doc__ = "The mean, median or sum of the values kept."
Combined.count.__doc__ = "The number of values kept, as int32."
Combined.scatter.__doc__ = "The std of the values kept, unweighted and with ddof 0."

_METHODS = {"mean": Statistic.KEPT_MEAN, "median": Statistic.KEPT_MEDIAN, "sum": Statistic.KEPT_SUM}


def _host_numbers(given: Any, argument: str, stack: Array) -> Array:
    numbers = require_real(asarray(given, device="cpu"), "combine", argument).get()
    if not np.isfinite(numbers).all() or (argument == "weights" and (numbers < 0).any()):
        also = " and at least 0" if argument == "weights" else ""
        raise ValueError(f"combine: `{argument}` must be finite{also}")
    if argument == "weights" and not numbers.any():
        raise ValueError("combine: `weights` must not all be 0")
    return asarray(numbers, np.float64, device=stack.device)


def _per_frame(given: Any, argument: str, stack: Array) -> Array:
    """One number for each frame, from anywhere, or a device array with the stack's number of axes."""
    if isinstance(given, list | tuple) and any(isinstance(item, Array) for item in given):
        given = [host_number(item, "combine", argument) for item in given]
    if (
        isinstance(given, Array | Traced)
        or is_foreign_gpu_array(given)
        or np.ndim(bounded(given, "combine")) > 1
    ):
        array = array_on(stack.device, given, "combine", argument)
    else:
        array = _core.call_in_ieee_mode(_host_numbers, given, argument, stack)
    require_real(array, "combine", argument)
    if array.shape == stack.shape[:1]:
        return array.reshape((-1, *[1] * (stack.ndim - 1)))
    if array.ndim not in (0, stack.ndim) or (stack.ndim == 1 and array.size != 1):
        raise ValueError(
            f"combine: `{argument}` must have one value for each of the {len(stack)} frames, or as many axes "
            f"as the stack, but has shape {array.shape}"
        )
    return stretched(array, stack.shape, f"combine: `{argument}`")


def combine(
    stack: Array,
    method: Literal["mean", "median", "sum"] = "mean",
    sigma: float | None = None,
    weights: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    mask: Operand | None = None,
    *,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: _Centre = "median",
    stdfunc: _Spread = "std",
) -> Combined:
    """Combine the frames along the first axis into `(image, count, scatter)`, with no copy of the stack.

    Each frame counts as (frame - offset) × scale. What is masked or not finite is left out, and with a sigma
    so is what `sigma_clip(axis=0)` drops. `weights` apply to the mean or the sum, and not to the clipping.
    They, `scales` and `offsets` are one number for each frame, or device arrays that broadcast to the stack.

    With few frames, beware: the default `stdfunc` cannot reject a lone cosmic ray among 7 or fewer at
    `sigma=3`, and "mad_std" can, but also rejects 9% of clean values among 5.
    """
    name = "combine"
    sample = _sample(name, stack, 0, mask, "stack")
    stack = sample.data
    if stack.ndim == 0 or not 1 <= len(stack) <= MAX_SORTED:
        raise ValueError(
            f"{name}: the first axis must have 1 to {MAX_SORTED} frames, but the shape is {stack.shape}"
        )
    require_choice(name, method, "method", *_METHODS)
    if weights is not None and method == "median":
        raise ValueError(f"{name}: the median takes no `weights`")
    rule = clipping_rule(
        name, np.inf if sigma is None else sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc
    )
    clips = any(given is not None for given in (sigma, sigma_lower, sigma_upper))
    rule = rule._replace(rounds=rule.rounds if clips else 0, reapplies=True)

    trace = Trace(name)

    def factor(given: ArrayLike, argument: str) -> Traced:
        return trace.value(_per_frame(given, argument, stack), argument, np.float64)

    value = sample.value(trace)
    if offsets is not None:
        value = value - factor(offsets, "offsets")
    if scales is not None:
        value = value * factor(scales, "scales")
    dtype = _result_dtype(stack)
    wanted = {_METHODS[method]: dtype, Statistic.KEPT_COUNT: np.dtype(np.int32), Statistic.KEPT_STD: dtype}
    results = statistics(
        value, (0,), wanted, rule, weights=None if weights is None else factor(weights, "weights")
    )
    return Combined(*_without_axes(sample, results))
