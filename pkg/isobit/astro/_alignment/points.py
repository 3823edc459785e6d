"""Sums, medians and neighbours of short lists on the host."""

from typing import Any, TypeAlias

import numpy as np

Values: TypeAlias = np.ndarray[Any, Any]

_MOST_NEIGHBOURS = 32  # in one row of cells. A lattice has thousands of equal triangles


def total(terms: Values) -> Any:
    """The sum along the last axis, in order."""
    return np.cumsum(terms, axis=-1)[..., -1]


def middle(values: Values) -> float:
    """The upper median."""
    return float(np.partition(values, values.size // 2)[values.size // 2])


def squared_length(vectors: Values) -> Values:
    squares: Values = vectors[0] * vectors[0] + vectors[1] * vectors[1]
    return squares


def cross(a: Values, b: Values) -> Values:
    area: Values = a[0] * b[1] - a[1] * b[0]
    return area


def inside(points: Values, box: Values) -> Values:
    """Which points are in a box, whose columns are its least and its greatest corner."""
    within: Values = np.logical_and(*((points >= box[:, :1]) & (points <= box[:, 1:])))
    return within


def close_pairs(a: Values, b: Values, radius: float) -> tuple[Values, Values, Values]:
    """The indices of the points of `a` and `b` that are within `radius`, and their squared distances.

    `b` is sorted into rows that are `radius` high, and by x within a row, so each point searches three runs.
    """
    if not b.size:
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    origin = b.min(1, keepdims=True)
    pitch = b[1].max() - origin[1, 0] + 3 * radius
    a_keys, b_keys = (np.floor(y / radius) * pitch + x for y, x in (a - origin, b - origin))
    a_order, b_order = np.argsort(a_keys, kind="stable"), np.argsort(b_keys, kind="stable")
    centres, b_keys = (a_keys[a_order] + np.array([[-pitch], [0], [pitch]])).ravel(), b_keys[b_order]
    starts = np.searchsorted(b_keys, centres - radius)
    counts = np.minimum(np.searchsorted(b_keys, centres + radius, "right") - starts, _MOST_NEIGHBOURS)
    i = np.repeat(np.tile(a_order, 3), counts)
    j = b_order[np.arange(i.size) + np.repeat(starts + counts - np.cumsum(counts), counts)]
    squares = squared_length(a.take(i, 1) - b.take(j, 1))
    near = squares <= radius * radius
    return i[near], j[near], squares[near]


def nearest_pairs(a: Values, b: Values, radius: float) -> tuple[Values, Values, Values]:
    """Those of `close_pairs` in which each point is the other's nearest, in the order of `a`."""
    i, j, squares = close_pairs(a, b, radius)
    order = np.argsort(squares, kind="stable")
    best_of_a, best_of_b = (order[np.unique(index[order], return_index=True)[1]] for index in (i, j))
    is_best_of_b = np.zeros(i.size, bool)
    is_best_of_b[best_of_b] = True
    mutual = best_of_a[is_best_of_b[best_of_a]]
    return i[mutual], j[mutual], squares[mutual]
