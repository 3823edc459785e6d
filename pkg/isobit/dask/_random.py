"""One generator's numbers, drawn a chunk at a time."""

import math
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks

from .._arrays.broadcasting import as_strided
from .._arrays.creation import zeros
from .._core import Array, Trace
from .._typing import DType, Shape
from ..random._generator import Generator, Seed, default_rng
from ._arrays import Box, Chunks, from_boxes

_CHEAP_GAP = 4096  # a gap of this many elements between rows costs less to draw and drop than another call
_MAX_SPAN = 2**22  # elements drawn at once, where some are dropped


def _words(dtype: np.dtype[Any]) -> int:
    return 2 if dtype == np.float64 else 1


def _fill(out: Array, key: int, position: int, steps: list[int]) -> None:
    """`out` starts at word `position`, and a step along each axis is so many elements of the stream."""
    rng = Generator(key, device=out.device).advance(position)
    span = 1 + sum((length - 1) * step for length, step in zip(out.shape, steps, strict=True))
    if span == out.size:
        rng.random(dtype=out.dtype, out=out)
        return
    axis = next(k for k, length in enumerate(out.shape) if length > 1)
    row_span = span - (out.shape[axis] - 1) * steps[axis]
    if span <= _MAX_SPAN and steps[axis] - row_span <= _CHEAP_GAP:
        out[...] = as_strided(rng.random(span, out.dtype), out.shape, [step * out.itemsize for step in steps])
        return
    half, before = out.shape[axis] // 2, (slice(None),) * axis
    _fill(out[(*before, slice(half))], key, position, steps)
    _fill(out[(*before, slice(half, None))], key, position + half * steps[axis] * _words(out.dtype), steps)


def _chunk(key: int, position: int, shape: tuple[int, ...], dtype: np.dtype[Any], box: Box) -> Array:
    out = zeros([side.stop - side.start for side in box], dtype)
    steps = [math.prod(shape[k + 1 :]) for k in range(len(shape))]
    first = sum(side.start * step for side, step in zip(box, steps, strict=True))
    if out.size:
        _fill(out, key, position + first * _words(dtype), steps)
    return out._as_scalar(True)


def random(
    seed: "Seed | Generator", shape: Shape, *, chunks: Chunks = "auto", dtype: DType = np.float64
) -> da.Array:
    """The values of `isobit.random.default_rng(seed).random(shape, dtype)`, however they are chunked.

    A generator moves on at once, as if it had drawn them all.

    Parameters
    ----------
    seed : int or Generator
        As for `default_rng`.
    shape : int or tuple of int
        Of the result.
    chunks : int, tuple or "auto"
        As for any Dask array.
    dtype : dtype
        A float.

    Returns
    -------
    dask.array.Array
        Uniform in [0, 1).

    Examples
    --------
    >>> ib.dask.random(7, 5, chunks=2).compute().tolist() == ib.random.default_rng(7).random(5).tolist()
    True
    """
    rng, shape = default_rng(seed), Trace("dask.random", shape).shape
    dtype = rng.random(0, dtype).dtype
    blocks = normalize_chunks(chunks, shape, dtype=dtype)
    stream = rng._stream
    with stream.lock:
        start = (stream.key, stream.position, shape, dtype)
        stream.move("dask.random", math.prod(shape) * _words(dtype))
    return from_boxes("random", start, blocks, dtype, lambda box: partial(_chunk, *start, box))
