"""Sums over quadrilaterals, by Sutherland and Hodgman's clipping of each to each pixel."""

import numpy as np


def _clipped(polygon, axis, limit, side):
    kept = []
    for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        before, after = side * (a[axis] - limit), side * (b[axis] - limit)
        if before >= 0:
            kept.append(a)
        if before * after < 0:
            kept.append(a + (b - a) * before / (before - after))
    return kept


def _area(polygon):
    edges = zip(polygon, polygon[1:] + polygon[:1], strict=True)
    return abs(sum(a[0] * b[1] - a[1] * b[0] for a, b in edges)) / 2


def sums(image, pixel_map, shape):
    """NaN where a pixel of the result is not wholly on the image."""
    result = np.full(shape, np.nan)
    for y, x in np.ndindex(shape):
        corners = pixel_map(np.array([[y, y, y + 1, y + 1], [x, x + 1, x + 1, x]]) - 0.5).T + 0.5
        if (corners >= 0).all() and (corners <= image.shape).all():
            first, result[y, x] = corners.min(0).astype(int), 0
            for pixel in first + np.argwhere(np.ones(np.ceil(corners.max(0)).astype(int) - first)):
                polygon = list(corners - pixel)
                for border in (0, 0, 1), (0, 1, -1), (1, 0, 1), (1, 1, -1):
                    polygon = _clipped(polygon, *border)
                result[y, x] += _area(polygon) * image[tuple(pixel)]
    return result
