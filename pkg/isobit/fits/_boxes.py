"""Boxes of an array's elements, and how they are cut into pieces."""

import itertools
import math
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arguments.operands import require_plain
from .._core import Array

Host: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Piece: TypeAlias = Host | Array  # stored numbers, which are on a GPU already if it has decoded them
Box: TypeAlias = tuple[range, ...]  # a rising range for each axis

PIECE_BYTES = 2 << 20  # outweighs the cost of its calls, and stays in cache between read and conversion
WIDEST_GAP = 1 << 18  # reading this many unwanted bytes costs about as much as another piece


def whole(shape: tuple[int, ...]) -> Box:
    return tuple(map(range, shape))


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(map(len, box))


def size_of(box: Box) -> int:
    return math.prod(map(len, box))


def as_index(box: Box) -> tuple[slice, ...]:
    return tuple(slice(axis.start, axis.stop, axis.step) for axis in box)


def within(part: Box, box: Box) -> tuple[slice, ...]:
    """Where a part of a box lies in an array that holds just the box."""
    starts = [outer.index(inner.start) for inner, outer in zip(part, box, strict=True)]
    return tuple(slice(start, start + len(axis)) for start, axis in zip(starts, part, strict=True))


def strides_of(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[k + 1 :]) for k in range(len(shape)))


def span(box: Box, strides: tuple[int, ...]) -> int:
    """The distance from the first element of a box to the end of its last."""
    return strides[-1] + sum((axis[-1] - axis[0]) * stride for axis, stride in zip(box, strides, strict=True))


def cut(box: Box, strides: tuple[int, ...], most: int, tile: tuple[int, ...] | None = None) -> Iterator[Box]:
    """Parts in C order, each of which spans at most `most`, unless it is one element or one row of tiles."""
    if not size_of(box):
        return
    k = next((k for k, axis in enumerate(box) if len(axis) > 1), None)
    if k is None:
        yield box
        return
    axis, before, after = box[k], box[:k], box[k + 1 :]
    one, pitch = span((*before, axis[:1], *after), strides), axis.step * strides[k]
    count = 1 if pitch - one > WIDEST_GAP else max((most - one) // pitch + 1, 1)
    if tile:
        count = max(count - count % tile[k], tile[k])
    for start in range(0, len(axis), count):
        part = (*before, axis[start : start + count], *after)
        yield from cut(part, strides, most, tile) if len(part[k]) == 1 else [part]


class Section(NamedTuple):
    """What an index of integers and slices selects."""

    box: Box
    flips: tuple[slice, ...]  # turns the result into the box's order
    shape: tuple[int, ...]  # of the result, which lacks the axes of integers
    kept: tuple[bool, ...]  # whether the result has each axis


def parse_section(section: Any, shape: tuple[int, ...], name: str) -> Section:
    items = [] if section is None else list(section) if isinstance(section, tuple) else [section]
    at = next((k for k, item in enumerate(items) if item is ...), len(items))
    del items[at : at + 1]
    if len(items) > len(shape):
        raise IndexError(f"{name}: `section` has {len(items)} indices, but the image has shape {shape}")
    items[at:at] = [slice(None)] * (len(shape) - len(items))
    ranges = []
    for item, length in zip(items, shape, strict=True):
        require_plain(
            [item.start, item.stop, item.step] if isinstance(item, slice) else item, name, "section"
        )
        if isinstance(item, slice):
            ranges.append(range(length)[item])
        elif isinstance(item, bool) or getattr(item, "shape", ()) != () or not hasattr(item, "__index__"):
            raise TypeError(
                f"{name}: `section` takes integers, slices and one ..., as in np.s_[10:20, ::2], not {item!r}"
            )
        elif -length <= (index := operator.index(item)) < length:
            ranges.append(range(index % length, index % length + 1))
        else:
            raise IndexError(f"{name}: index {index} of `section` is outside the image's shape {shape}")
    flips = tuple(slice(None, None, -1 if axis.step < 0 else 1) for axis in ranges)
    # The step of a single element is arbitrary, and may be too large for a stride.
    box = tuple(
        r[flip] if len(r) > 1 else range(r.start, r.start + len(r))
        for r, flip in zip(ranges, flips, strict=True)
    )
    kept = tuple(isinstance(item, slice) for item in items)
    return Section(box, flips, tuple(itertools.compress(map(len, ranges), kept)), kept)
