"""The connected regions of a binary image, by union-find. See csrc/math/image/regions.h."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._arrays.conversion import asarray
from ..._arrays.creation import arange, zeros
from ..._core import Array
from ..._typing import DType
from .runs import Runs

MOST_RUNS = 2**31 - 16  # their numbers are int32
_SPARE_VALUES = 7  # which a vector loop may read after the last run's
_BAND_PIXELS = 2**19


def offsets_of(structure: NDArray[np.bool_]) -> NDArray[np.int64]:
    """From the centre of a symmetric structure to each neighbour that comes earlier in C order."""
    offsets = np.argwhere(structure) - np.array(structure.shape, np.int64) // 2
    return offsets[: len(offsets) // 2]


def _links(offsets: NDArray[np.int64]) -> tuple[list[tuple[int, ...]], bool]:
    """The rows of the table of links, and whether neighbours in a row are joined."""
    remaining = set(map(tuple, offsets.tolist()))
    left = (0,) * (offsets.shape[1] - 1) + (-1,)
    if left not in remaining:
        return [(*offset, 0) for offset in sorted(remaining)], False
    remaining.remove(left)
    links = []
    for row in sorted({offset[:-1] for offset in remaining}):
        if (three := {(*row, -1), (*row, 0), (*row, 1)}) <= remaining:
            remaining -= three
            links.append((*row, 0, 1))
    return links + [(*offset, 0) for offset in sorted(remaining)], True


def _band_rows(shape: Sequence[int], links: list[tuple[int, ...]]) -> int:
    """Enough that few links leave a band, and few enough that each thread gets some bands."""
    row_strides = [math.prod(shape[axis + 1 : -1]) for axis in range(len(shape) - 1)]
    reach = max((-sum(map(int.__mul__, link, row_strides)) for link in links), default=0)
    even_share = math.prod(shape[:-1]) // (2 * _core.cpu_info()[0])
    return max(_BAND_PIXELS // shape[-1], min(16 * reach, even_share), 1)


class Regions:
    """The regions of `pixels`, a dense array of bytes that is not empty. `offsets_of` gives `offsets`."""

    def __init__(self, pixels: Array, offsets: NDArray[np.int64], function: str) -> None:
        self._shape, device = pixels.shape, pixels.device
        # Axes of length 1 are dropped, since a short row wastes most of its word.
        axes = [axis for axis, length in enumerate(pixels.shape) if length > 1]
        shape = [pixels.shape[axis] for axis in axes] or [1]
        offsets = offsets[(abs(offsets) < pixels.shape).all(axis=1)][:, axes]
        links, are_joined = _links(offsets)
        self._runs = runs = Runs.of(pixels, shape[-1], are_joined)
        count = runs.total()
        if count > MOST_RUNS:
            raise ValueError(
                f"{function}: the image has {count} separate runs of pixels along its rows, "
                f"and the limit is {MOST_RUNS}: work on it in parts"
            )
        table = asarray(np.array(links or [(0,)], np.int64), device=device)
        if device == "cpu":
            parents = _core.allocate(count + 1 + _SPARE_VALUES, np.int32, device)
            band_rows, piece_words = _band_rows(shape, links), min(runs.row_words, 256)
        else:
            parents = arange(count + 1, dtype=np.int32, device=device)
            band_rows, piece_words = 0, 1
        joining = (*runs, parents, table, len(links), runs.rows, band_rows, piece_words, len(shape), shape)
        if band_rows:
            _core.run_task("join_band", -(-runs.rows // band_rows), *joining, cost=band_rows * shape[-1])
        pieces = runs.rows * -(-runs.row_words // piece_words)
        _core.run_task("join_rows", pieces, *joining, cost=piece_words * len(links))
        self._roots, self._is_kept = parents, _core.allocate(count + 1, bool, device)
        _core.run_task("flatten_regions", count + 1, parents, self._is_kept, cost=2)

    def keep_those_with(self, least: int, counted: Array | None = None) -> None:
        """Keeps only regions of `least` pixels or more, or with that many of the pixels in `counted`."""
        runs = self._runs
        bits = runs.bits if counted is None else Runs.of(counted, runs.width, False).bits
        counts = zeros(self._is_kept.size, np.int64, device=bits.device)
        _core.run_task("count_in_regions", bits.size, *runs, self._roots, bits, counts, least, cost=8)
        self._is_kept = counts >= least

    def labels(self, dtype: DType | None = None) -> tuple[Array, int]:
        """The kept regions' labels and their number. It uses up the roots, so it is the last call."""
        if dtype is None:
            dtype = label_dtype(math.prod(self._shape))
        kept = Runs.of(self._is_kept, self._is_kept.size, False)
        _core.run_task("number_regions", kept.width, *kept, self._roots, cost=2)
        count = kept.total()  # before the painting, so that the caller need not wait for that
        return self._runs.paint(self._roots, dtype).reshape(self._shape), count


def label_dtype(pixels: int) -> np.dtype[np.int32 | np.int64]:
    """As SciPy chooses it."""
    return np.dtype(np.int32 if pixels < 2**31 - 2 else np.int64)
