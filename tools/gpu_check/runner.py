"""Runs steps in worker processes, within a budget. A job that fails, hangs or crashes costs only itself."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any

from . import DEVICE, ROOT
from .report import Report

PACKAGE = ROOT / "pkg"  # where the build leaves isobit
START = "(starting a worker)"
LEAST_START_LIMIT = 120  # seconds; imports from a cold disk are slow
POLL = 0.1  # seconds
WORKER_BYTES = 2 << 30  # of the card's memory, for a context and its arrays
KEPT_OUTPUT = 3000  # bytes from each end of what a job printed


@dataclass(frozen=True)
class Step:
    name: str
    source: str  # "module:function". It takes `quick`, and returns `worker.Jobs`, most telling first.
    limit: float  # seconds for one job
    workers: int = 1  # at most; there is one for each core
    required: bool = False  # later steps make no sense unless this one passes


class NoAnswerError(Exception):
    """Its arguments are a status and a reason."""


class Worker:
    """A process in a group of its own, which takes its children along when it is killed."""

    def __init__(self, step: Step, quick: bool, environment: dict[str, str]) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._read = 0
        self._connection, theirs = Pipe()
        with theirs:
            arguments = [str(theirs.fileno()), step.source, "quick" if quick else "full"]
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", "from gpu_check.worker import main; main()", *arguments],
                cwd=ROOT,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )

    def ask(self, job: str | None, limit: float, must_stop: Callable[[], bool]) -> Any:
        """The answer to a job or, with none, the names of the jobs."""
        end = time.monotonic() + limit
        with contextlib.suppress(EOFError, ConnectionError):
            if job is not None:
                self._connection.send(job)
            while self._process.poll() is None:  # a forked child may keep the socket open
                if self._connection.poll(POLL):
                    return self._connection.recv()
                if must_stop():
                    raise NoAnswerError("cut off", "the run ended first")
                if time.monotonic() > end:
                    self._process.send_signal(signal.SIGUSR1)  # it prints where it is
                    time.sleep(2 * POLL)
                    raise NoAnswerError("hung", f"no answer in {limit:g} s")
        code = self._wait()
        raise NoAnswerError("crashed", signal.strsignal(-code) if code < 0 else f"exit status {code}")

    def _wait(self) -> int:
        try:
            return self._process.wait(2)
        except subprocess.TimeoutExpired:  # stuck in the driver
            return -signal.SIGKILL

    def new_output(self) -> str:
        descriptor = self._output.fileno()
        start, self._read = self._read, os.fstat(descriptor).st_size
        if self._read - start <= 2 * KEPT_OUTPUT:
            return os.pread(descriptor, self._read - start, start).decode(errors="replace")
        ends = (os.pread(descriptor, KEPT_OUTPUT, at) for at in (start, self._read - KEPT_OUTPUT))
        return b"\n[...]\n".join(ends).decode(errors="replace")

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._wait()
        self._connection.close()
        self._output.close()


class Runner:
    """`only_job` narrows each step that is not required to the job of that name."""

    def __init__(self, report: Report, seconds: float, only_job: str | None = None) -> None:
        self._report, self._only_job = report, only_job
        self._deadline = time.monotonic() + seconds
        self._lock = threading.Lock()
        self._waiting: deque[str] | None = None  # this step's jobs, once a worker has named them
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True

    def _must_stop(self) -> bool:
        return self._interrupted or time.monotonic() > self._deadline

    def run(self, steps: Sequence[Step]) -> None:
        ending = "finished"
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            paths = [str(folder) for folder in (PACKAGE, ROOT / "tools", ROOT / "benchmarks")]
            paths += filter(None, [os.environ.get("PYTHONPATH")])
            # With a device named, isobit raises where it would have gone to the CPU.
            environment = os.environ | {"ISOBIT_DEVICE": DEVICE, "PYTHONPATH": ":".join(paths)}
            environment["ISOBIT_INTERPRETER"] = "never"  # each kernel is to be checked, and timed, itself
            for step in steps:
                self._run_step(step, environment | {"TMPDIR": scratch})
                if self._must_stop():
                    ending = "interrupted" if self._interrupted else "stopped at the budget"
                    break
                if step.required and not self._report.passed(step.name):
                    ending = f"stopped, since the rest needs the step '{step.name}'"
                    break
        self._report.end(ending)

    def _run_step(self, step: Step, environment: dict[str, str]) -> None:
        cores = len(os.sched_getaffinity(0))
        room = self._report.machine.get("memory", 0) // WORKER_BYTES
        count = 1 if self._only_job else max(min(step.workers, cores, room), 1)
        self._waiting = None
        self._report.begin_step(step.name)
        with ThreadPoolExecutor(count) as pool:
            list(
                pool.map(lambda k: self._tend(step, environment | {"GPU_CHECK_WORKER": str(k)}), range(count))
            )
        self._report.end_step(step.name)

    def _tend(self, step: Step, environment: dict[str, str]) -> None:
        """Keep one worker busy, and replace it when it is lost. One that cannot start is not tried again."""
        while not self._must_stop() and (self._waiting is None or self._waiting):
            with contextlib.ExitStack() as stack:
                worker = Worker(step, self._report.quick, environment)
                stack.callback(worker.kill)
                if not self._start(step, worker):
                    return
                while (job := self._next_job()) is not None and self._run_job(step, worker, job):
                    pass

    def _start(self, step: Step, worker: Worker) -> bool:
        try:
            jobs = worker.ask(None, max(step.limit, LEAST_START_LIMIT), self._must_stop)
        except NoAnswerError as error:
            status, reason = error.args
            if status != "cut off":
                output = worker.new_output()
                reason += ": " + output.strip().rpartition("\n")[2]
                self._report.record(step.name, START, {"status": status, "reason": reason}, output)
            return False
        with self._lock:
            if self._waiting is None:
                self._waiting = deque(job for job in jobs if step.required or self._only_job in (None, job))
                self._report.expect(step.name, self._waiting)
        worker.new_output()
        return True

    def _next_job(self) -> str | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self._must_stop() else None

    def _run_job(self, step: Step, worker: Worker, job: str) -> bool:
        """Whether the worker can take another."""
        start = time.monotonic()
        try:
            outcome, lost = worker.ask(job, step.limit, self._must_stop)
        except NoAnswerError as error:
            outcome, lost = {"status": error.args[0], "reason": error.args[1]}, True
        outcome["seconds"] = round(time.monotonic() - start, 2)
        self._report.record(step.name, job, outcome, worker.new_output())
        return not lost
