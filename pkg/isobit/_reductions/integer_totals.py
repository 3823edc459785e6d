"""Integer totals that may overflow on the way, kept as two halves: high * 2^bits + low.

Each half is summed by itself, and has room to spare in int64. So only the total must fit its dtype.
"""

from typing import TypeVar

import numpy as np

from .._core import Array, Traced

Half = TypeVar("Half", Array, Traced)


def halves(x: Traced, bits: int = 32) -> tuple[Traced, Traced]:
    """The high and low halves of integers or bools, as int64, with 0 <= low < 2^bits."""
    wide = x if x.dtype == np.uint64 else x.trace.value(x, "a", np.int64)
    return x.trace.value(wide >> bits, "a", np.int64), x.trace.value(wide & 2**bits - 1, "a", np.int64)


def carried(high: Half, low: Half, bits: int = 32) -> tuple[Half, Half]:
    """The same total after a carry, which brings the low half back below 2^bits."""
    return high + (low >> bits), low & 2**bits - 1


def joined(high: Traced, low: Traced, bits: int = 32) -> Traced:
    """The total as one integer. No step overflows unless the total does."""
    high, low = carried(high, low, bits)
    total: Traced = high * 2**bits + low
    return total
