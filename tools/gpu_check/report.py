"""What a command has found so far, as JSON and as a summary. Both files are rewritten as it goes."""

import json
import shlex
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from . import tables
from .provenance import commit

FAULTS = ("failed", "hung", "crashed")
SAVE_EVERY = 2  # seconds
MOST_LISTED = 12  # failures of one step in the summary; the JSON has all
MOST_OUTPUTS = 300  # failures whose output is kept, so that a report stays small enough to attach


def _one_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= 300 else f"{line[:300]}..."


class Report:
    """`steps` maps each step to its jobs, and each job to its outcome. A step not reached has None."""

    def __init__(self, command: str, steps: Sequence[Any], quick: bool, budget: float, folder: Path) -> None:
        self.command, self.quick, self.budget, self._folder = command, quick, budget, folder
        self.steps: dict[str, dict[str, dict[str, Any]] | None] = {step.name: None for step in steps}
        self.machine: dict[str, Any] = {}
        self._required = {step.name for step in steps if step.required}
        self._commit, self._date = commit(), datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        self._ending = "still running, or killed"
        self._ended = False
        self._start = self._saved = self._step_start = time.monotonic()
        self._seconds: dict[str, float] = {}
        self._outputs = 0
        self._lock = threading.RLock()
        folder.mkdir(parents=True, exist_ok=True)
        self._save()

    def begin_step(self, step: str) -> None:
        self._step_start = time.monotonic()
        print(f"{step}...", flush=True)

    def expect(self, step: str, jobs: Iterable[str]) -> None:
        with self._lock:
            self.steps[step] = (self.steps[step] or {}) | {job: {"status": "not reached"} for job in jobs}

    def record(self, step: str, job: str, outcome: dict[str, Any], output: str) -> None:
        with self._lock:
            if bad := outcome["status"] in (*FAULTS, "unchecked"):
                outcome["reason"] = outcome["reason"][:1000]
                self._outputs += 1
                if self._outputs <= MOST_OUTPUTS:
                    outcome["output"] = output
            jobs = self.steps[step] = self.steps[step] or {}
            jobs[job] = outcome
            self.machine |= outcome.get("figures", {}).get("machine", {})
            if (bad and self._outputs <= MOST_LISTED) or time.monotonic() > self._saved + SAVE_EVERY:
                self._save()

    def end_step(self, step: str) -> None:
        self._seconds[step] = round(time.monotonic() - self._step_start, 1)
        print(f"    {self._counts(step)}", flush=True)
        self._save()

    def end(self, ending: str) -> None:
        self._ending, self._ended = ending, True
        self._save()

    def _jobs(self, step: str, *statuses: str) -> dict[str, dict[str, Any]]:
        return {job: found for job, found in (self.steps[step] or {}).items() if found["status"] in statuses}

    def _any(self, *statuses: str) -> bool:
        return any(self._jobs(step, *statuses) for step in self.steps)

    def passed(self, step: str) -> bool:
        return bool(self.steps[step]) and self._jobs(step, "passed") == self.steps[step]

    @property
    def verdict(self) -> str:
        if self._any(*FAULTS):
            return "FAILED"
        if not self._ended or self._ending == "interrupted":
            return "UNFINISHED"
        checked = any(self._jobs(step, "passed") for step in self.steps.keys() - self._required)
        if not (checked and all(map(self.passed, self._required))):
            return "NOTHING CHECKED"
        if self._any("unchecked"):
            return "PARTLY UNCHECKED"
        return "PASSED" if self._ending == "finished" else "PASSED AS FAR AS IT GOT"

    def as_json(self) -> dict[str, Any]:
        return {
            "command": self.command,
            "verdict": self.verdict,
            "ending": self._ending,
            "quick": self.quick,
            "date": self._date,
            "commit": self._commit,
            "machine": self.machine,
            "seconds": self._seconds,
            "steps": self.steps,
        }

    def _counts(self, step: str) -> str:
        if (jobs := self.steps[step]) is None:
            return "not reached"
        counts = Counter(outcome["status"] for outcome in jobs.values())
        return ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "no such job"

    def _repeat(self, step: str, *job: str) -> str:
        job = tuple(name for name in job if not name.startswith("("))  # a worker's start is no job
        only = [] if step in self._required and not job else ["--only", step, *job]
        command = [sys.executable, "tools/gpu_check", self.command, *["--quick"] * self.quick, *only]
        return shlex.join(["tests/gpusim/run"] * self.machine.get("simulated", False) + command)

    def _heading(self) -> Iterator[str]:
        seconds = time.monotonic() - self._start
        yield f"gpu-{self.command}: {self.verdict} ({self._ending}; {seconds:.0f} s of {self.budget:.0f})"
        if self.machine.get("simulated"):
            yield "This is the SIMULATOR. It says nothing about a card, and no time below is a GPU's."
        if self.quick:
            yield "This is a QUICK rehearsal: a few small jobs of each step."
        yield ""
        for title in ("card", "driver", "NVRTC", "cuFFT", "cuBLAS", "cuSOLVER", "host"):
            yield f"{title:9}{self.machine.get(title, 'unknown')}"
        yield f"{'commit':9}{self._commit}"
        yield f"{'date':9}{self._date}"

    def _failures(self) -> Iterator[str]:
        for step in self.steps:
            bad = self._jobs(step, *FAULTS, "unchecked")
            for job, outcome in list(bad.items())[:MOST_LISTED]:
                yield f"{outcome['status'].upper()} {step}: {job}"
                yield f"    {_one_line(outcome['reason'])}"
                yield f"    repeat: {self._repeat(step, job)}"
            if len(bad) > MOST_LISTED:
                yield f"... and {len(bad) - MOST_LISTED} more of {step}, in {self.command}.json"

    def _omissions(self) -> Iterator[str]:
        for step, jobs in self.steps.items():
            reasons = Counter(_one_line(found["reason"]) for found in self._jobs(step, "skipped").values())
            yield from (f"skipped {step}: {count}, {reason}" for reason, count in reasons.most_common(5))
            left = [*self._jobs(step, "cut off"), *self._jobs(step, "not reached")]
            if left or jobs is None:
                more = f"; and {len(left) - 3} more, in {self.command}.json" * (len(left) > 3)
                yield f"not reached {step}: {'; '.join(left[:3]) or 'all'}{more}"

    def summary(self) -> str:
        steps = (f"{step:22}{self._seconds.get(step, 0):5.0f} s  {self._counts(step)}" for step in self.steps)
        goals = tables.goals(self.as_json()) if self.command == "bench" else []
        parts = self._heading(), steps, self._failures(), self._omissions(), goals
        return "\n\n".join(filter(None, map("\n".join, parts)))

    def details(self) -> str:
        """What the listed failures printed, and what passing jobs had to show."""
        parts = []
        for step in self.steps:
            for job, outcome in list(self._jobs(step, *FAULTS, "unchecked").items())[:MOST_LISTED]:
                parts.append(f"--- {step}: {job}\n{outcome.get('output', '').strip() or outcome['reason']}")
        for step in self.steps:
            shown = (outcome["figures"].get("text") for outcome in self._jobs(step, "passed").values())
            if text := "\n".join(filter(None, shown)):
                parts.append(f"--- {step}\n{text.rstrip()}")
        if self.command == "bench":
            parts.append("\n".join(["--- every figure", *tables.figures(self.as_json())]))
        return "\n\n".join(parts)

    def _save(self) -> None:
        """Each file is replaced whole, so a kill leaves the last one."""
        texts = {"json": json.dumps(self.as_json(), indent=1), "txt": f"{self.summary()}\n\n{self.details()}"}
        for suffix, text in texts.items():
            draft = self._folder / "draft.tmp"
            draft.write_text(f"{text.rstrip()}\n", encoding="utf-8", errors="replace")
            draft.replace(self._folder / f"{self.command}.{suffix}")
        self._saved = time.monotonic()
