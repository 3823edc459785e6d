"""Runs NumPy's float64 `matmul` on as many threads as the CPU device has.

OpenBLAS's own threads spin for tens of milliseconds after each call, and would take the cores from the passes
that follow it. So it is held to one thread meanwhile, and is called from several. Another BLAS is left alone.
"""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ... import _core

_Stack = NDArray[np.float64]

_WORTH_A_THREAD = 1 << 22  # products of elements
_MOST_THREADS = 32  # OpenBLAS has buffers for a limited number of callers
_turn = threading.RLock()  # the number of threads is the whole process's


@functools.cache
def openblas_threads() -> tuple[Callable[[], int], Callable[[int], int]] | None:
    """The functions that get and set their number, as NumPy's wheels or other builds name them."""
    numpy = ctypes.CDLL(np._core._multiarray_umath.__file__)  # type: ignore[attr-defined]
    for name in ("scipy_openblas_{}_num_threads64_", "openblas_{}_num_threads"):
        with contextlib.suppress(AttributeError):
            return numpy[name.format("get")], numpy[name.format("set")]
    return None


def _shares(a: _Stack, b: _Stack, out: _Stack) -> list[tuple[_Stack, _Stack, _Stack]]:
    """One for each thread, cut along the batch if that is long enough, or else along the longer side."""
    threads = max(min(_core.cpu_info()[0], _MOST_THREADS, out.size * a.shape[2] // _WORTH_A_THREAD), 1)
    axis = 0 if len(out) >= 4 * threads else 1 if out.shape[1] >= out.shape[2] else 2
    firsts = np.array_split(a, threads, axis) if axis != 2 else [a] * threads
    seconds = np.array_split(b, threads, axis) if axis != 1 else [b] * threads
    return list(zip(firsts, seconds, np.array_split(out, threads, axis), strict=True))


def _multiply_shares(shares: list[tuple[_Stack, _Stack, _Stack]]) -> None:
    waiting, errors, helpers = iter(shares), [], []

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                for share in waiting:
                    np.matmul(*share)
        except Exception as error:
            errors.append(error)

    try:
        with contextlib.suppress(RuntimeError):  # Python is shutting down, or may have no more threads
            for _ in shares[1:]:
                (helper := threading.Thread(target=work, name="isobit.matmul")).start()
                helpers.append(helper)
        work()
    finally:
        for helper in helpers:
            helper.join()
    if errors:
        raise errors.pop()


def matmul(a: _Stack, b: _Stack, out: _Stack) -> None:
    """For stacks of one length, with three axes."""
    if (functions := openblas_threads()) is None:
        return _multiply_shares([(a, b, out)])
    get_threads, set_threads = functions
    with _turn:
        before = get_threads()
        try:
            set_threads(1)
            _multiply_shares(_shares(a, b, out))
        finally:
            set_threads(before)
