"""`isobit.stats.combine`, on columns of pixels that run through every frame."""

import copy
import math
import operator
from functools import partial
from typing import Any, Literal

import dask
import dask.array as da
import numpy as np
from dask.utils import parse_bytes

from .. import stats
from .._arrays.creation import ones
from .._core import Array
from ..stats._combined import with_error
from ._arrays import meta, require_chunk, require_lazy


def _through_every_frame(cube: da.Array) -> da.Array:
    """Keeps a frame's own chunks, unless that would make them too large."""
    too_large = len(cube) * math.prod(cube.chunksize[1:]) * cube.itemsize > parse_bytes(
        dask.config.get("array.chunk-size")
    )
    across = dict.fromkeys(range(1, cube.ndim), "auto") if too_large and cube.numblocks[0] > 1 else {}
    return cube.rechunk({0: -1, **across}, method="tasks")


def _chunked_like(cube: da.Array, given: da.Array | Array, argument: str) -> da.Array:
    """With the cube's number of axes, and its chunks along those that do not broadcast."""
    array = da.from_array(given, -1, name=False) if isinstance(given, Array) else given
    if argument != "mask" and array.shape == cube.shape[:1]:
        array = array[(..., *[None] * (cube.ndim - 1))]
    elif argument == "mask" or array.ndim == 0:
        array = array[(*[None] * (cube.ndim - array.ndim), ...)]
    if array.ndim != cube.ndim or any(n not in (1, m) for n, m in zip(array.shape, cube.shape, strict=True)):
        raise ValueError(
            f"dask.combine: `{argument}` has shape {given.shape}, which does not fit the cube's {cube.shape}"
        )
    chunks = tuple((1,) if n == 1 else theirs for n, theirs in zip(array.shape, cube.chunks, strict=True))
    return array.rechunk(chunks, method="tasks")


def _snapshot(value: Any) -> Any:
    """A copy for the graph, which the caller's later changes do not reach and any worker can open."""
    if isinstance(value, list | tuple):
        return [_snapshot(item) for item in value]
    if isinstance(value, Array) and value.ndim == 0:
        return value.item()
    return value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value)


def _combine_chunks(names: tuple[str, ...], options: dict[str, Any], *columns: list[Array]) -> stats.Combined:
    """Dask passes a list of the chunks along the frame axis, and each list has just one."""
    arrays = {name: require_chunk(x, "combine", name) for name, (x,) in zip(names, columns, strict=True)}
    arguments: dict[str, Any] = options | arrays
    return stats.combine(arguments.pop("cube"), **arguments)


def _error_of(chunk: stats.Combined) -> Array:
    return chunk.error


def combine(
    cube: da.Array,
    method: Literal["mean", "median", "sum"] = "mean",
    sigma: float | None = None,
    weights: Any = None,
    scales: Any = None,
    offsets: Any = None,
    mask: da.Array | Array | None = None,
    **clipping: Any,
) -> stats.Combined:
    """`isobit.stats.combine`'s `(image, count, scatter)` as Dask arrays, with its arguments and its bits.

    Wherever that takes a device array, this takes a Dask array too. Compute the results that you need
    together, with `dask.compute`, so that they share the work.

    Parameters
    ----------
    cube : dask.array.Array
        Frames along the first axis, in chunks that are isobit arrays.
    method, sigma, weights, scales, offsets, mask, **clipping
        As in `isobit.stats.combine`.

    Returns
    -------
    Combined
        Of three Dask arrays. Its `error` is a fourth.

    Examples
    --------
    >>> import dask.array as da
    >>> cube = da.from_array(ib.asarray([[100, 7], [102, 8], [60000, 9]]), chunks=1)
    >>> ib.dask.combine(cube, sigma=3).image.compute().tolist()
    [101.0, 8.0]
    """
    cube = require_lazy(cube, "combine", "cube")
    if math.isnan(cube.size):
        raise ValueError("dask.combine: the cube's shape is unknown: call cube.compute_chunk_sizes() first")
    given = {"weights": weights, "scales": scales, "offsets": offsets, "mask": mask}
    arrays = {name: value for name, value in given.items() if isinstance(value, da.Array | Array)}
    options = {"method": method, "sigma": sigma, **clipping} | {
        name: value for name, value in given.items() if name not in arrays
    }
    options = {name: _snapshot(value) for name, value in options.items()}

    # One pixel's worth checks the arguments, and gives the results' dtypes.
    pixel = (*cube.shape[:1], *[1] * (cube.ndim - 1))
    stand_ins = [[ones(pixel, x.dtype, device="cpu")] for x in (cube, *arrays.values())]
    task = partial(_combine_chunks, ("cube", *arrays), options)
    dtypes = [result.dtype for result in task(*stand_ins)]

    cube, axes = _through_every_frame(cube), tuple(range(cube.ndim))
    inputs = [cube, *(_chunked_like(cube, array, name) for name, array in arrays.items())]
    triples = da.blockwise(
        task,
        axes[1:],
        *(item for array in inputs for item in (array, axes)),
        token="isobit_combine",
        meta=meta(cube.ndim - 1, dtypes[0]),
    )
    images = [
        triples.map_blocks(operator.getitem, k, meta=meta(triples.ndim, dtype))
        for k, dtype in enumerate(dtypes)
    ]
    return with_error(images, triples.map_blocks(_error_of, meta=meta(triples.ndim, dtypes[2])))
