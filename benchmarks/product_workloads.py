"""Correctly rounded matrix products on the CPU, beside NumPy's BLAS, which rounds at each step."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

import isobit as ib
import numpy as np
from harness import Row, close


def _product(title: str, a: Any, b: Any, dtype: str) -> Row:
    a, b = (np.ascontiguousarray(x, dtype) for x in (a, b))
    ours = partial(operator.matmul, ib.asarray(a), ib.asarray(b))
    return Row(f"{title}, {len(a)}² {dtype}", ours, {"NumPy": partial(operator.matmul, a, b)}, close)


def rows(n: int) -> Iterator[Row]:
    """Matrices have at most `n` elements, and at most 1024 a side, or 4096 beside a vector."""
    rng, longest = np.random.default_rng(0), 2 ** ((n.bit_length() - 1) // 2)
    side = min(longest, 1024)
    pair = rng.standard_normal((2, side, side))
    q = np.linalg.qr(pair[0])[0]
    kinds = {
        "`a @ b`": pair,
        "`q.T @ q`, which cancels": (q.T, q),
        "`a @ b` of whole numbers": rng.integers(0, 1000, pair.shape),
        "`a @ b`, 99% zeros": pair * (rng.random(pair.shape) < 0.01),
        "`a @ b`, from 2^-40 to 2^40": np.ldexp(pair, rng.integers(-40, 40, pair.shape)),
    }
    matrix = rng.standard_normal((min(longest, 4096),) * 2)
    for dtype in ("float32", "float64"):
        for title, (a, b) in kinds.items():
            yield _product(title, a, b, dtype)
        yield _product("matrix times vector", matrix, matrix[0], dtype)
