"""Bits to bytes and back. Eight bools are one little-endian word, whose bits one multiplication moves."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._arguments.operands import as_array, host_integer, require_choice
from .._arrays.axes import moveaxis
from .._arrays.creation import zeros
from .._arrays.views import ravel
from .._core import Array, Trace, allocate, hidden_ufuncs
from .._typing import Operand

_EVERY_NINTH_BIT = np.uint64(0x8040201008040201)
_EVERY_EIGHTH_BIT = np.uint64(0x0101010101010101)


def _lines(name: str, a: Array, axis: int | None, bitorder: str) -> tuple[Array, int]:
    """The array with the axis last, and where that axis was."""
    require_choice(name, bitorder, "bitorder", "big", "little")
    a = ravel(a) if axis is None or not a.ndim else a
    axis = 0 if axis is None else normalize_axis_index(host_integer(axis, name, "axis"), a.ndim, name)
    return moveaxis(a, axis, -1), axis


def packbits(a: Operand, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """Each eight elements along an axis, or of the flat array, as the bits of a uint8. Nonzero is 1."""
    a = as_array(a, "packbits", "a")
    if a.dtype.kind not in "biu":
        raise TypeError(f"packbits: needs bools or integers, not {a.dtype}")
    lines, axis = _lines("packbits", a, axis, bitorder)
    *others, length = lines.shape
    bits = zeros((*others, -(-length // 8) * 8), bool, device=a.device)
    # A copy of bools keeps their bytes, and one that was viewed as True need not be 1.
    bits[..., :length] = lines.view(np.uint8) if lines.dtype == bool else lines
    trace = Trace("packbits").unchecked()
    word = trace.value(bits.view(np.uint64), "a")
    word = word if bitorder == "big" else hidden_ufuncs["byteswap"](word)
    return moveaxis(trace.evaluate(trace.value(word * _EVERY_NINTH_BIT >> 56, "a", np.uint8)), -1, axis)


def unpackbits(
    a: Operand, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of each uint8 as eight elements along an axis, or of a flat array.

    `count` keeps so many bits, with zeros beyond the last. A negative one drops so many from the end.
    """
    a = as_array(a, "unpackbits", "a")
    if a.dtype != np.uint8:
        raise TypeError(f"unpackbits: needs uint8, not {a.dtype}")
    lines, axis = _lines("unpackbits", a, axis, bitorder)
    length = 8 * lines.shape[-1]
    count = length if count is None else host_integer(count, "unpackbits", "count")
    if count < -length:
        raise ValueError(f"unpackbits: cannot drop {-count} of {length} bits")
    trace = Trace("unpackbits").unchecked()
    word = trace.value(lines, "a", np.uint64) * _EVERY_NINTH_BIT >> 7 & _EVERY_EIGHTH_BIT
    word = word if bitorder == "big" else hidden_ufuncs["byteswap"](word)
    bits = trace.store(word, allocate(lines.shape, np.uint64, a.device)).view(np.uint8)
    if count > length:
        bits, known = zeros((*lines.shape[:-1], count), np.uint8, device=a.device), bits
        bits[..., :length] = known
    return moveaxis(bits[..., :count], -1, axis)
