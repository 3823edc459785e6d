"""What the host spends on the first GPU: a small op from call to return, and the first use of a kernel."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import isobit as ib
import numpy as np
from gpu_kernels import FAMILIES
from harness import ratio_text, time_text

CALLS, BATCHES = 100, 200  # a batch is too short to fill the driver's queue, so no call waits


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    ib.synchronize()
    return time.perf_counter() - start


def first_use_seconds() -> dict[str, float]:
    """How much longer each family's first call takes than its second."""
    ib.zeros(1, ib.int16)  # starts the driver and NVRTC
    ib.asarray(np.ones(2**23)).get()  # pins the buffers of transfers
    return {title: _seconds(work) - _seconds(work) for title, work in FAMILIES.items()}


def print_first_uses() -> None:
    with tempfile.TemporaryDirectory() as cache:
        command, settings = [sys.executable, __file__, "--child"], os.environ | {"ISOBIT_CACHE_DIR": cache}
        compiled, cached = (json.loads(subprocess.check_output(command, env=settings)) for _ in range(2))
    print("\n| work | first use | from the disk cache |\n|---|---|---|")
    for title in FAMILIES:
        print(f"| {title} | {compiled[title]:.2f} s | {cached[title] * 1e3:.1f} ms |")


def _seconds_to_return(x: Any, wait: Callable[[], Any]) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(CALLS):
        x + x
    return (time.perf_counter() - start) / CALLS


def print_small_ops() -> None:
    import cupy
    import torch
    from torch_peer import DEVICE

    host, wait = np.arange(8, dtype=np.float32), cupy.cuda.Device(0).synchronize
    arrays = {
        "isobit": ib.asarray(host),
        "CuPy": cupy.asarray(host),
        "PyTorch": torch.from_numpy(host).to(DEVICE),
    }
    batches = [[_seconds_to_return(x, wait) for x in arrays.values()] for _ in range(BATCHES)]
    medians = np.median(batches, axis=0)
    print("| 8-element `a + b` | call to return | over isobit's |\n|---|---|---|")
    for name, seconds in zip(arrays, medians, strict=True):
        print(f"| {name} | {time_text(seconds)} | {ratio_text(seconds / medians[0])}× |", flush=True)


if __name__ == "__main__":
    with ib.default_device("cuda:0"):
        if sys.argv[1:] == ["--child"]:
            print(json.dumps(first_use_seconds()))
        else:
            print_small_ops()
            print_first_uses()
