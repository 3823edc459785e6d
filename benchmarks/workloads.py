"""The work that is timed, written once for any peer with NumPy's interface."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import isobit as ib
import numpy as np
from harness import Row, close, equal


@ib.fuse
def fused_calibration(raw: ib.Array, bias: ib.Array, flat: ib.Array) -> ib.Array:
    return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)


def twin_row(
    peer: ModuleType, title: str, work: Callable[..., Any], *hosts: Any, agree: Callable[..., bool] = equal
) -> Row:
    """`work` takes a namespace, then that namespace's copy of each host array."""
    return Row(title, *(partial(work, xp, *map(xp.asarray, hosts)) for xp in (ib, peer)), agree)


def rows(peer: ModuleType, n: int) -> Iterator[Row]:
    row = partial(twin_row, peer)
    rng = np.random.default_rng(0)
    a, b = rng.random((2, n), np.float32)
    wide = rng.random(n)
    noise = rng.standard_normal(n)
    holes = np.where(b < 0.01, np.nan, a)
    stack = rng.random((16, 1024, 1024), np.float32)
    image = a.reshape(2 ** (n.bit_length() // 2), -1)

    for title, raw in (("`>f4`", a.astype(">f4")), ("`>i2`", (a * 1000).astype(">i2"))):
        yield Row(
            f"{title} from the host, as float32",
            partial(ib.asarray, raw, ib.float32),
            lambda raw=raw: peer.asarray(raw.astype(np.float32)),
        )
    for title, values in (
        ("float32", a),
        ("float64", wide),
        ("float32, zero mean", noise.astype(np.float32)),
        ("float64, zero mean", noise),
    ):
        yield row(f"exact `sum`, {title}", lambda xp, x: x.sum(), values, agree=close)
    yield row("exact `sum` down 16 × 1024²", lambda xp, x: x.sum(axis=0), stack, agree=close)
    yield row("exact `sum` of each row", lambda xp, x: x.sum(axis=1), image, agree=close)
    yield row("exact `var`", lambda xp, x: x.var(), a, agree=close)
    yield row("exact `dot`", lambda xp, x, y: xp.dot(x, y), a, b, agree=close)
    yield row("`cumsum`, float64", lambda xp, x: x.cumsum(), wide, agree=close)
    yield row("`max`", lambda xp, x: x.max(), a)
    yield row("`argmax`", lambda xp, x: x.argmax(), a)
    yield row("`isfinite`", lambda xp, x: xp.isfinite(x), holes)
    yield row("`a + b`", lambda xp, x, y: x + y, a, b)
    yield row("`where(isfinite(a), a, 0)`", lambda xp, x: xp.where(xp.isfinite(x), x, 0), holes)
    yield row("`isclose`", lambda xp, x, y: xp.isclose(x, y), a, holes)
    yield Row(
        "fused calibration",
        partial(fused_calibration, *map(ib.asarray, (holes, b, a + 1))),
        partial(
            lambda raw, bias, flat: peer.where(peer.isfinite(raw), (raw - bias) / flat, 0),
            *map(peer.asarray, (holes, b, a + 1)),
        ),
    )
    for name, values in itertools.product(("exp", "log", "sin"), (a * 20 + 1, wide * 20 + 1)):
        title = f"`{name}`, {values.dtype}"
        yield row(title, lambda xp, x, name=name: getattr(xp, name)(x), values, agree=close)
    yield row("`a[mask]`, half kept", lambda xp, x, mask: x[mask], a, b < 0.5)
    yield row("`a[indices]`, at random", lambda xp, x, i: x[i], a, rng.integers(0, n, n // 8))
    yield row("transposed copy", lambda xp, x: x.T.copy(), image)
    yield row("8-element `a + b`", lambda xp, x, y: x + y, a[:8], b[:8])
