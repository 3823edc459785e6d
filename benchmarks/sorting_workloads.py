"""The sorts, searches, sets and histograms that are timed on the CPU, beside NumPy and JAX."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Row, close
from workloads import comparison_row as row


def _search(xp: Any, table: Any, x: Any) -> Any:
    return xp.searchsorted(table, x)


def _search_in_jax(xp: Any, table: Any, x: Any) -> Any:
    return xp.searchsorted(table, x).astype(np.int64)  # its own indices are int32


def _bincount(xp: Any, *operands: Any, **options: Any) -> Any:
    return xp.bincount(*operands, **options)


def _bincount_row(title: str, labels: Any, *weights: Any, **options: Any) -> Row:
    """JAX must be told the number of bins."""
    in_jax = partial(_bincount, length=int(labels.max()) + 1)
    return row(title, _bincount, labels, *weights, in_jax=in_jax, **options)


def rows(n: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    wide, other = rng.standard_normal((2, n))
    a, b = wide.astype(np.float32), other.astype(np.float32)
    counts = (wide * 300 + 3000).astype(np.uint16)
    labels, keys = rng.integers(0, 1000, n), rng.integers(0, 2**40, n)
    grid = np.linspace(-4, 4, 1000)

    for values in (a, wide, counts, keys):
        yield row(f"`sort`, {values.dtype}", lambda xp, x: xp.sort(x), values)
    for length in (16, 1024):
        yield row(f"`sort` of rows of {length}", lambda xp, x: xp.sort(x), a.reshape(-1, length))
    yield row("`sort` down 16 frames", lambda xp, x: xp.sort(x, axis=0), a.reshape(16, -1))
    for values in (a, wide, counts):
        yield row(f"stable `argsort`, {values.dtype}", lambda xp, x: xp.argsort(x, stable=True), values)
    yield row("default `argsort`, float64", lambda xp, x: xp.argsort(x), wide)
    yield row("`lexsort` by two keys", lambda xp, x: xp.lexsort(x), np.stack([keys, labels]))
    yield row("`partition`", lambda xp, x: xp.partition(x, n // 2)[n // 2], a)
    yield row("`partition` of rows of 1024", lambda xp, x: xp.partition(x, 9)[:, 9], a.reshape(-1, 1024))
    yield row(
        "`argpartition`",
        lambda xp, x: xp.argpartition(x, n // 2)[n // 2],
        wide,
        in_jax=lambda xp, x: xp.argpartition(x, n // 2)[n // 2].astype(np.int64),
    )

    for title, table, values in (
        ("in 1000", grid, wide),
        ("in as many", np.sort(a), b),
        ("of sorted values", np.sort(a), np.sort(b)),
    ):
        yield row(f"`searchsorted` {title}", _search, table, values, in_jax=_search_in_jax)
    for title, values in (("`interp`", wide), ("`interp` at sorted values", np.sort(wide))):
        yield row(title, lambda xp, x, t, y: xp.interp(x, t, y), values, grid, np.sin(grid), agree=close)

    yield row("`unique`, float32", lambda xp, x: xp.unique(x), a, in_jax=False)
    yield row("`unique` of 1000 labels", lambda xp, x: xp.unique(x), labels, in_jax=False)
    yield row(
        "`unique` with the inverse", lambda xp, x: xp.unique(x, return_inverse=True)[1], labels, in_jax=False
    )
    for title, values, count in (("labels", labels, 4), ("labels", labels, 300), ("float32", a, 10_000)):
        yield row(
            f"`isin`, {count} {title}",
            lambda xp, x, t: xp.isin(x, t),
            values,
            values[:count],
            in_jax=lambda xp, x, t: xp.isin(x, t, method="compare_all" if len(t) < 10 else "binary_search"),
        )

    for values in (labels, counts):
        yield _bincount_row(f"`bincount`, {values.dtype}", values)
    for title, values in (("1000 bins", labels), ("16 a bin", keys % (n // 16))):
        yield _bincount_row(f"exact `bincount`, {title}", values, wide, agree=close)
    for values in (a, counts):
        yield row(f"`histogram`, {values.dtype}", lambda xp, x: xp.histogram(x, 256)[0], values, agree=close)
    yield row(
        "`histogram` with given edges",
        lambda xp, x, t: xp.histogram(x, t)[0],
        wide,
        grid,
        in_jax=lambda xp, x, t: xp.histogram(x, t)[0].astype(np.int64),
    )
    yield row("`histogram2d`", lambda xp, x, y: xp.histogram2d(x, y, 100)[0], a, b, agree=close)
