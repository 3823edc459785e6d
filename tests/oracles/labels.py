"""SciPy's labels and distances, and photutils' sources, as isobit returns them."""

import numpy as np
from photutils import detection, segmentation
from scipy import ndimage


def _detect_sources(*arguments):
    sources = segmentation.detect_sources(*arguments)
    return sources.data, sources.n_labels


def _find_peaks(*arguments):
    peaks = detection.find_peaks(*arguments)
    return np.asarray(peaks["y_peak"]), np.asarray(peaks["x_peak"])


IMAGE = {name: getattr(ndimage, name) for name in ("label", "binary_fill_holes", "distance_transform_edt")}
ASTRO = {"detect_sources": _detect_sources, "find_peaks": _find_peaks}
