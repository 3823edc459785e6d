"""Shares each pixel's flux among the output's pixels by the exact areas of their overlaps."""

import math

import numpy as np

from ... import _core
from ..._arrays.conversion import asarray
from ..._core import Array
from .grids import Grid, coordinate_grid
from .wcs_maps import PixelMap, Values

_MOST_BEND = 0.02  # of a pixel's extent: how far its centre may be from the mean of its corners
_WIDEST_PART = 32  # in the input's pixels. It bounds the work of one GPU thread


def _corners_of_cells(grid: Grid) -> list[Values]:
    nodes = grid.nodes
    return [nodes[:, :-1, :-1], nodes[:, :-1, 1:], nodes[:, 1:, :-1], nodes[:, 1:, 1:]]


def _extents(grid: Grid) -> Values:
    """How many of the input's pixels one of the output's spans, in each cell."""
    a, b, c, d = _corners_of_cells(grid)
    extents: Values = np.maximum(abs(a - d), abs(b - c)).max(0) / grid.step
    return extents


def _torn(pixel_map: PixelMap, corners: Grid, is_near: Values) -> Values:
    """The pixels that are not `is_near`, or that their corners do not outline, as at a seam or a pole."""
    middles = np.mean([corner[:, is_near] for corner in _corners_of_cells(corners)], axis=0)
    bends = abs(pixel_map(np.array(np.nonzero(is_near), float)) - middles).max(0)
    torn = ~is_near
    torn[is_near] = ~(bends <= _MOST_BEND * _extents(corners)[is_near])
    return torn


def summed_by_overlap(image: Array, pixel_map: PixelMap, shape: tuple[int, ...]) -> Array:
    """For a dense float32 or float64 image. Neither it nor the result is empty."""
    planes, shape_in = image.shape[:-2], image.shape[-2:]
    corners = coordinate_grid(pixel_map, shape_in, (shape[0] + 1, shape[1] + 1), (-0.5, -0.5))
    a, b, c, d = _corners_of_cells(corners)
    low, high = (pick(pick(a, b), pick(c, d)) for pick in (np.minimum, np.maximum))
    is_near = (high[0] > -1) & (high[1] > -1) & (low[0] < shape_in[0]) & (low[1] < shape_in[1])
    torn = None
    if corners.step == 1:  # a coarser grid is smooth throughout
        torn = _torn(pixel_map, corners, is_near)
        is_near = ~torn
    widest, size = _extents(corners)[is_near].max(initial=0), math.prod(shape)
    parts = 1  # along each side of a pixel
    while widest > _WIDEST_PART * parts and size * parts * parts < math.prod(shape_in):
        parts *= 2
    result = _core.allocate((*planes, shape[0], parts, shape[1], parts), image.dtype, image.device)
    _core.run_task(
        "sum_by_overlap",
        result.size,
        image,
        result,
        asarray(corners.nodes, device=image.device),
        None if torn is None else asarray(torn, device=image.device),
        image.dtype == np.float64,
        shape_in,
        shape,
        parts,
        corners.nodes.shape[1:],
        corners.step * parts,
        cost=30 * int(min(widest / parts, _WIDEST_PART) + 2) ** 2,
    )
    return result.reshape(*planes, *shape) if parts == 1 else result.sum((-3, -1))
