"""The one thing that is asked of BLAS and cuBLAS: a classical float64 matrix product, in any order."""

import functools
import os

import numpy as np

from ... import _core
from ..._core import Array, DeviceError
from ..._runtime import library_calls, nvidia_libraries
from . import blas_threads


@functools.cache
def _has_cublas() -> bool:
    try:
        nvidia_libraries.math_library("cublas")
    except DeviceError:
        return False
    return True


def is_available(device: str) -> bool:
    """The variable makes cuBLAS emulate float64 in fixed point, for which the error bounds do not hold."""
    return device == "cpu" or (
        os.environ.get("CUBLAS_EMULATE_DOUBLE_PRECISION", "0") == "0" and _has_cublas()
    )


def gemm(a: Array, b: Array) -> Array:
    """`a @ b.mT`, with rounding errors, for dense arrays of shapes (batch, m, k) and (batch, n, k)."""
    if a.device != "cpu":
        return _core.cublas_gemm(a, b)
    result = _core.allocate((*a.shape[:2], b.shape[1]), np.float64, "cpu")
    x, y, out = map(_core.share_with_numpy, (a, b, result))
    library_calls.call(functools.partial(blas_threads.matmul, x, y.mT, out), is_long=False)
    return result
