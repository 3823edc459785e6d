"""Measures the worst errors for docs/guide/special.md. Exits with 1 if one is over its bound."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import isobit as ib
from special import reference, samples


def worst_case(name: str, count: int, seed: int = 0, device: str = "cpu") -> tuple[float, list[float]]:
    """The largest error in ULP, and its operands."""
    operands = samples.operands(name, count, seed)
    results = getattr(ib.special, name)(*(ib.asarray(x, device=device) for x in operands)).tolist()
    rows = zip(results, *(x.tolist() for x in operands), strict=True)
    return max((reference.error(name, got, reference.exact(name, *row)), row) for got, *row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", help="default: all")
    parser.add_argument("--count", type=int, default=2000, help="for each function (default: 2000)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.functions) - set(reference.EXACT):
        parser.error(f"no such function: {', '.join(sorted(unknown))}")
    failed = False
    for name in options.functions or reference.EXACT:
        error, where = worst_case(name, options.count, options.seed)
        failed |= error > reference.BOUNDS[name]
        print(f"{name:<14} {error:.2f} ULP at {', '.join(map(repr, where))}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
