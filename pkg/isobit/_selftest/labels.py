"""The self-test's cases for labels, distances and detection."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import inputs
from .case import Case, call
from .inputs import Host


def _mask(percent: int, *shape: int) -> Host:
    return inputs.below(100, math.prod(shape)).reshape(shape) < percent


def _label(xp: Any, mask: Any) -> tuple[Any, ...]:
    return xp.image.label(mask)[0], xp.image.label(mask, np.ones((3,) * mask.ndim))[0]


def _sources(xp: Any, image: Any) -> Any:
    return xp.astro.detect_sources(image, 5, 4)[0]


def cases() -> Iterator[Case]:
    image = inputs.sky("float32", 41 * 131).reshape(41, 131)
    distances = call("image.distance_transform_edt", (0.3, 0.7, 1.1), return_indices=True)
    yield Case("label", "bool", _label, (_mask(55, 67, 259),))
    yield Case("label in three axes", "bool", _label, (_mask(15, 7, 11, 70),))
    yield Case("binary_fill_holes", "bool", call("image.binary_fill_holes"), (_mask(45, 41, 131),))
    yield Case("distance_transform_edt", "bool", distances, (_mask(99, 7, 19, 37),))
    yield Case("detect_sources", "float32", _sources, (image,))
    yield Case("find_peaks", "float32", call("astro.find_peaks", 5), (image,))
