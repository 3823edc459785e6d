"""NumPy's transforms built from cuFFT's, which takes at most three trailing axes and does not normalise.

Axes are distinct and not negative, and the array has its final length along each. Nothing is overwritten.
"""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._core import Array
from .._runtime import nvidia_libraries
from .._ufuncs import conjugate

MAX_RANK = 3


def _run(x: Array, axes: Sequence[int], inverse: bool, real_length: int = 0) -> Array:
    nvidia_libraries.cufft()
    order = [axis for axis in range(x.ndim) if axis not in axes] + list(axes)
    x = x.transpose(order)
    if real_length:
        # cuFFT destroys its input, and has only the inverse direction.
        x = x.copy() if inverse else conjugate(x, _core.allocate(x.shape, x.dtype, x.device))
        # NumPy ignores these parts, which are zero in a real signal's spectrum. cuFFT may not.
        x.imag[..., 0] = 0
        if real_length % 2 == 0:
            x.imag[..., -1] = 0
    result = _core.cufft(x, len(axes), inverse, real_length)
    if inverse and x.dtype.kind == "f":  # from real data, it has only the forward direction
        conjugate(result, result)
    return result.transpose([order.index(axis) for axis in range(x.ndim)])


def _long(x: Array, axes: Sequence[int]) -> list[int]:
    """A transform of length 1 changes nothing."""
    return sorted(axis for axis in axes if x.shape[axis] > 1)


def complex_to_complex(x: Array, axes: Sequence[int], inverse: bool) -> Array:
    axes = _long(x, axes)
    x = x.astype(np.result_type(x.dtype, np.complex64), copy=not axes)
    for end in range(len(axes), 0, -MAX_RANK):
        x = _run(x, axes[max(end - MAX_RANK, 0) : end], inverse)
    return x


def real_to_complex(x: Array, axes: Sequence[int], inverse: bool) -> Array:
    if x.shape[axes[-1]] == 1:
        return complex_to_complex(x, axes, inverse)
    others = _long(x, axes[:-1])
    later, together = others[: 1 - MAX_RANK], others[1 - MAX_RANK :]
    x = _run(x, [*together, axes[-1]], inverse)
    return complex_to_complex(x, later, inverse) if later else x


def complex_to_real(x: Array, axes: Sequence[int], length: int, inverse: bool) -> Array:
    """The other axes go first: only a 1-D transform to real data is defined for every input."""
    if _long(x, axes[:-1]) or x.dtype.kind != "c":
        x = complex_to_complex(x, axes[:-1], inverse)
    return x.real.copy() if length == 1 else _run(x, axes[-1:], inverse, length)
