"""Vandermonde matrices."""

import numpy as np

from .._arguments.operands import as_array, host_integer
from .._arrays.creation import ones
from .._core import Array
from .._reductions.scans import cumprod
from .._typing import DType, Operand


def powers(x: Array, count: int, dtype: DType) -> Array:
    """From the 0th up, along a new last axis."""
    factors = ones((*x.shape, count), dtype, device=x.device)
    factors[..., 1:] = x[..., None]
    return cumprod(factors, -1, dtype)


def vander(x: Operand, N: int | None = None, increasing: bool = False) -> Array:
    """A matrix whose columns are the first `N` powers of a vector, the highest first unless `increasing`.

    Unlike in NumPy, an integer power that does not fit is an IntegerOverflowError.
    """
    x = as_array(x, "vander", "x")
    if x.ndim != 1:
        raise ValueError(f"vander: needs a vector, not shape {x.shape}")
    count = len(x) if N is None else host_integer(N, "vander", "N")
    result = powers(x, count, np.promote_types(x.dtype, int))
    return result if increasing else result[:, ::-1].copy()
