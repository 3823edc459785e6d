"""Times isobit beside its peers in one run, after checking that they agree."""

import argparse
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

ROUNDS = 9
SLOW, FEW_ROUNDS = 1, 3  # a call of more seconds gets fewer rounds
SHORTEST_ROUND = 0.01  # seconds; quick calls are repeated until a round takes this long

Work = Callable[[], Any]


def to_host(result: Any) -> Any:
    return result.get() if hasattr(result, "get") else np.asarray(result)


def equal(ours: Any, theirs: Any) -> bool:
    return ours.dtype == theirs.dtype and np.array_equal(ours, theirs, equal_nan=True)


def close(ours: Any, theirs: Any) -> bool:
    """For peers that round as they go."""
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= 1e-3 * np.abs(theirs).max()


def alike(ours: Any, theirs: Any) -> bool:
    """For two samples of one distribution."""
    error = theirs.std(dtype=np.float64) / np.sqrt(theirs.size)
    gap = abs(ours.mean(dtype=np.float64) - theirs.mean(dtype=np.float64))
    return (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape) and gap < 8 * error


@dataclass
class Row:
    title: str
    ours: Work
    theirs: Work
    agree: Callable[[Any, Any], bool] = equal
    peer: str = ""  # if it is not the table's


Suite = Callable[[int], Iterable[Row]]  # takes the number of elements


def _seconds(work: Work, calls: int, wait: Work) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    wait()
    return (time.perf_counter() - start) / calls


def _best_times(row: Row, wait: Work) -> list[float]:
    """The two take turns, so that a busy spell of the machine slows both."""
    works = row.ours, row.theirs
    first = [_seconds(work, 1, wait) for work in works]
    calls = [max(int(SHORTEST_ROUND / seconds), 1) for seconds in first]
    count = ROUNDS if max(first) < SLOW else FEW_ROUNDS
    rounds = [[_seconds(w, n, wait) for w, n in zip(works, calls, strict=True)] for _ in range(count)]
    return [min(times) for times in zip(*rounds, strict=True)]


def _text(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def _print_table(rows: Iterable[Row], peer: str, wait: Work) -> None:
    print(f"\n| work | isobit | {peer} | speed-up |\n|---|---|---|---|")
    for row in rows:
        if not row.agree(to_host(row.ours()), to_host(row.theirs())):
            raise SystemExit(f"{row.title}: isobit and {row.peer or peer} disagree")
        ours, theirs = _best_times(row, wait)
        who = f" ({row.peer})" if row.peer else ""
        print(f"| {row.title} | {_text(ours)} | {_text(theirs)}{who} | {theirs / ours:.2f}× |", flush=True)


def main(suites: Mapping[str, Suite], peer: str, machine: str, wait: Work = lambda: None) -> None:
    """Print a Markdown table for each suite. `wait` lets queued work finish."""
    parser = argparse.ArgumentParser(description=f"Time isobit beside {peer}.")
    parser.add_argument("words", nargs="*", help="run only the rows whose title has one of these")
    parser.add_argument("--suite", choices=suites, action="append", help="run only this; may be repeated")
    parser.add_argument("--bits", type=int, default=25, help="use 2**BITS elements (default: 25)")
    arguments = parser.parse_args()
    print(f"{machine}; 2^{arguments.bits} elements; best of {ROUNDS}")
    for name in arguments.suite or suites:
        rows = suites[name](2**arguments.bits)
        _print_table((r for r in rows if any(w in r.title for w in arguments.words or [""])), peer, wait)
