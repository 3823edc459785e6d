"""Many files as one cube."""

import math
from collections.abc import Iterable
from typing import Any

from .._core import Array
from .._runtime.devices import resolve
from .._typing import DType
from ._boxes import parse_section
from ._frames import Ignore, find_frames, progress_bar, require_order
from ._hdus import Ext
from ._loading import read


def stack(
    paths: Iterable[Any],
    ext: Ext = None,
    *,
    section: Any = None,
    dtype: DType | None = None,
    ignore: Ignore = (),
    device: str | None = None,
    progress: bool = True,
) -> Array:
    """Read frames into one cube, with NaN for pixels that are BLANK or that a MASK extension masks.

    Parameters
    ----------
    paths : iterable
        The frames in order, each as `getdata` takes it. They must agree in shape, BUNIT and ROWORDER.
    ext, section, device : optional
        As in `getdata`.
    dtype : dtype, optional
        By default, that to which all frames are promoted. Integers become floats only if a pixel is NaN.
    ignore : str or collection of str, optional
        Which of "MASK", "BUNIT" and "ROWORDER" to ignore.
    progress : bool, optional
        Whether work of over a second shows a bar.

    Returns
    -------
    Array
        The frames along a new first axis.

    Examples
    --------
    >>> from astropy.io import fits
    >>> ib.fits.stack([fits.PrimaryHDU(np.full(2, k)) for k in (1, 5)]).tolist()
    [[1, 1], [5, 5]]
    """
    device = resolve(device)
    require_order("stack", paths)
    frames = find_frames("stack", paths, ext, ignore, progress)
    part = parse_section(section, frames[0].pixels.shape, frames[0].name)
    shape = (len(frames), *part.shape)
    with progress_bar("stack", math.prod(shape), "px", progress) as bar:
        return read(frames, shape, part, dtype, device, bar)
