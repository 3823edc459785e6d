"""From a calibrated frame to a catalogue, on the device throughout.

NaN marks a missing pixel. Pixel centres are at whole numbers, from 0. Every result has the same bits on every
device.
"""

from .._publishing import publish
from ._alignment.transform import Transform, find_transform
from ._apertures import ApertureFlag, sum_circann, sum_circle, sum_ellipann, sum_ellipse
from ._background import background
from ._catalog import Catalog
from ._cosmics.detection import detect_cosmics
from ._detection import detect_sources, find_peaks
from ._local_background import local_background
from ._reprojection.reproject import reproject
from ._source_catalog import source_catalog

__all__ = [
    "ApertureFlag",
    "Catalog",
    "Transform",
    "background",
    "detect_cosmics",
    "detect_sources",
    "find_peaks",
    "find_transform",
    "local_background",
    "reproject",
    "source_catalog",
    "sum_circann",
    "sum_circle",
    "sum_ellipann",
    "sum_ellipse",
]

publish(__name__)
