"""Affine maps that keep the axes apart, such as zooms, shifts and quarter turns: one pass for each axis."""

import dataclasses
import math
from fractions import Fraction

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.conversion import ascontiguousarray
from ..._core import Array
from .maps import AffineMap
from .sampling import Sampling, fixed_point
from .splines import margin_for, prefiltered

_OUTSIDE = -2  # IB_TAP_OUTSIDE


@dataclasses.dataclass(frozen=True)
class _Line:
    """Result k along an axis is at scale * k + offset."""

    axis: int
    count: int
    scale: Fraction | int
    offset: Fraction | int

    @property
    def is_whole(self) -> bool:
        return self.scale.denominator == self.offset.denominator == 1


def source_axes(affine: AffineMap) -> list[int] | None:
    """The image's axis for each axis of the result, if each has one of its own."""
    if len(affine.matrix) != len(affine.shape):
        return None
    columns = [
        [axis for axis, step in enumerate(column) if step] for column in zip(*affine.matrix, strict=True)
    ]
    # A column of zeros comes from zooming an axis of one pixel.
    axes = [axis for k, column in enumerate(columns) for axis in column or [k]]
    return axes if sorted(axes) == list(range(len(columns))) else None


def _tap_table(
    image: Array, line: _Line, sampling: Sampling, margin: int, tolerance: Fraction
) -> tuple[Array, Array | None]:
    shape = (sampling.taps, line.count)
    indices = _core.allocate(shape, np.int64, image.device)
    weights = _core.allocate(shape, image.dtype, image.device) if sampling.taps > 1 else None
    task = f"tap_table_f{64 if weights is None else 8 * image.itemsize}"
    _core.run_task(
        task, line.count, indices, weights, line.count,
        image.shape[line.axis], (*fixed_point(line.scale), *fixed_point(line.offset)),
        sampling.fields(margin, tolerance), cost=16 * sampling.taps,
    )  # fmt: skip
    return indices, weights


def _along(values: Array, axis: int, ndim: int) -> Array:
    return values.reshape(-1, *[1] * (ndim - 1 - axis))


def _interpolated(image: Array, axis: int, indices: Array, weights: Array | None, fill: float) -> Array:
    taps, count = indices.shape
    result = _core.allocate((*image.shape[:axis], count, *image.shape[axis + 1 :]), image.dtype, image.device)
    sizes = taps, count, image.shape[axis], math.prod(image.shape[axis + 1 :])
    _core.run_task(
        f"resample_axis_f{8 * image.itemsize}", result.size, image, result, indices, weights, sizes, fill
    )
    return result


def _picked(image: Array, line: _Line, sampling: Sampling, tolerance: Fraction) -> tuple[Array, Array | None]:
    """The nearest pixels along one axis, as a view if they are evenly spaced, and where the fill belongs."""
    ends = line.offset, line.offset + line.scale * (line.count - 1)
    if line.scale and line.is_whole and min(ends) >= 0 and max(ends) < image.shape[line.axis]:
        spaced = image[(slice(None),) * line.axis + (slice(int(line.offset), None, int(line.scale)),)]
        return spaced[(slice(None),) * line.axis + (slice(line.count),)], None
    indices = _tap_table(image, line, dataclasses.replace(sampling, taps=1), 0, tolerance)[0][0]
    picked = image[(slice(None),) * line.axis + (u.maximum(indices, 0),)]
    is_filled = sampling.fills and sampling.fill is not None
    return picked, _along(indices < 0, line.axis, image.ndim) if is_filled else None


def _blended(
    image: Array, lines: list[_Line], sampling: Sampling, margin: int, tolerance: Fraction
) -> tuple[Array, list[Array | None]]:
    """The image interpolated along these lines, and where later passes have rounded the fill."""

    def turn(line: _Line) -> int:
        """The last axis costs the most for each result, so it goes where the array is smallest."""
        return 1 if line.axis == image.ndim - 1 else 2 * (line.count > image.shape[line.axis])

    result, fill = ascontiguousarray(image), sampling.fill or 0
    if sampling.prefilter:
        _, result = prefiltered(result, [line.axis for line in lines], sampling, margin)
    tables = {
        line.axis: _tap_table(result, line, sampling, margin, tolerance) for line in sorted(lines, key=turn)
    }
    for axis, table in tables.items():
        result = _interpolated(result, axis, *table, fill)
    rounded = list(tables)[:-1] if sampling.beyond != _core.IB_BEYOND_EXTEND and abs(fill) > 0 else []
    return result, [_along(tables[axis][0][0] == _OUTSIDE, axis, image.ndim) for axis in rounded]


def resample_separably(image: Array, affine: AffineMap, axes: list[int], sampling: Sampling) -> Array:
    """A new array, for the `source_axes` of the map. Neither the image nor the result is empty."""
    tolerance = affine.tolerance(image.shape)
    lines = [
        _Line(k, affine.shape[k], affine.matrix[axis][k], affine.offset[axis]) for k, axis in enumerate(axes)
    ]
    copied = [
        line for line in lines
        if sampling.taps == 1 or (sampling.interpolates and line.is_whole)
    ]  # fmt: skip
    blended = [line for line in lines if line not in copied]
    result, filled = image.transpose(axes), []
    # Axes that shrink go first, so that no step is larger than both the image and the result.
    shrinking = [line for line in copied if line.count < result.shape[line.axis]]
    for line in shrinking:
        result, outside = _picked(result, line, sampling, tolerance)
        filled.append(outside)
    result = result.astype(sampling.dtype, copy=False)
    if blended:
        margin = margin_for(image.shape, [axes[line.axis] for line in blended], affine, sampling)
        result, rounded = _blended(result, blended, sampling, margin, tolerance)
        filled += rounded
    for line in copied:
        if line not in shrinking:
            result, outside = _picked(result, line, sampling, tolerance)
            filled.append(outside)
    for outside in filled:
        if outside is not None:
            result = u.where(outside, _core.call_in_ieee_mode(result.dtype.type, sampling.fill), result)
    return result.copy("C") if _core.spans_overlap(result, image) else ascontiguousarray(result)
