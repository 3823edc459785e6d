"""`background`: SExtractor's mesh of clipped boxes (Bertin and Arnouts 1996), with photutils' conventions."""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import host_number
from .._arrays.conversion import asarray
from .._arrays.creation import full
from .._core import Array, Trace
from .._sorting.order_statistics import statistics, working_dtype
from ..image._morphology.ranks import median_filter
from ..image._resampling.maps import AffineMap
from ..image._resampling.transforms import transformed
from ..stats._clipping import clipping_rule
from ..stats._sample import Sample
from ._frames import pixel_mask, require_frame, whole_pair

_NAME = "background"
_NEIGHBOURS = 10  # that fill an excluded box
_CROWDED = 0.3  # stds between a box's mean and median, from which the median is its level


def _runs(length: int, box: int) -> Iterator[tuple[slice, slice, tuple[int, int]]]:
    """The whole boxes along an axis, and then any ragged one: their pixels, their places, and their shape."""
    count, rest = divmod(length, box)
    yield slice(0, count * box), slice(0, count), (count, box)
    if rest:
        yield slice(count * box, length), slice(count, count + 1), (1, rest)


def _measure_boxes(
    data: Array, mask: Array | None, box: list[int], fewest: int, rule: dict[str, Any]
) -> Array:
    """The level and the rms of each box, stacked. They are NaN if it keeps under `fewest` pixels."""
    shape = [-(-length // side) for length, side in zip(data.shape, box, strict=True)]
    meshes = full((2, *shape), np.nan, np.float64, device=data.device)
    wanted: dict[int, Any] = dict.fromkeys(
        [_core.IB_KEPT_MEAN, _core.IB_KEPT_MEDIAN, _core.IB_KEPT_STD], working_dtype(data.dtype)
    )
    wanted[_core.IB_KEPT_COUNT] = np.int32
    for (rows, ys, down), (columns, xs, across) in itertools.product(*map(_runs, data.shape, box)):
        if down[1] * across[1] < fewest:
            continue
        pixels, masked = (a if a is None else a[rows, columns].reshape(down + across) for a in (data, mask))
        assert pixels is not None
        sample = Sample(_NAME, pixels, (1, 3), masked).near_zero()
        is_corner = down[1] < box[0] and across[1] < box[1]  # photutils clips that box without an axis
        results = statistics(sample.value(Trace(_NAME)), sample.axes, wanted, **rule, reapplies=not is_corner)
        trace = Trace(_NAME)
        mean, median, std, count = (trace.value(result, "data", np.float64) for result in results)
        level = u.where(abs(mean - median) >= _CROWDED * std, median, median + 1.5 * (median - mean))
        if sample.origin is not None:
            level = level + sample.origin
        trace.store_all(
            tuple(u.where(count >= fewest, value, np.nan) for value in (level, std)),
            tuple(meshes[k, ys, None, xs, None] for k in range(2)),
        )
    return meshes


def _fill_excluded(meshes: Array, is_excluded: np.ndarray[Any, Any]) -> None:
    """Shepard's interpolation, with weights of 1 / distance.

    On a grid, several boxes tie for the last of the nearest. Which are taken moves a crowded field's map by
    a tenth of its rms, so the choice is left to the k-d tree that photutils asks. It sees no pixel values.
    """
    from scipy.spatial import cKDTree

    known, wanted = np.argwhere(~is_excluded), np.argwhere(is_excluded)
    _, nearest = cKDTree(known, leafsize=10).query(wanted, range(1, min(_NEIGHBOURS, len(known)) + 1))
    places = asarray(np.concatenate([wanted[:, None], known[nearest]], axis=1).T, device=meshes.device)
    (y, x), (ys, xs) = places[:, 0], places[:, 1:]
    weights = 1 / u.hypot(ys - y, xs - x)
    meshes[:, y, x] = (meshes[:, ys, xs] * (weights / weights.sum(0))).sum(1)


def _enlarge(mesh: Array, box: list[int], data: Array, uncovered: Array | None, fill_value: float) -> Array:
    """A bicubic spline through the boxes' centres, kept within the mesh's range."""
    mesh = mesh.astype(working_dtype(data.dtype), copy=False)
    low, high = mesh.min(), mesh.max()
    pedestal = u.minimum(u.maximum(low, 0), high)  # without it, the spline rounds less
    steps = [Fraction(1, side) for side in box]
    centres = AffineMap.diagonal(steps, [(step - 1) / 2 for step in steps], data.shape)
    spline = transformed(_NAME, mesh - pedestal, centres, None, 3, "reflect", None, True)
    trace = Trace(_NAME)
    value = trace.value(spline, "data")
    value = u.minimum(u.maximum(value + pedestal, low), high) + (value - value)  # an overflow gives NaN
    if uncovered is not None:
        value = u.where(trace.value(uncovered, "coverage_mask", bool), fill_value, value)
    return trace.store(value, spline)


def background(
    data: Array,
    box_size: int | Sequence[int],
    *,
    mask: Array | None = None,
    filter_size: int | Sequence[int] = 3,
    exclude_percentile: float = 10,
    coverage_mask: Array | None = None,
    fill_value: float = math.nan,
    filter_threshold: float | None = None,
    sigma: float = 3.0,
    maxiters: int | None = 10,
) -> tuple[Array, Array]:
    """Estimate the sky's level and noise at every pixel, as photutils' `Background2D` does.

    Each box is sigma-clipped. The mesh of the boxes' levels, and that of their standard deviations, are
    median-filtered and enlarged by a bicubic spline. Pixels that are not finite are left out.

    Parameters
    ----------
    data : Array
        A real image.
    box_size : int or (int, int)
        The side of a box, or its height and width. It should be well above the size of the sources.
    mask : Array, optional
        True for pixels to leave out. The maps still have values there.
    filter_size : int or (int, int)
        The odd size of the median filter, in boxes. 1 turns it off.
    exclude_percentile : float
        A box that loses this percentage of its pixels takes its values from the ten nearest boxes. Pixels
        that are clipped, or lie beyond the image's edge, count as lost.
    coverage_mask : Array, optional
        True for pixels that saw no sky. They are left out, and the maps have `fill_value` there.
    fill_value : float
        NaN by default, where photutils has 0.
    filter_threshold : float, optional
        Only boxes whose level is above it are filtered.
    sigma : float
        How many standard deviations from its box's median a pixel may lie.
    maxiters : int or None
        The most rounds of clipping. None sets no limit.

    Returns
    -------
    level, rms : Array
        With the data's shape. They are float32 if that holds the data's dtype, and otherwise float64.

    Raises
    ------
    ValueError
        If every box is excluded.

    Examples
    --------
    >>> sky = ib.random.default_rng(1).normal(100, 5, (128, 128))
    >>> level, rms = ib.astro.background(sky, 64)
    >>> round(level.mean().item()), round(rms.mean().item())
    (100, 5)
    """
    data = require_frame(data, _NAME)
    mask = pixel_mask(mask, data, _NAME)
    uncovered = pixel_mask(coverage_mask, data, _NAME, "coverage_mask")
    box = list(map(min, whole_pair(box_size, 1, _NAME, "box_size"), data.shape))
    window = whole_pair(filter_size, 1, _NAME, "filter_size")
    if not all(n % 2 for n in window):
        raise ValueError(f"{_NAME}: `filter_size` must be odd, but is {filter_size!r}")
    if not 0 <= (percentile := host_number(exclude_percentile, _NAME, "exclude_percentile")) <= 100:
        raise ValueError(f"{_NAME}: `exclude_percentile` must be from 0 to 100, not {percentile}")
    fill_value = float(host_number(fill_value, _NAME, "fill_value"))
    if filter_threshold is not None and math.isnan(host_number(filter_threshold, _NAME, "filter_threshold")):
        raise ValueError(f"{_NAME}: `filter_threshold` is NaN")
    rule = clipping_rule(_NAME, sigma, None, None, maxiters, "median", "std")
    if not data.size:
        raise ValueError(f"{_NAME}: the image is empty: its shape is {data.shape}")
    if uncovered is not None:
        mask = uncovered if mask is None else u.logical_or(mask, uncovered)

    pixels = math.prod(box)
    fewest = min(_core.call_in_ieee_mode(lambda: math.floor((1 - percentile / 100) * pixels)) + 1, pixels)
    meshes = _measure_boxes(data, mask, box, fewest, rule)
    is_excluded = u.isnan(meshes[0]).get()
    if is_excluded.all():
        raise ValueError(
            f"{_NAME}: no box keeps {fewest} of its {pixels} pixels, once those that are masked, not finite "
            "or clipped are left out: check the data and the mask, or raise `exclude_percentile`"
        )
    if is_excluded.any():
        _fill_excluded(meshes, is_excluded)
    window = [min(n, 2 * boxes - 1) for n, boxes in zip(window, is_excluded.shape, strict=True)]
    filtered = median_filter(meshes, (1, *window), mode="constant", cval=np.nan)
    if filter_threshold is not None:
        filtered = u.where(meshes[0] > filter_threshold, filtered, meshes)
    level, rms = (_enlarge(mesh, box, data, uncovered, fill_value) for mesh in filtered)
    return level, rms
