"""Sums and extremes in a window that runs along one axis, at a cost that does not grow with the window.

csrc/math/image/running.h has the method. A result's axes may lie in memory in another order than the image's.
"""

import math

from .. import _core
from .._arrays.conversion import ascontiguousarray
from .._core import Array
from ._pixel_keys import bits_of, key_rule

_BLOCK = 256  # results of one item, unless the window is longer than the square of this
_SIDE_BY_SIDE = 32  # lines that fill a warp or a vector
_LONGEST_STRIP = 16384  # lines that csrc/cpu/simd/image/running.c turns on their side in cache


def _run(
    image: Array, axis: int, before: int, after: int, boundary: int, cval: float, op: str, divisor: float = 1
) -> Array:
    order = sorted(range(image.ndim), key=lambda k: -abs(image.strides[k]))
    inner = math.prod(image.shape[k] for k in order[order.index(axis) + 1 :])
    length, size = image.shape[axis], before + 1 + after
    lines = image.size // length
    in_strips = image.device == "cpu" and inner == 1 and length <= _LONGEST_STRIP
    if inner < min(lines, _SIDE_BY_SIDE) and lines >= _SIDE_BY_SIDE // 8 and not in_strips:
        order, inner = [axis, *(k for k in order if k != axis)], lines
    pixels = ascontiguousarray(image.transpose(order))
    longest = max(_BLOCK, math.isqrt(size))
    block = min(size // -(-size // longest), length)
    blocks, between = -(-length // block), size // block - 1

    def run_task(out: Array, totals: Array | None, blocks: int, only_totals: bool) -> Array:
        layout = length, inner, size, -before, block, blocks
        margin = boundary, bits_of(cval, image.dtype)
        how = image.itemsize, op == "sum", only_totals, key_rule(image.dtype, op == "maximum"), divisor
        arrays = out, pixels, totals
        _core.run_task("running_window", lines * blocks, *arrays, *layout, *margin, *how, cost=block)
        return out

    totals = None
    if between:
        spanned = blocks + between - 1
        totals = run_task(_core.allocate((lines * spanned,), image.dtype, image.device), None, spanned, True)
    result = run_task(_core.allocate(pixels.shape, image.dtype, image.device), totals, blocks, False)
    return result.transpose([order.index(k) for k in range(image.ndim)])


def running_extreme(
    image: Array, axis: int, before: int, after: int, boundary: int, cval: float, greatest: bool
) -> Array:
    """The extreme, without NaN, of each pixel and so many `before` and `after` it. The image is not empty."""
    farthest = 2 * image.shape[axis]  # beyond which no mode has new values
    op = "maximum" if greatest else "minimum"
    return _run(image, axis, min(before, farthest), min(after, farthest), boundary, cval, op)


def most_additions(size: int) -> int:
    """About how many a term of `running_sum` goes through: those of two blocks, and one for each other."""
    return min(size, 2 * max(_BLOCK, 2 * math.isqrt(size)))


def running_sum(
    image: Array, axis: int, before: int, after: int, boundary: int, cval: float, divisor: float = 1
) -> Array:
    """The sum of each pixel and so many `before` and `after` it, over `divisor`.

    The image is float32 or float64, and not empty. NaN and inf are added like any value.
    """
    length = image.shape[axis]
    if max(before, after) <= 2 * length:
        return _run(image, axis, before, after, boundary, cval, "sum", divisor)

    # Far from the image the pixels repeat, so whole periods are summed once and multiplied.
    def total(start: int, stop: int) -> Array:
        return image[(slice(None),) * axis + (slice(start, stop),)].sum(axis, keepdims=True)

    sides: list[Array | float]
    if boundary == _core.IB_BOUNDARY_CONSTANT:
        period, sides = 1, [cval, cval]
    elif boundary == _core.IB_BOUNDARY_NEAREST or length == 1:
        period, sides = 1, [total(0, 1), total(length - 1, length)]
    elif boundary == _core.IB_BOUNDARY_MIRROR:
        period, sides = 2 * length - 2, [total(0, length - 1) + total(1, length)] * 2
    else:
        period, sides = length, [total(0, length)] * 2
        if boundary == _core.IB_BOUNDARY_REFLECT:
            period, sides = 2 * length, [sides[0] * 2] * 2
    periods = [max(reach - length, 0) // period for reach in (before, after)]
    before, after = before - periods[0] * period, after - periods[1] * period
    result = _run(image, axis, before, after, boundary, cval, "sum", divisor)
    for count, side in zip(periods, sides, strict=True):
        if count:
            result += side * (count / divisor)
    return result
