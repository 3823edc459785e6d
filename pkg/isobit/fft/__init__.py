"""Fourier transforms with the meaning of `numpy.fft`: by cuFFT on a GPU, and by scipy.fft on the CPU.

Their last bits may differ, and `error_bound` says by how much. `reproducible=True` selects isobit's own FFT,
which has the same bits on every device. Single precision stays single: with `precise=True` it is computed in
double and rounded once. The input is never overwritten, unless it is also `out`.
"""

from .._publishing import publish
from ._error_bound import error_bound
from ._frequencies import fftfreq, fftshift, ifftshift, next_fast_len, rfftfreq
from ._transforms import (
    fft,
    fft2,
    fftn,
    hfft,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)

__all__ = [
    "error_bound",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

publish(__name__)
