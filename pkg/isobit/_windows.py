"""Tapers, by NumPy's formulas. Each is one pass."""

import math
from collections.abc import Callable

import numpy as np

from . import _core, _ufuncs
from ._core import Array, Trace, Traced
from ._creation import ones
from ._operands import host_number


def _window(name: str, M: float, device: str | None, formula: Callable[[Traced, Traced], Traced]) -> Array:
    """`formula(n, M - 1)`, for n from 1 - M to M - 1 in steps of 2."""
    M = host_number(M, name, "M")
    if M <= 1:
        return ones(int(M == 1), device=device)
    trace = Trace(name, math.ceil(_core.call_in_ieee_mode(lambda: M - 0.5)), device)
    span = trace.value(M, "M", np.float64) - 1
    return trace.evaluate(formula(2 * trace.index() - span, span))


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
