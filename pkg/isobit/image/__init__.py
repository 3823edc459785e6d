"""Convolution, registration and filtering of images with missing pixels, on the device throughout.

NaN marks a missing pixel. What is built on the FFT is within its error bound on every device, and
`median_filter` has the same bits.
"""

from .._publishing import publish
from ._convolution import convolve_fft
from ._measurement.distances import distance_transform_edt
from ._measurement.labelling import label
from ._median_filter import median_filter
from ._registration import register
from ._shifting import shift
from ._structures import generate_binary_structure

__all__ = [
    "convolve_fft",
    "distance_transform_edt",
    "generate_binary_structure",
    "label",
    "median_filter",
    "register",
    "shift",
]

publish(__name__)
