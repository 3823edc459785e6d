"""From a calibrated frame to a catalogue, on the device throughout.

NaN marks a missing pixel. Pixel centres are at whole numbers, from 0. Every result has the same bits on every
device.
"""

from .._publishing import publish
from ._catalog import Catalog
from ._detection import detect_sources
from ._source_catalog import source_catalog

__all__ = ["Catalog", "detect_sources", "source_catalog"]

publish(__name__)
