"""Many files as one cube."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core
from .._core import Array
from .._devices import resolve
from .._typing import DType
from ._boxes import parse_section, shape_of
from ._frames import find_frames, progress_bar
from ._hdus import Ext
from ._images import allocate
from ._loading import load, warn_of_blanks


def stack(
    paths: Iterable[Any],
    ext: Ext = None,
    *,
    section: Any = None,
    dtype: DType | None = None,
    device: str | None = None,
    progress: bool = True,
) -> Array:
    """The images that `getdata` gives, along a new first axis and in a dtype to which all are promoted.

    Reading overlaps the transfers. Work of over a second shows a bar, unless `progress` is false.
    """
    device = resolve(device)
    frames = find_frames("stack", paths, ext, progress)
    box, flips, shape = parse_section(section, frames[0].pixels.shape, frames[0].name)
    dtype = _core.native_dtype(np.result_type(*{f.scaling.dtype for f in frames}) if dtype is None else dtype)
    cube = allocate(frames[0].name, (len(frames), *shape), dtype, device)
    with progress_bar("stack", cube.size, "px", progress) as bar:
        planes = cube.reshape(len(frames), *shape_of(box))[:, *flips]
        with_blanks = load(zip(frames, planes, strict=True), box, bar.update)
    warn_of_blanks(with_blanks)
    return cube
