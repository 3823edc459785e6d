"""Threads that each read a piece, send it to the device and scale it there, so that the three overlap."""

import contextlib
import contextvars
import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, TypeAlias, cast

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arrays.conversion import asarray
from .._core import Array, Trace, Traced
from .._runtime.memory import memory_info
from .._typing import DType
from ._boxes import Box, Host, Piece, Section, shape_of, whole, within
from ._images import Image, allocate, common_dtype
from ._pixels import Run
from ._scaling import holds_nan, with_nan
from ._tiles.reading import ROOM, RiceTiles

Job: TypeAlias = tuple[Run, Callable[[Box, Host], None]]  # pieces, and what to do with each
Advance: TypeAlias = Callable[[int], object]  # is told of each piece's number of elements

MAX_READERS = 8
# For a piece of Rice tiles where memory is ample. A GPU has a thread for each tile, and needs thousands.
CPU_ROOM, GPU_ROOM = 16 << 20, 64 << 20


def reader_count() -> int:
    return min(_core.cpu_info()[0], MAX_READERS)


@functools.cache
def _readers() -> futures.Executor:
    """A pool that is kept, since starting a thread takes a good part of the time to read one image."""
    return futures.ThreadPoolExecutor(MAX_READERS, "isobit.fits")


os.register_at_fork(after_in_child=_readers.cache_clear)


def _on_readers(work: Callable[[], None], count: int) -> Iterator[futures.Future[None]]:
    """Submit `work` to the pool. At interpreter shutdown there is none, and the caller does it all."""
    try:
        for _ in range(count):
            yield _readers().submit(contextvars.copy_context().run, work)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise


def run_jobs(jobs: Iterable[Job], advance: Advance = int) -> None:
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


def _send(host: Piece, device: str) -> Traced:
    """A piece as a value on the device. The CPU has it already, and swaps it in the pass that scales it."""
    trace = Trace("fits")
    if isinstance(host, Array) or device != "cpu" or not host.flags.aligned:
        return trace.value(asarray(host, device=device), "pixels")
    value = trace.value(asarray(host.view(host.dtype.newbyteorder("=")), device=device, copy=False), "pixels")
    return value if host.dtype.isnative else cast(Traced, _core.hidden_ufuncs["byteswap"](value))


def _masked(mask: Image, piece: Piece) -> Piece:
    """Where the physical value is not 0."""
    scale, zero = mask.scaling.scale, mask.scaling.zero
    return cast(Piece, piece != (-zero if scale == 1 else -zero / scale))


def _runs(image: Image, box: Box, device: str, has_budget: bool) -> Iterator[Run]:
    if not isinstance(image.pixels, RiceTiles):
        return image.pixels.runs(box)
    room = ROOM if has_budget else CPU_ROOM
    if device != "cpu" and not has_budget:
        info = memory_info(device)
        room = max(ROOM, min(GPU_ROOM, (info.free + info.cached) // (4 * MAX_READERS)))
    return image.pixels.runs(box, device, room)


def load(
    images: Iterable[tuple[Image, Array]],
    box: Box,
    advance: Advance = int,
    *,
    may_round: bool = False,
    has_budget: bool = True,
) -> str | None:
    """Fill each array, which has the shape of the box, from its image, with NaN where it has no value.

    Where an array cannot hold such a NaN, the work stops, and the result says which image has what.
    With `has_budget`, a reader takes no more memory than two plain pieces do, or than its tiles need.
    """
    images, missing = list(images), list[str]()

    def store(image: Image, out: Array, part: Box, host: Piece) -> None:
        scaling = image.scaling
        if not holds_nan(out.dtype) and scaling.has_blanks(host):
            missing.append(f"{image.name} has BLANK pixels")
            return
        scaling.check(host, out.dtype, may_round, image.name, "To accept that, read it with dtype=ib.float64")
        try:
            scaling.store(_send(scaling.view(host), out.device), out[within(part, box)])
        except FloatingPointError as error:
            raise type(error)(f"{image.name}: {error}") from None

    def apply_mask(mask: Image, out: Array, part: Box, host: Piece) -> None:
        if not (masked := _masked(mask, host)).any().item():
            return
        if not holds_nan(out.dtype):
            missing.append(f"{mask.name}, a MASK extension, masks pixels")
            return
        flags, piece = _send(masked, out.device), out[within(part, box)]
        flags.trace.store(u.where(flags, np.nan, piece), piece)

    def jobs(deliver: Callable[..., None], pairs: Iterable[tuple[Image, Array]]) -> Iterator[Job]:
        every = (
            (run, functools.partial(deliver, x, out))
            for x, out in pairs
            for run in _runs(x, box, out.device, has_budget)
        )
        return itertools.takewhile(lambda _: not missing, every)

    run_jobs(jobs(store, images), advance)
    run_jobs(jobs(apply_mask, [(image.mask, out) for image, out in images if image.mask]))
    return min(missing, default=None)


def lacks_values(image: Image) -> bool:
    """Whether any pixel is blank or masked. It reads on the host alone, and only until it knows."""
    box, found = whole(image.pixels.shape), list[bool]()

    def search(holder: Image, test: Callable[[Host], Any]) -> None:
        runs = itertools.takewhile(lambda _: not any(found), holder.pixels.runs(box))
        run_jobs((run, lambda _, host: found.append(bool(test(host)))) for run in runs)

    if image.scaling.blanks:
        search(image, image.scaling.has_blanks)
    if mask := image.mask:
        search(mask, lambda host: _masked(mask, host).any())
    return any(found)


def refuse_missing(missing: str | None, dtype: DType) -> None:
    if missing:
        raise ValueError(f"{missing}, and {dtype} has no NaN for them. Leave out `dtype`, or ask for a float")


def read(
    images: list[Image],
    shape: tuple[int, ...],
    section: Section,
    dtype: DType | None,
    device: str,
    bar: Any = None,
) -> Array:
    """The images' sections, as one array of this shape. `bar` is tqdm's.

    Without a dtype, integers are read again as floats if a pixel turns out to have no value.
    """

    def attempt(kind: np.dtype[Any]) -> Array | None:
        out = allocate(images[0].name, shape, kind, device)
        planes = out.reshape(len(images), *shape_of(section.box))[:, *section.flips]
        advance = int if bar is None else bar.update
        missing = load(
            zip(images, planes, strict=True),
            section.box,
            advance,
            may_round=dtype is not None,
            has_budget=False,
        )
        if dtype is not None:
            refuse_missing(missing, kind)
        return None if missing else out

    kind = common_dtype(images) if dtype is None else _core.native_dtype(dtype)
    while (result := attempt(kind)) is None:
        kind = with_nan(kind)
        if bar is not None:
            bar.update(-bar.n)
    return result
