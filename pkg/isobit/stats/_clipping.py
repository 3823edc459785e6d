"""Sigma clipping by astropy's rules. A short line is sorted once by the lines primitive, and a long one takes
a few passes for each round."""

import math
import operator
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import host_number, require_choice
from .._arrays.creation import full
from .._core import Array, Trace, Traced
from .._reductions import moments
from .._reductions.reductions import axis_bits
from .._sorting.order_statistics import (
    MAX_SORTED,
    Rule,
    Statistic,
    kept_shape,
    line_length,
    statistics,
    working_dtype,
)
from .._statistics.quantiles import median_of
from .._tracing.wide_integers import EXACT_LIMIT, difference, is_wide
from .._typing import DType

MAD_TO_STD = 1.482602218505602  # 1 / the normal distribution's upper quartile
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


class Sample(NamedTuple):
    """Real data, and what to leave out of it."""

    name: str
    data: Array
    axes: tuple[int, ...]
    mask: Array | None = None
    mask_value: float | None = None
    origin: Array | None = None  # is subtracted from the data, to which it broadcasts

    def value(self, trace: Trace) -> Traced:
        return self.prepared(trace.value(self.data, "data"))

    def prepared(self, given: Traced) -> Traced:
        """The traced data in the working dtype, with NaN for what is left out."""
        trace = given.trace
        if self.origin is None:
            value = trace.value(given, "data", working_dtype(given.dtype))
        else:
            value = difference(given, trace.value(self.origin, "offsets"))
        if self.mask is not None:
            value = u.where(trace.value(self.mask, "mask", bool), np.nan, value)
        if self.mask_value is not None:
            value = u.where(given == self.mask_value, np.nan, value)
        return value

    def near_zero(self) -> "Sample":
        """With each line's median as its origin, where float64 would round its integers."""
        if not is_wide(self.data.dtype):
            return self
        median = median_of(self.value(Trace(self.name)), self.axes, np.float64, Rule())
        trace = Trace(self.name)
        centre = trace.value(median, "data")
        return self._replace(origin=trace.evaluate(u.where(abs(centre) > EXACT_LIMIT / 2, centre, 0)))

    def plus_origin(self, result: Array) -> Array:
        return result if self.origin is None else result + self.origin

    def lines_of(self, value: float, dtype: DType) -> Array:
        return full(kept_shape(self.data.shape, self.axes), value, dtype, device=self.data.device)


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
