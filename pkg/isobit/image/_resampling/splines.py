"""A B-spline's coefficients (Unser, Aldroubi and Eden, 1993).

The recursive prefilter's response to one pixel fades geometrically, so it is applied as a plain correlation,
cut off where the rest is below the rounding error. That is parallel, and exact at every kind of boundary.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_integer, require_array
from ..._arrays.conversion import ascontiguousarray
from ..._arrays.padding import pad
from ..._core import Array
from ..._tracing.fusion import fuse
from .._conventions import (
    Output,
    check_integer_output,
    check_output,
    chosen_axes,
    deliver_output,
    working_float,
)
from .._filters.separable import Factor, filtered
from .._pixels import has_holes
from .._windows import Extent
from .maps import CoordinateMap, overshoot
from .sampling import Sampling, by_parts, rules_of, spline_order

# The roots, within the unit circle, of the sampled B-spline's z-transform.
_POLES = {
    2: (-0.1715728752538099,),
    3: (-0.2679491924311227,),
    4: (-0.3613412259002202, -0.013725429297339121),
    5: (-0.4305753470999738, -0.04309628820326465),
}
_FADED = 64  # pixels, after which every response is far below float64's precision


def _response(order: int, precision: float) -> tuple[float, ...]:
    line = [float(k == _FADED) for k in range(2 * _FADED + 1)]
    for pole in _POLES[order]:
        for _ in ("forwards", "backwards"):
            for k in range(1, len(line)):
                line[k] += pole * line[k - 1]
            line.reverse()
    total = math.fsum(line)
    half = [value / total for value in line[_FADED:]]
    while 2 * abs(half[-1]) / (1 + _POLES[order][0]) < precision:
        half.pop()
    return (*half[:0:-1], *half)


@functools.cache
def prefilter_weights(order: int, dtype: np.dtype[Any]) -> tuple[float, ...]:
    return _core.call_in_ieee_mode(_response, order, 2.0**-24 if dtype == np.float32 else 2.0**-53)


def _bridged(image: Array, axis: int, reach: int, boundary: int) -> Array:
    result = _core.allocate(image.shape, image.dtype, image.device)
    sizes = image.size, image.shape[axis], math.prod(image.shape[axis + 1 :]), reach
    _core.run_task(
        f"bridge_holes_f{8 * image.itemsize}",
        image.size,
        image,
        result,
        (*sizes, boundary == _core.IB_BOUNDARY_WRAP),
    )
    return result


@fuse
def _with_holes_of(image: Array, coefficients: Array) -> Array:
    return u.where(u.isfinite(image), coefficients, math.nan)


def coefficients_of(image: Array, order: int, axes: Sequence[int], boundary: int) -> Array:
    """Of a dense float image that is not empty. They are NaN where it is not finite, and only there."""
    weights = np.array(prefilter_weights(order, image.dtype))
    reach = weights.size // 2
    factors = [Factor(axis, weights, Extent(weights.size, reach, boundary)) for axis in axes]
    if not has_holes(image):
        return filtered(image, factors, 0)
    for factor in factors:
        image = _with_holes_of(image, filtered(_bridged(image, factor.axis, reach, boundary), [factor], 0))
    return image


def margin_for(shape: Sequence[int], axes: Sequence[int], mapping: CoordinateMap, sampling: Sampling) -> int:
    """How many coefficients to store beyond the ends of `axes`, where they do not follow the pixels' rule."""
    if not sampling.prefilter or sampling.boundary not in (
        _core.IB_BOUNDARY_NEAREST,
        _core.IB_BOUNDARY_CONSTANT,
    ):
        return 0
    widest = len(prefilter_weights(sampling.taps - 1, sampling.dtype)) // 2 + 1  # then they equal the pixels
    padded = math.prod(length + 2 * widest * (axis in axes) for axis, length in enumerate(shape))
    if padded < 2 * math.prod(shape) + 2**16:  # too little to save to be worth measuring the coordinates
        return widest
    return math.ceil(min(overshoot(mapping.extents(), shape) + sampling.taps, widest))


def prefiltered(image: Array, axes: Sequence[int], sampling: Sampling, margin: int) -> tuple[Array, Array]:
    """The pixels and the coefficients of a dense float image, with a margin along `axes`."""
    if margin:
        widths = dict.fromkeys(axes, (margin, margin))
        if sampling.boundary == _core.IB_BOUNDARY_NEAREST:
            image = pad(image, widths, "edge")
        else:
            image = pad(image, widths, constant_values=sampling.fill)
    boundary = _core.IB_BOUNDARY_NEAREST if margin else sampling.boundary
    return image, coefficients_of(image, sampling.taps - 1, axes, boundary)


def _filter(function: str, image: Array, order: int, axes: Sequence[int], output: Output, mode: str) -> Array:
    # SciPy's prefilter has no rule of its own for a constant or a repeated edge.
    stand_ins = {
        _core.IB_BOUNDARY_CONSTANT: _core.IB_BOUNDARY_MIRROR,
        _core.IB_BOUNDARY_NEAREST: _core.IB_BOUNDARY_REFLECT,
    }
    _, boundary = rules_of(mode, function)
    check_output(output, image, image.shape, function)
    check_integer_output(image, output, function)
    dtype = working_float(image.dtype, output)

    def run(part: Array, _: int) -> Array:
        if order < 2 or not part.size or not axes:
            return part.astype(dtype, order="C")
        return coefficients_of(ascontiguousarray(part, dtype), order, axes, stand_ins.get(boundary, boundary))

    return deliver_output(by_parts(image, run), output, function)


def spline_filter(input: Array, order: int = 3, output: Output = None, mode: str = "mirror") -> Array:
    """Compute the coefficients of the B-spline through an image, to resample it often with `prefilter=False`.

    Parameters
    ----------
    input : Array
        Real or complex, with any number of axes.
    order : int
        The spline's degree, from 2 to 5.
    output : Array or dtype, optional
        By default float32 for float16 and float32, and otherwise float64, or their complex forms.
    mode : str
        That of the resampling. As in SciPy, "nearest" is taken for "reflect", and "constant",
        "grid-constant" and "wrap" for "mirror".

    Returns
    -------
    Array
        NaN where `input` is not finite, and only there.

    Examples
    --------
    >>> ib.image.spline_filter(ib.asarray([0.0, 6, 0])).round(9).tolist()
    [-6.0, 12.0, -6.0]
    """
    image = require_array(input, "spline_filter", "input")
    return _filter(
        "spline_filter", image, spline_order(order, "spline_filter", 2), range(image.ndim), output, mode
    )


def spline_filter1d(
    input: Array, order: int = 3, axis: int = -1, output: Output = None, mode: str = "mirror"
) -> Array:
    """Compute the coefficients of the B-splines through an image's lines along one axis.

    Parameters
    ----------
    input, output, mode
        As for `spline_filter`.
    order : int
        The spline's degree, from 0 to 5. The coefficients of degrees 0 and 1 are the pixels.
    axis : int
        The axis along which the lines run.

    Returns
    -------
    Array
        NaN where `input` is not finite, and only there, from degree 2 on.

    Examples
    --------
    >>> ib.image.spline_filter1d(ib.asarray([[0.0, 6, 0], [1, np.nan, 1]])).round(9).tolist()
    [[-6.0, 12.0, -6.0], [1.0, nan, 1.0]]
    """
    name = "spline_filter1d"
    image = require_array(input, name, "input")
    axes = chosen_axes(host_integer(axis, name, "axis"), image.ndim, name, "axis")
    return _filter(name, image, spline_order(order, name), axes, output, mode)
