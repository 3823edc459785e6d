"""Window functions, by NumPy's formulas."""

import math
from collections.abc import Callable

import numpy as np

from .. import _core, _ufuncs
from .._arguments.operands import host_number
from .._arrays.creation import ones
from .._core import Array, Trace, Traced


def _window(name: str, M: float, device: str | None, formula: Callable[[Traced, Traced], Traced]) -> Array:
    """`formula(n, M - 1)`, for n from 1 - M to M - 1 in steps of 2."""
    M = host_number(M, name, "M")
    if M <= 1:
        return ones(int(M == 1), device=device)
    trace = Trace(name, math.ceil(_core.call_in_ieee_mode(lambda: M - 0.5)), device)
    span = trace.value(M, "M", np.float64) - 1
    return trace.evaluate(formula(2.0 * trace.index() - span, span))


def hanning(M: float, *, device: str | None = None) -> Array:
    """The Hann window of `M` points."""
    return _window("hanning", M, device, lambda n, span: 0.5 + 0.5 * _ufuncs.cos(math.pi * n / span))


def hamming(M: float, *, device: str | None = None) -> Array:
    """The Hamming window of `M` points."""
    return _window("hamming", M, device, lambda n, span: 0.54 + 0.46 * _ufuncs.cos(math.pi * n / span))


def blackman(M: float, *, device: str | None = None) -> Array:
    """The Blackman window of `M` points."""

    def formula(n: Traced, span: Traced) -> Traced:
        return 0.42 + 0.5 * _ufuncs.cos(math.pi * n / span) + 0.08 * _ufuncs.cos(math.tau * n / span)

    return _window("blackman", M, device, formula)


def bartlett(M: float, *, device: str | None = None) -> Array:
    """The triangular window of `M` points, with zeros at both ends."""
    return _window("bartlett", M, device, lambda n, span: 1 - abs(n) / span)


def _bessel_i0(quarter_squares: Array, terms: int) -> Array:
    """The Bessel function I0(x) from x²/4: Horner's rule on its power series, whose terms are positive."""
    total = ones(quarter_squares.shape, device=quarter_squares.device)
    for k in range(terms, 0, -1):
        trace = Trace("kaiser")
        trace.store(1 + trace.value(quarter_squares, "beta") / k**2 * trace.value(total, "beta"), total)
    return total


def kaiser(M: float, beta: float, *, device: str | None = None) -> Array:
    """The Kaiser window of `M` points. `beta` is at most 700 in size, beyond which I0 overflows."""
    beta = host_number(beta, "kaiser", "beta")
    if not abs(beta) <= 700:
        raise ValueError(f"kaiser: `beta` must be between -700 and 700, not {beta}")
    peak, terms = ones((), device=device) * beta * beta / 4, math.ceil(abs(beta)) + 20
    arch = _window("kaiser", M, device, lambda n, span: (span - n) * (span + n) / (span * span))
    return _bessel_i0(arch * peak, terms) / _bessel_i0(peak, terms)
