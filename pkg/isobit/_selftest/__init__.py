"""`python -m isobit selftest`: every family of ops on each device, against the digests that ship here."""

import functools
import hashlib
import json
import os
import time
import warnings
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

import isobit as ib

from .._cli import report
from .._runtime.devices import interpreter_use
from . import cases
from .case import Case
from .inputs import Host

_MOST_SHOWN = 10  # failures of one family


@functools.cache
def recorded() -> dict[str, dict[str, str]]:
    """The digest for each subject and dtype."""
    digests: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("digests.json").read_text())
    return digests


def results(case: Case, device: str) -> list[Host]:
    with ib.default_device(device), warnings.catch_warnings(action="ignore"), ib.unchecked_integers():
        result = case.work(ib, *map(ib.asarray, case.hosts))
    return [x.get() for x in (result if isinstance(result, tuple) else [result])]


def digest(arrays: Iterable[Host]) -> str:
    state = hashlib.sha256()
    for array in arrays:
        state.update(f"{array.dtype.name} {array.shape}".encode() + array.tobytes())
    return state.hexdigest()[:8]


def _distance_from_true(case: Case, got: Host) -> float:
    want = case.work(np, *(x.astype(np.result_type(x, np.longdouble)) for x in case.hosts))
    return float(abs(got - want).max())


def failure(case: Case, device: str) -> str | None:
    """What is wrong with a case's results, if anything. A GPU runs it compiled, and then interpreted."""
    with interpreter_use("never"):
        text = _failure(case, device)
    if text or device == "cpu":
        return text
    with interpreter_use("always"):
        text = _failure(case, device)
    return text and f"{text}, when interpreted"


def _failure(case: Case, device: str) -> str | None:
    try:
        arrays = results(case, device)
    except Exception as error:  # belongs in the report, whatever it is
        return f"{case.name}: {type(error).__name__}: {error}"
    if case.tolerance is not None:
        distance = ib._core.call_in_ieee_mode(_distance_from_true, case, *arrays)
        if distance <= case.tolerance:
            return None
        return f"{case.name}: off by {distance:.3g}, where the bound is {case.tolerance:.3g}"
    got, want = digest(arrays), recorded().get(case.subject, {}).get(case.dtype)
    return None if got == want else f"{case.name}: digest {got}, where {want} is recorded"


def sample(family: Sequence[Case]) -> list[Case]:
    """Each subject once, in float32 or float64 if it can be, and one in 40 of the rest. Always the same."""

    def lot(case: Case) -> int:
        return zlib.crc32(case.name.encode())

    best_last = sorted(family, key=lambda case: (case.dtype in ("float32", "float64"), lot(case)))
    best = {case.subject: case for case in best_last}
    return [case for case in family if case is best[case.subject] or lot(case) % 40 == 0]


def _run_family(family: str, device: str, everything: bool) -> bool:
    start = time.perf_counter()
    with ib.default_device(device):
        whole = cases.of(family)
    chosen = whole if everything or device == "cpu" else sample(whole)
    failures = [text for case in chosen if (text := failure(case, device))]
    verdict = f"{len(failures)} WRONG" if failures else "ok"
    seconds = time.perf_counter() - start
    print(f"{device:8}{family:12}{len(chosen):5} of {len(whole):4} cases{seconds:7.1f} s  {verdict}")
    for text in failures[:_MOST_SHOWN]:
        print(f"    {text}")
    print(end="", flush=True)
    return not failures


def _survey() -> tuple[list[str], list[str]]:
    """The devices that work, and what ails each other one that is present or that ISOBIT_DEVICE names."""
    names, usable, problems = ["cpu"], [], []
    try:
        names += [f"cuda:{ordinal}" for ordinal in range(ib._core.cuda_survey()[0])]
    except (ib.DeviceError, MemoryError) as error:
        problems.append(str(error))
    for name in filter(None, [*names, os.environ.get("ISOBIT_DEVICE")]):
        try:
            usable.append(ib._runtime.devices.resolve(name))
        except (ib.DeviceError, MemoryError, ValueError) as error:
            problems.append(str(error))
    return list(dict.fromkeys(usable)), list(dict.fromkeys(problems))


def run(devices: Sequence[str] = (), families: Sequence[str] = (), everything: bool = False) -> bool:
    """Print the report, and say whether every device was tested and passed.

    A GPU takes a sample unless told to run `everything`, since each case compiles a kernel.
    """
    print(*report.lines(), "", sep="\n", flush=True)
    devices, untested = (list(map(ib._runtime.devices.resolve, devices)), []) if devices else _survey()
    verdicts = [_run_family(f, device, everything) for device in devices for f in families or cases.FAMILIES]
    if all(verdicts):
        print(f"\nPassed on {' and '.join(devices)}.")
    else:
        print("\nFAILED. Please paste this whole report into a bug report.")
    for problem in untested:
        print(f"NOT TESTED: {problem}")
    return all(verdicts) and not untested
