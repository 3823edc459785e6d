"""Combines frames as they are stored, a strip at a time."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import stats
from ..._arguments.operands import host_number
from ..._arrays.broadcasting import stretched
from ..._arrays.creation import full
from ..._core import Array
from ..._runtime.memory import memory_info
from ...stats._combined import arrays_of, like
from .._boxes import PIECE_BYTES, Box, as_index, cut, shape_of, size_of, strides_of, whole
from .._frames import Progress, progress_bar
from .._images import Image, allocate, common_dtype
from .._loading import lacks_values, load, reader_count
from .._scaling import holds_nan, with_nan
from .._spool import sequential_parts, spooled

# A larger strip is no faster, unless its share of each frame would be small.
AMPLE_STRIP_BYTES, AMPLE_SHARE_BYTES = 256 << 20, 1 << 20
LEAST_SHARE = 8  # strips get at least one part in this many of the budget, however much the results take


def checked_budget(memory: float | None, device: str) -> int:
    if memory is None:
        info = memory_info(device)
        # The rest is for kernels, their scratch and the allocator's rounding.
        return (info.free + info.cached) * 3 // 4
    if not 0 < (memory := host_number(memory, "combine", "memory")) < math.inf:
        raise ValueError(f"combine: `memory` must be a positive number of bytes, not {memory}")
    return int(memory)


def _cube_dtype(frames: list[Image]) -> np.dtype[Any]:
    """That of `stack` or, to hold NaN, the float in which the frames are combined anyway."""
    dtype = common_dtype(frames)
    if dtype.kind in "iu" and dtype.itemsize == 8:  # which no float holds
        return with_nan(dtype) if any(map(lacks_values, frames)) else dtype
    return with_nan(dtype) if any(frame.scaling.blanks or frame.mask for frame in frames) else dtype


def room_for_strips(budget: int, taken: int, frames: int, ample: int = AMPLE_STRIP_BYTES) -> int:
    room = max(budget - taken, budget // LEAST_SHARE)
    return min(room, max(ample, frames * AMPLE_SHARE_BYTES))


def _strip_pixels(frames: list[Image], dtype: np.dtype[Any], result_bytes: int, budget: int) -> int:
    """How many pixels of each frame a strip holds. A pixel's results take `result_bytes`."""
    pixels, stored = math.prod(frames[0].pixels.shape), max(frame.pixels.dtype.itemsize for frame in frames)
    # A strip's results count twice, since the allocator keeps those of a shorter last strip apart.
    each = len(frames) * dtype.itemsize + 2 * result_bytes
    if budget < each:
        raise ValueError(
            f"combine: `memory` is {budget} bytes, but one pixel of {len(frames)} frames takes {each}"
        )
    room = room_for_strips(budget, pixels * result_bytes, len(frames))
    pieces = 2 * reader_count()  # each is on the host and on the device, or its block is rounded up
    return max((room - pieces * PIECE_BYTES) // each, room // (each + pieces * stored), 1)


def _per_pixel(given: dict[str, Any], shape: tuple[int, ...]) -> dict[str, Array]:
    """The arguments that must be cut as the stack is. The rest hold for every strip."""
    return {
        name: stretched(value, shape, f"combine: `{name}`")
        for name, value in given.items()
        if isinstance(value, Array) and (name == "mask" or value.ndim == len(shape))
    }


def place(parts: Sequence[Array], results: Sequence[Array], box: Box) -> None:
    for part, result in zip(parts, results, strict=True):
        result[as_index(box)] = part


def combine_in_strips(
    frames: list[Image], options: dict[str, Any], budget: int, device: str, progress: Progress
) -> stats.Combined:
    """`options` are the arguments of `stats.combine`."""
    shape, dtype = frames[0].pixels.shape, _cube_dtype(frames)
    given = {name: options.get(name) for name in ("weights", "scales", "offsets", "mask")}
    per_pixel = _per_pixel(given, (len(frames), *shape))

    def combine_strip(cube: Array, box: Box) -> stats.Combined:
        parts: dict[str, Any] = {name: value[:, *as_index(box)] for name, value in per_pixel.items()}
        return stats.combine(cube, **options | parts)

    # One pixel shows a bad argument before any work, and the results' dtypes. As the real pixel may be, it is
    # missing: a scale that is NaN there is no error.
    corner = tuple(axis[:1] for axis in whole(shape))
    stand_in = np.nan if holds_nan(dtype) else 0
    trial = combine_strip(full((len(frames), *shape_of(corner)), stand_in, dtype, device=device), corner)
    most = _strip_pixels(frames, dtype, sum(result.itemsize for result in arrays_of(trial)), budget)
    pixels = math.prod(shape)
    results = [allocate(frames[0].name, shape, result.dtype, device) for result in arrays_of(trial)]
    room = allocate(frames[0].name, (len(frames) * min(most, pixels),), dtype, device)
    decoded = len(sequential_parts(frames)) if most < pixels else 0
    with (
        progress_bar("combine", (len(frames) + decoded) * pixels, "px", progress) as bar,
        spooled(frames, bar.update) if decoded else contextlib.nullcontext(frames) as frames,
    ):
        for box in cut(whole(shape), strides_of(shape, 1), most):
            cube = room[: len(frames) * size_of(box)].reshape(len(frames), *shape_of(box))
            load(zip(frames, cube, strict=True), box, bar.update)
            place(arrays_of(combine_strip(cube, box)), results, box)
    return like(trial, results)
