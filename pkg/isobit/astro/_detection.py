"""Finding sources: connected pixels above a threshold, and local peaks."""

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import host_number, require_array, require_real
from .._arrays.creation import zeros
from .._core import Array, Trace, Traced
from .._tracing.passes import anywhere
from ..image._measurement.regions import Regions, offsets_of
from ..image._structures import generate_binary_structure


def _frame(data: Array, function: str) -> Array:
    image = require_real(require_array(data, function, "data"), function, "data")
    if image.ndim != 2:
        raise ValueError(f"{function}: `data` must have 2 axes, but has shape {image.shape}")
    return image


def _whole_number(value: float, least: int, function: str, argument: str) -> int:
    number = host_number(value, function, argument)
    if not number >= least or number % 1 != 0:
        raise ValueError(f"{function}: `{argument}` must be a whole number from {least} on, but is {number}")
    return int(number)


def _above(image: Array, threshold: float | Array, mask: Array | None, function: str) -> Traced:
    """Whether each pixel is above the threshold and not masked."""
    trace = Trace(function)
    value = trace.value(image, "data")
    if not isinstance(threshold, Array):
        host_number(threshold, function, "threshold")
    elif require_real(threshold, function, "threshold").shape not in ((), image.shape):
        raise ValueError(f"{function}: `threshold` has shape {threshold.shape}, but `data` has {image.shape}")
    # A Python number takes the image's precision, as it does in NumPy and so in photutils.
    above = value > (threshold if type(threshold) in (int, float) else trace.value(threshold, "threshold"))
    if mask is None:
        return above
    if require_array(mask, function, "mask").shape != image.shape:
        raise ValueError(f"{function}: `mask` has shape {mask.shape}, but `data` has {image.shape}")
    return u.logical_and(above, u.logical_not(trace.value(mask, "mask")))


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
    image = _frame(data, name)
    n_pixels = _whole_number(n_pixels, 1, name, "n_pixels")
    if host_number(connectivity, name, "connectivity") not in (4, 8):
        raise ValueError(f"{name}: `connectivity` must be 4 or 8, but is {connectivity}")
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
