"""Fails the nth driver call or allocation of a job, for every n.

Run as `fault_injection.py SWEEP [ARGUMENT...]`.

A sweep runs a job once for each n. It checks that the job gives the right values or a clear error, leaks
nothing, and then works. It prints how many failures the job survived and how many it raised.
"""

import collections
import ctypes
import itertools
import os
import pickle
import re
import sys
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import isobit as ib
import numpy as np
from isobit._runtime import kernel_cache, nvidia_libraries

sys.path.append(str(Path(__file__).parents[1]))
from gpusim import control

ON_CPU = os.environ["ISOBIT_DEVICE"] == "cpu"
SIZES = r"\d+ of its \d+ bytes are free"


def main_job(side):
    """Whole numbers, so that NumPy's values are exact and the spectrum's can be rounded."""
    raw = (np.arange(side * side) % 7).astype(">f4").reshape(side, side)
    raw[0, 1] = np.nan
    x = ib.asarray(raw, dtype=ib.float32)
    x = ib.where(ib.isfinite(x), x, 0)
    total, peak = float(x.sum()), abs(ib.fft.rfft2(x)).item(0)
    noise = ib.random.default_rng(1234).integers(0, 2**32, 2, dtype=ib.uint32).get()
    assert total == np.nansum(raw, dtype=float)
    assert abs(peak - total) < 1e-5 * total
    assert noise.tolist() == [0x2090B348, 0xDA7CF0AB]


def in_place(xp, x):
    x = x.copy()
    x += 1
    x[1:] -= x[:-1]
    xp.add.at(x, [0, 2, 0], 1)
    return x


PRIMITIVES = [
    in_place,
    lambda xp, x: x.cumsum(0) + x.max(1) + x.T @ x[0],
    lambda xp, x: x[x > 50],
    lambda xp, x: xp.median(x) + xp.median(x[:9], axis=0),
    lambda xp, x: xp.sort(x, axis=None) + xp.argsort(x, stable=True).ravel(),
    lambda xp, x: xp.histogram(x, 9)[0] + xp.searchsorted(xp.sort(x[0]), x[1, :9]),
]


def every_job(side):
    host = np.random.default_rng(0).integers(0, 99, (side, side)).astype(float)

    def check(work, want):
        assert np.array_equal(np.from_dlpack(work(ib, ib.asarray(host)), device="cpu"), want)

    return [partial(main_job, side), *(partial(check, work, work(np, host)) for work in PRIMITIVES)]


def outcome_of(job, errors, clear):
    try:
        job()
    except errors as error:
        if not re.search(clear, str(error)):
            raise
        return "raised"
    return "survived"


def in_a_child(work, *arguments):
    """The parent never starts the driver, so each child meets every first use anew."""
    reading, writing = os.pipe()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        try:
            os.write(writing, pickle.dumps(work(*arguments)))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    os.close(writing)
    assert os.waitpid(child, 0)[1] == 0, f"at {arguments}"
    with open(reading, "rb") as result:
        return pickle.load(result)


def on_a_thread(work, *arguments):
    """A context that could not be popped stays on that thread's stack."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def sweep(attempt, jobs):
    """`attempt(job, n)` gives None once the job has no nth call."""
    outcomes = collections.Counter()
    for job in jobs:
        outcomes.update(itertools.takewhile(bool, map(partial(attempt, job), itertools.count(1))))
    print(outcomes["survived"], outcomes["raised"])


def load_libraries():
    """These are slow to find, and none starts the driver."""
    if ON_CPU:
        ib.fft.fft(ib.ones(2))
    else:
        kernel_cache._compiler(), nvidia_libraries.curand_headers()


def driver_calls(start):
    failed = ctypes.CDLL("libcuda.so.1").gpusim_take_failed
    failed.restype = ctypes.c_char_p

    def live_allocations():
        """A warm GPU keeps a fault word, unless it has just run short of memory."""
        if start == "warm":
            ib.ones(1, np.int8) + ib.ones(1, np.int8)
        return control.counters().live_allocations

    def attempt(job, n):
        before = live_allocations()
        with control.failing("*", nth=n):
            outcome = outcome_of(job, (ib.DeviceError, MemoryError, BufferError), "cuda:0|CUDA")
        if not (function := failed()):
            return None
        job()
        if start == "cold":  # the GPU may be left without a pool, and then keeps blocks of its own
            ib.free_cached_memory()
        assert ib.memory_info().used == 0
        assert live_allocations() == before, function
        assert not control.claim_reports(), function
        return outcome

    load_libraries()
    if start == "cold":
        sweep(partial(in_a_child, attempt), [partial(main_job, 8)])
    else:
        for job in every_job(12):
            job()
        sweep(partial(on_a_thread, attempt), every_job(12))


def device_allocations(function):
    """From the nth on they all fail, so that trying again is no use."""

    def attempt(job, n):
        with control.failing(function, nth=n, times=None):
            outcome = outcome_of(job, MemoryError, rf"allocate \d+ bytes on cuda:0: {SIZES}")
        ib.free_cached_memory()
        assert control.counters().live_allocations == ib.memory_info().used == 0
        return outcome if outcome == "raised" else None

    ib.synchronize()  # which opens the GPU: one whose pool fails at that point does without
    sweep(attempt, every_job(12))


def host_allocations(library, lasting):
    allocator = ctypes.CDLL(library)
    allocator.stand_before(ctypes.c_void_p(ctypes.CDLL(ib._core.__file__)._handle))
    calls, first, last, held = (
        ctypes.c_long.in_dll(allocator, name) for name in ("calls", "first_failure", "last_failure", "held")
    )

    def holdings(job):
        job()
        ib.free_cached_memory("cpu")
        return held.value, ib.memory_info().used

    def attempt(job, n):
        calls.value, first.value, last.value = 0, n, sys.maxsize if lasting == "lasting" else n
        outcome = outcome_of(job, MemoryError, f"^$|out of host memory|{SIZES}")
        reached, last.value = calls.value >= n, 0
        assert holdings(job) == usual[job]
        return outcome if reached else None

    load_libraries()
    jobs = every_job(260) if ON_CPU else [partial(main_job, 8)]
    usual = {job: in_a_child(holdings, job) for job in jobs}
    sweep(partial(in_a_child, attempt), jobs)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
