"""Derives every constant and polynomial of the libm, and writes csrc/math/libm/coefficients.h.

All arithmetic is mpmath's, so the output is the same on every machine.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

HEADER = Path(__file__).resolve().parents[2] / "csrc/math/libm/coefficients.h"
PRECISION = {"f32": 24, "f64": 53}
C_TYPE = {"f32": "float", "f64": "double"}
WORKING_BITS = 400
NODES = 96
REWEIGHTINGS = 10

Curve = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Polynomial:
    name: str
    meaning: str
    target: Curve
    weight: Curve  # turns an error of the polynomial into the relative error of the function that uses it
    interval: tuple[float, float]
    terms: dict[str, int]


def of_square(curve: Curve) -> Curve:
    """The even function `curve`, as a function of its argument's square, which may be negative."""
    return lambda square: mp.re(curve(mp.sqrt(square)))


def log_series(w: mpf) -> mpf:
    return 2 * mp.atanh(w / 2)


def odd_tail(name: str, meaning: str, curve: Curve, end: float, terms: dict[str, int]) -> Polynomial:
    """P in curve(r) = r + r³ P(r²), for |r| <= end."""
    target = of_square(lambda r: (curve(r) - r) / r**3)
    return Polynomial(name, meaning, target, of_square(lambda r: r**3 / curve(r)), (0, end * end), terms)


POLYNOMIALS = [
    Polynomial(
        "exp",
        "exp(r) = 1 + r + r² P(r)",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.exp(r),
        (-0.3467, 0.3467),
        {"f32": 5, "f64": 10},
    ),
    Polynomial(
        "expm1",
        "expm1(r) = r + r²/2 + r³ P(r)",
        lambda r: (mp.expm1(r) - r - r**2 / 2) / r**3,
        lambda r: r**3 / mp.expm1(r),
        (-0.3467, 0.3467),
        {"f32": 5, "f64": 10},
    ),
    Polynomial(
        "exp2_short",
        "exp2(r) = 1 + r P(r)",
        lambda r: (2**r - 1) / r,
        lambda r: r / 2**r,
        (-0.5, 0.5),
        {"f64": 7},
    ),
    odd_tail("log", "2 atanh(w/2) = w + w³ P(w²)", log_series, 0.3432, {"f32": 3, "f64": 7}),
    Polynomial(
        "log2_short",
        "2 atanh(w/2) / ln 2 = w P(w²)",
        of_square(lambda w: log_series(w) / w / mp.ln2),
        of_square(lambda w: w * mp.ln2 / log_series(w)),
        (0, 0.1178),
        {"f64": 5},
    ),
    Polynomial(
        "log_long",
        "2 atanh(w/2) = w + w³/12 + w^5/80 + w^7 P(w²)",
        of_square(lambda w: (log_series(w) - w - w**3 / 12 - w**5 / 80) / w**7),
        of_square(lambda w: w**7 / log_series(w)),
        (-0.039, 0.1178),
        {"f64": 8},
    ),
    odd_tail("sin", "sin(r) = r + r³ P(r²)", mp.sin, 0.797, {"f32": 4, "f64": 7}),
    Polynomial(
        "cos",
        "cos(r) = 1 - r²/2 + r^4 P(r²)",
        of_square(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4),
        of_square(lambda r: r**4 / mp.cos(r)),
        (0, 0.6353),
        {"f32": 3, "f64": 6},
    ),
    odd_tail("arcsin", "arcsin(r) = r + r³ P(r²)", mp.asin, 0.5, {"f32": 6, "f64": 13}),
    odd_tail("arctan", "arctan(r) = r + r³ P(r²)", mp.atan, 0.4143, {"f32": 5, "f64": 11}),
    Polynomial(
        "inverse_cbrt",
        "1 / cbrt(1 + f) = P(f)",
        lambda f: 1 / mp.cbrt(1 + f),
        lambda f: mp.cbrt(1 + f),
        (-0.293, 0.4143),
        {"f32": 6, "f64": 12},
    ),
]


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def literal(value: mpf, tag: str) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if tag == 'f32' else ''}"


def chebyshev_nodes(interval: tuple[float, float], count: int) -> list[mpf]:
    low, high = map(mpf, interval)
    return [(low + high + (high - low) * mp.cospi((k + mpf(0.5)) / count)) / 2 for k in range(count)]


def errors(polynomial: Polynomial, coefficients: list[mpf], nodes: list[mpf]) -> list[mpf]:
    values = [mp.fsum(c * x**k for k, c in enumerate(coefficients)) for x in nodes]
    return [
        abs((y - polynomial.target(x)) * polynomial.weight(x)) for x, y in zip(nodes, values, strict=True)
    ]


def fit(polynomial: Polynomial, tag: str) -> list[mpf]:
    """Near-minimax coefficients, the constant first, by Lawson's reweighted least squares.

    They are rounded one at a time, and the later ones are fitted again to make up for it.
    """
    terms, nodes = polynomial.terms[tag], chebyshev_nodes(polynomial.interval, NODES)
    powers = [[x**k for x in nodes] for k in range(2 * terms - 1)]
    targets = [polynomial.target(x) for x in nodes]

    def solve(weights: list[mpf], fixed: list[mpf]) -> list[mpf]:
        moments = [mp.fdot(weights, power) for power in powers]
        weighted = [w * y for w, y in zip(weights, targets, strict=True)]
        free = range(len(fixed), terms)
        gram = [[moments[i + j] for j in free] for i in free]
        right = [mp.fdot(weighted, powers[i]) - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
        return list(mp.lu_solve(gram, right))

    weights = [polynomial.weight(x) ** 2 for x in nodes]
    for _ in range(REWEIGHTINGS):
        misses = errors(polynomial, solve(weights, []), nodes)
        weights = [w * miss / max(misses) for w, miss in zip(weights, misses, strict=True)]
    coefficients: list[mpf] = []
    while len(coefficients) < terms:
        coefficients.append(rounded(solve(weights, coefficients)[0], PRECISION[tag]))
    return coefficients


def horner(name: str, variable: str, literals: list[str], tag: str) -> Iterator[str]:
    yield f"    {C_TYPE[tag]} {name} = {literals[-1]};"
    for coefficient in reversed(literals[:-1]):
        yield f"    {name} = ib_fma_{tag}({name}, {variable}, {coefficient});"


def function(polynomial: Polynomial, tag: str) -> Iterator[str]:
    coefficients = fit(polynomial, tag)
    worst = max(errors(polynomial, coefficients, chebyshev_nodes(polynomial.interval, 8 * NODES)))
    literals, real = [literal(c, tag) for c in coefficients], C_TYPE[tag]
    (low, high), bits = polynomial.interval, float(mp.log(worst, 2))
    yield f"/* {polynomial.meaning}, within 2^{bits:.1f} for x in [{low:.4g}, {high:.4g}]. */"
    yield f"IB_INLINE {real} ib_{polynomial.name}_polynomial_{tag}({real} x) {{"
    if len(literals) < 7:
        yield from horner("sum", "x", literals, tag)
        yield "    return sum;"
    else:  # Two chains of half the length keep a CPU's pipelines fuller.
        yield f"    const {real} square = x * x;"
        yield from horner("even", "square", literals[2::2], tag)
        yield from horner("odd", "square", literals[1::2], tag)
        yield f"    return ib_fma_{tag}(ib_fma_{tag}(even, x, odd), x, {literals[0]});"
    yield "}\n"


def constants(tag: str) -> Iterator[str]:
    bits = PRECISION[tag]
    whole, pair = [bits], [bits, bits]
    table = {
        "LN2": (mp.ln2, pair),
        "SHORT_LN2": (mp.ln2, [bits - {"f32": 8, "f64": 12}[tag], bits]),
        "LOG2_E": (1 / mp.ln2, pair),
        "LOG10_E": (1 / mp.ln10, pair),
        "HALF_PI": (mp.pi / 2, [bits] * 3),
        "TWO_OVER_PI": (2 / mp.pi, whole),
        "TAN_EIGHTH_PI": (mp.tan(mp.pi / 8), whole),
        "SQRT_HALF": (mp.sqrt(0.5), whole),
        "CBRT_TWO": (mp.cbrt(2), whole),
        "CBRT_HALF": (mp.cbrt(0.5), whole),
        "THIRD": (mpf(1) / 3, whole),
    }
    if tag == "f64":
        table |= {"TWELFTH": (mpf(1) / 12, pair), "EIGHTIETH": (mpf(1) / 80, pair)}
    for name, (rest, widths) in table.items():
        for suffix, width in zip(["", "_LO", "_LOWEST"], widths, strict=False):
            part = rounded(rest, width)
            rest -= part
            yield f"#define IB_{name}{suffix}_{tag} ({literal(part, tag)})"
    yield ""


def words(name: str, meaning: str, value: Callable[[], mpf], count: int = 20) -> Iterator[str]:
    with mp.workprec(64 * count + 64):
        digits = int(mp.ldexp(value(), 64 * (count - 1)))
    literals = [f"0x{digits >> 64 * k & 2**64 - 1:016x}ull" for k in reversed(range(count))]
    yield f"/* {meaning} in base 2^64, from the units on. */"
    yield "/* clang-format off */"
    yield f"#define IB_{name}_WORDS \\"
    yield ", \\\n".join("    " + ", ".join(literals[k : k + 4]) for k in range(0, count, 4))
    yield "/* clang-format on */\n"


def header() -> str:
    lines = [
        "/* Written by tools/libm/coefficients.py: do not edit.",
        " * NAME_LO is what NAME leaves over. SHORT_LN2 has few enough bits to multiply an exponent exactly.",
        " * A polynomial's error is relative to its left side, before the rounding of its steps. */\n",
    ]
    with mp.workprec(WORKING_BITS):
        for tag in PRECISION:
            lines += constants(tag)
        for polynomial in POLYNOMIALS:
            for tag in polynomial.terms:
                lines += function(polynomial, tag)
        lines += words("TWO_OVER_PI", "2/π", lambda: 2 / mp.pi)
        lines += words("TWO_LN2_OVER_PI", "2 ln(2)/π", lambda: 2 * mp.ln2 / mp.pi)
    return "\n".join(lines)


if __name__ == "__main__":
    HEADER.write_text(header(), encoding="utf-8")
