"""Makes Dask arrays of isobit chunks, and checks those that are given."""

from collections.abc import Callable
from typing import TypeAlias

import dask.array as da
import numpy as np
from dask.array.core import slices_from_chunks
from dask.base import tokenize

from .._arrays.creation import zeros
from .._core import Array
from .._typing import DType

Box: TypeAlias = tuple[slice, ...]  # a chunk's place in the whole
Chunks: TypeAlias = int | str | tuple[int | str | tuple[int, ...] | None, ...] | dict[int, int | str]


def meta(ndim: int, dtype: DType) -> Array:
    """The empty array that tells Dask the type of the chunks."""
    return zeros((0,) * ndim, dtype)


def from_boxes(
    name: str,
    source: object,
    chunks: tuple[tuple[int, ...], ...],
    dtype: DType,
    task_for: Callable[[Box], Callable[[], Array]],
) -> da.Array:
    """An array with a task for each chunk. Dask takes arrays with an equal `source` to be the same."""
    name = f"isobit_{name}-{tokenize(source, chunks, dtype)}"
    places = zip(np.ndindex(*map(len, chunks)), slices_from_chunks(chunks), strict=True)
    graph = {(name, *index): (task_for(box),) for index, box in places}
    return da.Array(graph, name, chunks, meta=meta(len(chunks), dtype))


def require_lazy(value: object, function: str, argument: str) -> da.Array:
    if isinstance(value, da.Array):
        return value
    raise TypeError(
        f"dask.{function}: argument '{argument}' is of type {type(value).__name__}, not a Dask array. "
        "Make one with dask.array.from_array(...)"
    )


def require_chunk(chunk: object, function: str, argument: str) -> Array:
    """Checked inside the task, since Dask assumes NumPy chunks wherever it was not told their type."""
    if isinstance(chunk, Array):
        return chunk
    raise TypeError(
        f"dask.{function}: argument '{argument}' has chunks of type {type(chunk).__name__}, and data moves "
        f"only when asked. Move them to the device with {argument}.map_blocks(isobit.asarray)"
    )
