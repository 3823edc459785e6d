"""Calls into SciPy and BLAS, which let go of the GIL but expect no Ctrl-C, fork or end of the process.

They also expect the default floating-point mode. Threads that they start inherit it.
"""

import atexit
import os
import threading
from collections.abc import Callable
from typing import TypeVar

from .._core import call_in_ieee_mode

T = TypeVar("T")

_exiting = threading.Event()
# These locks are reentrant, since a signal handler may fork or call again on a thread that holds one.
_entrance = threading.RLock()  # held across a fork
_calls: set[threading.RLock] = set()  # each is held until its call has returned


def _wait_for_calls() -> None:
    for running in list(_calls):
        with running:
            pass


@atexit.register
def _before_exit() -> None:
    """Python ends a daemon thread that wants the GIL back during shutdown, and SciPy's C++ then aborts."""
    _exiting.set()
    _wait_for_calls()


def _before_fork() -> None:
    """A fork amid a call may fail it, or leave the library's pool of threads locked in the child."""
    _entrance.acquire()
    _wait_for_calls()


def _after_fork_in_parent() -> None:
    _entrance.release()


def _after_fork_in_child() -> None:
    global _entrance
    _entrance = threading.RLock()
    _calls.clear()


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)


def _tracked(work: Callable[[], T]) -> T:
    with (running := threading.RLock()):
        try:
            with _entrance:
                _calls.add(running)
            if _exiting.is_set() and threading.current_thread().daemon:
                raise SystemExit
            return call_in_ieee_mode(work)
        finally:
            _calls.discard(running)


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
        threading.Thread(target=_tracked, args=(run,), name="isobit.call").start()
    except RuntimeError:  # Python is shutting down, or the process may have no more threads
        return _tracked(work)
    while not returned.wait(0.1):  # a signal that reaches another thread wakes nobody
        pass
    if errors:
        raise errors.pop()  # left there, it would form a cycle with its traceback, and keep the arrays
    return results.pop()


def call(work: Callable[[], T], is_long: bool) -> T:
    if is_long and threading.current_thread() is threading.main_thread():
        return _interruptibly(work)
    return _tracked(work)
