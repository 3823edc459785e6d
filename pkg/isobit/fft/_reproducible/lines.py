"""Transforms of any length along the middle axis of a dense array of three: (outer, length, inner).

Only forward transforms are computed. An inverse one conjugates its input and its output.
"""

import operator
from typing import Any

import numpy as np

from ... import _core
from ..._arrays.creation import zeros
from ..._core import Array
from ..._runtime.tables import cached_table
from . import stages
from .passes import UNTANGLE_AFTER, UNTANGLE_BEFORE, Ends, complex_dtype, passes_of, stockham, untangled


@cached_table
def _chirp_spectrum(device: str, dtype: np.dtype[Any], length: int) -> Array:
    """The conjugate spectrum of Bluestein's filter, over its length, rounded once from double."""
    period, double = stages.convolution_length(length), np.dtype(np.complex128)
    chirp, taps = stages.chirp(device, double, length), zeros(period, double, device=device)
    taps[:length], taps[period - length + 1 :] = chirp, chirp[:0:-1]
    # The filter is the chirp's conjugate, and it is even.
    ends = Ends(scale=_core.call_in_ieee_mode(operator.truediv, 1, period))
    spectrum = transformed(taps.reshape(1, period, 1), period, period, ends, True)
    return spectrum.reshape(period).astype(dtype, copy=False)


def transformed(x: Array, length: int, out_length: int, ends: Ends, is_ours: bool) -> Array:
    """The first `out_length` frequencies of real or complex data that is padded to `length`."""
    if (radices := stages.radices_of(length)) is not None:
        return stockham(x, radices, out_length, ends, is_ours)
    # Bluestein's algorithm: multiply by a chirp, convolve with its conjugate, and multiply by it again.
    period = stages.convolution_length(length)
    radices = stages.radices_of(period)
    assert radices is not None
    dtype = complex_dtype(x)
    chirp, response = stages.chirp(x.device, dtype, length), _chirp_spectrum(x.device, dtype, length)
    x = stockham(x, radices, period, Ends(ends.conjugates_in, in_factors=chirp), is_ours)
    back = Ends(True, not ends.conjugates_out, ends.scale, ends.gives_real_part, response, chirp)
    return stockham(x, radices, out_length, back, True)


def _radices_of_one_pass(x: Array, length: int) -> tuple[int, ...] | None:
    radices = stages.radices_of(length)
    if radices is None or len(passes_of(radices, len(x), 1, x.itemsize, x.device == "cpu")) > 1:
        return None
    return radices


def half_spectrum(pairs: Array, conjugates: bool, scale: float, is_ours: bool) -> Array:
    """That of real rows of even length, which are given as rows of complex numbers."""
    length, ends = pairs.shape[1], Ends(False, conjugates, scale / 2)
    if (radices := _radices_of_one_pass(pairs, length)) is not None:
        return stockham(pairs, radices, length + 1, ends, is_ours, UNTANGLE_AFTER)
    return untangled(transformed(pairs, length, length, Ends(), is_ours), length, UNTANGLE_AFTER, ends)


def real_pairs(spectra: Array, is_inverse: bool, scale: float) -> Array:
    """The real rows of even length that have these half spectra, as rows of complex numbers."""
    length = spectra.shape[1] - 1
    if (radices := _radices_of_one_pass(spectra, length)) is not None:
        return stockham(spectra, radices, length, Ends(is_inverse, True, scale), False, UNTANGLE_BEFORE)
    spectra = untangled(spectra, length, UNTANGLE_BEFORE, Ends(is_inverse))
    return transformed(spectra, length, length, Ends(False, True, scale), True)
