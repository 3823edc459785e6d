"""Variances and sums of products in rational arithmetic, and running sums in their stated order."""

import math
from fractions import Fraction

import numpy as np
from support import rounded


def whole_numbers(values):
    """The values times 2^1074."""
    return [(p << 1074) // q for p, q in (x.as_integer_ratio() for x in values.tolist())]


def variance(values, ddof=0):
    xs, n = whole_numbers(values), len(values)
    return Fraction(n * sum(x * x for x in xs) - sum(xs) ** 2, n << 2148) / (n - Fraction(ddof))


def dot(a, b):
    return Fraction(sum(x * y for x, y in zip(whole_numbers(a), whole_numbers(b), strict=True)), 2**2148)


def root(exact, dtype):
    """The root of the value rounded to 53 bits, rounded to double and then to the dtype."""
    half = (exact.numerator.bit_length() - exact.denominator.bit_length()) // 2
    wide = rounded(Fraction(math.sqrt(exact / Fraction(4) ** half)) * Fraction(2) ** half, "float64")
    with np.errstate(over="ignore"):
        return wide.astype(dtype)


def in_the_stated_order(values, span=256**2):
    """Each block's own running sum, plus the running sum of the blocks before it."""
    if span == 1:
        return np.cumsum(values)
    blocks = [in_the_stated_order(values[k : k + span], span // 256) for k in range(0, len(values), span)]
    before = np.cumsum([block[-1] for block in blocks])
    return np.concatenate(
        [blocks[0], *(total + block for total, block in zip(before, blocks[1:], strict=False))]
    )
