"""Runs NumPy's float64 `matmul` on as many threads as the CPU device has.

OpenBLAS's own threads spin for tens of milliseconds after each call, and would take the cores from the passes
that follow it. So BLAS is held to one thread meanwhile, and is called from several.
"""

import contextlib
import functools
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core

_Stack = NDArray[np.float64]

_WORTH_A_THREAD = 1 << 22  # products of elements
_MOST_THREADS = 32  # OpenBLAS has buffers for a limited number of callers
_turn = threading.RLock()  # most libraries have one number of threads for the whole process


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _shares(a: _Stack, b: _Stack, out: _Stack) -> list[tuple[_Stack, _Stack, _Stack]]:
    """One for each thread, cut along the batch if that is long enough, or else along the longer side."""
    threads = max(min(_core.cpu_info()[0], _MOST_THREADS, out.size * a.shape[2] // _WORTH_A_THREAD), 1)
    axis = 0 if len(out) >= 4 * threads else 1 if out.shape[1] >= out.shape[2] else 2
    firsts = np.array_split(a, threads, axis) if axis != 2 else [a] * threads
    seconds = np.array_split(b, threads, axis) if axis != 1 else [b] * threads
    return list(zip(firsts, seconds, np.array_split(out, threads, axis), strict=True))


def _multiply_shares(shares: list[tuple[_Stack, _Stack, _Stack]]) -> None:
    waiting, errors, helpers = iter(shares), [], []
    gate, is_over = threading.Lock(), False  # a helper that Ctrl-C left behind must set no limit

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                for share in waiting:
                    np.matmul(*share)
        except Exception as error:
            errors.append(error)

    def work_as_helper() -> None:
        with gate:
            if is_over:
                return
            _blas().limit(limits=1)  # MKL and OpenMP keep a number for each thread
        work()

    try:
        with contextlib.suppress(RuntimeError):  # Python is shutting down, or may have no more threads
            for _ in shares[1:]:
                (helper := threading.Thread(target=work_as_helper, name="isobit.matmul")).start()
                helpers.append(helper)
        work()
    finally:
        with gate:
            is_over = True
        for helper in helpers:
            helper.join()
    if errors:
        raise errors.pop()


def matmul(a: _Stack, b: _Stack, out: _Stack) -> None:
    """For stacks of one length, with three axes."""
    # The first limit changes nothing. It restores the user's number if Ctrl-C lands inside the second's code.
    with _turn, _blas().limit(), _blas().limit(limits=1):
        _multiply_shares(_shares(a, b, out))
