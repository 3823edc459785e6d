"""Traced floats taken apart: into real and imaginary parts, a mantissa and an exponent, or high and low."""

from collections.abc import Callable
from typing import cast

from .. import _ufuncs as u
from .._core import Traced, hidden_ufuncs


def each_part(x: Traced, function: Callable[[Traced], Traced]) -> Traced:
    if x.dtype.kind != "c":
        return function(x)
    return cast(Traced, hidden_ufuncs["complex"](*(function(hidden_ufuncs[n](x)) for n in ("real", "imag"))))


def canonical(x: Traced) -> Traced:
    """The same value, but any NaN has the bits that arithmetic gives."""
    return each_part(x, lambda part: part * 1) if x.dtype.kind in "fc" else x


def exponent_of(x: Traced) -> Traced:
    """`frexp`'s, of the larger part. It is 0 for zero and for what is not finite."""
    if x.dtype.kind == "c":
        x = u.fmax(*(abs(hidden_ufuncs[name](x)) for name in ("real", "imag")))
    return cast(Traced, hidden_ufuncs["exponent"](x))


def scaled(x: Traced, exponent: Traced) -> Traced:
    return each_part(x, lambda part: u.ldexp(part, exponent))


def two_sum(x: Traced, y: Traced) -> tuple[Traced, Traced]:
    """Knuth's TwoSum: the sum and its rounding error, which is NaN for a sum that is not finite."""
    total = x + y
    y_part = total - x
    return total, (x - (total - y_part)) + (y - y_part)
