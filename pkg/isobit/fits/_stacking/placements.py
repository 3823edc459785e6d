"""Where the first frame's pixels lie in another frame.

Coordinates are rounded to so few bits that moving their origin is exact. A pixel is therefore resampled to
the same bits from any box that holds its taps.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._arrays.conversion import asarray
from ...astro._alignment.points import Values
from ...astro._reprojection.grids import coordinate_grid, halved
from ...astro._reprojection.wcs_maps import PixelMap
from ...image._resampling.maps import AffineMap, GridMap
from .._boxes import Box

_AFFINE_BITS, _GRID_BITS = 30, 16
LONGEST_STEP = 16  # of a grid. A box is resampled from the node before it


def _on_the_lattice(coordinates: Values) -> Values:
    rounded: Values = np.rint(coordinates * 2**_GRID_BITS) / 2**_GRID_BITS
    return rounded


class Affine(NamedTuple):
    matrix: list[list[Fraction]]
    offset: list[Fraction]

    @classmethod
    def rounded(cls, matrix: Any, offset: Any) -> "Affine":
        def exact(numbers: Any) -> list[Fraction]:
            return [Fraction(round(float(x) * 2**_AFFINE_BITS), 2**_AFFINE_BITS) for x in numbers]

        return cls([exact(row) for row in matrix], exact(offset))

    @property
    def area(self) -> float:
        """Of a pixel of the first frame, in this frame's pixels."""
        (a, b), (c, d) = self.matrix
        return float(abs(a * d - b * c))

    def positions(self, points: Values) -> Values:
        rows = zip(self.matrix, self.offset, strict=True)
        return np.array([float(a) * points[0] + float(b) * points[1] + float(c) for (a, b), c in rows])

    def widened(self, box: Box) -> Box:
        return box

    def _from(self, box: Box, origin: tuple[int, ...]) -> AffineMap:
        rows = zip(self.matrix, self.offset, origin, strict=True)
        offset = [a * box[0].start + b * box[1].start + c - start for (a, b), c, start in rows]
        return AffineMap(self.matrix, offset, tuple(map(len, box)))

    def extents(self, box: Box) -> list[tuple[Any, Any]]:
        return self._from(box, (0, 0)).extents()

    def mapping(self, box: Box, source: Box, device: str) -> AffineMap:
        return self._from(box, tuple(axis.start for axis in source))

    def sparse_mapping(self, shape: tuple[int, ...], stride: int, device: str) -> AffineMap:
        return AffineMap([[stride * x for x in row] for row in self.matrix], self.offset, shape)


class Gridded(NamedTuple):
    pixel_map: PixelMap
    nodes: Values
    step: int
    area: float

    @classmethod
    def tabulated(cls, pixel_map: PixelMap, shape_in: tuple[int, ...], shape: tuple[int, ...]) -> "Gridded":
        nodes, step = coordinate_grid(pixel_map, shape_in, shape)
        areas = [
            abs(a * d - b * c)
            for (a, b), (c, d) in (wcs.pixel_scale_matrix for wcs in (pixel_map.wcs_out, pixel_map.wcs_in))
        ]
        return cls(pixel_map, nodes, step, float(areas[0] / areas[1]))

    def positions(self, points: Values) -> Values:
        return _on_the_lattice(self.pixel_map(points))

    def widened(self, box: Box) -> Box:
        """So that it starts on a node."""
        step = min(self.step, LONGEST_STEP)
        return tuple(range(axis.start - axis.start % step, axis.stop) for axis in box)

    def _nodes_of(self, box: Box) -> tuple[Values, int]:
        """For a box from `widened`. A node's bits do not depend on the box."""

        def around(nodes: Values, step: int, origin: list[int]) -> Values:
            spans = zip(box, origin, strict=True)
            return nodes[:, *(slice((a.start - o) // step, -((o - a[-1]) // step) + 1) for a, o in spans)]

        nodes, step = around(self.nodes, self.step, [0, 0]), self.step
        while step > LONGEST_STEP:
            nodes, step = halved(nodes), step // 2
        nodes = around(nodes, step, [axis.start - axis.start % self.step for axis in box])
        return _on_the_lattice(nodes), step

    def extents(self, box: Box) -> list[tuple[Any, Any]]:
        known = (axis[np.isfinite(axis)] for axis in self._nodes_of(box)[0])
        return [(axis.min(), axis.max()) if axis.size else (0, 0) for axis in known]

    def mapping(self, box: Box, source: Box, device: str) -> GridMap:
        nodes, step = self._nodes_of(box)
        nodes = nodes - np.array([axis.start for axis in source])[:, None, None]
        return GridMap(asarray(nodes, device=device), (step, step), tuple(map(len, box)))

    def sparse_mapping(self, shape: tuple[int, ...], stride: int, device: str) -> GridMap:
        skip, step = max(stride // self.step, 1), max(self.step // stride, 1)
        return GridMap(asarray(self.nodes[:, ::skip, ::skip], device=device), (step, step), shape)


Placement: TypeAlias = Affine | Gridded


def source_box(placement: Placement, box: Box, shape: tuple[int, ...], reach: int) -> Box:
    """The part of a frame of this shape that holds a box's taps, and those that its edges mirror."""
    spans = []
    for (least, most), length in zip(placement.extents(box), shape, strict=True):
        first, last = (min(max(math.floor(x), 0), length - 1) for x in (least, most))
        spans.append(range(max(first - reach, 0), min(last + reach + 1, length)))
    return tuple(spans)


def offset_and_rotation(placement: Placement, shape: tuple[int, ...]) -> tuple[tuple[float, float], float]:
    centre = (np.array(shape, float)[:, None] - 1) / 2
    (y, next_y), (x, next_x) = placement.positions(centre + np.array([[0, 0], [0, 8]])).tolist()
    offset = y - float(centre[0, 0]), x - float(centre[1, 0])
    return offset, math.degrees(math.atan2(next_y - y, next_x - x))
