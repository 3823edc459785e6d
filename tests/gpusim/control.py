"""What tests can ask of the simulator. All but `ACTIVE` needs a process started by `tests/gpusim/run`."""

import ctypes
import functools
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace

ACTIVE = bool(os.environ.get("GPUSIM"))

_REPORT_BYTES = 8192


@functools.cache
def _library() -> ctypes.CDLL:
    if not ACTIVE:
        raise RuntimeError("not on the simulator: start the command with tests/gpusim/run")
    library = ctypes.CDLL("libcuda.so.1")
    library.gpusim_counter.argtypes = [ctypes.c_size_t, ctypes.POINTER(ctypes.c_uint64)]
    library.gpusim_counter.restype = ctypes.c_char_p
    library.gpusim_inject.argtypes = [ctypes.c_char_p, ctypes.c_long, ctypes.c_int, ctypes.c_long]
    library.gpusim_last_report.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
    library.gpusim_claim_reports.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
    return library


def settle() -> None:
    """Run all queued work, without counting a wait."""
    _library().gpusim_settle()


def counters() -> SimpleNamespace:
    """Run all queued work, then return every counter as an attribute."""
    settle()
    values = {}
    value = ctypes.c_uint64()
    for index in itertools.count():
        name = _library().gpusim_counter(index, value)
        if name is None:
            break
        values[name.decode()] = value.value
    return SimpleNamespace(**values)


def reset_counters() -> None:
    """Run all queued work, then zero all counters but the `live_` ones."""
    settle()
    _library().gpusim_reset_counters()


@contextmanager
def counting() -> Iterator[SimpleNamespace]:
    """Yield an object that, after the block, holds how much each counter changed in it."""
    before = vars(counters())
    change = SimpleNamespace()
    yield change
    vars(change).update({name: value - before[name] for name, value in vars(counters()).items()})


@contextmanager
def failing(function: str, *, nth: int = 1, error: int = 0, times: int | None = 1) -> Iterator[None]:
    """Within the block, fail `times` calls of `function` (None: all of them) from its `nth` call on.

    "*" stands for every function. The default error is out-of-memory for a function that allocates, and a
    general one otherwise. A sticky code such as 700 lasts until `recover()`. Leaving the block cancels every
    injected failure.
    """
    if _library().gpusim_inject(function.encode(), nth, error, -1 if times is None else times) != 0:
        raise RuntimeError("too many injected failures at once")
    try:
        yield
    finally:
        _library().gpusim_clear_injections()


def last_report() -> str:
    """The latest report of a violation, or ""."""
    text = ctypes.create_string_buffer(_REPORT_BYTES)
    _library().gpusim_last_report(text, len(text))
    return text.value.decode(errors="replace")


def claim_reports() -> str:
    """Run all queued work, then return the new reports, or "". Any that stay unclaimed make `run` fail."""
    settle()
    text = ctypes.create_string_buffer(_REPORT_BYTES)
    _library().gpusim_claim_reports(text, len(text))
    return text.value.decode(errors="replace")


def recover() -> None:
    """Clear a sticky error, so that one faulty kernel does not fail every later test."""
    _library().gpusim_recover()
