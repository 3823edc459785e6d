"""FITS files to and from a device, with astropy.io.fits's names and values. Needs the `astro` extra.

astropy parses headers and decodes compression; isobit moves and scales the pixels.
"""

from ._getdata import getdata

__all__ = ["getdata"]
