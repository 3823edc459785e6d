"""What an empty kernel cache adds to a program: `python benchmarks/cold_start.py [COMMAND...]`.

It needs a GPU or the simulator. With no command, the program is the reduction of a night's frames below.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

REDUCTION = """
import isobit as ib, numpy as np
rng = np.random.default_rng(0)
def frames(count, level):
    return ib.asarray(rng.poisson(level, (count, 128, 512)).astype(">u2")).astype(ib.float32)
bias = ib.median(frames(9, 200), axis=0)
flat = ib.median(frames(5, 20_000) - bias, axis=0)
flat /= ib.median(flat)
bad = (flat < 0.5) | (bias > ib.percentile(bias, 99.9))
science = (frames(1, 900)[0] - bias) / flat
science[bad] = ib.nan
noise = ib.sqrt(ib.maximum(science, 0) + 25)
bright = science[science > ib.nanmedian(science) + 3 * noise]
print(bright.size, bright.sum().item(), ib.count_nonzero(bad).item())
"""


def seconds(command: list[str], **settings: str) -> float:
    """Of wall time, from the process's start to its exit."""
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    command = sys.argv[1:] or [sys.executable, "-c", REDUCTION]
    times: dict[str, list[float]] = {"empty cache": [], "empty cache, no interpreter": [], "full cache": []}
    for _ in range(3):
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            times["empty cache"].append(seconds(command, ISOBIT_CACHE_DIR=first, ISOBIT_INTERPRETER="auto"))
            compiled = {"ISOBIT_CACHE_DIR": second, "ISOBIT_INTERPRETER": "never"}
            times["empty cache, no interpreter"].append(seconds(command, **compiled))
            times["full cache"].append(seconds(command, **compiled))
    warm = statistics.median(times.pop("full cache"))
    print(f"full cache: {warm:.2f} s")
    for title, runs in times.items():
        least, middle, most = (run - warm for run in sorted(runs))
        print(f"{title}: {middle:.2f} s more ({least:.2f} to {most:.2f})")


if __name__ == "__main__":
    main()
