"""Seeded operands all over each special function's domain, and most densely where it is hard."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special

Values = np.ndarray[Any, np.dtype[np.float64]]


class Draws:
    """Each method gives `count` values."""

    def __init__(self, count: int, seed: int) -> None:
        self.count, self.rng = count, np.random.default_rng(seed)

    def even(self, low: float, high: float) -> Values:
        return self.rng.uniform(low, high, self.count)

    def decades(self, low: float = -323, high: float = 308.25) -> Values:
        return 10.0 ** self.even(low, high)

    def signed(self, x: Values) -> Values:
        return x * self.rng.choice([-1, 1], self.count)

    def beside(self, points: Any) -> Values:
        """From the next float to a few percent away."""
        centres = self.rng.choice(np.asarray(points, float), self.count)
        return centres + self.signed(np.spacing(centres) * np.floor(self.decades(0, 14.5)))

    def mix(self, *choices: Values) -> Values:
        return np.stack(choices)[self.rng.integers(len(choices), size=self.count), np.arange(self.count)]

    def shape(self) -> Values:
        """A parameter of a gamma or beta distribution."""
        halves = np.ceil(self.even(0, 60)) / 2
        common = self.even(0, 1), self.even(0, 10), halves, self.decades(1, 4)
        return self.mix(*common, self.decades(-20, 0), self.decades(4, 35), self.decades(-323, 305))

    def deviations(self) -> Values:
        return self.mix(self.even(-2, 2), self.even(-8, 8), self.even(-40, 40))

    def chance(self) -> Values:
        return self.mix(
            self.even(0, 1),
            self.decades(-323, 0),
            self.decades(-5, 0),
            1 - self.decades(-15.9, 0),
            self.beside([0.5]),
        )


@functools.cache
def negative_zeros(function: Callable[..., Any]) -> list[float]:
    """Those of gammaln or digamma, from -12 on."""
    edges = np.arange(-12, 0.1, 0.5)
    brackets = zip(edges[:-1] + 1e-12, edges[1:] - 1e-12, strict=True)
    return [optimize.brentq(function, a, b, xtol=1e-20) for a, b in brackets if function(a) * function(b) < 0]


def _reals(d: Draws, reach: float) -> list[Values]:
    return [d.signed(d.mix(d.even(0, 2), d.even(0, 10), d.even(0, reach), d.decades(-20, 20), d.decades()))]


def _gamma(d: Draws) -> list[Values]:
    zeros = [1, 2, 1.4616321449683622, *negative_zeros(special.gammaln), *negative_zeros(special.digamma)]
    negative = d.beside(np.arange(-180, 0)), -d.decades(-323, 15), d.even(-10, 0), d.even(-190, 0)
    x = d.mix(d.even(0, 3), d.even(0, 10), d.even(0, 180), d.decades(), d.beside(zeros), *negative)
    return [np.where((x <= 0) & (x == np.floor(x)), x + 0.5, x)]


def _beta(d: Draws) -> list[Values]:
    a, b = (d.mix(d.shape(), d.shape(), d.even(0, 3), d.even(-30, 30), d.beside([1, -3])) for _ in range(2))
    b = d.mix(b, b, b, b, b, np.where(a < 1e6, d.beside([-2]) - a, b))  # beside a pole of Γ(a + b)
    return [np.where((x <= 0) & (x == np.floor(x)), 0.3, x) for x in (a, b)]


def _gammainc(d: Draws) -> list[Values]:
    a = d.shape()
    near = abs(a + d.deviations() * np.sqrt(a))
    return [a, d.mix(near, near, a * d.decades(-0.3, 0.6), d.even(0, 2), d.decades(-3, 3), d.decades())]


def _betainc(d: Draws) -> list[Values]:
    a, b = d.shape(), d.shape()
    mean = a / (a + b)
    near = mean + d.deviations() * np.sqrt(mean * (1 - mean)) / np.sqrt(a + b + 1)
    x = d.mix(near, near, d.chance(), d.decades(-1, 2.5) / (a + b), 1 - d.decades(-1, 2.5) / (a + b))
    return [a, b, np.where((x > 0) & (x < 1), x, d.even(0, 1))]


def _voigt(d: Draws) -> list[Values]:
    sigma = d.mix(d.even(0, 3), d.even(0, 3), d.decades(-320, 290))
    x = d.mix(d.deviations(), d.deviations(), d.decades(-10, 14))
    gamma = d.mix(d.even(0, 1), d.even(0, 12), d.decades(-30, 14), d.decades(-320, 0), np.zeros(d.count))
    return [x * sigma, sigma, gamma * sigma]


def _bessel_j(d: Draws) -> list[Values]:
    zeros = np.concatenate([special.jn_zeros(order, count) for order in (0, 1) for count in (15, 40)])
    far_zeros = (np.floor(d.decades(2, 15)) + d.signed(np.full(d.count, 0.25))) * np.pi
    return [d.mix(*_reals(d, 1000), *_reals(d, 50), d.beside(zeros), far_zeros)]


def _rel_entr(d: Draws) -> list[Values]:
    x = d.mix(d.even(0, 1), d.decades(-323, 308))
    return [x, d.mix(d.even(0, 1), d.decades(), x * d.beside([1]))]


def _positive(d: Draws) -> Values:
    return d.mix(d.even(0, 3), d.decades(), d.beside([1]))


_SAMPLERS: dict[str, Callable[[Draws], list[Values]]] = {
    "erf erfc erfcx ndtr log_ndtr": lambda d: _reals(d, 40),
    "erfinv": lambda d: [d.signed(d.chance())],
    "erfcinv": lambda d: [2 * d.chance()],
    "ndtri logit": lambda d: [d.chance()],
    "voigt_profile": _voigt,
    "gamma gammaln gammasgn digamma": _gamma,
    "beta betaln": _beta,
    "gammainc gammaincc": _gammainc,
    "betainc betaincc": _betainc,
    "expit log_expit i0 i1 i0e i1e": lambda d: _reals(d, 760),
    "xlogy": lambda d: [*_reals(d, 100), _positive(d)],
    "xlog1py": lambda d: [*_reals(d, 100), d.mix(_positive(d), -d.chance())],
    "entr": lambda d: [_positive(d)],
    "rel_entr": _rel_entr,
    "j0 j1": _bessel_j,
    "k0 k1 k0e k1e": lambda d: [abs(*_reals(d, 760))],
}


@np.errstate(all="ignore")
def operands(name: str, count: int, seed: int = 0) -> list[Values]:
    (sampler,) = (sampler for names, sampler in _SAMPLERS.items() if name in names.split())
    return sampler(Draws(count, seed))
