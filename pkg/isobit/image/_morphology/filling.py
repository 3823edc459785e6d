"""Flood fills: dilations that go on until nothing changes, which are done by labelling where they can be."""

from ... import _ufuncs as u
from ..._arrays.creation import zeros
from ..._core import Array
from .._conventions import Axes, Output, deliver_output
from .._measurement.labelling import foreground
from .._windows import Integers
from .binary import apply_element
from .footprints import Element, real_image


def binary_propagation(
    input: Array,
    structure: Element = None,
    mask: Array | None = None,
    output: Output = None,
    border_value: float = 0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Spread the foreground through a mask, as far as it can go.

    Parameters
    ----------
    input : Array
        Real values. Those that are neither 0 nor NaN are the seeds.
    structure : array_like, optional
        The steps by which they spread. By default, to the pixels that share a face.
    mask : Array, optional
        Of the image's shape. The seeds spread only through its foreground.
    output, border_value, origin, axes
        As for `binary_erosion`.

    Returns
    -------
    Array
        With the image's shape: bool, unless `output` says otherwise.

    Examples
    --------
    >>> seeds, mask = ib.asarray([0, 1, 0, 0, 0, 0]), ib.asarray([1, 1, 1, 0, 1, 1])
    >>> ib.image.binary_propagation(seeds, mask=mask, output=int).tolist()
    [1, 1, 1, 0, 0, 0]
    """
    name = "binary_propagation"
    return apply_element(name, (True,), input, structure, -1, mask, output, border_value, origin, axes)


def binary_fill_holes(
    input: Array, structure: Element = None, output: Output = None, origin: Integers = 0, *, axes: Axes = None
) -> Array:
    """Add to the foreground whatever background cannot be reached from outside the image.

    Parameters
    ----------
    input : Array
        Real values. Those that are 0 or NaN are the background.
    structure : array_like, optional
        The steps by which the background is crossed. By default, to the pixels that share a face.
    output, origin, axes
        As for `binary_erosion`.

    Returns
    -------
    Array
        With the image's shape: bool, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.binary_fill_holes(ib.asarray([0, 1, 0, 0, 1, 0]), output=int).tolist()
    [0, 1, 1, 1, 1, 0]
    """
    name = "binary_fill_holes"
    image = real_image(input, output, name)
    nothing, background = (
        zeros(image.shape, bool, device=image.device),
        u.logical_not(foreground(image, name)),
    )
    outside = apply_element(name, (True,), nothing, structure, -1, background, None, 1, origin, axes)
    return deliver_output(u.logical_not(outside), output, name)
