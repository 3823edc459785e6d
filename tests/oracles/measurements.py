"""Statistics by label in exact arithmetic, and photutils' catalogue, under isobit's names."""

import statistics
from fractions import Fraction

import numpy as np
from photutils.segmentation import SegmentationImage, SourceCatalog


def _exactly(function, dtype=np.float64):
    def by_label(image, labels, index):
        results = [function([Fraction(x) for x in image[labels == k].tolist()]) for k in index]
        return np.array([float(result) for result in results]).astype(dtype or image.dtype)

    return by_label


def _maximum_position(image, labels, index):
    return np.array([np.argwhere(labels == k)[image[labels == k].argmax()] for k in index])


IMAGE = {
    "sum_labels": _exactly(sum),
    "mean": _exactly(statistics.mean),
    "variance": _exactly(statistics.pvariance),
    "median": _exactly(statistics.median, None),
    "minimum": _exactly(min, None),
    "maximum_position": _maximum_position,
}


def source_columns(image, labels, names):
    catalog = SourceCatalog(image.astype(float), SegmentationImage(labels))
    return {name: np.asarray(getattr(catalog, name)) for name in names}
