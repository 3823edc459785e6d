"""Decoding compressed frames once, to plain files from which any strip is quick to read."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator

import numpy as np

from ._boxes import Box, Host, whole
from ._files import File, errors_naming
from ._images import Image
from ._loading import Advance, Job, run_jobs
from ._pixels import Flat

LEAD = bytes(8)  # keeps the first pixels from passing for a compression's signature


def _append(path: str, frame: Image, _: Box, host: Host) -> None:
    with errors_naming(path, "cannot be written"), open(path, "ab") as stream:
        stream.write(b"" if stream.tell() else LEAD)
        stream.write(np.ascontiguousarray(host, frame.pixels.dtype).data)


def sequential_parts(frames: list[Image]) -> list[Image]:
    """The frames and masks that are sequential."""
    return [part for frame in frames for part in (frame, frame.mask) if part and part.pixels.is_sequential]


@contextlib.contextmanager
def spooled(frames: list[Image], advance: Advance) -> Iterator[list[Image]]:
    """The same frames, with nothing sequential."""
    slow = sequential_parts(frames)
    with tempfile.TemporaryDirectory(prefix="isobit-") as folder:
        paths = {id(image): os.path.join(folder, f"frame-{k}") for k, image in enumerate(slow)}

        def jobs() -> Iterator[Job]:
            for image in slow:
                (run,) = image.pixels.runs(whole(image.pixels.shape))
                yield run, functools.partial(_append, paths[id(image)], image)

        def plain(image: Image) -> Image:
            pixels = image.pixels
            if id(image) in paths:
                pixels = Flat(File(paths[id(image)]), len(LEAD), pixels.shape, pixels.dtype)
            return image._replace(pixels=pixels, mask=image.mask and plain(image.mask))

        run_jobs(jobs(), advance)
        yield [plain(frame) for frame in frames]
