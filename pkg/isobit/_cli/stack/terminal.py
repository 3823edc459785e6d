"""What the command shows: a progress bar, and a line for each frame."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

from ...fits import FrameReport
from ...fits._extra import need
from ..text import printable
from .options import in_terms_of_options

Report = Callable[[str, int, int], None]

_HEADINGS = ("stars", "FWHM", "dx", "dy", "angle", "sky", "weight", "rejected")
_FORMATS = ("d", ".2f", "+z.2f", "+z.2f", "+z.2f", ".5g", ".1%", ".2%")
_WIDTH = 9


@contextlib.contextmanager
def progress_bar() -> Iterator[Report]:
    """One bar that starts again with each stage. It is shown only on a terminal, and cleared at the end."""
    lock, current = threading.Lock(), None
    layout = "{desc:16}{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with need("tqdm").tqdm(total=1, bar_format=layout, leave=False, disable=not sys.stderr.isatty()) as bar:

        def report(stage: str, done: int, total: int) -> None:
            nonlocal current
            with lock:  # the threads that read files report too
                if stage != current:
                    current = stage
                    bar.set_description_str(stage, refresh=False)
                    bar.reset(total)
                bar.update(done - bar.n)

        yield report


def _cells(frame: FrameReport) -> Iterator[str]:
    dy, dx = frame.offset or (None, None)
    values = frame.stars, frame.fwhm, dx, dy, frame.rotation, frame.sky, frame.weight, frame.rejected
    return ("-" if x is None else format(x, form) for x, form in zip(values, _FORMATS, strict=True))


def frame_lines(frames: Sequence[FrameReport]) -> Iterator[str]:
    names = [printable(frame.path) for frame in frames]
    width = max(map(len, ["frame", *names]))
    yield " ".join(["frame".ljust(width), *(heading.rjust(_WIDTH) for heading in _HEADINGS)])
    for name, frame in zip(names, frames, strict=True):
        note = [printable(f" skipped: {in_terms_of_options(frame.skipped)}")] if frame.skipped else []
        yield " ".join([name.ljust(width), *(cell.rjust(_WIDTH) for cell in _cells(frame)), *note])
