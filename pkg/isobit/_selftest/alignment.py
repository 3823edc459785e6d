"""The self-test's cases for matching stars, and for sums by overlap."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import isobit as ib
from isobit.astro._reprojection.flux import summed_by_overlap
from isobit.astro._reprojection.wcs_maps import PixelMap

from . import inputs
from .case import Case
from .inputs import Host

SIDE = 96
STARS = 8 + np.indices((4, 4)).reshape(2, -1) * 22 + inputs.below(96, 32).reshape(2, -1) / 8
MATRIX, OFFSET = np.array([[0.0, -1], [1, 0]]), np.array([95.25, 1.625])
RESULT_SHAPE = (11, 13)


def star_field(stars: Host) -> Host:
    """Moffat profiles, which need no libm."""
    y, x = np.indices((SIDE, SIDE))
    light = inputs.ordinary("float64", SIDE * SIDE).reshape(SIDE, SIDE)
    for k, (row, column) in enumerate(stars.T):
        root = 1 + ((y - row) * (y - row) + (x - column) * (x - column)) / 8
        light = light + 500 * (k + 4) / (root * root * root)
    return light.astype(np.float32)


def frames() -> tuple[Host, Host]:
    return star_field(STARS), star_field(np.array([-STARS[1], STARS[0]]) + OFFSET[:, None])


def transform(xp: Any, reference: Any, moving: Any) -> tuple[Any, ...]:
    found = xp.astro.find_transform(reference, moving)
    return xp.asarray(found.matrix), xp.asarray(found.offset)


class Skew(PixelMap):
    """Stands in for two WCS, since astropy may be absent and its last bits depend on the machine."""

    def __init__(self) -> None:
        self.table_spacings = math.inf, math.inf

    def __call__(self, pixels: Host) -> Host:
        y, x = pixels
        return np.array([1.25 * y + 0.375 * x + 0.3125, 1.5 * x - 0.5 * y + 3])


def overlaps(xp: Any, image: Any) -> Any:
    return (summed_by_overlap if xp is ib else xp.summed_by_overlap)(image, Skew(), RESULT_SHAPE)


def cases() -> Iterator[Case]:
    yield Case("find_transform", "float32", transform, frames())
    yield Case("sums by overlap", "float64", overlaps, (inputs.ordinary("float64", 360).reshape(18, 20),))
