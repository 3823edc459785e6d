"""The true values of the special functions, from mpmath, and the error bounds that the manual states."""

import functools
import math
from collections.abc import Callable

import numpy as np
from mpmath import mp, mpf

BITS = 128
# In float64 ULP. A float32 result is the float64 one, rounded.
BOUNDS = {
    name: bound
    for bound, names in {
        0: "gammasgn",
        2: "erf beta betaln logit xlogy xlog1py entr rel_entr log_expit",
        4: "expit gamma gammaln",
        6: "erfc erfcx erfinv erfcinv ndtr ndtri log_ndtr i0 i1 i0e i1e k0 k1 k0e k1e",
        8: "digamma j0 j1",
        16: "voigt_profile gammainc gammaincc betainc betaincc",
    }.items()
    for name in names.split()
}
ERROR_BESIDE_A_ZERO = 1e-28  # of gammaln and betaln, where it is more than their bound


def erfcx(x: mpf) -> mpf:
    if abs(x) < 1e6:
        return mp.erfc(x) * mp.exp(x * x)
    return (1 - 1 / (2 * x**2) + 3 / (4 * x**4)) / (x * mp.sqrt(mp.pi)) if x > 0 else mp.inf


def erfc(x: mpf) -> mpf:
    return mp.erfc(max(min(x, 100), -100))


def log_ndtr(x: mpf) -> mpf:
    z = x / mp.sqrt(2)
    return mp.log1p(-erfc(z) / 2) if x > 0 else mp.log(erfcx(-z) / 2) - z * z


def erfcinv(p: mpf) -> mpf:
    if p > 1.99:
        return -erfcinv(2 - p)
    if p > 0.01:
        return mp.erfinv(1 - p)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / p), mp.sqrt(-mp.log(p)))


def voigt_profile(x: mpf, sigma: mpf, gamma: mpf) -> mpf:
    if abs(x) + gamma > 1e12 * sigma:
        return gamma / (mp.pi * (x * x + gamma * gamma))
    if gamma == 0:
        return mp.npdf(x, 0, sigma)
    with mp.extraprec(
        200 + max(0, mp.mag(sigma / gamma))
    ):  # the real part may be far below the imaginary one
        z = mp.mpc(gamma, -x) / (sigma * mp.sqrt(2))
        return (mp.exp(z * z) * mp.erfc(z)).real / (sigma * mp.sqrt(2 * mp.pi))


def spread_bits(*values: mpf) -> int:
    """The extra precision in which sums of these values, and of their log Γ, lose nothing."""
    sizes = [0, *(mp.mag(value) for value in values)]
    return int(max(sizes) - min(sizes)) + 20


def beta(a: mpf, b: mpf) -> mpf:
    with mp.extraprec(spread_bits(a, b)):
        return mp.gamma(a) * mp.gamma(b) * mp.rgamma(a + b)


def integrated_tails(log_density: Callable[[mpf], mpf], x: mpf, mean: mpf, std: mpf) -> tuple[mpf, mpf]:
    """By quadrature, for a nearly normal distribution, where series would take too many terms."""
    step = mp.sign(x - mean or 1) * std / (1 + abs(x - mean) / std / 8)
    at_x, working = log_density(x), mp.prec

    def ratio(t: mpf) -> mpf:
        with mp.workprec(working):
            return mp.exp(log_density(x + t * step) - at_x)

    with mp.workprec(70):
        area = mp.quad(ratio, [0, 2, 6, 14], method="gauss-legendre")
    tail = area * abs(step) * mp.exp(at_x)
    return (tail, 1 - tail) if step < 0 else (1 - tail, tail)


@functools.cache
def gamma_tails(a: mpf, x: mpf) -> tuple[mpf, mpf]:
    with mp.extraprec(spread_bits(a)):
        if x - a - a * mp.log(x / a) > 1000:  # Chernoff's bound: the tail is under exp(-1000)
            return (mp.zero, mp.one) if x < a else (mp.one, mp.zero)
        if a > 1e4:
            scale = mp.loggamma(a)
            return integrated_tails(lambda t: (a - 1) * mp.log(t) - t - scale, x, a, mp.sqrt(a))
        with mp.extraprec(1500 if x > a else 0):
            lower = x**a * mp.exp(-x) * mp.rgamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)
            return lower, 1 - lower


@functools.cache
def beta_tails(a: mpf, b: mpf, x: mpf) -> tuple[mpf, mpf]:
    if x > 0.5:
        return beta_tails(b, a, 1 - x)[::-1]
    with mp.extraprec(spread_bits(a, b)):
        total = a + b
        deviance = a * mp.log(a / (total * x)) + b * (mp.log(b / total) - mp.log1p(-x))
        if deviance > 1000:
            return (mp.zero, mp.one) if x < a / total else (mp.one, mp.zero)
        with mp.extraprec(int(1.5 * deviance) if x > a / total else 0):
            scale = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
            if min(a, b) > 1e4:
                return integrated_tails(
                    lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - scale,
                    x,
                    a / total,
                    mp.sqrt(a * b / total) / total,
                )
            series = mp.hypsum(2, 1, "RRR", [a + b, mp.one, a + 1], x, maxterms=10**6)  # DLMF 8.17.8
            lower = mp.exp(a * mp.log(x) + b * mp.log1p(-x) - scale) / a * series
            return lower, 1 - lower


EXACT: dict[str, Callable[..., mpf]] = {
    "erf": lambda x: mp.erf(max(min(x, 100), -100)),
    "erfc": erfc,
    "erfcx": erfcx,
    "erfinv": lambda y: mp.erfinv(y) if abs(y) < 0.9 else mp.sign(y) * erfcinv(1 - abs(y)),
    "erfcinv": erfcinv,
    "ndtr": lambda x: erfc(-x / mp.sqrt(2)) / 2,
    "ndtri": lambda p: -mp.sqrt(2) * erfcinv(2 * p),
    "log_ndtr": log_ndtr,
    "voigt_profile": voigt_profile,
    "gamma": mp.gamma,
    "gammaln": lambda x: mp.re(mp.loggamma(x)),
    "gammasgn": lambda x: mp.sign(mp.gamma(x)),
    "digamma": mp.digamma,
    "beta": beta,
    "betaln": lambda a, b: mp.log(abs(beta(a, b))),
    "gammainc": lambda a, x: gamma_tails(a, x)[0],
    "gammaincc": lambda a, x: gamma_tails(a, x)[1],
    "betainc": lambda a, b, x: beta_tails(a, b, x)[0],
    "betaincc": lambda a, b, x: beta_tails(a, b, x)[1],
    "expit": lambda x: 1 / (1 + mp.exp(-x)),
    "log_expit": lambda x: -mp.log1p(mp.exp(-x)),
    "logit": lambda p: mp.log(p / (1 - p)),
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "entr": lambda x: -x * mp.log(x),
    "rel_entr": lambda x, y: x * mp.log(x / y),
    "j0": lambda x: mp.besselj(0, x),
    "j1": lambda x: mp.besselj(1, x),
    "i0": lambda x: mp.besseli(0, abs(x)),
    "i1": lambda x: mp.sign(x) * mp.besseli(1, abs(x)),
    "i0e": lambda x: mp.besseli(0, abs(x)) * mp.exp(-abs(x)),
    "i1e": lambda x: mp.sign(x) * mp.besseli(1, abs(x)) * mp.exp(-abs(x)),
    "k0": lambda x: mp.besselk(0, x),
    "k1": lambda x: mp.besselk(1, x),
    "k0e": lambda x: mp.besselk(0, x) * mp.exp(x),
    "k1e": lambda x: mp.besselk(1, x) * mp.exp(x),
}


def exact(name: str, *operands: float) -> mpf:
    """For finite operands inside the function's domain."""
    with mp.workprec(BITS):
        return EXACT[name](*(mpf(float(x)) for x in operands))


def error(name: str, got: float, want: mpf, dtype: str = "float64") -> float:
    """In ULP of the true value. NaN is infinitely far."""
    info = np.finfo(dtype)
    with mp.workprec(BITS):
        if abs(want) > float(info.max) and got == math.copysign(math.inf, mp.sign(want)):
            return 0.0
        if not math.isfinite(got) or abs(want) > 2 * mpf(float(info.max)):
            return math.inf
        ulp = mp.ldexp(1, mp.frexp(max(abs(want), mpf(float(info.tiny))))[1] - info.nmant - 1)
        if name in ("gammaln", "betaln"):
            ulp = max(ulp, mpf(ERROR_BESIDE_A_ZERO) / BOUNDS[name])
        return float(abs(float(got) - want) / ulp)
