"""What `stack` and `combine` share: a list of frames that is known to be sound, and a progress bar."""

import math
from collections.abc import Iterable
from typing import Any

from ._extra import need
from ._files import is_path
from ._hdus import Ext
from ._images import Image, find_image

QUIET_SECONDS = 1.0  # shorter work shows no bar


def progress_bar(title: str, total: int, unit: str, shown: bool) -> Any:
    """tqdm's text bar, which needs no widgets to work in a notebook."""
    return need("tqdm").tqdm(
        desc=title, total=total, unit=unit, unit_scale=unit == "px", delay=QUIET_SECONDS, disable=not shown
    )


def find_frames(
    function: str, paths: Iterable[Any], ext: Ext, progress: bool, most: float = math.inf
) -> list[Image]:
    """Reads headers alone, so a frame that is missing or of another shape is named before work starts."""
    if is_path(paths) or hasattr(paths, "read"):
        raise TypeError(f"{function}: `paths` must be a list, as from sorted(glob(...)), not {paths!r} alone")
    if not (paths := list(paths)):
        raise ValueError(f"{function}: `paths` is empty")
    if len(paths) > most:
        raise ValueError(f"{function}: the limit is {most} frames, but `paths` has {len(paths)}")
    frames: list[Image] = []
    with progress_bar("headers", len(paths), "file", progress) as bar:
        for path in paths:
            frames.append(find_image(path, ext)[0])
            first, last = frames[0], frames[-1]
            if last.pixels.shape != first.pixels.shape:
                raise ValueError(
                    f"{function}: {last.name} has shape {last.pixels.shape}, "
                    f"but {first.name} has shape {first.pixels.shape}"
                )
            bar.update()
    return frames
