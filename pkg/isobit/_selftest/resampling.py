"""The self-test's cases for resampling."""

from collections.abc import Iterator
from typing import Any

from . import inputs
from .case import Case

SHAPE = (37, 83)


def _warps(xp: Any, image: Any, points: Any) -> tuple[Any, ...]:
    return (
        xp.image.rotate(image, 11, order=1),
        xp.image.rotate(image, -50, order=3, mode="mirror"),
        xp.image.map_coordinates(image, points, order=0, mode="reflect"),
        xp.image.map_coordinates(image, points, order="lanczos3"),
        xp.image.zoom(image, (1.5, 0.7), order=3, mode="grid-wrap", grid_mode=True),
    )


def cases() -> Iterator[Case]:
    points = 2 * inputs.ordinary("float64", 2 * 301, 1).reshape(2, -1) + 25
    for dtype in ("float32", "float64"):
        image = inputs.ordinary(dtype, SHAPE[0] * SHAPE[1]).reshape(SHAPE)
        yield Case("resampling", dtype, _warps, (image, points))
