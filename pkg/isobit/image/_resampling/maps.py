"""The sources of coordinates: csrc/math/image/resampling/maps.h in Python."""

import dataclasses
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ... import _core
from ..._arrays.conversion import ascontiguousarray
from ..._core import Array
from .sampling import fixed_point

FARTHEST = 2**_core.IB_FARTHEST_BITS
Extent = tuple[Fraction | float, Fraction | float]  # the least and the greatest coordinate along an axis

_ROUNDING = Fraction(1, 2**49)  # of a float64 coordinate, relative to the terms that it was made from
_WIDEST_TOLERANCE = Fraction(1, 2**25)  # what float32 images have anyway


def tolerance_for(size: Fraction | int) -> Fraction:
    """How near to a pixel's centre or border a coordinate counts as on it."""
    return min(_ROUNDING * size, _WIDEST_TOLERANCE)


@dataclasses.dataclass(frozen=True)
class AffineMap:
    """Takes a pixel of the result to `matrix @ pixel + offset`, in exact arithmetic."""

    matrix: Sequence[Sequence[Fraction | int]]
    offset: Sequence[Fraction | int]
    shape: tuple[int, ...]

    @classmethod
    def diagonal(
        cls, scales: Sequence[Fraction | int], offset: Sequence[Fraction | int], shape: tuple[int, ...]
    ) -> "AffineMap":
        return cls(
            [[scale * (k == axis) for k in range(len(scales))] for axis, scale in enumerate(scales)],
            offset,
            shape,
        )

    def after_planes(self, planes: tuple[int, ...]) -> "AffineMap":
        """The same map, behind axes of these lengths that it leaves alone."""
        count, zeros = len(planes) + len(self.shape), [0] * len(planes)
        kept = [[int(k == axis) for k in range(count)] for axis in range(len(planes))]
        return AffineMap(
            [*kept, *([*zeros, *row] for row in self.matrix)], [*zeros, *self.offset], planes + self.shape
        )

    def extents(self) -> list[Extent]:
        extents: list[Extent] = []
        for row, offset in zip(self.matrix, self.offset, strict=True):
            spans = [step * (length - 1) for step, length in zip(row, self.shape, strict=True)]
            least, most = sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans)
            extents.append((offset + least, offset + most))
        return extents

    def tolerance(self, image_shape: Sequence[int]) -> Fraction:
        return tolerance_for(max(*image_shape, *self.shape))

    def fields(self) -> tuple[Any, ...]:
        """An ib_coordinate_map."""
        added = [0] if len(self.shape) == 1 else []
        shape = (1,) * len(added) + self.shape
        numbers = [
            x for row, offset in zip(self.matrix, self.offset, strict=True) for x in (*added, *row, offset)
        ]
        words = [word for number in numbers for word in fixed_point(number)]
        return _core.IB_MAP_AFFINE, None, (), (), len(shape), shape, words


def _extents_of(coordinates: Array) -> list[Extent]:
    axes = tuple(range(1, coordinates.ndim))
    return list(zip(coordinates.min(axes).tolist(), coordinates.max(axes).tolist(), strict=True))


@dataclasses.dataclass(frozen=True)
class ArrayMap:
    """Takes a pixel of the result to `coordinates[:, *pixel]`."""

    coordinates: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.coordinates.shape[1:]

    def extents(self) -> list[Extent]:
        return _extents_of(self.coordinates)

    def tolerance(self, image_shape: Sequence[int]) -> Fraction:
        return tolerance_for(max(image_shape))

    def fields(self) -> tuple[Any, ...]:
        is_narrow = self.coordinates.dtype in (np.float16, np.float32)
        coordinates = ascontiguousarray(self.coordinates, np.float32 if is_narrow else np.float64)
        return _core.IB_MAP_FLOAT32 if is_narrow else _core.IB_MAP_FLOAT64, coordinates, (), (), 0, (), ()


@dataclasses.dataclass(frozen=True)
class GridMap:
    """Takes pixel (i * steps[0], j * steps[1]) to `nodes[:, i, j]`, and is bilinear between those."""

    nodes: Array
    steps: tuple[int, int]
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        needed = [-((1 - length) // step) + 1 for length, step in zip(self.shape, self.steps, strict=True)]
        has_shape = self.nodes.ndim == 3 and len(self.nodes) == 2 and min(self.steps) > 0
        if not has_shape or any(have < need for have, need in zip(self.nodes.shape[1:], needed, strict=True)):
            raise ValueError(
                f"nodes of shape {self.nodes.shape}, {self.steps} apart, do not span {self.shape}"
            )

    def extents(self) -> list[Extent]:
        return _extents_of(self.nodes)

    def tolerance(self, image_shape: Sequence[int]) -> Fraction:
        return _WIDEST_TOLERANCE  # a round trip through the sky leaves far more than a rounding error

    def fields(self) -> tuple[Any, ...]:
        shares = _core.call_in_ieee_mode(lambda: [1 / step for step in self.steps])
        nodes = ascontiguousarray(self.nodes, np.float64)
        return _core.IB_MAP_GRID, nodes, (*nodes.shape[1:], *self.steps), shares, 0, (), ()


CoordinateMap = AffineMap | ArrayMap | GridMap


def overshoot(extents: Sequence[Extent], image_shape: Sequence[int]) -> Fraction | float:
    """How far the coordinates pass the outer pixels' centres. It is infinite if one is unknown."""
    if not all(least > -FARTHEST and most < FARTHEST for least, most in extents):
        return math.inf
    return max(
        max(-least, most - (length - 1), 0)
        for (least, most), length in zip(extents, image_shape, strict=True)
    )
