"""Tests an offset on the frames' sources: the peaks and dips of the smoothed images, stars or not.

A correlation has a highest point whatever the frames show. The sources tell whether the frames agree there,
whether they agree everywhere, and whether it is the sky that agrees. Positions and offsets are complex
numbers, y + x j. A twist is a small rotation and change of scale, as one complex number.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arrays.broadcasting import broadcast_shapes
from .._arrays.creation import arange, zeros
from .._arrays.joining import concatenate, stack
from .._core import Array, Trace
from .._indexing.coordinates import flatnonzero
from .._reductions.extremes import argmin
from .._sorting.sorts import argsort, picked
from .._statistics.bin_counts import totals
from .._tracing.fusion import fuse
from ._frame_cleaning import blurred, boxes_of, data_median

_MOST_SOURCES = 512
_LENGTHS = [2**k for k in range(1, _MOST_SOURCES.bit_length())]  # of lists of the strongest sources
_MAD_TO_STD = 1.4826
_LEAST_NOISE = 0.003  # of the peak, for a frame without noise
_CLEAR = 6  # times the noise: a source that noise did not make
_LEAST_COVERAGE = 0.9  # of the smoothing, by data. An edge pushes the peaks that are nearer to it
_LEAST_ROUNDNESS = 0.1  # the lesser curvature over the sum of both. A ridge has no place along itself
_RADIUS = 1.5  # in blurs: two sources that are nearer than this are a pair
_RADII = (0.25, 0.5, 1.0, 5.0)  # in those radii. Pairs in the last ring show how crowded the field is
_LEAST_ERROR = 0.03  # of a place, in blurs
_TRIAL_STEPS = 12  # of rotation or scale each way. One moves the frame's corner by a radius
_LONGEST_STEP = 0.015  # a large change of scale would bring many sources to one


def _rows(
    formula: Callable[..., tuple[Any, ...]], *operands: Array | float, dtype: Any = np.float64
) -> Array:
    """The results of an elementwise formula as the rows of one array, in one pass."""
    trace, arrays = Trace("register"), [x for x in operands if isinstance(x, Array)]
    values = formula(*(trace.value(x, "image", dtype) for x in operands))
    table = _core.allocate((len(values), *broadcast_shapes(*(x.shape for x in arrays))), dtype, trace.device)
    trace.store_all(tuple(trace.value(value, "image", dtype) for value in values), tuple(table))
    return table


class Sources(NamedTuple):
    """The sources of one frame at one blur, the strongest first.

    A source's strength is its height, negative for a dip, and less for a plateau. Its variance is that of its
    position along each axis.
    """

    table: Array  # with the rows y, x, strength and variance
    image: Array  # the smoothed frame, with NaN where it has too little data
    peak: float  # the largest magnitude in that image
    scatter: float  # of that image on the scale of the blur, which in a crowded field is mostly signal
    noise: float  # of that image, were its noise white
    blur: float

    @property
    def size(self) -> int:
        return self.table.shape[1]

    @property
    def radius(self) -> float:
        return _RADIUS * self.blur

    def strongest(self, count: int) -> "Sources":
        return self._replace(table=self.table[:, :count])

    def chosen(self, places: Array) -> "Sources":
        return self._replace(table=picked(self.table, places))


def _extremum(blur: Array, row: Array, column: Array, *pixels: Array) -> tuple[Array, ...]:
    """The place, strength and lesser curvature of the quadric through 3 by 3 pixels, and its Laplacian."""
    nw, n, ne, w, centre, e, sw, s, se = pixels
    yy, xx, xy = n + s - 2 * centre, w + e - 2 * centre, (nw + se - ne - sw) / 4
    dy, dx, sign = (s - n) / 2, (e - w) / 2, u.sign(centre)
    curvature = -sign * (yy + xx) / 2 - u.sqrt((yy - xx) * (yy - xx) / 4 + xy * xy)
    is_source = curvature > _LEAST_ROUNDNESS * abs(yy + xx)
    for k, neighbour in enumerate(pixels[:4] + pixels[5:]):
        step = sign * (centre - neighbour)
        is_source = is_source & (step > 0 if k < 4 else step >= 0)  # one of two equal pixels is the peak
    strength = u.where(is_source, sign * u.minimum(abs(centre), 4 * blur * blur * curvature), 0)
    determinant = u.maximum(yy * xx - xy * xy, 1e-30)
    y, x = (xy * dx - xx * dy) / determinant, (xy * dy - yy * dx) / determinant
    return row + y.clip(-1, 1), column + x.clip(-1, 1), strength, curvature, abs(yy + xx)


@fuse
def _covered(image: Array, coverage: Array, most: Array) -> Array:
    return u.where(coverage > _LEAST_COVERAGE * most, image, math.nan)


@fuse
def _roughness(nw: Array, ne: Array, sw: Array, se: Array) -> Array:
    """The magnitude of white noise, with hardly any of a smooth signal."""
    return abs(nw + se - ne - sw) / 2


def find_sources(frame: Array, blur: float) -> Sources:
    image, coverage = blurred(frame, blur)
    image = _covered(image, coverage, coverage.max())
    rows, columns = (arange(1, n - 1, dtype=np.float32, device=frame.device) for n in frame.shape)
    fields = _rows(_extremum, blur, rows[:, None], columns, *boxes_of(image), dtype=np.float32).reshape(5, -1)
    places = flatnonzero(fields[2])
    places = picked(places, argsort(-abs(picked(fields[2], places)), stable=True)[:_MOST_SOURCES])
    roughness = _roughness(frame[:-1, :-1], frame[:-1, 1:], frame[1:, :-1], frame[1:, 1:])
    levels = stack([u.fmax.reduce(abs(image), None), data_median(fields[4]), data_median(roughness)])
    peak, laplacian, white = levels.tolist()
    # What smoothing leaves of white noise, from the median magnitudes of its Laplacian and of the pixels.
    scatter = _MAD_TO_STD * laplacian * blur**2 / math.sqrt(2) + _LEAST_NOISE * peak
    noise = _MAD_TO_STD * white / (2 * math.sqrt(math.pi) * blur) + _LEAST_NOISE * peak
    slope, least = min(scatter, 2 * noise) / (math.sqrt(2) * blur), _LEAST_ERROR * blur
    table = _rows(
        lambda y, x, strength, curvature: (y, x, strength, u.square(slope / curvature) + least**2),
        *picked(fields[:4], places),
    )
    return Sources(table, image, peak, scatter, noise, blur)


class Motion(NamedTuple):
    """A source at z in the reference lies at z - offset - twist (z - pivot) in the other frame."""

    offset: complex
    pivot: complex = 0j
    twist: complex = 0j  # the change of scale, and as the imaginary part the angle
    offset_error: float = math.inf
    twist_error: float = math.inf


@fuse
def _squared_distance(*operands: Any) -> Any:
    ay, ax, a_strength, by, bx, b_strength, offset_y, offset_x, pivot_y, pivot_x, scale, angle = operands
    y, x = ay - pivot_y, ax - pivot_x
    dy, dx = ay - by - offset_y - (scale * y - angle * x), ax - bx - offset_x - (scale * x + angle * y)
    return u.where(a_strength * b_strength > 0, dy * dy + dx * dx, 1e30)  # a peak is far from every dip


def _distances(a: Sources, b: Sources, motion: Motion, *twists: Array) -> Array:
    """Squared, from where each source of `a` has moved to each of `b`. `twists` replace those of `motion`."""
    parts = [float(part) for z in motion[:3] for part in (z.real, z.imag)]
    distances: Array = _squared_distance(
        *a.table[:3, :, None], *b.table[:3], *parts[:4], *(twists or parts[4:])
    )
    return distances


@fuse
def _stays(distance: Array, radius: float, *rows: Array) -> Array:
    a_strength, a_variance, b_strength, b_variance = rows
    is_alike = abs(u.log(abs(a_strength / b_strength))) < 1  # a star may land on a peak of the noise
    return is_alike & (distance < u.minimum(12 * (a_variance + b_variance), radius**2))


def without_fixed(a: Sources, b: Sources) -> tuple[Sources, Sources]:
    """The sources of each frame that are not at the same place in the other."""
    stays = _stays(_distances(a, b, Motion(0j)), a.radius, *a.table[2:, :, None], *b.table[2:])
    return a.chosen(flatnonzero(~stays.any(1))), b.chosen(flatnonzero(~stays.any(0)))


def precise(sources: Sources, distance: float) -> Sources:
    """The sources whose positions are precise enough that a move of this distance would show."""
    return sources.chosen(flatnonzero(sources.table[3] < distance**2 / 60))


def brightest(sources: Sources) -> Sources:
    """The peaks that are too high to be the middle of a dust ring, or the rim of a shadow."""
    return sources.chosen(flatnonzero(sources.table[2] > max(sources.peak / 3, _CLEAR * sources.scatter)))


def _pair_weight(apart: Array, reach: Array, variance: Array, other_variance: Array) -> tuple[Array, Array]:
    """How surely two sources are a pair, by Tukey's biweight, and their weight in a fit."""
    belief = u.square(u.maximum(1 - apart / (reach * reach), 0))
    return belief, belief / (variance + other_variance)


def _pair_terms(belief: Array, weight: Array, y: Array, x: Array, *other: Array) -> tuple[Array, ...]:
    """What a pair adds to the normal equations."""
    dy, dx = y - other[0], x - other[1]
    terms = y, x, dy, dx, y * dy + x * dx, y * dx - x * dy, y * y + x * x, dy * dy + dx * dx
    return belief, weight, *(weight * term for term in terms)


def _nearest_pairs(a: Sources, b: Sources, motion: Motion) -> Array:
    """The terms of each source of `a` and the nearest of `b`."""
    distances = _distances(a, b, motion)
    partners = picked(b.table, argmin(distances, 1))
    y, x, _, variance = a.table
    other_y, other_x, _, other_variance = partners
    belief, weight = _rows(_pair_weight, distances.min(1), 1.5 * a.radius, variance, other_variance)
    return _rows(_pair_terms, belief, weight, y, x, other_y, other_x)


def fitted(a: Sources, b: Sources, motion: Motion, twists: bool) -> Motion:
    """Improved by weighted least squares on the nearest pairs (iterative closest point)."""
    for _ in range(2):
        pairs, total, *sums, zz, dd = _nearest_pairs(a, b, motion).sum(1).tolist()
        if not total > 0:
            return Motion(motion.offset)
        pivot, offset, zd = (complex(*sums[k : k + 2]) / total for k in (0, 2, 4))
        spread = zz / total - abs(pivot) ** 2 if twists else 0
        twist = (zd - pivot.conjugate() * offset) / spread if spread > a.radius**2 else 0j
        misfit = max(dd - total * (abs(offset) ** 2 + abs(twist) ** 2 * spread), 0)
        # The scatter of many pairs overrules their estimated variances.
        variance = (misfit + 2) / (max(2 * pairs - (4 if twists else 2), 0) + 2) / total
        twist_error = math.sqrt(variance / spread) if spread > a.radius**2 else math.inf
        motion = Motion(offset, pivot, twist, math.sqrt(variance), twist_error)
    return motion


@fuse
def _closeness(distance: Array, radius: float) -> Array:
    return u.maximum(1 - distance / radius**2, 0)


def twisted(a: Sources, b: Sources, motion: Motion) -> Motion:
    """With the rotation and scale that fit best. The sources near a pivot match under any small one."""
    step, count = min(2 * a.radius / math.hypot(*a.image.shape), _LONGEST_STEP), 2 * _TRIAL_STEPS + 1
    steps = arange(-_TRIAL_STEPS, _TRIAL_STEPS + 1, dtype=np.float64, device=a.image.device) * step
    trials = zeros((2, 2 * count, 1, 1), device=a.image.device)  # of the scale alone, and then of the angle
    trials[0, :count, 0, 0] = trials[1, count:, 0, 0] = steps
    distances = _distances(a.strongest(_MOST_SOURCES // 2), b.strongest(_MOST_SOURCES // 2), motion, *trials)
    scores = _closeness(distances.min(-1), a.radius).sum(-1).tolist()
    if max(scores) > 1.2 * scores[_TRIAL_STEPS] + 2:
        is_angle, k = divmod(scores.index(max(scores)), count)
        motion = motion._replace(twist=(k - _TRIAL_STEPS) * step * (1j if is_angle else 1))
    motion = fitted(a, b, motion, True)
    # A chance pair far from the others would confirm any twist, so the fit must hold without the farthest.
    belief, weight = _nearest_pairs(a, b, motion)[:2]
    pairs, pivot = int(belief.sum().item()), motion.pivot
    (leverage,) = _rows(
        lambda y, x, weight: (-weight * (u.square(y - pivot.real) + u.square(x - pivot.imag)),),
        *a.table[:2],
        weight,
    )
    doubtful = max(min(2 + pairs // 10, pairs - 3), 0)
    return fitted(a.chosen(argsort(leverage, stable=True)[doubtful:]), b, motion, True)


class Evidence(NamedTuple):
    log_chance: float  # log of the number of false alarms: offsets at which unrelated frames would do as well
    pairs: int
    sources: int  # how many of the strongest of each frame gave the best evidence


def _log_poisson_tail(count: int, mean: float) -> float:
    """An upper bound of the chance of `count` or more."""
    if count <= mean:
        return 0
    return min(count * math.log(mean) - mean - math.lgamma(count + 1) - math.log(1 - mean / (count + 1)), 0)


@fuse
def _class_of(distance: Array, a_rank: Array, b_rank: Array, radius: float) -> Any:
    """A number for the ring that a pair is in, and for the shortest of the lists that holds it."""
    rank = u.maximum(a_rank, b_rank)
    ring = sum((distance >= (share * radius) ** 2).astype(np.int32) for share in _RADII)
    return sum((rank >= length).astype(np.int32) for length in _LENGTHS) * (len(_RADII) + 1) + ring


def evidence(a: Sources, b: Sources, offset: complex) -> Evidence:
    """An a contrario test (Desolneux, Moisan and Morel) of the pairs among the strongest sources.

    It tries the strongest 2, 4, 8 and so on, and a few radii, and keeps the most significant.
    """
    ranks = arange(max(a.size, b.size), dtype=np.float64, device=a.image.device)
    classes = _class_of(_distances(a, b, Motion(offset)), ranks[: a.size, None], ranks[: b.size], a.radius)
    shape = len(_LENGTHS), len(_RADII) + 1
    counts = totals("register", classes.ravel(), math.prod(shape), None, None, np.dtype(np.int64))
    best, within = Evidence(math.inf, 0, 0), counts.get().reshape(shape).cumsum(0).cumsum(1).tolist()
    for length, (*near, around, tries) in zip(_LENGTHS, within, strict=True):
        in_ring = (around - near[-1]) / (_RADII[-1] ** 2 - 1)
        by_chance = max(tries * math.pi * a.radius**2 / a.image.size, in_ring)
        for share, pairs in zip(_RADII, near, strict=False):
            # Some offset makes one pair of any two sources.
            log_chance = math.log(tries) + _log_poisson_tail(pairs - 1, by_chance * share**2)
            best = min(best, Evidence(log_chance, pairs, length)) if pairs else best
    return best


class Census(NamedTuple):
    """Counts of one frame's sources that stand clear of the noise."""

    paired: float
    overlapping: float  # those that lie where the other frame has data
    unseen: float  # of those, the ones at which the other frame shows nothing
    total: float


@fuse
def _pixel_at(y: Array, x: Array, dy: float, dx: float, height: int, width: int) -> Array:
    """The flat index of the pixel nearest to a moved place, or -1 beyond the edges."""
    y, x = u.rint(y - dy), u.rint(x - dx)
    return u.where((y >= 0) & (y < height) & (x >= 0) & (x < width), y * width + x, -1).astype(np.int64)


def census(a: Sources, b: Sources, offset: complex, noise: float) -> Census:
    def tests(strength: Array, apart: Array, pixel: Array, there: Array) -> tuple[Array, ...]:
        is_clear, is_paired = abs(strength) > _CLEAR * noise, apart < a.radius**2
        overlaps = (pixel >= 0) & ~u.isnan(there)
        is_unseen = overlaps & (there / strength < 0.25)
        return is_clear & is_paired, is_clear & (overlaps | is_paired), is_clear & is_unseen, is_clear

    height, width = b.image.shape
    pixels = _pixel_at(a.table[0], a.table[1], offset.real, offset.imag, height, width)
    apart, there = _distances(a, b, Motion(offset)).min(1), picked(b.image.ravel(), u.maximum(pixels, 0))
    return Census(*_rows(tests, a.table[2], apart, pixels, there).sum(1).tolist())


def are_swapped(a: Sources, b: Sources, offset: complex) -> bool:
    """Whether each frame's clearly strongest source pairs with the other's second, as after a half turn."""
    if min(a.size, b.size) < 2:
        return False
    distances = _distances(a.strongest(2), b.strongest(2), Motion(offset))
    (_, one), (other, _), *strengths = concatenate([distances, a.table[2:3, :2], b.table[2:3, :2]]).tolist()
    leads = (abs(first - second) / s.noise for (first, second), s in zip(strengths, (a, b), strict=True))
    return max(one, other) < a.radius**2 and sum(leads) > 4


def prominence(sources: Sources) -> float:
    """The share of the smoothed frame's largest magnitude that its brightest source has."""
    return float(sources.table[2].max().item()) / sources.peak
