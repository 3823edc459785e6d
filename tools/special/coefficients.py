"""Derives the constants and polynomials of the special functions, for csrc/math/special/coefficients.h.

All arithmetic is mpmath's, so the output is the same on every machine.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mpmath import mp, mpf

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from libm.coefficients import chebyshev_nodes, horner, literal, rounded

HEADER = Path(__file__).resolve().parents[2] / "csrc/math/special/coefficients.h"
WORKING_BITS = 200
NODES = 40


class Polynomial(NamedTuple):
    name: str
    meaning: str
    target: Callable[[mpf], mpf]
    interval: tuple[float, float]
    centre: float = 0  # it is in powers of v - centre, which keeps its terms from cancelling
    bits: int = 56  # its error is under 2^-bits of the target's least magnitude


def erfcx(x: mpf) -> mpf:
    return mp.erfc(x) * mp.exp(x * x)


def erfcx_target(u: mpf) -> mpf:
    x = 4 * u / (1 - u)
    return ((1 + 2 * x) * erfcx(x) - 1) / u


def erfinv_target(w: mpf) -> mpf:
    y = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(y) / y


def stirling_target(v: mpf) -> mpf:
    x = 1 / mp.sqrt(v)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_target(v: mpf) -> mpf:
    x = 1 / mp.sqrt(v)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / v


with mp.workprec(WORKING_BITS):
    DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)
    COSINES = [[mp.cospi(j * (k + mpf(0.5)) / NODES) for k in range(NODES)] for j in range(NODES)]


def bessel_polynomials(n: int) -> list[Polynomial]:
    """Those of J, I and K of order n, which is 0 or 1."""

    def of_root(curve: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
        return lambda v: curve(mp.sqrt(v))

    def excess(function: Callable[[int, mpf], mpf]) -> Callable[[mpf], mpf]:
        return of_root(lambda x: (function(n, x) / (x / 2) ** n - 1) / x**2)

    def k_without_log(x: mpf) -> mpf:
        return (mp.besselk(n, x) - n / x + (-1) ** n * mp.log(x) * mp.besseli(n, x)) / x**n

    def scaled_k(x: mpf) -> mpf:
        return mp.besselk(n, x) * mp.exp(x) * mp.sqrt(x)

    def hankel(v: mpf) -> mpf:
        """The Hankel function of the first kind at 1/v, without its leading phase and decay."""
        return mp.hankel1(n, 1 / v) * mp.expj(mp.pi * (2 * n + 1) / 4 - 1 / v) / mp.sqrt(v)

    lead, slope = ["", "x/2 "][n], mpf(4 * n - 1) / 8
    return [
        Polynomial(f"j{n}", f"J{n}(x) = {lead}(1 + x² P(x²))", excess(mp.besselj), (0, 4)),
        Polynomial(
            f"j{n}_modulus", f"|H{n}(x)| = P(1/x) / sqrt(x)", lambda v: abs(hankel(v)), (0, 0.5), 0.25
        ),
        Polynomial(
            f"j{n}_phase",
            f"arg H{n}(x) = x - {2 * n + 1}π/4 + {float(slope)} / x + P(1/x) / x³",
            lambda v: (mp.arg(hankel(v)) - slope * v) / v**3,
            (0, 0.5),
            0.25,
            55,
        ),
        Polynomial(f"i{n}", f"I{n}(x) = {lead}(1 + x² P(x²))", excess(mp.besseli), (0, 64)),
        Polynomial(
            f"i{n}_far",
            f"I{n}(x) = exp(x) P(1/x) / sqrt(x)",
            lambda v: mp.besseli(n, 1 / v) * mp.exp(-1 / v) / mp.sqrt(v),
            (0, 0.125),
            0.0625,
        ),
        Polynomial(
            f"k{n}",
            ["K0(x) = P(x²) - log(x) I0(x)", "K1(x) = 1/x + x P(x²) + log(x) I1(x)"][n],
            of_root(k_without_log),
            (0, 1),
        ),
        Polynomial(
            f"k{n}_far",
            f"K{n}(x) = exp(-x) v P(v) with v = 1 / sqrt(x)",
            lambda v: scaled_k(v**-2),
            (0, 1),
            0.5,
        ),
    ]


POLYNOMIALS = [
    Polynomial("erf", "erf(x) = x + x P(x²)", lambda v: mp.erf(mp.sqrt(v)) / mp.sqrt(v) - 1, (0, 1), 0, 50),
    Polynomial("erfcx", "(1 + 2x) erfcx(x) = 1 + v P(v) with v = x / (x + 4)", erfcx_target, (0, 1), 0.5, 54),
    Polynomial("erfinv", "erfinv(y) = y P(-log(1 - y²))", erfinv_target, (0, 6.25), 3.125),
    Polynomial("log_gamma", "log Γ(2 + v) = v P(v)", lambda v: mp.loggamma(2 + v) / v, (-0.5, 0.5)),
    Polynomial(
        "stirling_error",
        "log Γ(x) = (x - 1/2) log x - x + log(2π)/2 + P(1/x²) / x",
        stirling_target,
        (0, 1 / 64),
        bits=54,
    ),
    Polynomial(
        "digamma", "ψ(v) = (v - root) P(v)", lambda v: mp.digamma(v) / (v - DIGAMMA_ROOT), (1, 2), 1.5
    ),
    Polynomial("digamma_far", "ψ(x) = log x - 1/(2x) - P(1/x²) / x²", digamma_target, (0, 1 / 64), bits=48),
    *bessel_polynomials(0),
    *bessel_polynomials(1),
]


def fit(polynomial: Polynomial) -> list[mpf]:
    """The target's Chebyshev series, cut where the rest is small enough, in powers. The constant is first."""
    low, high = map(mpf, polynomial.interval)
    values = [polynomial.target(v) for v in chebyshev_nodes(polynomial.interval, NODES)]
    series = [2 * mp.fdot(values, row) / NODES for row in COSINES]
    series[0] /= 2
    allowed = mp.ldexp(min(map(abs, values)), -polynomial.bits)
    terms = next(n for n in range(1, NODES - 2) if mp.fsum(series[n:], absolute=True) < allowed)

    # T[j + 1] = 2 t T[j] - T[j - 1], where t = offset + slope (v - centre), and T[-1] = T[1].
    slope, offset = 2 / (high - low), (2 * polynomial.centre - low - high) / (high - low)
    total, before, now = [mpf(0)] * terms, [offset, slope] + [0] * terms, [1] + [0] * terms
    for weight in series[:terms]:
        total = [c + weight * now[k] for k, c in enumerate(total)]
        before, now = now, [2 * (offset * c + slope * [0, *now][k]) - before[k] for k, c in enumerate(now)]
    return total


def function(polynomial: Polynomial) -> Iterator[str]:
    literals = [literal(rounded(c, 53), "f64") for c in fit(polynomial)]
    low, high = polynomial.interval
    yield f"/* {polynomial.meaning}, for P's argument in [{low:g}, {high:g}]. */"
    yield f"IB_INLINE double ib_{polynomial.name}_polynomial(double v) {{"
    yield f"    const double t = v{f' - {polynomial.centre}' if polynomial.centre else ''}, square = t * t;"
    # Two chains of half the length keep a CPU's pipelines fuller.
    yield from horner("even", "square", literals[2::2], "f64")
    yield from horner("odd", "square", literals[1::2], "f64")
    yield f"    return ib_fma_f64(ib_fma_f64(even, t, odd), t, {literals[0]});"
    yield "}\n"


def pair(value: mpf) -> str:
    high = rounded(value, 53)
    return f"{literal(high, 'f64')}, {literal(rounded(value - high, 53), 'f64')}"


def table(name: str, meaning: str, rows: list[str]) -> Iterator[str]:
    yield f"/* {meaning} */\n#define IB_{name} \\"
    yield ", \\\n".join(f"    {row}" for row in rows) + "\n"


def constants() -> Iterator[str]:
    singles = {"SQRT_TWO": mp.sqrt(2), "SQRT_PI": mp.sqrt(mp.pi), "SQRT_TWO_PI": mp.sqrt(2 * mp.pi)}
    pairs = {
        "PI": +mp.pi,
        "LN2": +mp.ln2,
        "LOG_SQRT_TWO_PI": mp.log(2 * mp.pi) / 2,
        "DIGAMMA_ROOT": DIGAMMA_ROOT,
    }
    yield from (f"#define IB_{name} ({literal(rounded(x, 53), 'f64')})" for name, x in singles.items())
    yield from (f"#define IB_EXT_{name} ib_pair_of_f64({pair(x)})" for name, x in pairs.items())
    yield ""
    odd = [f"{{{pair(mpf(1) / (2 * k + 1))}}}" for k in range(21)]
    yield from table("ODD_RECIPROCALS", "1 / (2k + 1) for k from 0, as pairs.", odd)
    stirling = [f"{{{pair(mp.bernoulli(2 * k) / (2 * k * (2 * k - 1)))}}}" for k in range(1, 17)]
    yield from table("STIRLING_SERIES", "B(2k) / (2k (2k - 1)) for k from 1, as pairs.", stirling)
    heights = [literal(rounded(mp.exp(-((k * mpf(15) / 32) ** 2)), 53), "f64") for k in range(15)]
    yield from table("GAUSSIAN_HEIGHTS", "exp(-(15k/32)²) for k from 0.", heights)


def header() -> str:
    lines = ["/* Written by tools/special/coefficients.py: do not edit. */\n\n/* clang-format off */"]
    with mp.workprec(WORKING_BITS):
        lines += constants()
        for polynomial in POLYNOMIALS:
            lines += function(polynomial)
    return "\n".join([*lines, "/* clang-format on */\n"])


if __name__ == "__main__":
    HEADER.write_text(header(), encoding="utf-8")
