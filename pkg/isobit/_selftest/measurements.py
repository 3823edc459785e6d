"""The self-test's cases for statistics by label and for catalogues."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import inputs
from .case import Case

SHAPE = (31, 47)
INDEX = [5, 0, 2, 1, 3]
STATISTICS = ("sum_labels", "mean", "variance", "median", "minimum", "maximum_position")
COLUMNS = (
    "x_centroid",
    "y_centroid",
    "bbox_xmax",
    "area",
    "segment_flux",
    "max_value",
    "fwhm",
    "orientation",
)


def _statistics(xp: Any, image: Any, labels: Any) -> tuple[Any, ...]:
    return tuple(getattr(xp.image, name)(image, labels, INDEX) for name in STATISTICS)


def _catalog(xp: Any, image: Any, labels: Any) -> tuple[Any, ...]:
    catalog = xp.astro.source_catalog(image, labels)
    return tuple(catalog[name] for name in COLUMNS)


def cases() -> Iterator[Case]:
    size = SHAPE[0] * SHAPE[1]
    labels = np.repeat(inputs.below(6, size), 1 + inputs.below(7, size, 1))[:size].reshape(SHAPE)
    noise = inputs.ordinary("float32", size).reshape(SHAPE)
    yield Case("statistics by label", "float32", _statistics, (noise, labels))
    # Four huge pixels of one label cancel, which takes its sum to the superaccumulators.
    wide = inputs.spread(200, size).reshape(SHAPE)
    wide.flat[np.flatnonzero(labels == 2)[[0, 1, -2, -1]]] = 2.0**400, 2.0**300, -(2.0**300), -(2.0**400)
    yield Case("statistics by label", "float64", _statistics, (wide, labels))
    yield Case("source_catalog", "float32", _catalog, (noise, labels))
