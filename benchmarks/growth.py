"""Shows whether each op's time and peak memory grow in step with its size, on the CPU."""

import argparse
import re
import warnings
from functools import partial
from pathlib import Path

import isobit as ib
import numpy as np
from cliff_cases import OPS, Case, flat_values, on_flat_arrays
from harness import best_times, time_text

USUAL, FACTOR = 2**25, 10


def resident(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def costs(size: int, ops: list[str]) -> dict[str, tuple[float, float]]:
    """For each element: seconds, and the bytes that the call adds at its peak."""
    x = ib.asarray(flat_values(Case("", "flat", size=size)))
    indices, found = ib.random.default_rng(0).integers(size, size=size), {}
    for op in ops:
        ib.free_cached_memory()
        Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
        before = resident("VmRSS")
        (seconds,) = best_times([partial(OPS[op], ib, x, indices)], rounds=2, shortest=0)
        found[op] = seconds / size, (resident("VmHWM") - before) / size
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the ops whose name has one of these")
    words = parser.parse_args().words or [""]
    ops = [op for op in OPS if on_flat_arrays(op) and any(word in op for word in words)]
    warnings.simplefilter("ignore")
    with ib.default_device("cpu"), np.errstate(all="ignore"):
        usual, large = costs(USUAL, ops), costs(USUAL * FACTOR, ops)
    print(f"| op | time | at {FACTOR}× the size | bytes an element | at {FACTOR}× |\n|---|---|---|---|---|")
    for op in ops:
        time, growth = time_text(usual[op][0] * USUAL), FACTOR * large[op][0] / usual[op][0]
        print(f"| {op} | {time} | {growth:.1f}× | {usual[op][1]:.1f} | {large[op][1]:.1f} |")
