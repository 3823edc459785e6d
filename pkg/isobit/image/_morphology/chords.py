"""The extreme under any footprint, in a padded image that is taken as one long line.

A flat footprint is cut into chords, which are its runs along the last axis, as by Urbach and Wilkinson. Two
lookups in a table of the extremes of 2^k neighbours cover any chord from 2^k to 2^(k + 1) pixels long. So the
work grows with the number of chords, and not with the area.
"""

import numpy as np

from ... import _core
from ..._arrays.conversion import asarray
from ..._core import Array
from .._pixel_keys import key_rule
from .._windows import HostArray, shape_of
from .footprints import Footprint

_FEW_PIXELS = 32  # do not pay for the tables


def _take_extremes(
    out: Array,
    line: Array,
    offsets: HostArray,
    greatest: bool,
    continues: bool,
    heights: HostArray | None = None,
) -> Array:
    tables = (None if table is None else asarray(table, device=line.device) for table in (offsets, heights))
    fields = len(offsets), line.itemsize, continues, key_rule(line.dtype, greatest)
    _core.run_task("extreme_of_taps", out.size, out, line, *tables, *fields, cost=len(offsets) // 4)
    return out


def _by_chords(out: Array, line: Array, offsets: HostArray, greatest: bool) -> None:
    breaks = np.flatnonzero(np.diff(offsets) != 1)
    firsts, lasts = offsets[np.append(0, breaks + 1)], offsets[np.append(breaks, -1)]
    span, continues = 1, False  # of the table, which is `line`
    while True:
        now = lasts - firsts < 2 * span
        if now.any():
            _take_extremes(out, line, np.union1d(firsts[now], lasts[now] + 1 - span), greatest, continues)
            firsts, lasts, continues = firsts[~now], lasts[~now], True
        if not len(firsts):
            return
        table = _core.allocate(line.size - span, line.dtype, line.device)
        line, span = _take_extremes(table, line, np.array([0, span], np.int64), greatest, False), 2 * span


def extremes_in(padded: Array, footprint: Footprint, greatest: bool) -> Array:
    """A view of the extreme of each window that lies within `padded`, which is in C order."""
    offsets = footprint.offsets_in(padded) // padded.itemsize
    shape = [n - size + 1 for n, size in zip(padded.shape, shape_of(footprint.window), strict=True)]
    result = _core.allocate(padded.shape, padded.dtype, padded.device)
    # Windows that start in a margin run on into the next row. Their results are cropped.
    last = int(np.ravel_multi_index([n - 1 for n in shape], padded.shape)) if shape else 0
    out, line = result.reshape(-1)[: last + 1], padded.reshape(-1)
    if footprint.heights is None and len(offsets) > _FEW_PIXELS:
        _by_chords(out, line, offsets, greatest)
    else:
        _take_extremes(out, line, offsets, greatest, False, footprint.heights)
    return result[(*map(slice, shape), ...)]
