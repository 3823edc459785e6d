"""Binning pixels into blocks, and spreading them over blocks, as in `astropy.nddata`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arguments.operands import host_number, require_array
from .._core import Array
from .._reductions.reductions import sum as exact_sum
from ._pixels import one_for_each_axis


def _block_shape(block_size: Any, ndim: int, function: str) -> list[int]:
    if not ndim:
        raise ValueError(f"{function}: argument 'data' must have at least one axis")
    if (isinstance(block_size, list | tuple) or getattr(block_size, "ndim", 0) == 1) and len(block_size) == 1:
        block_size = block_size[0]
    sides = [
        host_number(side, function, "block_size")
        for side in one_for_each_axis(block_size, ndim, function, "block_size")
    ]
    if not all(side >= 1 and side % 1 == 0 for side in sides):
        raise ValueError(f"{function}: `block_size` must be whole numbers from 1 on, not {block_size!r}")
    return [int(side) for side in sides]


def block_reduce(
    data: Array, block_size: int | Sequence[int], func: Callable[..., Array] = exact_sum
) -> Array:
    """Bin an image: reduce each block of pixels to one. Pixels that fill no whole block are dropped.

    Parameters
    ----------
    data : Array
        With any number of axes.
    block_size : int or sequence of int
        A block's side along every axis, or along each.
    func : callable
        Called as `func(blocks, axis=axes)`. By default the exact sum, which is NaN for a block with a missing
        pixel. `ib.nanmean` and `ib.median` are other choices.

    Returns
    -------
    Array
        With one pixel for each block.

    Examples
    --------
    >>> ib.image.block_reduce(ib.arange(10).reshape(2, 5), 2).tolist()
    [[12, 20]]
    """
    image = require_array(data, "block_reduce", "data")
    sides = _block_shape(block_size, image.ndim, "block_reduce")
    if not callable(func):
        raise TypeError(f"block_reduce: `func` must be a function such as isobit.mean, not {func!r}")
    splits = [(length // side, side) for length, side in zip(image.shape, sides, strict=True)]
    blocks = image[tuple(slice(count * side) for count, side in splits)].reshape(
        [n for split in splits for n in split]
    )
    axes = range(2 * image.ndim)
    return func(blocks.transpose([*axes[::2], *axes[1::2]]), axis=tuple(axes[image.ndim :]))


def block_replicate(data: Array, block_size: int | Sequence[int], conserve_sum: bool = True) -> Array:
    """Enlarge an image: spread each pixel over a block.

    Parameters
    ----------
    data : Array
        With any number of axes.
    block_size : int or sequence of int
        A block's side along every axis, or along each.
    conserve_sum : bool
        Whether to divide by the number of pixels in a block, which turns integers into float64.

    Returns
    -------
    Array
        With one block for each pixel.

    Examples
    --------
    >>> ib.image.block_replicate(ib.asarray([[4, 8]]), 2).tolist()
    [[1.0, 1.0, 2.0, 2.0], [1.0, 1.0, 2.0, 2.0]]
    """
    image = require_array(data, "block_replicate", "data")
    sides = _block_shape(block_size, image.ndim, "block_replicate")
    if conserve_sum:
        # float16 cannot hold a large block's size.
        wide = image.astype(np.float64) if image.dtype == np.float16 else image
        shares = wide / float(math.prod(sides))
        image = shares.astype(image.dtype) if wide is not image else shares
    splits = list(zip(image.shape, sides, strict=True))
    blocks = _core.allocate([n for split in splits for n in split], image.dtype, image.device)
    blocks[...] = image[(slice(None), None) * image.ndim]
    return blocks.reshape([length * side for length, side in splits])
