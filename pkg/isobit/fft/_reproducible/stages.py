"""A transform's stages and their tables. They depend on the length alone, and they fix a result's bits."""

import functools
import math
from typing import Any

import numpy as np

from ... import _core
from ..._arrays.creation import arange
from ..._core import Array
from ..._runtime.tables import cached_table

_ODD_RADICES = (3, 5, 7, 11, 13)


@functools.lru_cache(256)
def radices_of(length: int) -> tuple[int, ...] | None:
    """The stages' radices in order, or None if the length has a prime factor that no radix covers."""
    twos = (length & -length).bit_length() - 1
    eights, rest = divmod(twos, 3)
    radices = [8] * (eights - 1) + [4, 4] if eights and rest == 1 else [8] * eights + [2**rest] * (rest > 0)
    length >>= twos
    for radix in _ODD_RADICES:
        while length % radix == 0:
            radices.append(radix)
            length //= radix
    return tuple(radices) if length == 1 else None


def convolution_length(length: int) -> int:
    """That of the transforms by which Bluestein's algorithm takes one of `length`."""
    return min(odd << (-(-(2 * length - 1) // odd) - 1).bit_length() for odd in (1, 3, 5, 9))


def _write_roots(table: Array, order: int, width: int) -> Array:
    singles, doubles = (table, None) if table.dtype == np.complex64 else (None, table)
    _core.run_task("fft_roots", table.size, singles, doubles, order, width, cost=16)
    return table


@cached_table
def twiddles(device: str, dtype: np.dtype[Any], radices: tuple[int, ...]) -> Array:
    """Those of all stages. The first stage's are all 1, and nothing reads them."""
    table, done = _core.allocate(math.prod(radices), dtype, device), math.prod(radices[:1])
    for radix in radices[1:]:
        _write_roots(table[done : done * radix], done * radix, done)
        done *= radix
    return table


@cached_table
def half_roots(device: str, dtype: np.dtype[Any], length: int) -> Array:
    """exp(-πi k / length), up to k = length / 2."""
    return _write_roots(_core.allocate(length // 2 + 1, dtype, device), 2 * length, length)


@cached_table
def chirp(device: str, dtype: np.dtype[Any], length: int) -> Array:
    """exp(-πi k² / length)."""
    return _write_roots(_core.allocate(length, dtype, device), 2 * length, 0)


@cached_table
def places(device: str, radices: tuple[int, ...]) -> Array:
    """Each index of a line with its digits reversed, and then the line's length."""
    table = arange(math.prod(radices) + 1, dtype=np.int32, device=device)
    table[:-1] = table[:-1].reshape(radices[::-1]).T.reshape(-1)
    return table
