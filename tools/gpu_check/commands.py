"""The three commands: their budgets, and their steps with the most telling first."""

import argparse
import json
import signal
import tempfile
from pathlib import Path

from . import ROOT, tables
from .report import Report
from .runner import Runner, Step

MANY = 16  # workers; more only queue for the card
LAST_WORDS = 10  # seconds of a budget that are kept for stopping the workers and writing the report

BUILD = Step("build", "gpu_check.prepare:build", 400, required=True)
DEVICE = Step("device", "gpu_check.prepare:device", 60, required=True)

STEPS = {
    "verify": [
        BUILD,
        Step("report", "gpu_check.prepare:report", 60),
        DEVICE,
        Step("demo", "gpu_check.verify:demo", 60),
        Step("selftest", "gpu_check.verify:selftest", 60, MANY),
        Step("cufft", "gpu_check.verify:cufft", 90, MANY),
        Step("exchange", "gpu_check.suite:exchange", 90, 4),
        Step("tests", "gpu_check.suite:gpu_tests", 150, MANY),
    ],
    # One worker at a time, so that nothing else runs while it times.
    "bench": [
        BUILD,
        DEVICE,
        Step("goals", "gpu_timing:goals", 60),
        Step("first-use", "gpu_first_use:compiled", 30),
        Step("cached-use", "gpu_first_use:cached", 30),
        Step("rows", "gpu_timing:other_rows", 45),
    ],
    "sanitize": [
        BUILD,
        DEVICE,
        Step("sanitizer", "gpu_check.sanitizer:probe", 60, required=True),
        *(
            Step(tool, f"gpu_check.sanitizer:{tool}", 60, MANY)
            for tool in ("memcheck", "racecheck", "initcheck", "synccheck")
        ),
    ],
}
BUDGETS = {"verify": 480, "bench": 480, "sanitize": 300}  # seconds, with the build


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python tools/gpu_check", description="Check isobit on the first GPU.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, steps in STEPS.items():
        command = commands.add_parser(name, help=", ".join(step.name for step in steps))
        command.add_argument("--quick", action="store_true", help="a small rehearsal")
        command.add_argument("--out", type=Path, help="the reports' folder (default: build/gpu-report)")
        command.add_argument("--budget", type=float, default=BUDGETS[name], help="in seconds")
        command.add_argument(
            "--only",
            nargs="+",
            default=[],
            metavar=("STEP", "JOB"),
            help="one step, or one job of it. Without --out, this leaves the last reports as they are",
        )
    table = commands.add_parser("table", help="print the tables for docs/reference/gpu-performance.md")
    table.add_argument("file", type=Path, help="bench.json, from a full run on a card")
    return parser


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.command == "table":
        try:
            print(tables.for_the_docs(json.loads(arguments.file.read_text())))
        except (OSError, ValueError) as error:
            parser.exit(1, f"{arguments.file}: {error}\n")
        return 0

    steps, only_job = STEPS[arguments.command], None
    if arguments.only:
        names, (only_step, *jobs) = [step.name for step in steps], arguments.only
        if only_step not in names or len(jobs) > 1:
            parser.error(f"--only takes one of {', '.join(names)}, and at most one job")
        last = names.index(only_step)
        steps, only_job = (
            [*(step for step in steps[:last] if step.required), steps[last]],
            next(iter(jobs), None),
        )

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or (Path(scratch) if arguments.only else ROOT / "build" / "gpu-report")
        report = Report(arguments.command, steps, arguments.quick, arguments.budget, folder)
        runner = Runner(report, arguments.budget - LAST_WORDS, only_job)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: runner.interrupt())
        runner.run(steps)
    if arguments.only:
        print(f"\n{report.details()}")
    print(f"\n{report.summary()}")
    if folder.exists():
        print(f"\n{report.verdict}. The whole report is {folder / arguments.command}.txt, and .json.")
    return 0 if report.verdict.startswith("PASSED") else 1
