"""The self-test's cases for matrix products that are large enough for BLAS and cuBLAS to propose."""

from collections.abc import Iterator

import numpy as np

from . import inputs
from .case import Case, call
from .inputs import Host

LENGTH = 300


def _rows(dtype: str, distinct: int, seed: int) -> Host:
    """They repeat, so that rational arithmetic can check the result."""
    return np.tile(inputs.ordinary(dtype, distinct * LENGTH, seed).reshape(distinct, LENGTH), (13, 1))


def cases() -> Iterator[Case]:
    for dtype in ("float32", "float64"):
        a, b = _rows(dtype, 19, 1), _rows(dtype, 18, 2)
        yield Case("large matmul", dtype, call("matmul"), (a, b.T))
        a, b, half = a.copy(), b.copy(), LENGTH // 2
        a[:, half:], b[:, half:] = np.nextafter(a[:, :half], 0), -b[:, :half]
        yield Case("large matmul that cancels", dtype, call("matmul"), (a, b.T))
