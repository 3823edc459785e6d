"""`local_background`: sigma clipping of the pixels in an annulus, gathered from a window around each source."""

import math
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arrays.creation import arange, full
from .._core import Array, Trace
from .._indexing.coordinates import flatnonzero
from .._sorting.order_statistics import statistics, working_dtype
from .._sorting.sets import unique
from ..stats._clipping import clipping_rule
from ._aperture_numbers import Number, NumberReader, Numbers, Rings
from ._frames import pixel_mask, require_frame

_WANTED = {_core.IB_KEPT_MEAN: np.float64, _core.IB_KEPT_STD: np.float64, _core.IB_KEPT_COUNT: np.int32}


def _window_along(centres: Array, reach: int, length: int) -> Array:
    """For each centre, a row of indices in the image that takes in every pixel within reach."""
    side = min(2 * reach, length)
    first = u.fmin(u.fmax(u.floor(centres) - (reach - 1), 0), length - side).astype(np.int64)
    indices: Array = first[:, None] + arange(side, device=centres.device)
    return indices


def _clip_windows(
    name: str, data: Array, mask: Array | None, rings: Rings, reach: int, rule: dict[str, Any]
) -> list[Array]:
    """The positions are arrays of one axis, and so are any other numbers that differ between the rings."""
    assert isinstance(rings.x, Array) and isinstance(rings.y, Array)
    rows = _window_along(rings.y, reach, data.shape[0])[:, :, None]
    columns = _window_along(rings.x, reach, data.shape[1])[:, None, :]
    x, y, a, b, theta, inner, outer = (_as_array(value, data.device).reshape(-1, 1, 1) for value in rings)
    dx, dy = columns - x, rows - y
    trace = Trace(name)
    if all(isinstance(axis, float) and axis == 1 for axis in (rings.a, rings.b)):
        square = trace.value(dx * dx, "x") + dy * dy
    else:
        cos, sin = u.cos(theta), u.sin(theta)
        along = trace.value(dx * cos / a, "x") + dy * sin / a
        across = trace.value(dy * cos / b, "y") - dx * sin / b
        square = along * along + across * across
    is_used = (square >= inner * inner) & (square < outer * outer)
    if mask is not None:
        is_used &= u.logical_not(trace.lookup(mask, (rows, columns), checked=False))
    value = trace.value(trace.lookup(data, (rows, columns), checked=False), "data", working_dtype(data.dtype))
    results = statistics(u.where(is_used, value, np.nan), (1, 2), _WANTED, **rule, ddof=1)
    return [result.reshape(-1) for result in results]


def _as_array(value: Number, device: str) -> Array:
    return value if isinstance(value, Array) else full(1, value, np.float64, device=device)


def clip_rings(name: str, data: Array, mask: Array | None, rings: Rings, rule: dict[str, Any]) -> list[Array]:
    """The mean, std and count of what each ring keeps. The count is -1 where the numbers describe no ring."""
    shape, device = rings.shape(name), data.device
    count = math.prod(shape)
    rings = rings.flattened(shape, name)
    x, y = (c if isinstance(c, Array) else full(count, c, np.float64, device=device) for c in rings[:2])
    rings = rings._replace(x=x, y=y)
    a, b, theta, inner, outer = (_as_array(value, device) for value in rings[2:])
    is_valid = u.isfinite(x) & u.isfinite(y) & u.isfinite(theta) & (u.minimum(a, b) > 0)
    is_valid &= u.isfinite(u.maximum(a, b)) & (inner >= 0) & (outer > inner)
    results = [
        full(count, np.nan, device=device),
        full(count, np.nan, device=device),
        is_valid.astype(np.int32) - 1,
    ]
    if count and data.size:
        # Rings of about one size share a pass, so that a large one does not widen the windows of all.
        reach = u.ceil(u.fmax(u.minimum(u.maximum(a, b) * outer, max(data.shape)), 1))
        step = u.exp2(u.maximum(u.floor(u.log2(reach)) - 3, 0))
        reach = u.ceil(reach / step) * step
        for size in unique(reach).tolist():
            which = flatnonzero(is_valid & (reach == size))
            if which.size:
                chosen = Rings(*(value[which] if isinstance(value, Array) else value for value in rings))
                for result, part in zip(
                    results, _clip_windows(name, data, mask, chosen, int(size), rule), strict=True
                ):
                    result[which] = part
    return [result.reshape(shape) for result in results]


def local_background(
    data: Array,
    x: Numbers,
    y: Numbers,
    rin: Numbers,
    rout: Numbers,
    *,
    mask: Array | None = None,
    sigma: float = 3.0,
    maxiters: int | None = 10,
) -> tuple[Array, Array, Array]:
    """Measure the sky in an annulus around each position, by sigma clipping.

    A pixel counts, in full, if its centre is at least `rin` and under `rout` away. Pixels that are off the
    image, masked or not finite are left out.

    Parameters
    ----------
    data : Array
        A real image.
    x, y, rin, rout : float, Array or array_like
        The centres and the radii, in pixels. They broadcast together.
    mask : Array, optional
        True for pixels to leave out.
    sigma : float
        How many standard deviations from the median a pixel may lie.
    maxiters : int or None
        The most rounds of clipping. None sets no limit.

    Returns
    -------
    level, rms : Array
        The mean of the pixels that are kept, and their standard deviation with `ddof=1`, as float64. The
        level's standard error is `rms / sqrt(count)`. Each is NaN if too few pixels are left.
    count : Array
        How many are kept.

    Examples
    --------
    >>> sky = ib.full((20, 20), 7.0)
    >>> sky[10, 15] = 5000
    >>> [value.item() for value in ib.astro.local_background(sky, 10, 10, 4, 6)]
    [7.0, 0.0, 63]
    """
    name = "local_background"
    data = require_frame(data, name)
    read = NumberReader(name, data.device)
    rings = read.circles(x, y, *read.radii(rin, rout))
    rule = clipping_rule(name, sigma, None, None, maxiters, "median", "std")
    level, rms, count = clip_rings(name, data, pixel_mask(mask, data, name), rings, rule)
    return level, rms, u.maximum(count, 0)
