"""From a calibrated frame to a catalogue, on the device throughout.

NaN marks a missing pixel. Pixel centres are at whole numbers, from 0. Every result has the same bits on every
device.
"""

from .._publishing import publish
from ._detection import detect_sources

__all__ = ["detect_sources"]

publish(__name__)
