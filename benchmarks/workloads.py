"""The array work that is timed on the CPU, beside NumPy, JAX, numexpr and bottleneck."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import bottleneck
import isobit as ib
import numexpr
import numpy as np
from common_work import fused_calibration
from harness import Row, close, each_close, equal, to_host
from jax_peer import jitted


def _bilinear(xp: Any, image: Any, y: Any, x: Any) -> Any:
    top, left = xp.floor(y), xp.floor(x)
    j, i, down, right = top.astype(np.int32), left.astype(np.int32), y - top, x - left
    upper = image[j, i] + right * (image[j, i + 1] - image[j, i])
    lower = image[j + 1, i] + right * (image[j + 1, i + 1] - image[j + 1, i])
    return upper + down * (lower - upper)


@ib.fuse
def _fused_bilinear(image: Any, y: Any, x: Any) -> Any:
    return _bilinear(ib, image, y, x)


def _bilinear_lookup(xp: Any, *arrays: Any) -> Any:
    return _fused_bilinear(*arrays) if xp is ib else _bilinear(xp, *arrays)


def comparison_row(
    title: str,
    work: Callable[..., Any],
    *hosts: Any,
    agree: Callable[..., bool] = equal,
    in_jax: Callable[..., Any] | bool = True,
) -> Row:
    """`work` takes a namespace, then that namespace's copy of each host array.

    `in_jax` is JAX's form of it, if that differs. It is False where a result's shape depends on the values,
    which `jax.jit` does not allow.
    """
    ours, theirs = (partial(work, xp, *map(xp.asarray, hosts)) for xp in (ib, np))
    peers = jitted(work if in_jax is True else in_jax, *hosts) if in_jax else {}
    return Row(title, ours, {"NumPy": theirs, **peers}, agree)


def _with_numexpr(row: Row, formula: str, *hosts: Any) -> Row:
    """The formula names the arrays a, b and c."""
    work = partial(numexpr.evaluate, formula, dict(zip("abc", hosts, strict=False)))
    row.peers = {**row.peers, "numexpr": work}
    row.peers_with_out = {**row.peers_with_out, "numexpr": partial(work, out=to_host(row.ours()))}
    return row


def _elementwise(
    title: str,
    formula: str,
    work: Callable[..., Any],
    *hosts: Any,
    agree: Callable[..., bool] = equal,
    ours: Callable[..., Any] | None = None,
) -> Row:
    """`work` takes `out` too. numexpr runs the formula as well."""
    row = comparison_row(title, work, *hosts, agree=agree)
    if ours:
        row.ours = partial(ours, *map(ib.asarray, hosts))
    out = row.peers["NumPy"]()
    row.peers_with_out = {"NumPy": partial(row.peers["NumPy"], out=out)}
    row.traffic = "copy", sum(x.nbytes for x in (*hosts, out))
    return _with_numexpr(row, formula, *hosts)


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


def _ingest(title: str, raw: Any) -> Row:
    out = np.empty(raw.shape, np.float32)

    def into() -> Any:
        np.copyto(out, raw)
        return out

    return Row(
        f"{title} from the host, as float32",
        partial(ib.asarray, raw, ib.float32),
        {"NumPy": partial(raw.astype, np.float32)},
        peers_with_out={"NumPy": into},
        traffic=("copy", raw.nbytes + out.nbytes),
    )


def _reduction(title: str, work: Callable[..., Any], *hosts: Any) -> Row:
    row = comparison_row(title, work, *hosts, agree=close)
    return dataclasses.replace(row, traffic=("read", sum(x.nbytes for x in hosts)))


def _nan_moment(name: str, host: Any) -> Row:
    row = _reduction(f"exact `{name}`, 1% NaN", _ufunc(name), host)
    # bottleneck's float32 sums drift far off at this size, so NumPy's float64 result is the check.
    want = np.asarray(getattr(np, name)(host, dtype=np.float64))
    row.peers = {**row.peers, "bottleneck": partial(getattr(bottleneck, name), host)}
    row.agree = lambda ours, _: close(ours, want)
    return row


def rows(n: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    a, b = rng.random((2, n), np.float32)
    wide = rng.random(n)
    noise = rng.standard_normal(n)
    holes = np.where(b < 0.01, np.nan, a)
    stack = rng.random((16, 1024, 1024), np.float32)
    image = a.reshape(2 ** (n.bit_length() // 2), -1)

    yield _ingest("`>f4`", a.astype(">f4"))
    yield _ingest("`>i2`", (a * 1000).astype(">i2"))
    for (kind, values), dtype in itertools.product(
        {"": wide, ", whole numbers": np.floor(wide * 65536), ", zero mean": noise}.items(),
        ("float32", "float64"),
    ):
        yield _reduction(f"exact `sum`, {dtype}{kind}", lambda xp, x: x.sum(), values.astype(dtype))
    yield _reduction("exact `sum` down 16 × 1024²", lambda xp, x: x.sum(axis=0), stack)
    yield _reduction("exact `sum` of each row", lambda xp, x: x.sum(axis=1), image)
    yield _reduction("exact `sum` of each column", lambda xp, x: x.sum(axis=0), image)
    yield _reduction("exact `var`", lambda xp, x: x.var(), a)
    yield _reduction("exact `dot`", _ufunc("dot"), a, b)
    yield _nan_moment("nanmean", holes)
    yield _nan_moment("nanstd", holes)
    yield _reduction("`max`", lambda xp, x: x.max(), a)
    yield _reduction("`argmax`", lambda xp, x: x.argmax(), a)
    yield comparison_row("`cumsum`, float64", lambda xp, x: x.cumsum(), wide, agree=close)
    yield _elementwise("`isfinite`", "isfinite(a)", _ufunc("isfinite"), holes)
    yield _elementwise("`a + b`", "a + b", _ufunc("add"), a, b)
    raw, bias = (rng.integers(low, low + 1000, n, np.uint16) for low in (1000, 0))
    yield comparison_row("checked `a - b`, uint16", _ufunc("subtract"), raw, bias)
    yield _elementwise("`where(isfinite(a), a, 0)`", "where(isfinite(a), a, 0)", _cleaned, holes)
    yield _elementwise(
        "fused calibration",
        "where(isfinite(a), (a - b) / c, 0)",
        _calibrated,
        *(holes, b, a + 1),
        ours=fused_calibration,
    )
    for name, values in itertools.product(("exp", "log", "sin"), (a * 20 + 1, wide * 20 + 1)):
        yield _elementwise(f"`{name}`, {values.dtype}", f"{name}(a)", _ufunc(name), values, agree=each_close)
    yield comparison_row("`isclose`", _ufunc("isclose"), a, holes)
    yield comparison_row("`a[mask]`, half kept", lambda xp, x, mask: x[mask], a, b < 0.5, in_jax=False)
    yield comparison_row("`a[indices]`, at random", lambda xp, x, i: x[i], a, rng.integers(0, n, n // 8))
    places = np.indices(image.shape, np.float32) * np.float32(0.9)
    yield comparison_row("fused bilinear lookup", _bilinear_lookup, image, *places, agree=each_close)
    yield comparison_row("transposed copy", lambda xp, x: x.T.copy(), image)
    yield comparison_row("8-element `a + b`", lambda xp, x, y: x + y, a[:8], b[:8])
