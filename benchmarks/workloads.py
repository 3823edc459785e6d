"""The array work that is timed, written once for any peer with NumPy's interface."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import isobit as ib
import numpy as np
import torch_peer
from harness import Row, close, each_close, equal, name_of, to_host


@ib.fuse
def fused_calibration(raw: ib.Array, bias: ib.Array, flat: ib.Array) -> ib.Array:
    return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)


def twin_row(
    peer: ModuleType, title: str, work: Callable[..., Any], *hosts: Any, agree: Callable[..., bool] = equal
) -> Row:
    """`work` takes a namespace, then that namespace's copy of each host array."""
    ours, theirs = (partial(work, xp, *map(xp.asarray, hosts)) for xp in (ib, peer))
    return Row(title, ours, {name_of(peer): theirs}, agree)


def _with_numexpr(row: Row, formula: str, *hosts: Any) -> Row:
    """The formula names the arrays a, b and c."""
    import numexpr

    work = partial(numexpr.evaluate, formula, dict(zip("abc", hosts, strict=False)))
    row.peers = {**row.peers, "numexpr": work}
    row.peers_with_out = {**row.peers_with_out, "numexpr": partial(work, out=to_host(row.ours()))}
    return row


def _elementwise(
    peer: ModuleType,
    title: str,
    formula: str,
    work: Callable[..., Any],
    *hosts: Any,
    agree: Callable[..., bool] = equal,
    ours: Callable[..., Any] | None = None,
) -> Row:
    """`work` takes `out` too. On the CPU numexpr runs the formula as well."""
    row, name = twin_row(peer, title, work, *hosts, agree=agree), name_of(peer)
    if ours:
        row.ours = partial(ours, *map(ib.asarray, hosts))
    out = row.peers[name]()
    row.peers_with_out = {name: partial(row.peers[name], out=out)}
    row.traffic = "copy", sum(x.nbytes for x in (*hosts, out))
    return _with_numexpr(row, formula, *hosts) if peer is np else torch_peer.beside(peer, row, work, *hosts)


def _ufunc(name: str) -> Callable[..., Any]:
    return lambda xp, *operands, **options: getattr(xp, name)(*operands, **options)


def _cleaned(xp: ModuleType, x: Any, out: Any = None) -> Any:
    """`where` has no `out`, so that form takes two steps."""
    if out is None:
        return xp.where(xp.isfinite(x), x, 0)
    xp.copyto(out, x)
    xp.copyto(out, 0, where=~xp.isfinite(x))
    return out


def _calibrated(xp: ModuleType, raw: Any, bias: Any, flat: Any, out: Any = None) -> Any:
    if out is None:
        return xp.where(xp.isfinite(raw), (raw - bias) / flat, 0)
    xp.divide(xp.subtract(raw, bias, out=out), flat, out=out)
    xp.copyto(out, 0, where=~xp.isfinite(raw))
    return out


def _ingest(peer: ModuleType, title: str, raw: Any) -> Row:
    name, out = name_of(peer), np.empty(raw.shape, np.float32)

    def into() -> Any:
        np.copyto(out, raw)
        return peer.asarray(out)

    row = Row(
        f"{title} from the host, as float32",
        partial(ib.asarray, raw, ib.float32),
        {name: lambda: peer.asarray(raw.astype(np.float32))},
        peers_with_out={name: into},
        traffic=("copy", raw.nbytes + out.nbytes) if peer is np else ("link", raw.nbytes),
    )
    return torch_peer.beside(peer, row, partial(torch_peer.ingest, raw))


def _reduction(
    peer: ModuleType, title: str, work: Callable[..., Any], *hosts: Any, in_torch: bool = True
) -> Row:
    row = twin_row(peer, title, work, *hosts, agree=close)
    if in_torch:
        torch_peer.beside(peer, row, work, *hosts)
    return dataclasses.replace(row, traffic=("read", sum(x.nbytes for x in hosts)))


def _nan_moment(peer: ModuleType, name: str, host: Any) -> Row:
    row = _reduction(peer, f"exact `{name}`, 1% NaN", _ufunc(name), host, in_torch=name == "nanmean")
    if peer is np:
        import bottleneck

        # bottleneck's float32 sums drift far off at this size, so NumPy's float64 result is the check.
        want = np.asarray(getattr(np, name)(host, dtype=np.float64))
        row.peers = {**row.peers, "bottleneck": partial(getattr(bottleneck, name), host)}
        row.agree = lambda ours, _: close(ours, want)
    return row


def rows(peer: ModuleType, n: int) -> Iterator[Row]:
    row, elementwise, reduction = (partial(make, peer) for make in (twin_row, _elementwise, _reduction))
    rng = np.random.default_rng(0)
    a, b = rng.random((2, n), np.float32)
    wide = rng.random(n)
    noise = rng.standard_normal(n)
    holes = np.where(b < 0.01, np.nan, a)
    stack = rng.random((16, 1024, 1024), np.float32)
    image = a.reshape(2 ** (n.bit_length() // 2), -1)

    yield _ingest(peer, "`>f4`", a.astype(">f4"))
    yield _ingest(peer, "`>i2`", (a * 1000).astype(">i2"))
    for (kind, values), dtype in itertools.product(
        {"": wide, ", whole numbers": np.floor(wide * 65536), ", zero mean": noise}.items(),
        ("float32", "float64"),
    ):
        yield reduction(f"exact `sum`, {dtype}{kind}", lambda xp, x: x.sum(), values.astype(dtype))
    yield reduction("exact `sum` down 16 × 1024²", lambda xp, x: x.sum(axis=0), stack)
    yield reduction("exact `sum` of each row", lambda xp, x: x.sum(axis=1), image)
    yield reduction("exact `sum` of each column", lambda xp, x: x.sum(axis=0), image)
    yield reduction("exact `var`", lambda xp, x: x.var(), a)
    yield reduction("exact `dot`", _ufunc("dot"), a, b)
    yield _nan_moment(peer, "nanmean", holes)
    yield _nan_moment(peer, "nanstd", holes)
    yield reduction("`max`", lambda xp, x: x.max(), a)
    yield reduction("`argmax`", lambda xp, x: x.argmax(), a)
    yield row("`cumsum`, float64", lambda xp, x: x.cumsum(), wide, agree=close)
    yield elementwise("`isfinite`", "isfinite(a)", _ufunc("isfinite"), holes)
    yield elementwise("`a + b`", "a + b", _ufunc("add"), a, b)
    yield elementwise("`where(isfinite(a), a, 0)`", "where(isfinite(a), a, 0)", _cleaned, holes)
    yield elementwise(
        "fused calibration",
        "where(isfinite(a), (a - b) / c, 0)",
        _calibrated,
        *(holes, b, a + 1),
        ours=fused_calibration,
    )
    for name, values in itertools.product(("exp", "log", "sin"), (a * 20 + 1, wide * 20 + 1)):
        yield elementwise(f"`{name}`, {values.dtype}", f"{name}(a)", _ufunc(name), values, agree=each_close)
    yield row("`isclose`", _ufunc("isclose"), a, holes)
    yield row("`a[mask]`, half kept", lambda xp, x, mask: x[mask], a, b < 0.5)
    yield row("`a[indices]`, at random", lambda xp, x, i: x[i], a, rng.integers(0, n, n // 8))
    yield row("transposed copy", lambda xp, x: x.T.copy(), image)
    yield row("8-element `a + b`", lambda xp, x, y: x + y, a[:8], b[:8])
