"""Sigma clipping by astropy's rules. A short line is sorted once by the lines primitive, and a long one takes
a few passes for each round."""

import math
import operator
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import host_number, require_choice
from .._core import Array, Trace, Traced
from .._reductions import moments
from .._reductions.reductions import axis_bits
from .._sorting.order_statistics import (
    MAX_SORTED,
    Rule,
    Statistic,
    line_length,
    statistics,
    working_dtype,
)
from .._statistics.quantiles import median_of
from .._typing import Axes, DType, Operand
from ._mad import MAD_TO_STD
from ._sample import Sample, checked_sample

Centre = Literal["median", "mean"]
Spread = Literal["std", "mad_std"]

_UNTIL_DONE = 2**62


class _Default(int):
    """A default that `is` can tell from the same number given by the caller."""


DEFAULT_MAXITERS: int = _Default(5)


def _sigma(name: str, value: Any, argument: str) -> float:
    number = host_number(value, name, argument)
    if not number >= 0:
        raise ValueError(f"{name}: `{argument}` must be at least 0, not {number}")
    return number


def clipping_rule(
    name: str,
    sigma: float,
    sigma_lower: float | None,
    sigma_upper: float | None,
    maxiters: int | None,
    cenfunc: str,
    stdfunc: str,
) -> Rule:
    """As in astropy, 0 stands for None."""
    require_choice(name, cenfunc, "cenfunc", "median", "mean")
    require_choice(name, stdfunc, "stdfunc", "std", "mad_std")
    lower, upper = (
        (side is not None and _sigma(name, side, argument)) or _sigma(name, sigma, "sigma")
        for side, argument in ((sigma_lower, "sigma_lower"), (sigma_upper, "sigma_upper"))
    )
    rounds = _UNTIL_DONE if maxiters is None else host_number(maxiters, name, "maxiters")
    if not rounds >= 0 or (rounds != math.inf and rounds % 1):
        raise ValueError(f"{name}: `maxiters` must be a positive integer or None, not {maxiters}")
    rounds = operator.index(int(min(rounds or _UNTIL_DONE, _UNTIL_DONE)))
    return Rule(rounds, lower, upper, about_mean=cenfunc == "mean", by_mad=stdfunc == "mad_std")


def inner_bounds(sample: Sample, low: Array, high: Array) -> tuple[Array, ...]:
    """Finite bounds in the working dtype that let the same finite values through. A NaN is no bound."""
    trace, dtype = Trace(sample.name), working_dtype(sample.data.dtype)

    def at_least(bound: Traced) -> Traced:
        near = trace.value(bound, "data", dtype)
        return u.fmax(u.where(near < bound, u.nextafter(near, np.inf), near), np.finfo(dtype).min)

    return trace.evaluate_all(at_least(trace.value(low, "data")), -at_least(-trace.value(high, "data")))


class _Survivors:
    """The values of long lines that lie between two inner bounds. Their statistics are float64."""

    def __init__(self, sample: Sample, least: Array, most: Array) -> None:
        self.sample, self.least, self.most = sample, least, most

    def between(self, least: Array, most: Array) -> "_Survivors":
        """These very ones if the bounds are the same, so that nothing is computed again."""
        same = ((least == self.least) & (most == self.most)).all().item()
        return self if same else _Survivors(self.sample, least, most)

    def _trace(self) -> tuple[Traced, Traced]:
        value = self.sample.value(Trace(self.sample.name))
        return value, (value >= self.least) & (value <= self.most)

    @cached_property
    def median(self) -> Array:
        value, kept = self._trace()
        return median_of(u.where(kept, value, np.nan), self.sample.axes, np.float64, Rule())

    @cached_property
    def std(self) -> Array:
        return self.moment(moments.VARIANCE, np.float64)

    def mad(self) -> Array:
        value, kept = self._trace()
        distance = abs(u.where(kept, value, np.nan) - self.median)
        return median_of(distance, self.sample.axes, np.float64, Rule())

    def moment(self, moment: int, dtype: DType, ddof: float = 0) -> Array:
        """The mean or the std. An empty line counts as zeros until the end, so that there is no warning."""
        empty = u.isnan(self.median)
        value, kept = self._trace()
        result = value.trace.reduce(
            u.where(kept, value, 0),
            u.add,
            dtype,
            axis_bits(self.sample.axes),
            True,
            moment=moment,
            counted=kept | empty,
            ddof=ddof,
            root=moment == moments.VARIANCE,
        )
        return u.where(empty, np.nan, result)


def _clip_long_lines(sample: Sample, rule: Rule, wanted: Mapping[Statistic, DType]) -> list[Array]:
    low = high = sample.lines_of(np.nan, np.float64)
    kept = _Survivors(sample, *inner_bounds(sample, low, high))
    for _ in range(rule.rounds):
        centre = kept.moment(moments.MEAN, np.float64) if rule.about_mean else kept.median
        spread = kept.mad() * MAD_TO_STD if rule.by_mad else kept.std
        low = u.where(u.isnan(centre), low, centre - spread * rule.sigma_lower)
        high = u.where(u.isnan(centre), high, centre + spread * rule.sigma_upper)
        least, most = inner_bounds(sample, low, high)
        before, kept = kept, kept.between(u.maximum(least, kept.least), u.minimum(most, kept.most))
        if kept is before:
            break
    if rule.reapplies:
        kept = kept.between(*inner_bounds(sample, low, high))

    def result(which: Statistic, dtype: DType) -> Array:
        if which == Statistic.KEPT_MEAN:
            return kept.moment(moments.MEAN, dtype)
        if which == Statistic.KEPT_STD:
            return kept.moment(moments.VARIANCE, dtype, rule.ddof) if rule.ddof else kept.std.astype(dtype)
        if which == Statistic.KEPT_MEDIAN:
            return kept.median.astype(dtype)
        return {Statistic.LOW_BOUND: low, Statistic.HIGH_BOUND: high}[which]

    return [result(*item) for item in wanted.items()]


def clip(sample: Sample, rule: Rule, wanted: Mapping[Statistic, DType]) -> list[Array]:
    """The last bounds, or the mean, median and std of what is kept. Each keeps the axes."""
    length = line_length(sample.data.shape, sample.axes)
    if length == 0:
        return [sample.lines_of(np.nan, dtype) for dtype in wanted.values()]
    if length > MAX_SORTED:
        return _clip_long_lines(sample, rule, wanted)
    return statistics(sample.value(Trace(sample.name)), sample.axes, wanted, rule)


@overload
def sigma_clip(
    data: Operand,
    sigma: float = ...,
    sigma_lower: float | None = ...,
    sigma_upper: float | None = ...,
    maxiters: int | None = ...,
    cenfunc: Centre = ...,
    stdfunc: Spread = ...,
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
    cenfunc: Centre = ...,
    stdfunc: Spread = ...,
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
    cenfunc: Centre = "median",
    stdfunc: Spread = "std",
    axis: Axes = None,
    *,
    mask: Operand | None = None,
    return_bounds: bool = False,
) -> Array | tuple[Array, Array, Array]:
    """A copy of the data, with NaN for what is masked, is not finite, or lies outside the last bounds.

    Each round drops what is more than `sigma` spreads from the centre, until nothing goes or `maxiters`
    rounds are done.

    Parameters
    ----------
    data : Array
        Real values.
    sigma : float
        How many spreads from the centre a value may lie.
    sigma_lower, sigma_upper : float, optional
        In place of `sigma`, on one side.
    maxiters : int or None
        The most rounds. None sets no limit.
    cenfunc : {"median", "mean"}
        The centre.
    stdfunc : {"std", "mad_std"}
        The spread.
    axis : int or tuple of int, optional
        The axes along which values are compared. By default, all.
    mask : Array, optional
        True means left out. It broadcasts to the data.
    return_bounds : bool
        Whether to give the last bounds too.

    Returns
    -------
    clipped : Array
        Floats keep their dtype. Integers of up to 16 bits give float32, and wider ones float64.
    lower, upper : Array
        The bounds as float64, without the axes. Only with `return_bounds`.

    Examples
    --------
    >>> ib.stats.sigma_clip(ib.asarray([9.0, 10, 11, 10, 5000]), stdfunc="mad_std").tolist()
    [9.0, 10.0, 11.0, 10.0, nan]
    """
    sample = checked_sample("sigma_clip", data, axis, mask)
    rule = clipping_rule(sample.name, sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    sample = sample.near_zero()
    bounds = clip(sample, rule, {Statistic.LOW_BOUND: np.float64, Statistic.HIGH_BOUND: np.float64})
    least, most = inner_bounds(sample, *bounds)
    trace = Trace(sample.name)
    raw = trace.value(sample.data, "data")
    value, given = sample.prepared(raw), trace.value(raw, "data", sample.result_dtype)
    clipped = trace.evaluate(u.where((value >= least) & (value <= most), given, np.nan))
    low, high = sample.without_axes(list(map(sample.plus_origin, bounds)))
    return (clipped, low, high) if return_bounds else clipped


def sigma_clipped_stats(
    data: Operand,
    mask: Operand | None = None,
    mask_value: float | None = None,
    sigma: float = 3.0,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: Centre = "median",
    stdfunc: Spread = "std",
    std_ddof: int = 0,
    axis: Axes = None,
) -> tuple[Array, Array, Array]:
    """The mean, median and std of what sigma clipping keeps, in `sigma_clip`'s dtype. NaN if that is nothing.

    As in astropy, the last bounds are applied to all the data again if an axis is given. With none, a value
    that has gone stays out.

    Parameters
    ----------
    data : Array
        Real values.
    mask : Array, optional
        True means left out. It broadcasts to the data.
    mask_value : float, optional
        Values that equal it are left out.
    sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc
        As in `sigma_clip`.
    std_ddof : int
        The `ddof` of the std that is returned.
    axis : int or tuple of int, optional
        The axes to reduce. By default, all.

    Returns
    -------
    mean, median, std : Array
        Without the axes.

    Examples
    --------
    >>> sky = ib.asarray([9.0, 11] * 10 + [5000])
    >>> [float(x) for x in ib.stats.sigma_clipped_stats(sky)]
    [10.0, 10.0, 1.0]
    """
    name = "sigma_clipped_stats"
    if type(mask) in (int, float) and mask:
        raise TypeError(f"{name}: the second argument is `mask`, and {mask} masks all: write sigma={mask}")
    sample = checked_sample(name, data, axis, mask)
    if mask_value is not None:
        sample = sample._replace(mask_value=host_number(mask_value, name, "mask_value"))
    rule = clipping_rule(name, sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    if not abs(ddof := host_number(std_ddof, name, "std_ddof")) < 2**60:
        raise ValueError(f"{name}: `std_ddof` must be a finite count, not {ddof}")
    rule = rule._replace(ddof=ddof, reapplies=axis is not None)
    wanted = [Statistic.KEPT_MEAN, Statistic.KEPT_MEDIAN, Statistic.KEPT_STD]
    sample = sample.near_zero()
    mean, median, std = clip(sample, rule, dict.fromkeys(wanted, sample.result_dtype))
    mean, median, std = sample.without_axes([sample.plus_origin(mean), sample.plus_origin(median), std])
    return mean, median, std
