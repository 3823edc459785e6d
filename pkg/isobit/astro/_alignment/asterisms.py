"""Proposes matches between two lists of stars, from small groups of the same shape.

Similar triangles vote for the pairs of their vertices (Groth 1986; Valdes et al. 1995). As in astroalign
(Beroiz et al. 2020), a star makes triangles only with its nearest neighbours. A shear changes the shape of a
triangle, but not the ratios of the areas within a group of four, so those serve for an affine transform.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .points import Values, close_pairs, cross, squared_length

_NEIGHBOURS = 5
_LEAST_HEIGHT = 0.04  # of a triangle, in longest sides. A flatter one looks like its mirror image
_LEAST_PLAY, _MOST_PLAY = 0.003, 0.04  # the error of a shape
_LEAST_SIZE = 80.0  # in pixels. A smaller group gets no more play, or it would be like too many
_ROWS_AT_ONCE = 256  # of the table of distances


class Asterisms(NamedTuple):
    stars: Values  # (3 or 4, n) indices, in an order that only the shape decides
    shapes: Values  # (2, n) numbers that the transform keeps
    sizes: Values  # in pixels


def _nearest_neighbours(points: Values, count: int) -> Values:
    """For each point, a row of its own index and those of its `count` nearest neighbours."""
    size, rows = points.shape[1], []
    for first in range(0, size, _ROWS_AT_ONCE):
        squares = squared_length(points[:, first : first + _ROWS_AT_ONCE, None] - points[:, None])
        nearest = np.empty((len(squares), count + 1), np.intp)
        for k in range(count + 1):
            nearest[:, k] = squares.argmin(1)
            squares[np.arange(len(squares)), nearest[:, k]] = np.inf
        rows.append(nearest)
    return np.concatenate(rows)


def _groups(points: Values, depths: Sequence[int], size: int) -> Values:
    """The distinct groups of a star and its neighbours, among the brightest so many for each depth."""
    count, groups = points.shape[1], [np.empty((0, size), np.intp)]
    for depth in sorted({min(depth, count) for depth in depths} - set(range(size))):
        neighbours = min(_NEIGHBOURS, depth - 1)
        choices = [(0, *others) for others in itertools.combinations(range(1, neighbours + 1), size - 1)]
        groups.append(_nearest_neighbours(points[:, :depth], neighbours)[:, choices].reshape(-1, size))
    members = np.sort(np.concatenate(groups), axis=1).T
    distinct = np.unique(np.ravel_multi_index(tuple(members), (max(count, 1),) * size), return_index=True)[1]
    return members[:, distinct]


def triangles(points: Values, depths: Sequence[int]) -> Asterisms:
    """A triangle's shape is the place of its apex, in units of its longest side and on one side of that."""
    stars = _groups(points, depths, 3)
    opposite = squared_length(points[:, stars[[1, 2, 0]]] - points[:, stars[[2, 0, 1]]])
    stars = np.take_along_axis(stars, np.argsort(opposite, axis=0, kind="stable"), 0)
    base, side = (points[:, stars[k]] - points[:, stars[0]] for k in (1, 2))
    square = squared_length(base)
    shapes = np.array([base[0] * side[0] + base[1] * side[1], abs(cross(base, side))]) / square
    good = shapes[1] > _LEAST_HEIGHT
    return Asterisms(stars[:, good], shapes[:, good], np.sqrt(square[good]))


def quadrilaterals(points: Values, depths: Sequence[int]) -> Asterisms:
    """Each star leaves a triangle of the other three. The shape is two of their areas, over the largest."""
    stars = _groups(points, depths, 4)
    a, b, c = (points[:, np.roll(stars, k, axis=0)] for k in (1, 2, 3))
    areas = abs(cross(b - a, c - a))
    order = np.argsort(areas, axis=0, kind="stable")
    stars, areas = np.take_along_axis(stars, order, 0), np.take_along_axis(areas, order, 0)
    good = areas[0] > _LEAST_HEIGHT * areas[3]
    return Asterisms(stars[:, good], areas[[0, 2]][:, good] / areas[3, good], np.sqrt(areas[3, good]))


def proposals(a: Asterisms, b: Asterisms, play: float) -> tuple[Values, Values, Values]:
    """The stars of each list in the asterisms that are alike, and their least votes. The likeliest are first.

    A star may be `play` pixels from its place.
    """
    i, j, squares = close_pairs(a.shapes, b.shapes, min(play / _LEAST_SIZE, _MOST_PLAY))
    allowed = _LEAST_PLAY + play / np.minimum(a.sizes[i], b.sizes[j])
    alike = squares < allowed * allowed
    in_a, in_b = a.stars[:, i[alike]], b.stars[:, j[alike]]
    pairs = in_a * (in_b.max(initial=0) + 1) + in_b
    _, ballots, counts = np.unique(pairs.ravel(), return_inverse=True, return_counts=True)
    votes = counts[ballots].reshape(pairs.shape)
    order = np.lexsort((squares[alike], -votes.sum(0), -votes.min(0)))
    return in_a[:, order], in_b[:, order], votes.min(0)[order]
