"""Decoding compressed frames once, to plain files from which any strip is quick to read."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator

import numpy as np

from ._boxes import Box, Host, whole
from ._files import File, blaming
from ._images import Image
from ._loading import Advance, Job, work_through
from ._pixels import Flat

LEAD = bytes(8)  # keeps the first pixels from passing for a compression's signature


def _append(path: str, frame: Image, _: Box, host: Host) -> None:
    with blaming(path, "cannot be written"), open(path, "ab") as stream:
        stream.write(b"" if stream.tell() else LEAD)
        stream.write(np.ascontiguousarray(host, frame.pixels.dtype).data)


@contextlib.contextmanager
def spooled(frames: list[Image], advance: Advance) -> Iterator[list[Image]]:
    """The same frames, none of them sequential."""
    slow = [k for k, frame in enumerate(frames) if frame.pixels.is_sequential]
    with tempfile.TemporaryDirectory(prefix="isobit-") as folder:
        paths = {k: os.path.join(folder, f"frame-{k}") for k in slow}

        def jobs() -> Iterator[Job]:
            for k, path in paths.items():
                (run,) = frames[k].pixels.runs(whole(frames[k].pixels.shape))
                yield run, functools.partial(_append, path, frames[k])

        work_through(jobs(), advance)
        plain = list(frames)
        for k, path in paths.items():
            pixels = frames[k].pixels
            plain[k] = frames[k]._replace(pixels=Flat(File(path), len(LEAD), pixels.shape, pixels.dtype))
        yield plain
