"""The self-test's cases for Rice tiles. They call the codec itself, since reading a file needs astropy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import isobit as ib

from .._core import Array
from ..fits._tiles import rice
from . import inputs
from .case import Case

SHAPE = (5, 333)
SCALE, ZERO, BLANK = 0.037, -1234.5, 7


def round_trip(rows: Array) -> tuple[Array, Array]:
    """The rows' tiles, and what those decode to."""
    heap, sizes = rice.encode(rows)
    words, pixels = np.pad(heap, (0, -len(heap) % 4)), np.full(len(rows), rows.shape[1])
    codes = rice.decode(
        words, np.cumsum(sizes) - sizes, sizes, pixels, rows.itemsize, rice.BLOCK, rows.device
    )
    return ib.asarray(heap), codes[:, : rows.shape[1]]


def unquantized(codes: Array, dtype: str) -> Array:
    """Rows of 32-bit codes as floats, by SUBTRACTIVE_DITHER_1 with ZDITHER0 = 1."""
    (count, width), terms = codes.shape, np.zeros(len(codes), rice.TERMS)
    terms[:] = SCALE, ZERO, BLANK, 0, -1
    terms["dither"] = rice.dither(True).rounds[np.arange(count) % rice.DITHER_VALUES]
    axes = [rice.Axis(count, 0, 1, 1, count, count), rice.Axis(width, 0, 1, width, width, 1)]
    return rice.restore(codes, None, axes, terms, np.dtype(dtype), 1)


def _round_trip(xp: Any, rows: Any) -> Any:
    return (round_trip if xp is ib else xp.tiles.round_trip)(rows)


def _unquantized(xp: Any, codes: Any) -> Any:
    return tuple((unquantized if xp is ib else xp.tiles.unquantized)(codes, dtype) for dtype in ("f4", "f8"))


def cases() -> Iterator[Case]:
    size = SHAPE[0] * SHAPE[1]
    strengths = np.arange(size) // 50  # from flat to noise in every bit
    values = (inputs.any_bits("uint32", size) % 2 ** np.minimum(strengths, 32)).reshape(SHAPE)
    for dtype in ("uint8", "int16", "int32"):
        yield Case("Rice tiles", dtype, _round_trip, (values.astype(dtype),))
    yield Case("quantized tiles", "int32", _unquantized, (values.astype("int32"),))
