"""Solvers and decompositions on the CPU, beside NumPy, which does not look for nearly singular matrices."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import isobit as ib
import numpy as np
from harness import Row, close


def _row(title: str, name: str, *hosts: Any) -> Row:
    ours = partial(getattr(ib.linalg, name), *map(ib.asarray, hosts))
    return Row(f"`{name}`, {title}", ours, {"NumPy": partial(getattr(np.linalg, name), *hosts)}, close)


def rows(n: int) -> Iterator[Row]:
    """A batch has at most 100,000 matrices, and a large matrix at most 1024 rows."""
    rng, count, side = np.random.default_rng(0), min(max(n // 16, 1), 100_000), min(int(n**0.5), 1024)
    small, large = rng.standard_normal((count, 4, 4)), rng.standard_normal((side, side))
    batch = f"{count:,} of 4 × 4"
    yield _row(batch, "solve", small, rng.standard_normal((count, 4, 1)))
    yield _row(batch, "inv", small)
    yield _row(batch, "det", small)
    yield _row(batch, "cholesky", small @ small.mT + np.eye(4))
    yield _row(f"{side}²", "solve", large, rng.standard_normal(side))
    yield _row(f"{side}²", "svdvals", large)
