"""The pixels that a rank filter or a morphological operation looks at, from SciPy's arguments."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import _core
from ..._arguments.operands import host_number, require_array, require_real
from ..._core import Array, callers_level
from .._conventions import Axes, Output, check_output, chosen_axes, held_value
from .._windows import HostArray, Integers, Modes, Window, shape_of, window_array, window_of

Element = ArrayLike | Array | None


class Footprint(NamedTuple):
    window: Window
    mask: HostArray | None = None  # which pixels of the window count, unless all do
    heights: HostArray | None = None  # of a structuring element that is not flat: one for each that counts

    @property
    def pixels(self) -> int:
        return math.prod(shape_of(self.window)) if self.mask is None else int(np.count_nonzero(self.mask))

    def offsets_in(self, padded: Array) -> HostArray:
        """The bytes from a window's corner to each pixel that counts, in C order."""
        places = np.argwhere(np.ones(shape_of(self.window), bool) if self.mask is None else self.mask)
        return places @ np.array(padded.strides, np.int64)

    def reversed(self) -> "Footprint":
        """Turned about its pixel, as a dilation turns it."""
        mask, heights = (None if a is None else np.flip(a) for a in (self.mask, self.heights))
        return Footprint(tuple(extent.reversed() for extent in self.window), mask, heights)


def real_image(input: object, output: Output, function: str) -> Array:
    image = require_real(require_array(input, function, "input"), function, "input")
    check_output(output, image, image.shape, function)
    return image


def margin_value(cval: float, window: Window, dtype: np.dtype[Any], function: str) -> float:
    """`cval` as a pixel of this dtype, if the window has a use for it."""
    if all(extent.boundary != _core.IB_BOUNDARY_CONSTANT for extent in window):
        host_number(cval, function, "cval")
        return 0
    value = held_value(cval, dtype, function)
    return _core.call_in_ieee_mode(lambda: float(dtype.type(value))) if dtype.kind == "f" else value


def _real_array(
    value: Element,
    origin: Integers,
    mode: Modes,
    axes: tuple[int, ...],
    ndim: int,
    function: str,
    argument: str,
) -> tuple[HostArray, Window]:
    array, window = window_array(value, origin, mode, axes, ndim, function, argument)
    if array.dtype.kind == "c":
        raise TypeError(f"{function}: `{argument}` must be real, not {array.dtype}")
    return array, window


def flat_footprint(
    value: Element,
    origin: Integers,
    mode: Modes,
    axes: tuple[int, ...],
    ndim: int,
    function: str,
    argument: str,
) -> Footprint:
    """The elements of an array that are neither 0 nor NaN. There may be none."""
    array, window = _real_array(value, origin, mode, axes, ndim, function, argument)
    mask = np.asarray(_core.call_in_ieee_mode(lambda: (array != 0) & (array == array)))
    return Footprint(window, None if mask.all() else mask)


def footprint_of(
    size: Integers | None,
    footprint: Element,
    structure: Element,
    mode: Modes,
    origin: Integers,
    axes: Axes,
    ndim: int,
    function: str,
) -> Footprint:
    """A footprint of one pixel or more. Its heights are finite."""
    chosen = chosen_axes(axes, ndim, function)
    if footprint is None and structure is None:
        if size is None:
            raise ValueError(f"{function}: give the window's `size`, or a `footprint`")
        return Footprint(window_of(size, origin, mode, chosen, ndim, function))
    if size is not None:
        given = "structure" if footprint is None else "footprint"
        warnings.warn(f"ignoring size because {given} is set", UserWarning, stacklevel=callers_level())
    flat = None
    if footprint is not None:
        flat = flat_footprint(footprint, origin, mode, chosen, ndim, function, "footprint")
        if not flat.pixels:
            raise ValueError(f"{function}: `footprint` is all zero, so a window has no pixels")
        if structure is None:
            return flat
    heights, window = _real_array(structure, origin, mode, chosen, ndim, function, "structure")
    if flat is not None and flat.window != window:
        raise ValueError(f"{function}: `footprint` and `structure` must have the same shape")
    mask = None if flat is None else flat.mask
    heights = heights.ravel() if mask is None else heights[mask]
    if not np.isfinite(heights).all():
        raise ValueError(f"{function}: `structure` must be finite. To leave pixels out, give a `footprint`")
    return Footprint(window, mask, heights if _core.call_in_ieee_mode(heights.any) else None)
