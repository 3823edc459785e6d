"""The tasks of csrc/math/fits, which code and decode Rice tiles on a device. Nothing here needs astropy."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._arrays.creation import zeros
from ..._core import Array
from .._boxes import Host

BLOCK = 32  # pixels, in the tiles that are written
SLICE = 1 << 15  # pixels of each tile for one launch, which a GPU thread decodes in milliseconds
DITHER_VALUES = 10_000
NO_CODE = 2**40
SOUND = 2**62  # in place of a damaged tile's number

# ib_tile_terms
TERMS = np.dtype([("scale", "f8"), ("zero", "f8"), ("blank", "i8"), ("dither", "i8"), ("plain", "i8")])


class DamagedTileError(ValueError):
    def __init__(self, tile: int, cause: str) -> None:
        super().__init__(tile, cause)
        self.tile, self.cause = tile, cause


class Axis(NamedTuple):
    """ib_tile_axis."""

    pixels: int
    start: int
    step: int
    side: int
    length: int
    tiles: int


class Dither(NamedTuple):
    noise: Host
    rounds: Host


@functools.cache
def dither(is_subtractive: bool) -> Dither:
    """The standard's random numbers (Park and Miller 1988), or else the 0.5 that changes nothing."""
    seeds = [pow(16807, k + 1, 2**31 - 1) for k in range(DITHER_VALUES)]

    def tables() -> Dither:
        noise = (np.array(seeds) / (2**31 - 1)).astype(np.float32)
        lengths = DITHER_VALUES - (noise * np.float32(500)).astype(np.int32)
        rounds = np.cumsum([0, *lengths]).astype(np.int32)
        return Dither(noise if is_subtractive else np.full_like(noise, 0.5), rounds)

    result: Dither = _core.call_in_ieee_mode(tables)
    return result


def _sent(host: Host, device: str) -> Array:
    """The CPU takes the host's own memory."""
    if device == "cpu" and host.flags.aligned and host.flags.c_contiguous:
        return _core.share_from_numpy(host)
    return _core.upload(host, None, device)


def require_sound(is_damaged: Host, cause: str) -> None:
    if is_damaged.any():
        raise DamagedTileError(int(is_damaged.argmax()), cause)


def require_plausible(sizes: Host, pixels: Host, bytepix: int, block: int) -> None:
    """Bounds memory and time before either is spent. At worst an encoder takes a bit over raw."""
    least_bits = 8 * bytepix + -(-pixels // block) * (2 + bytepix.bit_length())
    require_sound((pixels > 0) & (8 * sizes < least_bits), "has too few bytes for its pixels")
    require_sound(sizes > (2 * bytepix + 1) * pixels + 64, "has too many bytes for its pixels")


def decode(
    heap: Host, starts: Host, sizes: Host, pixels: Host, bytepix: int, block: int, device: str
) -> Array:
    """A row of integers for each tile, of which only its own `pixels` are set.

    `heap` is a whole number of 4-byte words, and holds each tile's `sizes` bytes from `starts` on. A tile
    with pixels has at least a byte.
    """
    longest = int(pixels.max())
    pitch = -(-longest * bytepix // 8)
    codes = _core.allocate(
        (len(pixels), pitch * 8 // bytepix), "u1" if bytepix == 1 else f"i{bytepix}", device
    )
    if not longest:
        return codes
    states = np.zeros((len(pixels), 5), np.int64)  # ib_rice_tile
    states[:, 0], states[:, 1], states[:, 2] = 8 * starts, 8 * (starts + sizes), pixels
    words, damaged = _sent(heap.view(np.uint32), device), _sent(np.array([SOUND]), device)
    fields = (words, len(words), _sent(states, device), codes, damaged, pitch, 8 * bytepix, block)
    for first in range(0, longest, SLICE):
        _core.run_task("rice_decode", len(pixels), *fields, first, first + SLICE, cost=min(longest, SLICE))
    if (tile := damaged.item()) != SOUND:
        raise DamagedTileError(tile, "is not a Rice code of exactly its pixels")
    return codes


def restore(
    codes: Array,
    plain: Host | None,
    axes: Sequence[Axis],
    terms: Host,
    dtype: np.dtype[Any],
    method: int = 0,
    blank: int = NO_CODE,
) -> Array:
    """The stored pixels of a box. `method` is the number of a SUBTRACTIVE_DITHER, or 0."""
    device, is_float = codes.device, dtype.kind == "f"
    out = _core.allocate(tuple(axis.pixels for axis in axes), dtype, device)
    damaged = _sent(np.array([SOUND]), device)
    _core.run_task(
        "tile_pixels",
        out.size,
        out,
        codes,
        None if plain is None else _sent(plain, device),
        _sent(np.array(axes, np.int64), device),
        _sent(terms.view(np.int64), device),
        *(_sent(table, device) if is_float else None for table in dither(method > 0)),
        damaged,
        len(axes),
        codes.shape[1],
        8 * codes.itemsize,
        (-8 if is_float else 8) * dtype.itemsize,
        int(method == 2),
        blank,
    )
    if not is_float and (tile := damaged.item()) != SOUND:
        raise DamagedTileError(tile, f"holds a value or a blank that {dtype} pixels cannot")
    return out


def encode(rows: Array, flip: int = 0) -> tuple[Host, Host]:
    """The tiles of dense rows of integers, one after another, and the bytes of each.

    `flip` is the bit in which the pixels differ from the numbers to store.
    """
    device, (count, width) = rows.device, rows.shape
    blocks = (count, math.ceil(width / BLOCK))
    splits, lengths = _core.allocate(blocks, np.int8, device), _core.allocate(blocks, np.int64, device)
    layout = (width, 8 * rows.itemsize, flip)
    _core.run_task("rice_measure", splits.size, rows, splits, lengths, None, None, *layout, cost=BLOCK)
    ends = lengths.cumsum(1)
    sizes = (ends[:, -1].get() + 7) // 8
    total = int(sizes.sum())
    starts, heap = _sent(np.cumsum(sizes) - sizes, device), zeros(-(-total // 4), np.int32, device=device)
    _core.run_task("rice_encode", splits.size, rows, splits, ends, starts, heap, *layout, cost=4 * BLOCK)
    return heap.get().view(np.uint8)[:total], sizes
