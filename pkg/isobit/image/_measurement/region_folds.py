"""The one mechanism behind every measurement by label.

One pass over the labels finds the runs of equal ones in each row. The runs that are wanted are sorted by
label, which lists each region's pixels together and in C order. A task then folds each region in a tree of
short pieces, so the work is shared evenly whether there is one huge region or many small ones.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ... import _ufuncs as u
from ..._arrays.creation import arange, full_like, zeros
from ..._core import Array, Trace, allocate, run_task
from ..._indexing.coordinates import flatnonzero
from ..._indexing.repeat_roll import repeat
from ..._reductions.scans import cumulative_sum
from ..._sorting.sorts import dense, order_by
from ..._typing import DType

_PIECE = 128  # the most elements that one item folds


def taken(table: Array, places: Array, dtype: DType | None = None) -> Array:
    """The elements at these flat indices, which are known to be in range."""
    if not places.size:
        return zeros(places.shape, dtype or table.dtype, device=table.device)
    trace = Trace("take")
    return trace.evaluate(
        trace.value(trace.lookup(dense(table).reshape(-1), (places,), checked=False), "input", dtype), True
    )


def offsets_of(lengths: Array) -> Array:
    """Where each of these consecutive lengths starts, and at last their total."""
    return cumulative_sum(lengths, include_initial=True)


def _run_starts(rows: Array) -> Array:
    """The flat index at which each run of equal elements in a row starts, and at last the size."""
    starts = allocate((rows.size + 1,), bool, rows.device)
    flat = rows.reshape(-1)
    u.not_equal(flat[1:], flat[:-1], out=starts[1:-1])
    starts[:: max(rows.shape[-1], 1)] = True
    return flatnonzero(starts)


class Fold:
    """The levels of a tree over ranges of elements. See `ib_fold` in csrc/math/image/region_folds.h."""

    def __init__(self, firsts: Array, ends: Array, width: int = _PIECE, later_width: int = _PIECE) -> None:
        self._levels: list[tuple[int, int, Array, Array, Array | None, int]] = []
        self._count = firsts.size
        if not self._count:
            self._levels.append((0, 1, firsts, ends, None, width))
            return
        lengths = ends - firsts
        longest, elements = lengths.max().item(), lengths.sum().item()
        while longest > width:
            lengths = (lengths + (width - 1)) // width
            slots = offsets_of(lengths)
            items = slots[-1].item()
            self._levels.append((items, elements // items, firsts, ends, slots, width))
            firsts, ends, longest, elements = slots[:-1], slots[1:], -(-longest // width), items
            width = later_width
        self._levels.append((self._count, elements // self._count, firsts, ends, None, width))

    def run(self, task: str, words: int, *fields: Any) -> Array:
        """Each range's final state, as a row of `words` int64."""
        parts = None
        for items, length, firsts, ends, slots, width in self._levels:
            states = allocate((items, words), np.int64, firsts.device)
            level = (firsts, ends, slots, self._count, width, parts, states)
            run_task(task, items, *level, *fields, cost=4 * (length + words))
            parts = states
        return states


class RegionPixels:
    """Groups of runs of pixels. None is empty.

    Run k starts at the flat index `origins[k]`, and has `lengths[k]` pixels of one row. Region r has the
    label `labels[r]`, and the runs from `run_offsets[r]` up to `run_offsets[r + 1]`.
    """

    def __init__(self, labels: Array, origins: Array, lengths: Array, run_offsets: Array) -> None:
        self.labels, self.origins, self.lengths, self.run_offsets = labels, origins, lengths, run_offsets
        self.count, self.device = labels.size, labels.device

    @classmethod
    def of(
        cls, labels: Array, is_wanted: Callable[[Array], Array], *, merged: bool = False
    ) -> "RegionPixels":
        """One region for each wanted label, in ascending order, or all of those merged into one.

        `labels` has at least one axis.
        """
        labels = dense(labels)
        starts = _run_starts(labels)
        run_labels = taken(labels, starts[:-1])
        runs = flatnonzero(is_wanted(run_labels))
        if merged or not runs.size:
            run_labels = zeros(runs.size, labels.dtype, device=labels.device)
        else:
            runs = taken(runs, order_by("labels", [taken(run_labels, runs)]))
            run_labels = taken(run_labels, runs)
        origins, run_offsets = taken(starts, runs), _run_starts(run_labels)
        return cls(
            taken(run_labels, run_offsets[:-1]), origins, taken(starts[1:], runs) - origins, run_offsets
        )

    @classmethod
    def whole(cls, image: Array) -> "RegionPixels":
        """All of an image as one region, unless it is empty."""
        width = max(image.shape[-1], 1) if image.ndim else 1
        origins = arange(0, image.size, width, device=image.device)
        ends = arange(min(image.size, 1) + 1, device=image.device)
        return cls(ends[1:], origins, full_like(origins, width), ends * origins.size)

    @cached_property
    def _pixel_offsets(self) -> Array:
        return offsets_of(self.lengths)

    @cached_property
    def offsets(self) -> Array:
        """Where each region starts in `pixels`, and at last the total."""
        return taken(self._pixel_offsets, self.run_offsets)

    @cached_property
    def areas(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def pixels(self) -> Array:
        """The flat indices of all the regions' pixels."""
        return self._listed(self.origins, 1)

    @cached_property
    def size(self) -> int:
        """The number of pixels."""
        return int(self.offsets[-1].item())

    def _listed(self, starts: Array, step: int) -> Array:
        """A number for each pixel: that of its run's start, plus `step` for each pixel since."""
        numbers = allocate((self.size,), np.int64, self.device)
        run_task("list_pixels", self.size, starts, self._pixel_offsets, starts.size, step, numbers)
        return numbers

    def numbers(self) -> Array:
        """The region of each of `pixels`."""
        of_runs = repeat(arange(self.count, device=self.device), self.run_offsets[1:] - self.run_offsets[:-1])
        return self._listed(of_runs, 0)

    @cached_property
    def fold(self) -> Fold:
        """Over arrays that are ordered as `pixels` is."""
        return Fold(self.offsets[:-1], self.offsets[1:])

    def values(self, image: Array, dtype: DType | None = None) -> Array:
        """The image's values at `pixels`, which may be a view of it."""
        if self.count == 1 and self.size == image.size:
            return dense(image, None if dtype is None else np.dtype(dtype)).reshape(-1)
        return taken(image, self.pixels, dtype)

    def coordinates(self, shape: tuple[int, ...], axis: int) -> Array:
        """The float64 positions of `pixels` along one axis. Only the runs need a division."""
        starts = self.origins // max(math.prod(shape[axis + 1 :]), 1) % max(shape[axis], 1)
        return self._listed(starts, axis == len(shape) - 1).astype(np.float64)
