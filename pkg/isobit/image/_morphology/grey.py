"""Grey-scale morphology.

With a flat structuring element, erosion and dilation only pick pixels. With heights they work in float64 or
int64 throughout, and only the final result has to fit its dtype.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._core import Array, IntegerOverflowError, Trace, Traced
from .._conventions import Axes, Output, deliver_output, output_dtype
from .._windows import HostArray, Integers, Modes
from .extremes import extremes
from .footprints import Element, Footprint, footprint_of, margin_value, real_image


class _Operations(NamedTuple):
    """What a call composes its result from."""

    function: str
    footprint: Footprint
    cval: float
    dtype: np.dtype[Any]  # of the result

    def erode(self, image: Array) -> Array:
        return extremes(image, self.footprint, self.cval, False, self.function)

    def dilate(self, image: Array) -> Array:
        return extremes(image, self.footprint.reversed(), self.cval, True, self.function)

    def combine(self, formula: Callable[..., Traced], *images: Array, once: bool = True) -> Array:
        """A formula of differences. One of a single subtraction needs no wider dtype than its result has."""
        dtype, trace = images[0].dtype, Trace(self.function)
        if dtype.kind == "b":
            dtype = np.dtype(np.int8)
        elif dtype != self.dtype or not once:
            is_kept = dtype == self.dtype == np.uint64
            dtype = dtype if is_kept else np.dtype(np.float64 if dtype.kind == "f" else np.int64)
        return trace.evaluate(formula(*(trace.value(image, "input", dtype) for image in images)))


def _require_headroom(image: Array, heights: HostArray, cval: float, function: str) -> None:
    """Refuses integers to which int64 might be too narrow to add the heights twice."""
    values = [2**32, abs(cval)]
    if image.itemsize == 8 and image.size:
        values += [-image.min().item(), image.max().item()]
    if max(values) + 2 * max(-int(heights.min()), int(heights.max())) >= 2**63:
        raise IntegerOverflowError(
            f"{function}: pixels and `structure` together pass 2**63: cast the image to float64"
        )


def _widened(
    image: Array, footprint: Footprint, cval: float, dtype: np.dtype[Any], function: str
) -> tuple[Array, Footprint]:
    """Both in the dtype in which to add heights. `dtype` is the result's."""
    heights = footprint.heights
    if heights is None:
        return image, footprint
    wide: type = np.float64
    if image.dtype.kind != "f":
        if heights.dtype.kind != "f" or _core.call_in_ieee_mode(lambda: (heights == np.floor(heights)).all()):
            _require_headroom(
                image, heights, margin_value(cval, footprint.window, np.dtype(np.int64), function), function
            )
            wide = np.int64
        elif dtype.kind != "f":
            raise ValueError(
                f"{function}: `structure` has fractions, which {dtype} cannot hold: pass output=ib.float64"
            )
    widened: HostArray = _core.call_in_ieee_mode(lambda: heights.astype(wide))
    return image.astype(wide, copy=False), footprint._replace(heights=widened)


def _apply(
    function: str,
    compose: Callable[[_Operations, Array], Array],
    input: Array,
    size: Integers | None,
    footprint: Element,
    structure: Element,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Integers,
    axes: Axes,
) -> Array:
    image = real_image(input, output, function)
    under = footprint_of(size, footprint, structure, mode, origin, axes, image.ndim, function)
    dtype = output_dtype(output, image.dtype)
    image, under = _widened(image, under, cval, dtype, function)
    too_large = f"{function}: the result does not fit {dtype}: cast the image to float64"
    try:
        result = compose(_Operations(function, under, cval, dtype), image)
    except OverflowError as error:
        raise IntegerOverflowError(too_large) from error
    if output is not None:
        return deliver_output(result, output, function)
    try:
        return deliver_output(result, dtype, function)
    except ValueError:
        raise IntegerOverflowError(too_large) from None


def grey_erosion(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least of pixel minus height under a structuring element, leaving out NaN.

    Parameters
    ----------
    input, size, footprint, output, mode, cval, origin, axes
        As for `minimum_filter`.
    structure : array_like, optional
        The heights of a structuring element that is not flat, in place of `size`. A result that its dtype
        cannot hold is an error.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.grey_erosion(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [3, 3, 3, 3, 1, 1, 1]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.erode(x)

    return _apply(
        "grey_erosion", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_dilation(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest of pixel plus height under the structuring element, turned about. NaN is left out.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.grey_dilation(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [3, 9, 9, 9, 4, 4, 4]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.dilate(x)

    return _apply(
        "grey_dilation", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_opening(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """An erosion and then a dilation, which cuts off the peaks that the element does not fit into.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.grey_opening(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [3, 3, 3, 3, 3, 1, 1]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.dilate(op.erode(x))

    return _apply(
        "grey_opening", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_closing(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A dilation and then an erosion, which fills the pits that the element does not fit into.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.grey_closing(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [3, 3, 9, 4, 4, 4, 4]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.erode(op.dilate(x))

    return _apply(
        "grey_closing", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def white_tophat(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The image minus its opening: the peaks that are narrower than the element, such as stars.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.white_tophat(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [0, 0, 6, 0, 1, 0, 3]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.combine(u.subtract, x, op.dilate(op.erode(x)))

    return _apply(
        "white_tophat", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def black_tophat(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The image's closing minus the image: the pits that are narrower than the element.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.black_tophat(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [0, 0, 0, 1, 0, 3, 0]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.combine(u.subtract, op.erode(op.dilate(x)), x)

    return _apply(
        "black_tophat", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def morphological_gradient(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation minus the erosion.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.morphological_gradient(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [0, 6, 6, 6, 3, 3, 3]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.combine(u.subtract, op.dilate(x), op.erode(x))

    return _apply(
        "morphological_gradient", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def morphological_laplace(
    input: Array,
    size: Integers | None = None,
    footprint: Element = None,
    structure: Element = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation plus the erosion, minus twice the image. It needs a signed dtype or `output`.

    Parameters
    ----------
    input, size, footprint, structure, output, mode, cval, origin, axes
        As for `grey_erosion`.

    Returns
    -------
    Array
        With the shape and dtype of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.morphological_laplace(ib.asarray([3, 3, 9, 3, 4, 1, 4]), 3).tolist()
    [0, 6, -6, 6, -3, 3, -3]
    """

    def compose(op: _Operations, x: Array) -> Array:
        return op.combine(
            lambda high, low, own: (high - own) - (own - low), op.dilate(x), op.erode(x), x, once=False
        )

    return _apply(
        "morphological_laplace", compose, input, size, footprint, structure, output, mode, cval, origin, axes
    )
