"""Compiles kernels on other threads, while a GPU's interpreting kernel stands in for them."""

import functools
import os
from concurrent import futures

from .._core import IB_COMPILE_LATER, IB_COMPILE_NOW
from . import kernel_cache

_MOST_THREADS = 4  # parts of NVRTC run one at a time, so more gain little
_SPARE_CORES = max(len(os.sched_getaffinity(0)) - 1, 1)
_jobs: dict[tuple[str, int], futures.Future[bytes]] = {}


@functools.cache
def _pool() -> futures.Executor:
    """Making one raises once the main thread has ended, and other threads may still need kernels then."""
    return futures.ThreadPoolExecutor(min(_SPARE_CORES, _MOST_THREADS), "isobit-compile")


def _compile(source: str, architecture: int) -> bytes:
    _pool().submit(int)  # raises once Python is exiting, which then waits only for the jobs that have begun
    return kernel_cache.find_cubin(source, architecture)


def request(source: str, architecture: int, urgency: int) -> bytes | None:
    """The kernel's cubin, or None if it is not ready and the urgency (csrc/cuda/cuda.h) allows that."""
    key = source, architecture
    if job := _jobs.get(key):
        if urgency != IB_COMPILE_NOW and not job.done():
            return None
        _jobs.pop(key, None)
        if job.cancel() or job.exception():  # an error belongs to the thread that needs the kernel
            return kernel_cache.find_cubin(*key)
        return job.result()
    if urgency == IB_COMPILE_NOW:
        return kernel_cache.find_cubin(*key)
    cubin = kernel_cache.cached_cubin(*key)
    if cubin is None and urgency == IB_COMPILE_LATER:
        try:
            _jobs[key] = _pool().submit(_compile, *key)
        except RuntimeError:  # Python is exiting, or can start no thread
            return kernel_cache.find_cubin(*key)
    return cubin


def finish() -> None:
    """Wait for every kernel that has been asked for."""
    futures.wait(list(_jobs.values()))
