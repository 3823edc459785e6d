"""Threads that each read a piece, send it to the device and scale it there, so that the three overlap."""

import contextlib
import contextvars
import functools
import itertools
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import TypeAlias, cast

from .. import _core
from .._core import Array, Trace, Traced
from .._ingest import asarray
from ._boxes import Box, Host, within
from ._images import Image
from ._pixels import Run

Job: TypeAlias = tuple[Run, Callable[[Box, Host], None]]  # pieces, and what to do with each
Advance: TypeAlias = Callable[[int], object]  # is told of each piece's number of elements

MAX_READERS = 8


def reader_count() -> int:
    return min(_core.cpu_info()[0], MAX_READERS)


@functools.cache
def _readers() -> futures.Executor:
    """Kept, since a new thread takes a good part of one image's time to reach a core of its own."""
    return futures.ThreadPoolExecutor(MAX_READERS, "isobit.fits")


os.register_at_fork(after_in_child=_readers.cache_clear)


def _on_readers(work: Callable[[], None], count: int) -> Iterator[futures.Future[None]]:
    """There are none once the main thread has ended, and the caller then does all the work."""
    try:
        for _ in range(count):
            yield _readers().submit(contextvars.copy_context().run, work)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise


def work_through(jobs: Iterable[Job], advance: Advance = int) -> None:
    """An error or Ctrl-C stops every thread after its current piece, and leaves no file open."""
    jobs = iter(jobs)
    first = list(itertools.islice(jobs, reader_count()))
    queue, lock = itertools.chain(first, jobs), threading.Lock()
    start, stop = threading.Event(), threading.Event()

    def take() -> Job | None:
        with lock:
            return None if stop.is_set() else next(queue, None)

    def work() -> None:
        try:
            start.wait()  # until the caller knows of every reader, and so would wait for it
            for run, deliver in iter(take, None):
                with contextlib.closing(run):
                    for part, host in run:
                        deliver(part, host)
                        with lock:
                            advance(host.size)
                        del host  # so that the next piece reuses its block
                        if stop.is_set():
                            return
        except BaseException:
            stop.set()
            raise

    others: list[futures.Future[None]] = []
    try:
        others.extend(_on_readers(work, len(first) - 1))
        start.set()
        work()
        for other in others:
            if not other.cancel():  # it may still be queued behind another call's
                other.result()
    finally:
        stop.set()
        start.set()
        futures.wait([other for other in others if not other.cancel()])


def _send(host: Host, device: str) -> Traced:
    """A piece as a value on the device. The CPU has it already, and swaps it in the pass that scales it."""
    trace = Trace("fits")
    if device != "cpu" or not host.flags.aligned:
        return trace.value(asarray(host, device=device), "pixels")
    value = trace.value(asarray(host.view(host.dtype.newbyteorder("=")), device=device, copy=False), "pixels")
    return value if host.dtype.isnative else cast(Traced, _core.hidden_ufuncs["byteswap"](value))


def load(images: Iterable[tuple[Image, Array]], box: Box, advance: Advance = int) -> set[str]:
    """Fill each array, which has the shape of the box, from its image. Names those with hidden blanks."""
    with_blanks = set()

    def deliver(image: Image, out: Array, part: Box, host: Host) -> None:
        image.scaling.store(_send(host, out.device), out[within(part, box)])
        if image.scaling.hides_blanks(out.dtype) and (host == image.scaling.blank).any():
            with_blanks.add(image.name)

    def jobs() -> Iterator[Job]:
        for image, out in images:
            for run in image.pixels.runs(box):
                yield run, functools.partial(deliver, image, out)

    work_through(jobs(), advance)
    return with_blanks


def warn_of_blanks(names: set[str]) -> None:
    for name in sorted(names):
        warnings.warn(
            f"{name} has BLANK pixels, which look like data in an integer dtype. "
            "Pass a float `dtype` to get NaN there",
            stacklevel=_core.callers_level(),
        )
