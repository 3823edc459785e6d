"""Finding sources: connected pixels above a threshold, and local peaks."""

import math
from collections.abc import Sequence

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import host_number
from .._arrays.creation import zeros
from .._core import Array, Trace, Traced, admit
from .._indexing.coordinates import nonzero
from .._sorting.sorts import argsort
from .._tracing.passes import anywhere
from ..image._measurement.regions import Regions, offsets_of
from ..image._morphology.extremes import extremes
from ..image._morphology.footprints import Element, Footprint, flat_footprint
from ..image._structures import generate_binary_structure
from ..image._windows import window_of
from ._frames import for_each_pixel, pixel_mask, require_frame, whole_number, whole_pair


def _above(image: Array, threshold: float | Array, mask: Array | None, function: str) -> Traced:
    """Whether each pixel is above the threshold and not masked."""
    trace = Trace(function)
    value = trace.value(image, "data")
    if isinstance(threshold, Array):
        threshold = for_each_pixel(threshold, image, function, "threshold")
    else:
        host_number(threshold, function, "threshold")
    # A Python number takes the image's precision, as it does in NumPy and so in photutils.
    above = value > (threshold if type(threshold) in (int, float) else trace.value(threshold, "threshold"))
    return above if mask is None else u.logical_and(above, u.logical_not(trace.value(mask, "mask")))


def _require_a_search(threshold: float | Array, mask: Array | None, function: str) -> None:
    """Finding nothing does not show that a field is empty, if no pixel could have been found."""
    if isinstance(threshold, Array):
        level = Trace(function).value(threshold, "threshold")
        has_level = anywhere(level == level)
    else:
        has_level = threshold == threshold
    if not has_level:
        raise ValueError(f"{function}: `threshold` is NaN. Estimate it from the pixels that are not")
    if mask is not None and not anywhere(u.logical_not(Trace(function).value(mask, "mask"))):
        raise ValueError(f"{function}: `mask` hides every pixel. It must be true only where pixels are bad")


def detect_sources(
    data: Array, threshold: float | Array, n_pixels: int, *, connectivity: int = 8, mask: Array | None = None
) -> tuple[Array, int]:
    """Label the groups of connected pixels above a threshold, as photutils' `detect_sources` does.

    Parameters
    ----------
    data : Array
        A real image. NaN belongs to no source.
    threshold : float or Array
        What a pixel must exceed: one value, or one for each pixel.
    n_pixels : int
        The least area of a source.
    connectivity : {8, 4}
        Whether pixels that share only a corner are connected (8) or not (4).
    mask : Array, optional
        True at pixels that belong to no source.

    Returns
    -------
    labels : Array
        int32. The sky is 0, and sources are numbered from 1 in the C order of their first pixels.
    count : int
        The number of sources, which is 0 for an empty field.

    Examples
    --------
    >>> frame = ib.asarray([[9.0, 0, 0, 7], [0, 8, 0, 0], [0, 0, 0, 0], [0, 0, 6, 6]])
    >>> labels, count = ib.astro.detect_sources(frame, 5, n_pixels=2)
    >>> labels.tolist(), count
    ([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 2, 2]], 2)
    """
    name = "detect_sources"
    image = require_frame(data, name)
    n_pixels = whole_number(n_pixels, 1, name, "n_pixels")
    if host_number(connectivity, name, "connectivity") not in (4, 8):
        raise ValueError(f"{name}: `connectivity` must be 4 or 8, but is {connectivity}")
    mask = pixel_mask(mask, image, name)
    threshold = admit(threshold, name, "threshold", image.device)
    above = _above(image, threshold, mask, name)
    if not image.size:
        return zeros(image.shape, np.int32, device=image.device), 0
    structure = generate_binary_structure(2, 1 if connectivity == 4 else 2)
    regions = Regions(above.trace.evaluate(above, True), offsets_of(structure), name)
    if n_pixels > 1:
        regions.keep_those_with(min(n_pixels, image.size + 1))
    labels, count = regions.labels()
    if not count:
        _require_a_search(threshold, mask, name)
    return labels, count


def _peak_window(box_size: int | Sequence[int], footprint: Element, function: str) -> Footprint:
    if footprint is None:
        sides = whole_pair(box_size, 1, function, "box_size")
        return Footprint(window_of(sides, 0, "constant", (0, 1), 2, function))
    window = flat_footprint(footprint, 0, "constant", (0, 1), 2, function, "footprint")
    if window.mask is not None and not window.mask[tuple(extent.before for extent in window.window)]:
        raise ValueError(f"{function}: `footprint` must include its centre")
    return window


def _is_constant(image: Array, function: str) -> bool:
    trace = Trace(function)
    return not image.size or not anywhere(trace.value(image, "data") != trace.value(image[:1, :1], "data"))


def find_peaks(
    data: Array,
    threshold: float | Array,
    *,
    box_size: int | Sequence[int] = 3,
    footprint: Element = None,
    mask: Array | None = None,
    border_width: int | Sequence[int] | None = None,
    n_peaks: float = math.inf,
) -> tuple[Array, Array]:
    """Find the pixels above a threshold that no neighbour exceeds, as photutils' `find_peaks` does.

    Every pixel of a flat top is a peak, but a constant image has none. What lies beyond the edges counts
    as 0.

    Parameters
    ----------
    data : Array
        A real image. NaN is left out.
    threshold : float or Array
        What a peak must exceed: one value, or one for each pixel.
    box_size : int or (int, int)
        The height and width of the neighbourhood.
    footprint : array_like, optional
        In place of that box, a neighbourhood of any shape that includes its centre.
    mask : Array, optional
        True at pixels that cannot be peaks. They still count as neighbours.
    border_width : int or (int, int), optional
        How many rows and columns at each edge hold no peaks.
    n_peaks : int, optional
        If there are more peaks than this, only so many of the highest are given, the highest first.

    Returns
    -------
    y, x : Array
        The peaks' rows and columns in C order, as `nonzero` gives them, so ``data[y, x]`` are their values.

    Examples
    --------
    >>> frame = ib.asarray([[0.0, 1, 0, 0], [1, 3, 0, 9], [0, 1, 0, 8]])
    >>> y, x = ib.astro.find_peaks(frame, 2)
    >>> y.tolist(), x.tolist(), frame[y, x].tolist()
    ([1, 1], [1, 3], [3.0, 9.0])
    """
    name = "find_peaks"
    image, window = require_frame(data, name), _peak_window(box_size, footprint, name)
    rows, columns = whole_pair(0 if border_width is None else border_width, 0, name, "border_width")
    if host_number(n_peaks, name, "n_peaks") != math.inf:
        n_peaks = whole_number(n_peaks, 0, name, "n_peaks")
    mask = pixel_mask(mask, image, name)
    threshold = admit(threshold, name, "threshold", image.device)
    above = _above(image, threshold, mask, name)
    trace, greatest = above.trace, extremes(image, window, 0, True, name)
    is_highest = trace.value(image, "data") == trace.value(greatest, "data")
    is_peak = trace.evaluate(u.logical_and(above, is_highest), True)
    if rows:
        is_peak[:rows] = is_peak[-rows:] = False
    if columns:
        is_peak[:, :columns] = is_peak[:, -columns:] = False
    if _is_constant(image, name):
        is_peak[...] = False
    y, x = nonzero(is_peak)
    if image.size and not y.size:
        _require_a_search(threshold, mask, name)
    if y.size > n_peaks:
        highest = argsort(image[y, x], stable=True)[::-1][: int(n_peaks)]
        y, x = y[highest], x[highest]
    return y, x
