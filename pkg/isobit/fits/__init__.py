"""FITS files to and from a device, with astropy.io.fits's names. Needs the `astro` extra.

astropy parses headers and decodes compression; isobit moves and scales the pixels.
"""

from .._publishing import publish
from ._combine import combine
from ._files import FileError
from ._getdata import getdata
from ._gettable import gettable
from ._stack import stack
from ._stacking.reports import FrameReport
from ._writeto import writeto

__all__ = ["FileError", "FrameReport", "combine", "getdata", "gettable", "stack", "writeto"]

publish(__name__)
