"""Distributions that combine several samplers' values, in float64. Their parameters have been checked."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _ufuncs as u
from .._core import Array, Traced
from ._draws import TOO_MANY, Draw, cast
from ._parts import Parts

Real: TypeAlias = float | Array

_LEAST = math.ulp(0)
_MOST_RATE = 1.8446744e19  # of the Poisson sampler. A count of a greater mean is beyond 2^64


def raised_gamma(draw: Draw, shape: Traced) -> Traced:
    """The gamma of `shape`, or of `shape + 1` below 1, whose further factor exp(-E / shape) may underflow."""
    return draw.sample("gamma", u.where(shape < 1, shape + 1, shape))


def _half(draw: Draw, df: Real) -> Traced:
    return u.maximum(draw.real(df) * 0.5, _LEAST)


class _Scaled(NamedTuple):
    """factor * exp(exponent), which a float may not hold. None stands for an exponent of 0."""

    factor: Array
    exponent: Array | None


def _reduced_chisquare(parts: Parts, label: str, df: Real, extra: Real = 0.0) -> _Scaled:
    """Chi-square values of `df + 2 * extra` degrees of freedom, divided by `df`."""
    draw = parts.part(f"{label} gamma")
    half = _half(draw, df)
    factor = draw.run(raised_gamma(draw, half + draw.real(extra)) / u.maximum(half, 1))
    if isinstance(df, float) and df >= 2:
        return _Scaled(factor, None)
    draw = parts.part(f"{label} exponential")
    half = _half(draw, df)
    shape = half + draw.real(extra)
    loss = u.where(shape < 1, draw.sample("exponential_f64") / shape, 0)
    return _Scaled(factor, draw.run(-u.log(u.minimum(half, 1)) - loss))


def _extra_pairs(parts: Parts, nonc: Real) -> Array:
    """A noncentral chi-square is a central one with a Poisson number of further pairs of degrees."""
    draw = parts.part("poisson")
    return draw.run(cast(draw.sample("poisson", draw.real(nonc) * 0.5), np.float64))


def standard_t(parts: Parts, df: Real, dtype: np.dtype[Any]) -> Array:
    factor, exponent = _reduced_chisquare(parts, "denominator", df)
    draw = parts.part("normal")
    value = draw.sample("normal_f64") / u.sqrt(draw.real(factor))
    if exponent is not None:
        value = value * u.exp(-0.5 * draw.real(exponent))
    return draw.run(draw.fitted(value, dtype))


def f(parts: Parts, dfnum: Real, dfden: Real, nonc: Real | None, dtype: np.dtype[Any]) -> Array:
    above = _reduced_chisquare(parts, "numerator", dfnum, 0.0 if nonc is None else _extra_pairs(parts, nonc))
    below = _reduced_chisquare(parts, "denominator", dfden)
    draw = parts.computation()
    value = draw.real(above.factor) / draw.real(below.factor)
    if above.exponent is not None or below.exponent is not None:
        up, down = (draw.real(0.0 if x.exponent is None else x.exponent) for x in (above, below))
        value = value * u.exp(up - down)
    return draw.run(draw.fitted(value, dtype))


def noncentral_chisquare(parts: Parts, df: Real, nonc: Real, dtype: np.dtype[Any]) -> Array:
    extra, draw = _extra_pairs(parts, nonc), parts.part("gamma")
    return draw.run(draw.fitted(2 * draw.sample("gamma", _half(draw, df) + draw.real(extra)), dtype))


def wald(parts: Parts, mean: Real, scale: Real, dtype: np.dtype[Any]) -> Array:
    """The method of Michael, Schucany and Haas (1976). Its two roots are mean / q² and mean * q², which do
    not cancel as the usual form does."""
    normal, draw = parts.standard("normal", "normal_f64"), parts.part("uniform")
    centre = draw.real(mean)
    s = 0.5 * abs(draw.real(normal)) * u.sqrt(centre) / u.sqrt(draw.real(scale))
    q = s + u.hypot(s, 1)
    is_far = (1 - draw.sample("unit_f64")) * (1 + q * q) <= 1
    return draw.run(draw.fitted(u.where(is_far, centre * q * q, centre / q / q), dtype))


def negative_binomial(parts: Parts, n: Real, p: Real, dtype: np.dtype[Any]) -> Array:
    """A Poisson count whose mean is a gamma value."""
    draw = parts.part("gamma")
    chance = draw.real(p)
    rates = draw.run(draw.sample("gamma", draw.real(n)) * (1 - chance) / chance)
    draw = parts.part("poisson")
    fits = draw.real(rates) <= _MOST_RATE
    count = draw.sample("poisson", u.where(fits, draw.real(rates), 0))
    return draw.run(draw.fitted(u.where(fits, count, TOO_MANY), dtype))


def logseries(parts: Parts, p: Real, dtype: np.dtype[Any]) -> Array:
    """Kemp's method (1981): a geometric count whose chance of success is (1 - p) to a uniform power."""
    unit, draw = parts.standard("uniform", "unit_f64"), parts.part("geometric")
    chance = u.exp(draw.real(unit) * u.log1p(-draw.real(p)))
    return draw.run(draw.fitted(draw.sample("geometric", chance), dtype))
