"""A binary image as rows of bits, with its runs numbered. See csrc/math/image/runs.h."""

import math
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._core import Array
from ..._typing import DType


class Runs(NamedTuple):
    """The fields of `ib_runs`."""

    bits: Array
    runs_before: Array
    width: int
    row_words: int
    are_joined: bool

    @classmethod
    def of(cls, pixels: Array, width: int, are_joined: bool) -> "Runs":
        """`pixels` is a dense array of bytes, in rows of `width`, and is not empty."""
        row_words = width // 64 + 1
        words, device = pixels.size // width * row_words, pixels.device
        bits, runs_before = (
            _core.allocate(words, np.uint64, device),
            _core.allocate(words + 1, np.int64, device),
        )
        runs = cls(bits, runs_before, width, row_words, are_joined)
        _core.run_task("pack_rows", words, *runs, pixels, cost=8)
        stretch = math.isqrt(words)
        totals = _core.allocate(-(-words // stretch), np.int64, device)
        for has_totals in (False, True):
            _core.run_task("count_runs", totals.size, *runs, totals, words, stretch, has_totals, cost=stretch)
        return runs

    @property
    def rows(self) -> int:
        return self.bits.size // self.row_words

    def total(self) -> int:
        """Waits to learn how many runs there are."""
        return int(self.runs_before[-1].item())

    def paint(self, values: Array, dtype: DType) -> Array:
        """Each pixel's entry of `values`, in a flat array of bool, int32 or int64."""
        out = _core.allocate(self.rows * self.width, dtype, values.device)
        _core.run_task("paint_runs", out.size, *self, values, out, out.itemsize, out.size)
        return out
