"""Times isobit beside its peers and the memory bus in one run, after checking that the results agree."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 9
SLOW, FEW_ROUNDS = 0.3, 3  # a call of more seconds gets fewer rounds
OUTCLASSED = 3  # a slow peer that takes this many times as long as another is timed only once
HOPELESS = 8  # seconds; compiling explains little of so long a first call
SHORTEST_ROUND = 0.01  # seconds; quick calls are repeated until a round takes this long

Work = Callable[[], Any]


def to_host(result: Any) -> Any:
    return result.get() if hasattr(result, "get") else np.array(result)


def equal(ours: Any, theirs: Any) -> bool:
    return ours.dtype == theirs.dtype and np.array_equal(ours, theirs, equal_nan=True)


def close(ours: Any, theirs: Any) -> bool:
    """By the largest value, for sums and transforms in which peers round as they go."""
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= 1e-3 * np.abs(theirs).max()


def each_close(ours: Any, theirs: Any) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def alike(ours: Any, theirs: Any) -> bool:
    """For two samples of one distribution."""
    first, second = (np.array([x.mean(dtype=np.float64), x.std(dtype=np.float64)]) for x in (ours, theirs))
    error = second[1] / np.sqrt(theirs.size)
    return (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape) and max(abs(first - second)) < 10 * error


@dataclass
class Row:
    title: str
    ours: Work
    peers: Mapping[str, Work]  # by name; each makes a new result, as `ours` does
    agree: Callable[[Any, Any], bool] = equal
    peers_with_out: Mapping[str, Work] = field(default_factory=dict)  # each fills an array that exists
    traffic: tuple[str, int] | None = None  # the bus that bounds the work, and the fewest bytes to cross it


@dataclass
class Bus:
    """Work that does nothing but move so many bytes."""

    work: Work
    bytes: int


Suite = Callable[[int], Iterable[Row]]  # takes the number of elements


def _seconds(work: Work, calls: int, wait: Work) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    wait()
    return (time.perf_counter() - start) / calls


def best_times(
    works: list[Work], wait: Work = lambda: None, rounds: int = ROUNDS, shortest: float = SHORTEST_ROUND
) -> list[float]:
    """The works take turns, so that a busy spell of the machine slows them all. `wait` ends queued work."""
    best = [_seconds(work, 1, wait) for work in works]
    for turn in range(1, rounds):
        for k, work in enumerate(works):
            if turn < FEW_ROUNDS or best[k] < SLOW:
                best[k] = min(best[k], _seconds(work, max(int(shortest / best[k]), 1), wait))
    return best


def time_text(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def ratio_text(ratio: float) -> str:
    return f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 2 else 2}f}"


def _check(row: Row) -> tuple[list[str], dict[str, float]]:
    """The peers that disagree with isobit, and how long each one's first call took."""
    ours, dissenters, first_calls = to_host(row.ours()), [], {}
    for name, work in (*row.peers_with_out.items(), *row.peers.items()):
        start = time.perf_counter()
        theirs = work()
        first_calls[name] = time.perf_counter() - start
        if not row.agree(ours, to_host(theirs)):
            dissenters.append(name)
    return dissenters, first_calls


def _contenders(peers: Mapping[str, Work], first_calls: Mapping[str, float]) -> Mapping[str, Work]:
    if len(peers) == 1:
        return peers
    times = {
        name: first_calls[name] if first_calls[name] > HOPELESS else _seconds(work, 1, lambda: None)
        for name, work in peers.items()
    }
    limit = max(SLOW, OUTCLASSED * min(times.values()))
    return {name: work for name, work in peers.items() if times[name] <= limit}


def _measure(row: Row, buses: Mapping[str, Bus]) -> dict[str, Any]:
    bus = buses[row.traffic[0]] if row.traffic else None
    works = [row.ours, *row.peers.values(), *row.peers_with_out.values(), *([bus.work] if bus else [])]
    times = iter(best_times(works))
    ours = next(times)
    theirs, peer = min((next(times), name) for name in row.peers)
    figures = {"title": row.title, "ours": ours, "theirs": theirs, "peer": peer, "ratio": theirs / ours}
    if row.peers_with_out:
        figures["ratio_with_out"] = min(next(times) for _ in row.peers_with_out) / ours
    if bus and row.traffic:
        figures["share"] = (row.traffic[1] / ours) / (bus.bytes / next(times))
    return figures


def _summary(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """The run with the median speed-up, with the median of each other ratio."""
    runs = sorted(runs, key=lambda run: run["ratio"])
    medians = {
        key: statistics.median(run[key] for run in runs)
        for key in ("ratio_with_out", "share")
        if key in runs[0]
    }
    return runs[len(runs) // 2] | medians | {"range": [runs[0]["ratio"], runs[-1]["ratio"]]}


def _line(row: Row, figures: dict[str, Any]) -> str:
    cells = [
        row.title,
        time_text(figures["ours"]),
        f"{time_text(figures['theirs'])} ({figures['peer']})",
        f"{ratio_text(figures['ratio'])}× ({' to '.join(map(ratio_text, figures['range']))})",
        f"{ratio_text(figures['ratio_with_out'])}×" if row.peers_with_out else "",
        f"{figures['share']:.0%} of {row.traffic[0]}" if row.traffic else "",
    ]
    return f"| {' | '.join(cells)} |"


def main(
    suites: Mapping[str, Suite],
    machine: str,
    buses_for: Callable[[int], Mapping[str, Bus]],
) -> None:
    """Print a Markdown table for each suite."""
    parser = argparse.ArgumentParser(description="Time isobit beside its peers.")
    parser.add_argument("words", nargs="*", help="run only the rows whose title has one of these")
    parser.add_argument("--suite", choices=suites, action="append", help="run only this; may be repeated")
    parser.add_argument("--bits", type=int, default=25, help="use 2**BITS elements (default: 25)")
    parser.add_argument("--runs", type=int, default=1, help="give the median of so many runs (default: 1)")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    arguments = parser.parse_args()
    buses, table, failures = buses_for(2**arguments.bits), [], []
    rates = zip(buses.items(), best_times([bus.work for bus in buses.values()]), strict=True)
    print(f"{machine}; 2^{arguments.bits} elements; best of {ROUNDS}, or of {FEW_ROUNDS} over {SLOW} s")
    print("; ".join(f"{name} {bus.bytes / seconds / 1e9:.1f} GB/s" for (name, bus), seconds in rates))
    for name in arguments.suite or suites:
        print("\n| work | isobit | fastest peer | speed-up (range) | with `out=` | bandwidth |")
        print("|---|---|---|---|---|---|")
        for row in suites[name](2**arguments.bits):
            if not any(word in row.title for word in arguments.words or [""]):
                continue
            dissenters, first_calls = _check(row)
            if dissenters:
                failures.append(f"{row.title}: isobit disagrees with {', '.join(dissenters)}")
            else:
                row.peers = _contenders(row.peers, first_calls)
                table.append(_summary([_measure(row, buses) for _ in range(arguments.runs)]))
                print(_line(row, table[-1]), flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps(table))
    if failures:
        raise SystemExit("\n".join(failures))
