"""Measures the libm's worst errors, for docs/reference/accuracy.md. Exits with 1 if one is over its bound.

Functions of one float32 are tried on all 2^32 inputs. The rest are sampled, and judged by mpmath.
"""

import argparse
import sys
from typing import Any

import numpy as np
import oracle
from oracle import Values

BLOCK = 1 << 13  # fits the cache, and lies within one binade
BATCH = 1 << 18
CONFIRMED = 250
SIGN = np.uint32(1 << 31)
ODD = ("cbrt", "sin", "tan", "arcsin", "arctan", "sinh", "tanh", "arcsinh", "arctanh")
EVEN = ("cos", "cosh")

Worst = tuple[float, list[Any]]


def float32_errors(name: str, x: Values, got: Values) -> Values:
    """Against NumPy's float64 function, whose own error is about 2^-29 of these ULP."""
    want = getattr(np, name)(x.astype(np.float64))
    binade = (want.view(np.uint64) & np.uint64(0x7FF << 52)).view(np.float64)
    errors = abs(got - want) / np.maximum(binade, 2.0**-126) * 2.0**23
    if not np.isfinite(errors.max()):
        rounded = np.where(np.isnan(want), np.float32(np.nan), want.astype(np.float32))
        special = ~np.isfinite(errors)
        errors[special] = np.where(got.view(np.uint32) == rounded.view(np.uint32), 0, np.inf)[special]
    errors[np.signbit(got) != (np.signbit(want) & ~np.isnan(want))] = np.inf
    return errors


def worst_in_block(name: str, x: Values, got: Values) -> Worst:
    bits = got.view(np.uint32)
    # Where a monotonic function gives a constant, or its own argument, the error is largest at an end.
    trivial = (bits == bits[0]).all() or (bits == x.view(np.uint32)).all()
    if trivial and not (name in oracle.PERIODIC and abs(x[0]) >= 1):
        x, got = x[[0, -1]], got[[0, -1]]
    errors = float32_errors(name, x, got)
    return float(errors.max()), [x[errors.argmax()]]


@np.errstate(all="ignore")
def exhaust(name: str, shard: int, shards: int) -> Worst:
    worst: Worst = (0.0, [])
    for start in range(shard * BLOCK, 1 << 31, shards * BLOCK):
        bits = np.arange(start, start + BLOCK, dtype=np.uint32)
        x, minus_x = bits.view(np.float32), (bits | SIGN).view(np.float32)
        got, mirrored = oracle.compute(name, [x]), oracle.compute(name, [minus_x])
        found = [worst_in_block(name, x, got)]
        # A half that mirrors the other in every bit has the same errors.
        flip = SIGN if name in ODD else np.uint32(0)
        if name not in ODD + EVEN or (got.view(np.uint32) ^ flip != mirrored.view(np.uint32)).any():
            found.append(worst_in_block(name, minus_x, mirrored))
        worst = max(worst, *found, key=lambda case: case[0])
    return worst


def sample(name: str, dtype: str, batches: range) -> Worst:
    found = [oracle.worst_case(name, dtype, BATCH, CONFIRMED, seed) for seed in batches]
    return max(found, key=lambda case: case[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", help="default: all")
    parser.add_argument("--dtype", action="append", help="may be repeated; default: all four")
    parser.add_argument("--batches", type=int, default=16, help=f"of {BATCH} samples each (default: 16)")
    parser.add_argument(
        "--shard", type=int, nargs=2, default=(0, 1), metavar=("K", "N"), help="do part K of N"
    )
    options = parser.parse_args()
    if unknown := set(options.functions) - set(oracle.EXACT):
        parser.error(f"no such function: {', '.join(sorted(unknown))}")
    shard, shards = options.shard
    failed = False
    for name, dtype in oracle.CASES:
        if name not in (options.functions or [name]) or dtype not in (options.dtype or [dtype]):
            continue
        if dtype == "float32" and getattr(np, name).nin == 1:
            error, where = exhaust(name, shard, shards)
        else:
            error, where = sample(name, dtype, range(shard, options.batches, shards))
        failed |= error > oracle.bound(dtype)
        print(f"{name:<10} {dtype:<10} {error:.4f} ULP at {', '.join(map(str, where))}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
