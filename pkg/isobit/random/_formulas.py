"""Distributions that take one pass: a formula, in float64, of one sampler's value."""

import math
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._core import Array, Traced
from .._typing import Operand
from ._draws import EXPONENTIAL_BOUND, FINITE, NOT_NEGATIVE, POSITIVE, Domain, Draw, cast

MOST_ITEMS = 2**53 - 1
ITEMS = Domain("a whole number from 0 to 2**53 - 1", 0, MOST_ITEMS, whole=True)
ABOVE_0_TO_1 = Domain("above 0 and at most 1", 0, 1, open=True)
_ABOVE_1 = Domain("finite and above 1", 1, open=True)


def _signed_unit(draw: Draw) -> tuple[Traced, Traced]:
    """A sign, and a uniform value from 2^-64 to 1, so that both tails of a symmetric law reach as far."""
    number = draw.sample("up_to_u64", 2**64 - 1, 0)
    return u.where((number & 1) == 0, 1.0, -1.0), cast(number | 1, np.float64) * 2.0**-64


def _placed(draw: Draw, standard: Traced, loc: Operand, scale: Operand, dtype: np.dtype[Any]) -> Array:
    centre, width = draw.parameter(loc, "loc", FINITE), draw.parameter(scale, "scale", NOT_NEGATIVE)
    value = standard * width + centre
    return draw.run(draw.fitted(value, dtype, lambda: abs(centre) + EXPONENTIAL_BOUND * width))


def laplace(draw: Draw, loc: Operand, scale: Operand, dtype: np.dtype[Any]) -> Array:
    sign, unit = _signed_unit(draw)
    return _placed(draw, sign * -u.log(unit), loc, scale, dtype)


def logistic(draw: Draw, loc: Operand, scale: Operand, dtype: np.dtype[Any]) -> Array:
    sign, unit = _signed_unit(draw)
    return _placed(draw, sign * u.log1p(2 * (1 - unit) / unit), loc, scale, dtype)


def gumbel(draw: Draw, loc: Operand, scale: Operand, dtype: np.dtype[Any]) -> Array:
    return _placed(draw, -u.log(draw.sample("exponential_f64")), loc, scale, dtype)


def standard_cauchy(draw: Draw, dtype: np.dtype[Any]) -> Array:
    sign, unit = _signed_unit(draw)
    return draw.run(draw.fitted(sign / u.tan(unit * (math.pi / 2)), dtype, lambda: 2.0**64))


def rayleigh(draw: Draw, scale: Operand, dtype: np.dtype[Any]) -> Array:
    mode = draw.parameter(scale, "scale", NOT_NEGATIVE)
    value = u.sqrt(2 * draw.sample("exponential_f64")) * mode
    return draw.run(draw.fitted(value, dtype, lambda: EXPONENTIAL_BOUND * mode))


def weibull(draw: Draw, a: Operand, dtype: np.dtype[Any]) -> Array:
    shape = draw.parameter(a, "a", NOT_NEGATIVE)
    value = u.where(draw.real(shape) > 0, u.exp(u.log(draw.sample("exponential_f64")) / shape), 0)
    return draw.run(draw.fitted(value, dtype, lambda: EXPONENTIAL_BOUND if shape >= 1 else math.inf))


def pareto(draw: Draw, a: Operand, dtype: np.dtype[Any]) -> Array:
    shape = draw.parameter(a, "a", POSITIVE)
    value = u.expm1(draw.sample("exponential_f64") / shape)
    return draw.run(
        draw.fitted(value, dtype, lambda: math.exp(EXPONENTIAL_BOUND / shape) if shape > 0.1 else math.inf)
    )


def power(draw: Draw, a: Operand, dtype: np.dtype[Any]) -> Array:
    shape = draw.parameter(a, "a", POSITIVE)
    return draw.run(cast(u.exp(-draw.sample("exponential_f64") / shape), dtype))


def triangular(draw: Draw, left: Operand, mode: Operand, right: Operand, dtype: np.dtype[Any]) -> Array:
    given = {"left": left, "mode": mode, "right": right}
    numbers = [draw.parameter(value, argument, FINITE) for argument, value in given.items()]
    draw.relate(
        "left <= mode <= right, and left < right",
        lambda left, mode, right: (left <= mode) & (mode <= right) & (left < right),
        given,
    )
    low, peak, high = map(draw.real, numbers)
    shrink = u.where(u.isfinite(high - low), 1.0, 0.5)
    low, peak, high = low * shrink, peak * shrink, high * shrink
    span, unit = high - low, draw.sample("unit_f64")
    rising, falling = (peak - low) / span, (high - peak) / span
    value = u.where(
        unit < rising, low + span * u.sqrt(unit * rising), high - span * u.sqrt((1 - unit) * falling)
    )
    inside = u.minimum(u.maximum(value, low), high) / shrink
    return draw.run(draw.fitted(inside, dtype, lambda: max(map(abs, numbers))))


def vonmises(draw: Draw, mu: Operand, kappa: Operand, dtype: np.dtype[Any]) -> Array:
    mode = draw.parameter(mu, "mu", FINITE)
    if isinstance(mode, Traced) or abs(mode) > math.pi:
        mode = draw.real(mode)
        mode = u.where(abs(mode) > math.pi, u.arctan2(u.sin(mode), u.cos(mode)), mode)  # right for any size
    angle = 2 * u.arctan(draw.sample("von_mises", draw.parameter(kappa, "kappa", NOT_NEGATIVE))) + mode
    return draw.run(cast(u.where(abs(angle) > math.pi, angle - u.copysign(math.tau, angle), angle), dtype))


def geometric(draw: Draw, p: Operand, dtype: np.dtype[Any]) -> Array:
    chance = draw.parameter(p, "p", ABOVE_0_TO_1)
    value = draw.sample("geometric", chance)
    return draw.run(
        draw.fitted(value, dtype, lambda: EXPONENTIAL_BOUND / chance + 1 if chance > 1e-20 else math.inf)
    )


def zipf(draw: Draw, a: Operand, dtype: np.dtype[Any]) -> Array:
    return draw.run(draw.fitted(draw.sample("zipf", draw.parameter(a, "a", _ABOVE_1)), dtype))


def hypergeometric(
    draw: Draw, ngood: Operand, nbad: Operand, nsample: Operand, dtype: np.dtype[Any]
) -> Array:
    given = {"ngood": ngood, "nbad": nbad, "nsample": nsample}
    counts = [draw.parameter(value, argument, ITEMS) for argument, value in given.items()]
    holds = draw.relate(
        "nsample <= ngood + nbad < 2**53",
        lambda good, bad, taken: (taken <= good + bad) & (good + bad <= MOST_ITEMS),
        given,
    )
    if holds is not True:  # the pass still runs, and a sampler must end
        counts = [u.where(holds, draw.real(count), 0) for count in counts]
    return draw.run(draw.fitted(draw.sample("hypergeometric", *counts), dtype, lambda: counts[2]))
