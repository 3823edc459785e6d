"""FITS files to and from a device, with astropy.io.fits's names and values. Needs the `astro` extra.

astropy parses headers and decodes compression; isobit moves and scales the pixels.
"""

from ._combine import combine
from ._getdata import getdata
from ._gettable import gettable
from ._stack import stack
from ._writeto import writeto

__all__ = ["combine", "getdata", "gettable", "stack", "writeto"]
