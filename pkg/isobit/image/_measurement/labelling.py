"""`label`: a number for each connected region."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _ufuncs as u
from ..._arguments.operands import host_array, require_array, require_real
from ..._arrays.creation import zeros
from ..._core import Array, Trace, call_in_ieee_mode
from .._conventions import Output, check_output, deliver_output, output_dtype
from .regions import Regions, label_dtype, offsets_of


def foreground(image: Array, function: str) -> Array:
    """Dense bytes, which are 0 where the image is 0 or NaN. They may be the image itself."""
    if image.itemsize == 1 and image.flags.c_contiguous:
        return image
    trace = Trace(function)
    value = trace.value(image, "input")
    return trace.evaluate(u.logical_and(value != 0, value == value), True)


def _neighbours(structure: ArrayLike | Array | None, ndim: int) -> NDArray[np.int64]:
    if structure is None:
        return -np.eye(ndim, dtype=np.int64)
    given = host_array(structure, "label", "structure")
    if given.dtype.kind not in "biuf":
        raise TypeError(f"label: `structure` must hold real numbers or bools, not {given.dtype}")
    if given.ndim != ndim:
        raise ValueError(f"label: `structure` has {given.ndim} axes, but the image has {ndim}")
    if not all(length % 2 for length in given.shape):
        raise ValueError(f"label: the sides of `structure` must be odd, such as 3, but are {given.shape}")
    linked = np.asarray(call_in_ieee_mode(lambda: (given != 0) & (given == given)))
    if not np.array_equal(linked, np.flip(linked)):
        raise ValueError("label: `structure` must be symmetric about its centre")
    return offsets_of(linked)


def _largest_label(dtype: np.dtype[Any]) -> int:
    """The end of the whole numbers that the dtype holds without a gap."""
    if dtype.kind in "fc":
        return 1 << int(np.finfo(dtype).nmant + 1)
    return 1 if dtype.kind == "b" else int(np.iinfo(dtype).max)


def label(
    input: Array, structure: ArrayLike | Array | None = None, output: Output = None
) -> tuple[Array, int] | int:
    """Number the connected regions of an image, exactly as `scipy.ndimage.label` does.

    Labels run from 1, in the C order of each region's first pixel, and the background is 0.

    Parameters
    ----------
    input : Array
        Real values. Those that are neither 0 nor NaN are the foreground.
    structure : array_like, optional
        Which pixels are neighbours of the one at its centre. It has odd sides, usually 3, and is symmetric
        about its centre. By default neighbours share a face: ``np.ones((3, 3))`` adds the diagonals.
    output : Array or dtype, optional
        Where to put the labels, or their dtype, which must hold them all. By default int32, or int64 from
        about 2^31 pixels on.

    Returns
    -------
    labels : Array
        With the image's shape. As in SciPy, it is left out if `output` is an array.
    count : int
        The number of regions.

    Examples
    --------
    >>> labels, count = ib.image.label(ib.asarray([[1, 0, 1], [1, 0, 0], [0, 1, 1]]))
    >>> labels.tolist(), count
    ([[1, 0, 2], [1, 0, 0], [0, 3, 3]], 3)
    """
    image = require_real(require_array(input, "label", "input"), "label", "input")
    offsets = _neighbours(structure, image.ndim)
    check_output(output, image, image.shape, "label")
    dtype = output_dtype(output, label_dtype(image.size))
    if image.size:
        regions = Regions(foreground(image, "label"), offsets, "label")
        labels, count = regions.labels(np.int64 if dtype == np.int64 else np.int32)
    else:
        labels, count = zeros(image.shape, dtype, device=image.device), 0
    if count > _largest_label(dtype):
        raise ValueError(f"label: `output` is {dtype}, which cannot hold the labels of {count} regions")
    labels = deliver_output(labels, dtype if output is None else output, "label")
    return count if isinstance(output, Array) else (labels, count)
