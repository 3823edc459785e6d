"""Resampling through any map of coordinates. The public functions, reprojection and stacking all end here."""

import math
from collections.abc import Sequence
from fractions import Fraction

from ... import _core
from ... import _ufuncs as u
from ..._arrays.conversion import ascontiguousarray
from ..._arrays.creation import full
from ..._core import Array
from .._pixel_keys import bits_of
from .maps import AffineMap, CoordinateMap, overshoot
from .sampling import Order, Sampling, by_parts, samplings_of
from .separable import resample_separably, source_axes
from .splines import margin_for, prefiltered

# Powers of two: a tile's pixels, its columns, and the pixels of an item. The CPU's loops take at most 64
# columns, and a GPU's warp reads a patch of 4 x 8 pixels at a time.
_CPU_TILE = (12, 6, 0)
_GPU_TILE = (8, 3, 3)


def _require_a_fill_value(shape: Sequence[int], mapping: CoordinateMap, sampling: Sampling) -> None:
    """Integers have no NaN for what is outside or unknown."""
    name, distance = sampling.function, overshoot(mapping.extents(), shape)
    if distance == math.inf:
        raise ValueError(
            f"{name}: a coordinate is NaN, infinite or huge, and {sampling.dtype} has no NaN to give"
        )
    rim = Fraction(1, 2) if sampling.beyond == _core.IB_BEYOND_RIM else 0
    if sampling.fill is None and (distance > rim + mapping.tolerance(shape) or 0 in shape):
        raise ValueError(
            f"{name}: part of the result lies outside the image, and {sampling.dtype} has no NaN for it: "
            "name a `mode` or `cval`, or a float `output`"
        )


def _run_task(
    image: Array,
    mapping: CoordinateMap,
    sampling: Sampling,
    planes: int,
    variance: Array | None,
    out: Array | None = None,
) -> Array:
    """The first `planes` axes of the image are not mapped, and lead the result."""
    shape = image.shape[planes:]
    if (
        max(len(shape), len(mapping.shape) if isinstance(mapping, AffineMap) else 0)
        > _core.IB_MAX_MAPPED_AXES
    ):
        raise ValueError(
            f"{sampling.function}: `input` and `output_shape` may have at most "
            f"{_core.IB_MAX_MAPPED_AXES} axes, unless the map keeps the axes apart"
        )
    result_shape = *image.shape[:planes], *mapping.shape
    result = _core.allocate(result_shape, sampling.dtype, image.device) if out is None else out
    tolerance, margin = mapping.tolerance(shape), margin_for(shape, range(len(shape)), mapping, sampling)
    image, pixels = ascontiguousarray(image, sampling.dtype), None
    if sampling.prefilter:
        pixels, image = prefiltered(image, range(planes, image.ndim), sampling, margin)
        shape = image.shape[planes:]
    rows, width = math.prod(mapping.shape[:-1]), mapping.shape[-1]
    tile_bits, column_bits, repeat_bits = _CPU_TILE if image.device == "cpu" else _GPU_TILE
    column_bits = min((width - 1).bit_length(), column_bits)
    row_bits = min((rows - 1).bit_length(), tile_bits - column_bits)
    repeat_bits = min(repeat_bits, row_bits)
    tiles = math.prod(image.shape[:planes]) * -(-rows >> row_bits) * -(-width >> column_bits)
    _core.run_task(
        "resample_nearest" if sampling.taps == 1 else f"resample_f{8 * image.itemsize}",
        tiles << row_bits + column_bits - repeat_bits, image, pixels, result, variance, image.itemsize,
        bits_of(sampling.fill or 0, image.dtype), len(shape), shape,
        (math.prod(shape), rows, width, row_bits, column_bits, repeat_bits),
        sampling.fields(margin, tolerance), *mapping.fields(), cost=sampling.taps ** len(shape),
    )  # fmt: skip
    return result


def _resample_real(image: Array, mapping: CoordinateMap, sampling: Sampling, planes: int) -> Array:
    shape = (*image.shape[:planes], *mapping.shape)
    if 0 in shape:
        return _core.allocate(shape, sampling.dtype, image.device)
    if sampling.dtype.kind != "f":
        _require_a_fill_value(image.shape[planes:], mapping, sampling)
    if not image.size:
        if not sampling.fills:
            raise ValueError(f"{sampling.function}: `input` is empty, so `mode` has no pixel to repeat")
        return full(shape, sampling.fill or 0, sampling.dtype, device=image.device)
    if isinstance(mapping, AffineMap) and (
        axes := source_axes(whole := mapping.after_planes(image.shape[:planes]))
    ):
        return resample_separably(image, whole, axes, sampling)
    return _run_task(image, mapping, sampling, planes, None)


def resample(image: Array, mapping: CoordinateMap, samplings: Sequence[Sampling], planes: int = 0) -> Array:
    """A new array of `mapping.shape`, after the image's first `planes` axes, which are not mapped."""
    return by_parts(image, lambda part, k: _resample_real(part, mapping, samplings[k], planes))


def warp(function: str, image: Array, mapping: CoordinateMap, order: Order, *, rim: bool = False) -> Array:
    """Resamples the last two axes, with NaN from outside. With `rim`, the outer half pixel is the edge's."""
    return resample(
        image, mapping, samplings_of(function, image, None, order, None, None, True, rim), image.ndim - 2
    )


def warp_into(function: str, out: Array, image: Array, mapping: CoordinateMap, order: Order) -> None:
    """`warp` with `rim`, of a plane of real floats. `out` has its dtype, and does not overlap it."""
    (sampling,) = samplings_of(function, image, None, order, None, None, True, True)
    is_separable = isinstance(mapping, AffineMap) and source_axes(mapping)
    if out.flags.c_contiguous and out.size and image.size and not is_separable:
        _run_task(image, mapping, sampling, 0, None, out)
    else:
        out[...] = resample(image, mapping, [sampling])


def warp_with_variance(
    function: str, image: Array, mapping: CoordinateMap, order: Order, *, rim: bool = False
) -> tuple[Array, Array]:
    """`warp` of a real float image, and the factor by which it scales the variance of white noise.

    That is the sum of the squared weights of the pixels. It means nothing where the result is NaN.
    """
    (sampling,) = samplings_of(function, image, None, order, None, None, True, rim)
    if sampling.prefilter:
        raise ValueError(f"{function}: `order` must be 0, 1 or a Lanczos kernel for the noise to be known")
    if sampling.taps == 1 or not image.size or 0 in mapping.shape:
        result = resample(image, mapping, [sampling], image.ndim - 2)
        return result, u.isfinite(result).astype(result.dtype)
    variance = _core.allocate((*image.shape[:-2], *mapping.shape), sampling.dtype, image.device)
    return _run_task(image, mapping, sampling, image.ndim - 2, variance), variance
