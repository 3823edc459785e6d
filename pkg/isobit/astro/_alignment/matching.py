"""Pairs the stars of two frames: grows each proposed match over the field, and tests it against chance."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .asterisms import proposals, quadrilaterals, triangles
from .fitting import Degenerate, Fit, Model, fitted
from .points import Values, close_pairs, inside, middle, nearest_pairs, squared_length
from .stars import Stars

# The brightest stars nearly always do. Fainter ones serve small overlaps, and lists that are in no order.
_DEPTHS = ((10, 20, 40, 80), (160, 320, 640, 1280, 3000))
_MOST_TRIALS = 20  # for each list of proposals
_MOST_RIVALS = 4
_RIVAL_SHARE = 0.2  # of the pairs
_FALSE_ALARMS = 1e-6  # the expected number of transforms that match unrelated fields as well
_FIRST_REACH, _GROWTH, _MOST_STEPS = 16.0, 8.0, 12  # of the fit's variance, over that of one pair
_CROWD_RADIUS = 8.0  # in match radii: where the stars around a star are counted
_FIXED_RADIUS = 0.3  # in pixels
_NARROW = 0.85  # of the stars' width
_WIDEST_DEFECT = 2.3  # the FWHM of 3 by 3 hot pixels, or of one after demosaicing
_WIDEST_BLEND = 3.0  # of most pairs of those
_ROUGH_VARIANCE = 0.05 * 0.05  # of a position. Hot pixels that meet by chance fit a Gaussian no better
_CENTRED_SHARE = 0.16  # of stars: those within 0.1 pixel of a pixel's centre or border, along both axes


class Match(NamedTuple):
    in_reference: Values
    in_moving: Values
    fit: Fit


class Ambiguous(Exception):
    """Two transforms match the stars."""


def _grown(a: Values, b: Values, i: Values, j: Values, model: Model, radius: float) -> Match:
    """From a few pairs to all. Each step pairs only the stars whose places the fit already predicts well."""
    reach = _FIRST_REACH
    for _ in range(_MOST_STEPS):
        fit = fitted(a[:, i], b[:, j], np.ones(i.size), model)
        near, before = np.flatnonzero(fit.variance(a) < reach), i.size
        i, j, _ = nearest_pairs(fit.apply(a[:, near]), b, radius * max(fit.scale, 1))
        i, reach = near[i], reach * _GROWTH
        if near.size == a.shape[1] and i.size <= before:
            break
    return Match(i, j, fitted(a[:, i], b[:, j], np.ones(i.size), model))


def _is_significant(a: Stars, b: Stars, match: Match, radius: float) -> bool:
    """An a contrario test: whether unrelated fields would hardly give so many pairs under any transform.

    Chance pairs follow Poisson's law. Their rate is that of an even field, or that just around the stars,
    which is higher when one cluster lies on another.
    """
    fit = match.fit
    moved, radius = fit.apply(a.points), radius * max(fit.scale, 1)
    even = int(inside(moved, b.box).sum()) * b.size * math.pi / float(np.prod(b.box[:, 1] - b.box[:, 0]))
    around = int((close_pairs(moved, b.points, _CROWD_RADIUS * radius)[2] > radius * radius).sum())
    rate = max(even, around / ((_CROWD_RADIUS * _CROWD_RADIUS - 1) * radius * radius))
    squares = squared_length(moved[:, match.in_reference] - b.points[:, match.in_moving])
    transforms = math.prod([float(a.size * b.size)] * fit.model)
    for _ in range(6):
        pairs, mean = int((squares <= radius * radius).sum()), rate * radius * radius
        chance = math.prod(mean / k for k in range(1, pairs - fit.model + 1))  # at least the tail
        # Any of the pairs would have given the same transform.
        if pairs > fit.model + 1 and transforms * chance < _FALSE_ALARMS * math.perm(pairs, fit.model):
            return True
        radius /= 2
    return False


def _confirmed(a: Stars, b: Stars, i: Values, j: Values, model: Model, radius: float) -> Iterator[Match]:
    """The significant matches that grow from these proposals."""
    for seeds in zip(i.T, j.T, strict=True):
        try:
            match = _grown(a.points, b.points, *seeds, model, radius)
        except Degenerate:
            continue
        if match.in_reference.size > match.fit.model + 1 and _is_significant(a, b, match, radius):
            yield match


def _search(a: Stars, b: Stars, model: Model, radius: float) -> Match | None:
    for depths in _DEPTHS if max(a.size, b.size) > _DEPTHS[0][-1] else _DEPTHS[:1]:
        for asterisms in (triangles, quadrilaterals) if model == Model.AFFINE else (triangles,):
            i, j, votes = proposals(asterisms(a.points, depths), asterisms(b.points, depths), radius / 2)
            match = next(_confirmed(a, b, i[:, :_MOST_TRIALS], j[:, :_MOST_TRIALS], model, radius), None)
            if match is None:
                continue
            partner = np.full(a.size, -1)
            partner[match.in_reference] = match.in_moving
            others = np.flatnonzero((partner[i] != j).all(0) & (votes > max(votes[0] // 4, 1)))[:_MOST_RIVALS]
            for rival in _confirmed(a, b, i[:, others], j[:, others], model, radius):
                differ = int((partner[rival.in_reference] != rival.in_moving).sum())
                if differ > max(_RIVAL_SHARE * match.in_reference.size, rival.in_reference.size / 2):
                    raise Ambiguous
            return match
    return None


def _are_narrower(stars: Stars, some: Values, others: Values) -> bool:
    return bool(some.size and others.size) and middle(stars.widths[some]) < _NARROW * middle(
        stars.widths[others]
    )


def _defects(stars: Stars, fixed: Values) -> Values:
    """Which of the sources that stay in place are the detector's.

    The narrow ones are, if most are centred on a pixel or its border, if hardly any has a star's shape, or if
    they are among many other peaks that are not stars. Hot pixels that processing has blurred are as wide as
    stars, but far more of them are centred than chance allows, while the frame's real stars lie anywhere.
    """
    halves = 2 * stars.points
    is_centred, is_shapely = (abs(halves - np.rint(halves)) < 0.2).all(0), stars.variances < _ROUGH_VARIANCE
    is_narrow = (stars.widths[fixed] > 0) & (stars.widths[fixed] < _WIDEST_DEFECT)
    narrow = fixed[is_narrow]
    is_defect: Values = is_narrow & (
        stars.is_cluttered
        or 2 * is_centred[narrow].sum() > narrow.size
        or 10 * is_shapely[narrow].sum() < narrow.size
    )
    by_chance = _CENTRED_SHARE * fixed.size
    if (
        is_centred[fixed].sum() > by_chance + 4 * math.sqrt(by_chance)
        and (is_shapely & ~is_centred).sum() >= 5
    ):
        is_defect |= is_centred[fixed] & (stars.widths[fixed] > 0)
    return is_defect


def matched(a: Stars, b: Stars, model: Model, radius: float) -> tuple[Values, Values] | None:
    """The indices of the pairs in each list, or None.

    A source at the same place in both frames may be the detector's, so the others are tried alone first.
    """
    fixed_a, fixed_b, _ = nearest_pairs(a.points, b.points, _FIXED_RADIUS)
    free_a, free_b = np.delete(np.arange(a.size), fixed_a), np.delete(np.arange(b.size), fixed_b)
    is_defect = _defects(a, fixed_a)
    fixed_a, fixed_b = fixed_a[~is_defect], fixed_b[~is_defect]
    match = _search(a.chosen(free_a), b.chosen(free_b), model, radius)
    if match is not None:
        i, j = free_a[match.in_reference], free_b[match.in_moving]
        # Stars stay too, where the frame hardly moves. Narrower sources count only if it may not move at all.
        fixed, fit = a.points[:, fixed_a], match.fit
        scatter = middle(squared_length(fit.apply(a.points[:, i]) - b.points[:, j]))
        reach = 3 * np.sqrt(scatter * fit.variance(fixed))
        if not (_are_narrower(a, fixed_a, i) and _are_narrower(b, fixed_b, j)):
            reach += 2 * _FIXED_RADIUS
        stays = squared_length(fit.apply(fixed) - fixed) < reach * reach
        return np.concatenate([i, fixed_a[stays]]), np.concatenate([j, fixed_b[stays]])
    # The frames may not have moved. Then what stays must be many of the sources, and look like the rest.
    free = min(free_a.size, free_b.size)
    if not fixed_a.size or free > 2 * fixed_a.size:
        return None
    if is_defect.sum() > fixed_a.size and middle(a.widths[fixed_a]) < _WIDEST_BLEND:
        return None
    if free >= 5 and _are_narrower(a, fixed_a, free_a) and _are_narrower(b, fixed_b, free_b):
        return None
    i, j = np.union1d(fixed_a, free_a), np.union1d(fixed_b, free_b)
    match = _search(a.chosen(i), b.chosen(j), model, radius)
    return None if match is None else (i[match.in_reference], j[match.in_moving])
