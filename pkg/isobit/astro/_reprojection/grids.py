"""Tabulates a map between pixels on a grid that is just fine enough for bilinear interpolation.

The grid's step is halved until every cell is settled. Only the cells that are not yet settled are given to
astropy. A seam, a pole or the edge of the sky never settles, and brings the step down to one pixel.
"""

import math
from typing import NamedTuple

import numpy as np

from .wcs_maps import PixelMap, Values

_LONGEST_STEP = 256
_CELLS_AT_ONCE = 1 << 14
_TOLERANCE = 0.003  # in the smaller of the two kinds of pixel, for twice the final step
_OUTSIDE_TOLERANCE = 0.05  # of a cell's distance from the input, since it only has to stay outside
_QUANTUM = 2.0**-24  # rounding to this drops astropy's rounding errors, so that equal pixels line up exactly


class Grid(NamedTuple):
    """`nodes[:, i, j]` is the input's (y, x) at the output's `origin + step * (i, j)`, or NaN."""

    nodes: Values
    step: int


def halved(nodes: Values) -> Values:
    """With bilinear nodes halfway between these."""
    fine = np.empty((2, 2 * nodes.shape[1] - 1, 2 * nodes.shape[2] - 1))
    fine[:, ::2, ::2] = nodes
    fine[:, ::2, 1::2] = (nodes[:, :, :-1] + nodes[:, :, 1:]) / 2
    fine[:, 1::2] = (fine[:, :-1:2] + fine[:, 2::2]) / 2
    return fine


@np.errstate(all="ignore")
def _excess(pixel_map: PixelMap, exact: Values, guessed: Values, step: int, shape: tuple[int, ...]) -> Values:
    """Each cell's error over what is allowed, from (2, 9, cells) probes. NaN or inf if that is unknown."""
    low, high = exact.min(1), exact.max(1)
    outside = np.maximum(low - np.array(shape)[:, None], -1 - high).max(0).clip(0)
    allowed = _TOLERANCE * np.minimum((high - low).min(0) / step, 1) + _OUTSIDE_TOLERANCE * outside
    spacing_in, spacing_out = pixel_map.table_spacings
    skips_entries = ((high - low).max(0) > spacing_in) | (step > spacing_out)
    return np.where(skips_entries & (outside < 1), math.inf, abs(exact - guessed).max((0, 1)) / allowed)


def coordinate_grid(
    pixel_map: PixelMap,
    shape_in: tuple[int, ...],
    shape_out: tuple[int, ...],
    origin: tuple[float, float] = (0, 0),
) -> Grid:
    """A grid that covers `shape_out` pixels of the output from `origin` on, such as a strip of rows.

    Between its nodes it is within 0.01 pixel of the map inside the input, and outside wherever the map is.
    """

    def evaluate(indices: Values) -> Values:
        return pixel_map(indices * step + np.array(origin, float)[:, None])

    def counts() -> list[int]:
        return [max(-(-(n - 1) // step), 1) + 1 for n in shape_out]

    step = min(_LONGEST_STEP, 1 << max(max(shape_out).bit_length() - 3, 0))
    nodes = evaluate(np.indices(counts()).reshape(2, -1)).reshape(2, *counts())
    cells = np.indices([n - 1 for n in counts()]).reshape(2, -1)
    was_close = np.zeros(cells.shape[1], bool)
    while step > 1 and cells.size:
        coarse, nodes, step = nodes, halved(nodes), step // 2
        is_new = np.zeros(nodes.shape[1:], bool)
        for down, across in (0, 1), (1, 0), (1, 1), (1, 2), (2, 1):
            is_new[2 * cells[0] + down, 2 * cells[1] + across] = True
        nodes[:, is_new] = evaluate(np.array(np.nonzero(is_new)))
        if step > 1:
            guesses, batches = halved(coarse), np.array_split(cells, cells.shape[1] // _CELLS_AT_ONCE + 1, 1)
            probes = (2 * batch[:, None] + np.indices((3, 3)).reshape(2, 9, 1) for batch in batches)
            excess = np.concatenate(
                [_excess(pixel_map, nodes[:, y, x], guesses[:, y, x], 2 * step, shape_in) for y, x in probes]
            )
            # A cubic is exact halfway if the cell is centred on it, but not at two sizes in a row.
            is_open = ~(was_close & (excess <= 1))
            cells = (2 * cells[:, None, is_open] + np.indices((2, 2)).reshape(2, 4, 1)).reshape(2, -1)
            needed = (cells + 1 < np.array(counts())[:, None]).all(0)
            cells, was_close = cells[:, needed], np.tile(excess[is_open] <= 8, 4)[needed]
        nodes = nodes[:, : counts()[0], : counts()[1]]
    return Grid(np.rint(nodes / _QUANTUM) * _QUANTUM, step)
