"""How the loops of csrc/math/image read a pixel of any real dtype: see pixel_keys.h there."""

import functools
from typing import Any

import numpy as np

from .. import _core


def bits_of(value: float, dtype: np.dtype[Any]) -> int:
    """The bits of a value in this dtype, as a signed integer."""
    return int(_core.call_in_ieee_mode(np.array, value, dtype).view(f"i{dtype.itemsize}"))


@functools.cache
def key_rule(dtype: np.dtype[Any], descending: bool = False) -> tuple[int, int, int, int]:
    """The fields of an `ib_key_rule`."""
    all_but_sign = 2 ** (8 * dtype.itemsize - 1) - 1
    flip = (~all_but_sign if dtype.kind in "bu" else 0) ^ -descending
    if dtype.kind == "f":
        return all_but_sign, flip, bits_of(np.inf, dtype), bits_of(np.nan, dtype)
    return 0, flip, all_but_sign, all_but_sign ^ flip
