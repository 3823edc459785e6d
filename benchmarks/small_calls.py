"""Times everyday calls on small arrays beside NumPy's, after checking that the results agree.

A figure is the best of several rounds, in the processor time of this thread. A ratio is isobit's time over
NumPy's, so less is better.
"""

import argparse
import time
import timeit
from typing import Any

import isobit as ib
import numpy as np

ROUNDS = 7
ROUND_SECONDS = 1e-3

MIX = {
    "The mix, as functions": (
        "xp.sum(x); xp.mean(x); x[3]; x[x > 0]; xp.concatenate([x, y]); xp.zeros(n); xp.argmax(x); "
        "xp.copy(x); xp.cumsum(x); xp.reshape(x, (2, -1))"
    ),
    "The mix, as methods": (
        "x.sum(); x.mean(); x[3]; x[x > 0]; xp.concatenate([x, y]); xp.zeros(n); x.argmax(); "
        "x.copy(); x.cumsum(); x.reshape(2, -1)"
    ),
}
OTHERS = (
    "x + y; xp.exp(x); x[2:9]; x.min(); xp.max(x); mask.any(); xp.all(mask); x.std(); xp.var(x); x.prod(); "
    "m.sum(axis=0); xp.count_nonzero(mask); xp.nansum(x); xp.nanmean(x); xp.median(x); float(x[3]); "
    "xp.where(mask, x, 0); xp.clip(x, 0, 1); xp.round(x, 2); xp.diff(x); xp.isclose(x, y); "
    "xp.allclose(x, y); xp.sort(x); xp.argsort(x); xp.unique(x); xp.dot(x, y); x @ y; "
    "xp.outer(x[:10], y[:10]); "
    "xp.stack([x, y]); xp.roll(x, 3); xp.tile(x, 2); xp.arange(n); xp.linspace(0, 1, n); xp.ones(n); "
    "xp.empty(n); xp.full(n, 2.0); xp.zeros_like(x); xp.asarray(x); xp.array(host); xp.array(numbers); "
    "x.astype('float32'); m.T; xp.transpose(m); m.ravel(); xp.ravel(m); m.flatten(); xp.squeeze(m); "
    "xp.expand_dims(x, 0); xp.nonzero(mask); xp.take(x, i); x[i]; z[3] = 1.0; z[mask] = 0.0; z[i] = y; "
    "fused(x, y); rng.random(n); rng.normal(size=n); rng.integers(0, 10, n); "
    "z[mask] = chosen; m[rows, columns]; m[:, columns]; m[rows]; m[1, 2]; m[:, 1]; square @ square; "
    "square @ x[:10]; xp.asarray(2.5); xp.asarray([1.0, 2.0, 3.0]); xp.arange(0, 1, 1 / n); "
    "m.transpose(1, 0); xp.add(x, y); np.add(x, y); np.sum(x); xp.add.at(z, i, y); x * 2; z[:] += y; x > 0; "
    "xp.cumprod(x); xp.percentile(x, 90); xp.histogram(x, 10)[0]; xp.searchsorted(ordered, y); xp.flip(x); "
    "xp.repeat(x, 2); xp.vstack([x, y]); xp.hstack([x, y]); xp.column_stack([x, y]); xp.append(x, y); "
    "xp.eye(10); xp.ones_like(x); xp.empty_like(x); xp.full_like(x, 2.0); xp.nanmax(x); xp.linalg.norm(x); "
    "m.mean(axis=1); m.max(axis=0); m.argmax(axis=1); m.cumsum(axis=0); xp.average(x, weights=y * y); "
    "xp.array_equal(x, y); xp.bincount(i); xp.interp(x, ordered, y); xp.isin(i, i[:5]); xp.where(mask); "
    "xp.flatnonzero(mask); xp.diag(square); xp.trace(square); xp.triu(square); xp.pad(x, 2); "
    "xp.swapaxes(m, 0, 1); xp.moveaxis(m, 0, 1); xp.broadcast_to(x, (2, n)); xp.atleast_2d(x); "
    "xp.ascontiguousarray(x); xp.split(x, 2); xp.meshgrid(x[:10], y[:10]); xp.nan_to_num(x); xp.ptp(x); "
    "x.tolist(); z.fill(1.0); z[2:9] = x[2:9]"
)


def scope(xp: Any, size: int) -> dict[str, Any]:
    """The names that the calls use."""
    rng = np.random.default_rng(0)
    host, other = rng.standard_normal((2, size))
    arrays = {"x": host, "y": other, "z": host, "mask": host > 0, "i": rng.permutation(size)}
    arrays["m"] = host[: size // 10 * 10].reshape(10, -1)
    arrays |= {"chosen": other[host > 0], "ordered": np.sort(host), "square": rng.standard_normal((10, 10))}
    arrays |= {"rows": rng.integers(0, 10, 10), "columns": rng.integers(0, size // 10, 10)}

    def formula(x: Any, y: Any) -> Any:
        return (x - y) / (x * x + 1)

    return {name: xp.array(values) for name, values in arrays.items()} | {
        "xp": xp,
        "np": np,
        "n": size,
        "host": host,
        "numbers": host.tolist(),
        "rng": xp.random.default_rng(0),
        "fused": ib.fuse(formula) if xp is ib else formula,
    }


def agree(call: str, scopes: list[dict[str, Any]]) -> bool:
    """Loosely, and in shape alone where the values are arbitrary. The tests hold them to the contract."""
    results = []
    for names in scopes:
        names["z"] = names["x"].copy()
        writes = call.startswith(("z", "xp.add.at"))
        exec(f"{call}; result = z" if writes else f"result = {call}", names)
        results.append(np.asarray(names["result"]))
    ours, theirs = results
    return ours.shape == theirs.shape and (call.startswith(("rng", "xp.empty")) or np.allclose(ours, theirs))


def best_times(code: str, scopes: list[dict[str, Any]]) -> list[float]:
    timers = [timeit.Timer(code, timer=time.thread_time, globals=names) for names in scopes]
    counts = [max(int(ROUND_SECONDS * 20 / timer.timeit(20)), 1) for timer in timers]
    rounds = [[timer.timeit(n) / n for timer, n in zip(timers, counts, strict=True)] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the calls whose text has one of these")
    parser.add_argument("--size", type=int, default=100, help="elements; an even number (default: 100)")
    arguments = parser.parse_args()
    scopes = [scope(xp, arguments.size) for xp in (ib, np)]
    calls = {f"`{call}`": call for code in (*MIX.values(), OTHERS) for call in code.split("; ")}
    print("| Call | isobit, µs | NumPy, µs | Ratio |\n|---|---|---|---|")
    for title, code in (MIX | calls).items():
        if any(word in title for word in arguments.words or [""]):
            if title in calls and not agree(code, scopes):
                raise SystemExit(f"isobit and NumPy disagree on {code}")
            ours, theirs = best_times(code, scopes)
            print(f"| {title} | {ours * 1e6:.2f} | {theirs * 1e6:.2f} | {ours / theirs:.1f} |", flush=True)


if __name__ == "__main__":
    with ib.default_device("cpu"):
        main()
