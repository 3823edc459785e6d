"""Writes csrc/math/samplers/stirling.h. Its coefficients are part of every seed's stream."""

from pathlib import Path

from mpmath import mp, mpf

HEADER = Path(__file__).resolve().parents[1] / "csrc/math/samplers/stirling.h"
NODES = (
    1,
    2,
    3,
    4,
    5,
    6,
    8,
    12,
    40,
)  # only whole numbers matter, so the polynomial goes through the first few


def rest(k: int) -> mpf:
    return mp.loggamma(k + 1) - (k + mpf(0.5)) * mp.log(k) + k - mp.log(2 * mp.pi) / 2


def powers(k: int) -> list[mpf]:
    return [mpf(k) ** (-2 * power - 1) for power in reversed(range(len(NODES)))]


@mp.workprec(400)
def header() -> str:
    solution = mp.lu_solve(mp.matrix([powers(k) for k in NODES]), mp.matrix([rest(k) for k in NODES]))
    first, *others = coefficients = [float(c) for c in solution]
    error = max(abs(mp.fdot(coefficients, powers(k)) - rest(k)) for k in range(1, 1000))
    bits = float(mp.log(error, 2))
    steps = "".join(f"    sum = ib_fma_f64(sum, x, {c.hex()});\n" for c in others)
    return f"""/* Written by tools/stirling.py: do not edit. */
#ifndef IB_MATH_SAMPLERS_STIRLING_H
#define IB_MATH_SAMPLERS_STIRLING_H

#include "math/intrinsics.h"

/* log k! = (k + 1/2) log k - k + log(2π) / 2 + P(1 / k²) / k, within 2^{bits:.1f} for whole k > 0. */
IB_INLINE double ib_stirling_polynomial(double x) {{
    double sum = {first.hex()};
{steps}    return sum;
}}

#endif
"""


if __name__ == "__main__":
    HEADER.write_text(header())
