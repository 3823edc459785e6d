"""The exact Euclidean distance transform, one axis after another. See csrc/math/image/distances.h."""

import math
from collections.abc import Sequence

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_number, require_array, require_real, require_target
from ..._arrays.creation import arange
from ..._core import Array, Trace
from ..._reductions.scans import accumulate
from ..._runtime.error_modes import unchecked_integers
from ..._tracing.passes import anywhere
from .._pixels import one_for_each_axis
from .labelling import foreground

_NAME = "distance_transform_edt"
_LONGEST_SIDE = 2**30  # indices are int32, and twice a side must fit too
_LONGEST_LINE = 2**16  # that one thread should walk
_CPU_LINES_EACH = 32  # which share one stack


def _spacings(sampling: float | Sequence[float] | None, ndim: int) -> tuple[list[float], float]:
    """The pixel's sides, in a unit in which their squares cannot overflow, and that unit."""
    given = one_for_each_axis(1 if sampling is None else sampling, ndim, _NAME, "sampling")
    sides = [float(host_number(side, _NAME, "sampling")) for side in given]
    if not all(0 < side < math.inf for side in sides):
        raise ValueError(f"{_NAME}: `sampling` must be positive and finite, but is {sides}")
    if max(sides) > 1e100 * min(sides):
        raise ValueError(
            f"{_NAME}: the values of `sampling` must be within a factor of 1e100, but are {sides}"
        )
    unit = sides[0] if len(set(sides)) == 1 else math.ldexp(0.5, math.frexp(max(sides))[1])
    return [side / unit for side in sides], unit


def _places(image: Array, axis: int) -> Array:
    """Each pixel's index along an axis, to be broadcast."""
    places = arange(image.shape[axis], dtype=np.int32, device=image.device)
    return places.reshape(-1, *(1,) * (image.ndim - 1 - axis))


def _first_axis(pixels: Array, axis: int, spacing: float, wants_nearest: bool) -> tuple[Array, Array | None]:
    """Two scans give the nearest background before and after each pixel, however long the lines are."""
    length, places, int32 = pixels.shape[axis], _places(pixels, axis), np.dtype(np.int32)
    backwards = (slice(None),) * axis + (slice(None, None, -1),)
    # Where there is none, it is taken to be at least `length` away.
    last = accumulate(_NAME, u.maximum, u.where(pixels, -length, places), axis, int32, None)
    coming = accumulate(
        _NAME, u.minimum, u.where(pixels, 2 * length - 1, places)[backwards], axis, int32, None
    )
    trace = Trace(_NAME)
    here, before, after = (trace.value(x, "input") for x in (places, last, coming[backwards]))
    with unchecked_integers():
        behind, ahead = here - before, after - here
    steps = u.minimum(behind, ahead)
    distance = u.where(steps < length, steps * spacing, math.inf)
    squares = _core.allocate(pixels.shape, np.float64, pixels.device)
    if not wants_nearest:
        return trace.store(distance * distance, squares), None
    nearest = _core.allocate(pixels.shape, int32, pixels.device)
    trace.store_all((distance * distance, u.where(behind <= ahead, before, after)), (squares, nearest))
    return squares, nearest


def _next_axis(squares: Array, axis: int, spacing: float, wants_nearest: bool) -> Array | None:
    """Updates `squares`. On a GPU the stacks are interleaved, so that a warp reads neighbouring entries."""
    length, device = squares.shape[axis], squares.device
    lines, inner = squares.size // length, math.prod(squares.shape[axis + 1 :])
    lines_each = max(_CPU_LINES_EACH, 4096 // length) if device == "cpu" else 1
    items = -(-lines // lines_each)
    steps = (length, 1) if device == "cpu" else (1, items)
    stacks = _core.allocate((items * length, 2), np.float64, device)
    nearest = _core.allocate(squares.shape, np.int32, device) if wants_nearest else None
    fields = (squares, nearest, stacks, *steps, lines, lines_each, length, inner, spacing)
    _core.run_task("lower_envelopes", items, *fields, cost=8 * lines_each * length)
    return nearest


def _axes_in_turn(shape: tuple[int, ...]) -> list[int]:
    """SciPy's order, which settles ties as it does, unless a line would then be too long for one thread."""
    axes = [axis for axis, length in enumerate(shape) if length > 1] or [0]
    if max(shape) > _LONGEST_LINE:
        axes.sort(key=lambda axis: shape[axis] < max(shape))
    return axes


def _trace_back(nearest: dict[int, Array], indices: Array) -> None:
    """Follows each axis's step, from the last to the first, to the background pixel."""
    image = indices[0]
    found = [_places(image, axis) for axis in range(image.ndim)]
    for axis in range(image.ndim):
        if axis not in nearest:
            indices[axis] = 0
    for axis, table in reversed(nearest.items()):
        trace = Trace(_NAME, image.shape, image.device)
        found[axis] = trace.store(trace.lookup(table, tuple(found), checked=False), indices[axis])


def _check_result(
    given: Array | None, is_wanted: bool, image: Array, shape: tuple[int, ...], dtype: str, argument: str
) -> None:
    if given is None:
        return
    array = require_target(given, _NAME, argument)
    if not is_wanted:
        raise ValueError(f"{_NAME}: `return_{argument}` must be true if `{argument}` is given")
    if array.device != image.device:
        raise TypeError(f"{_NAME}: argument '{argument}' is on {array.device}, not on {image.device}")
    if array.shape != shape or array.dtype != np.dtype(dtype) or not array.flags.writeable:
        raise ValueError(f"{_NAME}: `{argument}` must be a writeable {dtype} array of shape {shape}")


def distance_transform_edt(
    input: Array,
    sampling: float | Sequence[float] | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Array | tuple[Array, Array] | None:
    """The Euclidean distance from each pixel to the nearest one of the background.

    If there is no background, the distances are inf, and asking for indices is a ValueError.

    Parameters
    ----------
    input : Array
        Real values. Those that are 0 or NaN are the background.
    sampling : float or sequence of float, optional
        The spacing of the pixels, along every axis or along each. By default 1.
    return_distances, return_indices : bool
        Which results to compute.
    distances, indices : Array, optional
        Where to put those results. As in SciPy, one that is given here is not returned.

    Returns
    -------
    distances : Array
        float64, with the image's shape.
    indices : Array
        int32, with one more axis in front: ``indices[:, y, x]`` is the background pixel nearest to (y, x).

    Examples
    --------
    >>> ib.image.distance_transform_edt(ib.asarray([[0, 1], [1, 1]]), sampling=(3, 4)).tolist()
    [[0.0, 4.0], [3.0, 5.0]]
    """
    image = require_real(require_array(input, _NAME, "input"), _NAME, "input")
    image = image if image.ndim else image[None]
    spacings, unit = _core.call_in_ieee_mode(_spacings, sampling, image.ndim)
    if not (return_distances or return_indices):
        raise ValueError(f"{_NAME}: `return_distances` or `return_indices` must be true")
    _check_result(distances, return_distances, image, image.shape, "float64", "distances")
    _check_result(indices, return_indices, image, (image.ndim, *image.shape), "int32", "indices")
    if max(image.shape) > _LONGEST_SIDE:
        raise ValueError(
            f"{_NAME}: a side may have at most {_LONGEST_SIDE} pixels, but the shape is {image.shape}"
        )

    nearest: dict[int, Array | None] = {}
    if image.size:
        pixels = foreground(image, _NAME)
        if return_indices and not anywhere(u.logical_not(Trace(_NAME).value(pixels, "input"))):
            raise ValueError(
                f"{_NAME}: the image has no background, so no pixel is nearest to give as `indices`"
            )
        first, *others = _axes_in_turn(image.shape)
        squares, nearest[first] = _first_axis(pixels, first, spacings[first], return_indices)
        for axis in others:
            nearest[axis] = _next_axis(squares, axis, spacings[axis], return_indices)
    else:
        squares = _core.allocate(image.shape, np.float64, image.device)

    results = []
    if return_distances:
        trace = Trace(_NAME)
        trace.store(u.sqrt(trace.value(squares, "input")) * unit, squares if distances is None else distances)
        results += [squares] if distances is None else []
    if return_indices:
        if indices is None:
            indices = _core.allocate((image.ndim, *image.shape), np.int32, image.device)
            results.append(indices)
        _trace_back({axis: table for axis, table in nearest.items() if table is not None}, indices)
    return (results[0], results[1]) if len(results) == 2 else results[0] if results else None
