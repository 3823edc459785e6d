"""Markdown tables from the JSON of `make gpu-bench`: the goals with their results, and every figure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

PEERS = ("CuPy", "PyTorch", "libcurand")
UNMEASURED = "not measured"


class Goal(NamedTuple):
    work: str
    text: str
    least: dict[str, float]  # the speed-up over a peer, or the share of a bus


GOALS = {
    "transfer": Goal(
        "A big-endian host array to the device", "3× CuPy; 70% of the link's rate", {"CuPy": 3, "link": 0.7}
    ),
    "elementwise": Goal("Elementwise and fused", "90% of copy bandwidth", {"copy": 0.9}),
    "sum": Goal("Exact `sum`", "0.9× CuPy's inexact sum; 80% of read bandwidth", {"CuPy": 0.9, "read": 0.8}),
    "median": Goal("`nanmedian` down a stack", "20× CuPy", {"CuPy": 20}),
    "combine": Goal("Clipped `combine`", "30× the same steps in CuPy", {"CuPy": 30}),
    "matmul32": Goal("Exact `matmul`, float32", "0.3× CuPy's inexact product", {"CuPy": 0.3}),
    "matmul64": Goal("Exact `matmul`, float64", "0.17× CuPy's inexact product", {"CuPy": 0.17}),
    "fft": Goal("FFT", "0.95× CuPy", {"CuPy": 0.95}),
    "draws": Goal("Uniform and normal draws", "1.0× libcurand", {"libcurand": 1}),
    "small op": Goal("A small op, from call to return", "Half CuPy's time", {"CuPy": 2}),
}
FIRST_USE = "The first use of a kernel", "Under 0.2 s, or 2 s for lines and sorts; 5 ms from the disk cache"
LINES_AND_SORTS = re.compile("sort|median|combine|clip")


def time_text(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def _ratio_text(yardstick: str, ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):g}×" if yardstick in PEERS else f"{ratio:.0%}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _head(*titles: str) -> list[str]:
    return [_line(*titles), "|---" * len(titles) + "|"]


class Figures:
    """Those of the jobs that passed."""

    def __init__(self, report: dict[str, Any]) -> None:
        self.rates: dict[str, tuple[float, str]] = {}  # for each bus, the best in bytes a second, and whose
        self.rows: dict[str, dict[str, Any]] = defaultdict(dict)  # by title, then library
        self.first_uses: list[dict[str, Any]] = []
        self.versions: dict[str, str] = {}
        for jobs in report["steps"].values():
            for outcome in (jobs or {}).values():
                self._add(outcome.get("figures", {}))

    def _add(self, found: dict[str, Any]) -> None:
        if "version" in found:
            self.versions[found["library"]] = found["version"]
        if "bandwidth" in found:
            rate = found["bytes"] / found["seconds"], found["library"]
            self.rates[found["bus"]] = max(rate, self.rates.get(found["bus"], rate))
        elif "row" in found:
            self.rows[found["row"]][found["library"]] = found
        elif "first use" in found:
            self.first_uses.append(found)

    def ratio(self, title: str, yardstick: str) -> float | None:
        """isobit's speed over a peer's or a bus's."""
        row = self.rows[title]
        if ours := row.get("isobit"):
            if yardstick in row:
                return row[yardstick]["seconds"] / ours["seconds"]
            if yardstick in self.rates:
                return ours["bytes"] / ours["seconds"] / self.rates[yardstick][0]
        return None


def _span(texts: list[str]) -> str:
    return texts[0] if texts[0] == texts[-1] else f"{texts[0]} to {texts[-1]}"


def _result(parts: list[str], missed: bool, whole: bool) -> str:
    """A goal is met only if every one of its rows was measured."""
    verdict = "missed" if missed else "met" if whole else "partly measured"
    return f"{verdict}: {'; '.join(parts)}" if parts else UNMEASURED


def _goal_result(found: Figures, key: str) -> str:
    ours = {title: row["isobit"] for title, row in found.rows.items() if "isobit" in row}
    titles = [title for title in ours if ours[title].get("goal") == key]
    parts, missed, whole = [], False, True
    for yardstick, least in GOALS[key].least.items():
        ratios = sorted(filter(None, (found.ratio(title, yardstick) for title in titles)))
        whole &= bool(ratios) and len(ratios) == ours[titles[0]]["rows of the goal"]
        if ratios:
            span = _span([_ratio_text(yardstick, ratio) for ratio in ratios])
            parts.append(f"{span} {yardstick if yardstick in PEERS else f'of {yardstick}'}")
            missed |= ratios[0] < least
    return _result(parts, missed, whole)


def _first_use_result(found: Figures) -> str:
    limits, times = {"": 0.2, " for lines and sorts": 2, " from the cache": 0.005}, defaultdict(list)
    for use in found.first_uses:
        kind = " for lines and sorts" if LINES_AND_SORTS.search(use["family"]) else ""
        times[" from the cache" if use["first use"] == "cached" else kind].append(use["seconds"])
    parts = [_span(list(map(time_text, sorted(times[kind])))) + kind for kind in limits if kind in times]
    missed = any(max(seconds) > limits[kind] for kind, seconds in times.items())
    return _result(
        parts, missed, bool(parts) and len(found.first_uses) == 2 * found.first_uses[0]["families"]
    )


def _why_not_measurements(report: dict[str, Any]) -> str | None:
    if report["machine"].get("simulated"):
        return "these figures are the simulator's, and no GPU's"
    if report["quick"]:
        return "these figures are from a QUICK rehearsal, on small arrays"
    return None


def goals(report: dict[str, Any]) -> Iterator[str]:
    found = Figures(report)
    if reason := _why_not_measurements(report):
        yield f"No goal is judged: {reason}."
        return
    yield from _head("Work", "Goal", "Result")
    yield from (_line(goal.work, goal.text, _goal_result(found, key)) for key, goal in GOALS.items())
    yield _line(*FIRST_USE, _first_use_result(found))


def _row_line(found: Figures, title: str) -> str:
    row = found.rows[title]
    cells = [title, time_text(row["isobit"]["seconds"]) if "isobit" in row else UNMEASURED]
    for peer in PEERS:
        speed_up = f" ({_ratio_text(peer, ratio)})" if (ratio := found.ratio(title, peer)) else ""
        cells.append(time_text(row[peer]["seconds"]) + speed_up if peer in row else "")
    bus = row.get("isobit", {}).get("bus", "")
    return _line(*cells, f"{share:.0%} of {bus}" if (share := found.ratio(title, bus)) else "")


def figures(report: dict[str, Any]) -> Iterator[str]:
    found = Figures(report)
    if reason := _why_not_measurements(report):
        yield f"NOT MEASUREMENTS: {reason}."
    rates = [f"{bus} {rate / 1e9:.1f} GB/s ({whose})" for bus, (rate, whose) in found.rates.items()]
    yield f"Bandwidth: {', '.join(rates) or UNMEASURED}."
    versions = (f"{peer} {found.versions.get(peer, UNMEASURED)}" for peer in PEERS)
    yield f"Peers, with isobit's speed-up in brackets: {', '.join(versions)}."
    yield from ["", *_head("work", "isobit", *PEERS, "bandwidth")]
    yield from (_row_line(found, title) for title in found.rows)
    yield from ["", *_head("first use of", "compiled", "from the disk cache")]
    times = defaultdict(dict)
    for use in found.first_uses:
        times[use["family"]][use["first use"]] = time_text(use["seconds"])
    yield from (_line(title, row.get("compiled", ""), row.get("cached", "")) for title, row in times.items())


def for_the_docs(report: dict[str, Any]) -> str:
    """Raises ValueError for anything but a full run on a card."""
    if not isinstance(report, dict) or report.get("command") != "bench":
        raise ValueError("this is not a report of `make gpu-bench`")
    if reason := _why_not_measurements(report):
        raise ValueError(f"{reason}. They do not belong in the docs")
    if not Figures(report).rows:
        raise ValueError("the run measured nothing")
    machine = report["machine"]
    setting = f"{machine['card']}; driver {machine['driver']}; NVRTC {machine['NVRTC']}; {machine['host']}"
    heading = f"Measured by `make gpu-bench` on {setting}; commit {report['commit']}."
    return "\n".join([heading, "", *goals(report), "", *figures(report)])
