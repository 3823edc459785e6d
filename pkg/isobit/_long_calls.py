"""Calls into SciPy's FFT, which lets go of the GIL but expects neither Ctrl-C nor the end of the process."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_exiting = threading.Event()
_daemons_inside: set[threading.Event] = set()  # each is set when its call has returned


@atexit.register
def _wait_for_daemons() -> None:
    _exiting.set()
    for returned in list(_daemons_inside):
        returned.wait()


os.register_at_fork(after_in_child=_daemons_inside.clear)


def _before_exit(work: Callable[[], T]) -> T:
    """Python ends a daemon thread that wants the GIL back during shutdown, and SciPy's C++ then aborts."""
    returned = threading.Event()
    _daemons_inside.add(returned)
    try:
        if _exiting.is_set():
            raise SystemExit
        return work()
    finally:
        _daemons_inside.discard(returned)
        returned.set()


def _interruptibly(work: Callable[[], T]) -> T:
    """The work cannot be stopped, so it runs on a thread, which Ctrl-C leaves to finish by itself."""
    results: list[T] = []
    errors: list[BaseException] = []
    returned = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        returned.set()

    try:
        threading.Thread(target=run, name="isobit.fft").start()
    except RuntimeError:  # Python is shutting down, or the process may have no more threads
        return work()
    while not returned.wait(0.1):  # a signal that reaches another thread wakes nobody
        pass
    if errors:
        raise errors.pop()  # left there, it would form a cycle with its traceback, and keep the arrays
    return results.pop()


def call(work: Callable[[], T], is_long: bool) -> T:
    thread = threading.current_thread()
    if thread.daemon:
        return _before_exit(work)
    return _interruptibly(work) if is_long and thread is threading.main_thread() else work()
