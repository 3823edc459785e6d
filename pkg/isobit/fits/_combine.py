"""`stats.combine` for a stack that need not fit in memory."""

import contextlib
import math
from collections.abc import Iterable, Sized
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core, stats
from .._arguments.operands import host_number
from .._arrays.broadcasting import stretched
from .._arrays.creation import full
from .._core import Array
from .._runtime.devices import resolve
from .._runtime.memory import memory_info
from .._typing import Operand
from ..stats._clipping import DEFAULT_MAXITERS
from ._boxes import PIECE_BYTES, Box, as_index, cut, shape_of, size_of, strides_of, whole
from ._frames import Ignore, find_frames, progress_bar, require_order
from ._hdus import Ext
from ._images import Image, allocate, common_dtype
from ._loading import lacks_values, load, reader_count
from ._scaling import holds_nan, with_nan
from ._spool import sequential_parts, spooled

# A larger strip is no faster, unless its share of each frame would be small.
AMPLE_STRIP_BYTES, AMPLE_SHARE_BYTES = 256 << 20, 1 << 20
LEAST_SHARE = 8  # strips get at least one part in this many of the budget, however much the results take


def _budget(memory: float | None, device: str) -> int:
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


def _strip_pixels(frames: list[Image], dtype: np.dtype[Any], result_bytes: int, budget: int) -> int:
    """How many pixels of each frame a strip holds. A pixel's results take `result_bytes`."""
    pixels, stored = math.prod(frames[0].pixels.shape), max(frame.pixels.dtype.itemsize for frame in frames)
    # A strip's results count twice, since the allocator keeps those of a shorter last strip apart.
    each = len(frames) * dtype.itemsize + 2 * result_bytes
    if budget < each:
        raise ValueError(
            f"combine: `memory` is {budget} bytes, but one pixel of {len(frames)} frames takes {each}"
        )
    room = max(budget - pixels * result_bytes, budget // LEAST_SHARE)
    room = min(room, max(AMPLE_STRIP_BYTES, len(frames) * AMPLE_SHARE_BYTES))
    pieces = 2 * reader_count()  # each is on the host and on the device, or its block is rounded up
    return max((room - pieces * PIECE_BYTES) // each, room // (each + pieces * stored), 1)


def _per_pixel(given: dict[str, Any], shape: tuple[int, ...]) -> dict[str, Array]:
    """The arguments that must be cut as the stack is. The rest hold for every strip."""
    return {
        name: stretched(value, shape, f"combine: `{name}`")
        for name, value in given.items()
        if isinstance(value, Array) and (name == "mask" or value.ndim == len(shape))
    }


def _is_per_frame(name: str, value: Any, frames: list[Image]) -> bool:
    shape: tuple[int, ...] = getattr(value, "shape", (len(frames),) if isinstance(value, Sized) else ())
    return len(shape) > (len(frames[0].pixels.shape) if name == "mask" else 0) and shape[0] > 1


def combine(
    paths: Iterable[Any],
    method: Literal["mean", "median", "sum"] = "mean",
    sigma: float | None = None,
    weights: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    mask: Operand | None = None,
    *,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = DEFAULT_MAXITERS,
    cenfunc: Literal["median", "mean"] | None = None,
    stdfunc: Literal["std", "mad_std"] | None = None,
    ext: Ext = None,
    ignore: Ignore = (),
    memory: float | None = None,
    device: str | None = None,
    progress: bool = True,
) -> stats.Combined:
    """Give `stats.combine(stack(paths), ...)`, a strip at a time, so that the stack need not fit in memory.

    Pixels that are BLANK, or that a MASK extension masks, are left out. Every budget gives the same bits.

    Parameters
    ----------
    paths, ext, ignore, device, progress
        As in `stack`. A set of paths will do, unless something is given for each frame.
    method, sigma, weights, scales, offsets, mask, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc
        As in `isobit.stats.combine`.
    memory : float, optional
        The bytes that the strips and the three results may take; by default, what the device has free. If the
        results alone exceed it, strips take an eighth of it besides. Compressed files that take several
        strips are first decoded to the temporary folder.

    Returns
    -------
    Combined
        `(image, count, scatter)`.

    Examples
    --------
    >>> from astropy.io import fits
    >>> ib.fits.combine([fits.PrimaryHDU(np.full(2, k)) for k in (1, 5)]).image.tolist()
    [3.0, 3.0]
    """
    device = resolve(device)
    given: dict[str, Any] = {"weights": weights, "scales": scales, "offsets": offsets, "mask": mask}
    clipping: dict[str, Any] = {"sigma_lower": sigma_lower, "sigma_upper": sigma_upper, "maxiters": maxiters}
    clipping |= {"cenfunc": cenfunc, "stdfunc": stdfunc}
    budget, frames = (
        _budget(memory, device),
        find_frames("combine", paths, ext, ignore, progress, _core.IB_MAX_SORTED_LINE),
    )
    if any(_is_per_frame(name, value, frames) for name, value in given.items()):
        require_order("combine", paths)
    shape, dtype = frames[0].pixels.shape, _cube_dtype(frames)
    per_pixel = _per_pixel(given, (len(frames), *shape))

    def combine_strip(cube: Array, box: Box) -> stats.Combined:
        parts = {name: value[:, *as_index(box)] for name, value in per_pixel.items()}
        options: dict[str, Any] = given | parts | clipping
        return stats.combine(cube, method, sigma, **options)

    # One pixel shows a bad argument before any work, and the results' dtypes. As the real pixel may be, it is
    # missing: a scale that is NaN there is no error.
    corner = tuple(axis[:1] for axis in whole(shape))
    stand_in = np.nan if holds_nan(dtype) else 0
    trial = combine_strip(full((len(frames), *shape_of(corner)), stand_in, dtype, device=device), corner)
    most = _strip_pixels(frames, dtype, sum(result.itemsize for result in trial), budget)
    pixels = math.prod(shape)
    results = stats.Combined(*(allocate(frames[0].name, shape, result.dtype, device) for result in trial))
    room = allocate(frames[0].name, (len(frames) * min(most, pixels),), dtype, device)
    decoded = len(sequential_parts(frames)) if most < pixels else 0
    with (
        progress_bar("combine", (len(frames) + decoded) * pixels, "px", progress) as bar,
        spooled(frames, bar.update) if decoded else contextlib.nullcontext(frames) as frames,
    ):
        for box in cut(whole(shape), strides_of(shape, 1), most):
            cube = room[: len(frames) * size_of(box)].reshape(len(frames), *shape_of(box))
            load(zip(frames, cube, strict=True), box, bar.update)
            _place(combine_strip(cube, box), results, box)
    return results


def _place(strip: stats.Combined, results: stats.Combined, box: Box) -> None:
    for part, result in zip(strip, results, strict=True):
        result[as_index(box)] = part
