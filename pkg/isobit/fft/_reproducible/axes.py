"""NumPy's transforms of arrays of any layout, one axis at a time.

Axes are distinct and not negative, and the array has its final length along each. It is overwritten only if
it `is_ours`. The scale is applied once, at the end.
"""

import math
from collections.abc import Sequence

from ..._core import Array
from . import lines
from .passes import Ends, complex_dtype


def _dense(x: Array, is_ours: bool, last: int | None = None) -> tuple[Array, bool, list[int] | None]:
    """An array in C order, aligned to whole complex numbers, with the axis `last` at the end.

    The axes are reordered if that spares a copy. Also gives whether the array is ours, and any new order.
    """
    order = None
    if not x._is_c_contiguous or last not in (None, x.ndim - 1):
        strides = x.strides
        order = sorted(range(x.ndim), key=lambda axis: (axis == last, -abs(strides[axis])))
        x = x.transpose(order)
    if x._is_c_contiguous and x._address % complex_dtype(x).itemsize == 0:
        return x, is_ours, order
    return x.copy("C"), True, order


def _restored(x: Array, shape: tuple[int, ...], order: list[int] | None) -> Array:
    x = x.reshape(shape)
    return x if order is None else x.transpose([order.index(axis) for axis in range(x.ndim)])


def complex_to_complex(x: Array, axes: Sequence[int], inverse: bool, scale: float, is_ours: bool) -> Array:
    x, is_ours, order = _dense(x, is_ours)
    shape = x.shape
    for axis in reversed(axes):
        place = axis if order is None else order.index(axis)
        length, ends = shape[place], Ends(inverse, inverse, scale if axis == axes[0] else 1.0)
        x = lines.transformed(x.reshape(math.prod(shape[:place]), length, -1), length, length, ends, is_ours)
        is_ours = True
    return _restored(x, shape, order)


def real_to_complex(x: Array, axes: Sequence[int], inverse: bool, scale: float, is_ours: bool) -> Array:
    x, is_ours, order = _dense(x, is_ours, axes[-1])
    length, own_scale = x.shape[-1], 1.0 if axes[:-1] else scale
    shape = *x.shape[:-1], length // 2 + 1
    if length % 2:
        x = lines.transformed(
            x.reshape(-1, length, 1), length, shape[-1], Ends(False, inverse, own_scale), False
        )
        x.imag[:, 0] = 0  # which Bluestein's algorithm leaves with a rounding error
    else:
        pairs = x.reshape(-1).view(complex_dtype(x)).reshape(-1, length // 2, 1)
        x = lines.half_spectrum(pairs, inverse, own_scale, is_ours)
    x = _restored(x, shape, order)
    return complex_to_complex(x, axes[:-1], inverse, scale, True) if axes[:-1] else x


def complex_to_real(
    x: Array, axes: Sequence[int], length: int, inverse: bool, scale: float, is_ours: bool
) -> Array:
    if axes[:-1]:
        x, is_ours = complex_to_complex(x, axes[:-1], inverse, 1.0, is_ours), True
    elif x.dtype.kind != "c":
        x, is_ours = x.astype(complex_dtype(x)), True
    x, is_ours, order = _dense(x, is_ours, axes[-1])
    shape, x = (*x.shape[:-1], length), x.reshape(-1, x.shape[-1], 1)
    if length % 2:
        # Twice the real part of the transform of the half spectrum, in which frequency 0 counts half.
        x = x if is_ours else x.copy()
        x[:, 0] = x.real[:, 0] / 2
        x = lines.transformed(x, length, length, Ends(inverse, False, 2 * scale, gives_real_part=True), True)
    else:
        x = lines.real_pairs(x, inverse, scale).reshape(-1).view(x.real.dtype)
    return _restored(x, shape, order)
