"""NumPy's transforms of arrays of any layout, one axis at a time.

Axes are distinct and not negative, and the array has its final length along each. It is overwritten only if
it `is_ours`. The scale is applied once, at the end.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ..._core import Array
from . import lines
from .passes import Ends


def _complex_dtype(x: Array) -> np.dtype[Any]:
    return np.promote_types(x.dtype, np.complex64)


def _in_memory_order(x: Array, last: int | None = None) -> list[int]:
    """The axes from the slowest to the fastest, but with `last` at the end."""
    strides = x.strides
    return sorted(range(x.ndim), key=lambda axis: (axis == last, -abs(strides[axis])))


def _restored(x: Array, order: list[int]) -> Array:
    return x.transpose([order.index(axis) for axis in range(x.ndim)])


def _dense(x: Array, dtype: np.dtype[Any], is_ours: bool) -> tuple[Array, bool]:
    """In C order and aligned to whole complex numbers, and whether that array is ours."""
    if x.dtype == dtype and x._is_c_contiguous and x._address % _complex_dtype(x).itemsize == 0:
        return x, is_ours
    copy = _core.allocate(x.shape, dtype, x.device)
    copy[...] = x
    return copy, True


def complex_to_complex(x: Array, axes: Sequence[int], inverse: bool, scale: float, is_ours: bool) -> Array:
    order = _in_memory_order(x)
    x, is_ours = _dense(x.transpose(order), _complex_dtype(x), is_ours)
    shape = x.shape
    for k, axis in enumerate(reversed(axes), 1):
        place = order.index(axis)
        x, length = x.reshape(math.prod(shape[:place]), shape[place], -1), shape[place]
        x = lines.transformed(
            x, length, length, Ends(inverse, inverse, scale if k == len(axes) else 1.0), is_ours
        )
        is_ours = True
    return _restored(x.reshape(shape), order)


def real_to_complex(x: Array, axes: Sequence[int], inverse: bool, scale: float, is_ours: bool) -> Array:
    order, length, dtype = _in_memory_order(x, axes[-1]), x.shape[axes[-1]], _complex_dtype(x)
    x, own_scale = x.transpose(order), 1.0 if axes[:-1] else scale
    shape = *x.shape[:-1], length // 2 + 1
    if length % 2:
        x, ends = _dense(x, dtype, is_ours)[0].reshape(-1, length, 1), Ends(False, inverse, own_scale)
        x = lines.transformed(x, length, shape[-1], ends, True)
        x.imag[:, 0] = 0  # which Bluestein's algorithm leaves with a rounding error
    else:
        x, is_ours = _dense(x, x.dtype, is_ours)
        x = lines.half_spectrum(
            x.reshape(-1).view(dtype).reshape(-1, length // 2, 1), inverse, own_scale, is_ours
        )
    x = _restored(x.reshape(shape), order)
    return complex_to_complex(x, axes[:-1], inverse, scale, True) if axes[:-1] else x


def complex_to_real(
    x: Array, axes: Sequence[int], length: int, inverse: bool, scale: float, is_ours: bool
) -> Array:
    if axes[:-1]:
        x, is_ours = complex_to_complex(x, axes[:-1], inverse, 1.0, is_ours), True
    order = _in_memory_order(x, axes[-1])
    x, is_ours = _dense(x.transpose(order), _complex_dtype(x), is_ours)
    shape, x = (*x.shape[:-1], length), x.reshape(-1, x.shape[-1], 1)
    if length % 2:
        # Twice the real part of the transform of the half spectrum, in which frequency 0 counts half.
        x = x if is_ours else x.copy()
        x[:, 0] = x.real[:, 0] / 2
        x = lines.transformed(x, length, length, Ends(inverse, False, 2 * scale), True).real.copy()
    else:
        x = lines.real_pairs(x, inverse, scale).reshape(-1).view(x.real.dtype)
    return _restored(x.reshape(shape), order)
