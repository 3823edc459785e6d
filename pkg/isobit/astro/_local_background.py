"""`local_background`: sigma clipping of an annulus, gathered from a window around each source."""

import math
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arrays.creation import arange, full
from .._core import Array, Trace
from .._indexing.coordinates import flatnonzero
from .._sorting.order_statistics import statistics, working_dtype
from .._tracing.float_parts import exponent_of
from .._tracing.wide_integers import EXACT_LIMIT, difference, is_wide
from ..stats._clipping import clipping_rule
from ._aperture_numbers import NumberReader, Numbers, Rings
from ._frames import pixel_mask, require_frame

_WANTED = {_core.IB_KEPT_MEAN: np.float64, _core.IB_KEPT_STD: np.float64, _core.IB_KEPT_COUNT: np.int32}


def _reaches(name: str, rings: Rings, most: int) -> Array:
    """Half the side of a window that holds each ring, or -1 where the numbers describe no ring.

    It is rounded up to four significant bits, so that rings of about one size can share a pass.
    """
    trace = Trace(name)
    x, y, a, b, theta, inner, outer = (trace.value(value, "x", np.float64) for value in rings)
    is_valid = u.isfinite(x) & u.isfinite(y) & u.isfinite(theta) & u.isfinite(a) & u.isfinite(b)
    is_valid &= (a > 0) & (b > 0) & (inner >= 0) & (outer > inner)
    reach = u.fmax(u.fmin(u.maximum(a, b) * outer, most), 1)
    step = u.ldexp(1.0, u.maximum(exponent_of(reach) - 4, 0))
    return trace.evaluate(u.where(is_valid, u.ceil(reach / step) * step, -1))


def _window_along(name: str, centres: Array, reach: int, length: int) -> tuple[Array, Array]:
    """For each centre, a row of indices that takes in every pixel within reach, and their offsets from it."""
    side = min(2 * reach, length)
    trace = Trace(name)
    centre = trace.value(centres[:, None], "x")
    first = u.minimum(u.maximum(u.floor(centre) - (reach - 1), 0), length - side)
    index = first + arange(side, device=centres.device)
    indices, offsets = trace.evaluate_all(trace.value(index, "x", np.int64), index - centre)
    return indices, offsets


def _clip_windows(
    name: str,
    data: Array,
    mask: Array | None,
    rings: Rings,
    reach: int,
    rule: dict[str, Any],
    origin: Array | None = None,
) -> list[Array]:
    """The positions are arrays of one axis, and so are any other numbers that differ between the rings."""
    assert isinstance(rings.x, Array)
    assert isinstance(rings.y, Array)
    rows, dy = (part[:, :, None] for part in _window_along(name, rings.y, reach, data.shape[0]))
    columns, dx = (part[:, None, :] for part in _window_along(name, rings.x, reach, data.shape[1]))
    a, b, theta, inner, outer = (n[:, None, None] if isinstance(n, Array) else n for n in rings[2:])
    trace = Trace(name)
    along, across = trace.value(dx, "x"), trace.value(dy, "y")
    if not all(isinstance(axis, float) and axis == 1 for axis in (a, b)):
        angle = array_on(data.device, theta, name, "theta")
        cos, sin = u.cos(angle), u.sin(angle)
        along, across = (along * cos + across * sin) / a, (across * cos - along * sin) / b
    square = along * along + across * across
    is_used = square >= u.square(trace.value(inner, "rin"))
    is_used &= square < u.square(trace.value(outer, "rout"))
    if mask is not None:
        is_used &= u.logical_not(trace.lookup(mask, (rows, columns), checked=False))
    value = trace.lookup(data, (rows, columns), checked=False)
    if origin is not None:
        value = difference(value, trace.value(origin[:, None, None], "data"))
    value = u.where(is_used, trace.value(value, "data", working_dtype(data.dtype)), np.nan)
    mean, std, count = (result.reshape(-1) for result in statistics(value, (1, 2), _WANTED, **rule, ddof=1))
    if origin is None and is_wide(data.dtype) and (abs(mean) > EXACT_LIMIT / 2).any().item():
        # float64 has rounded those integers, but it holds their differences from this first mean.
        return _clip_windows(name, data, mask, rings, reach, rule, mean)
    return [mean if origin is None else mean + origin, std, count]


def clip_rings(name: str, data: Array, mask: Array | None, rings: Rings, rule: dict[str, Any]) -> list[Array]:
    """The mean, std and count of what each ring keeps. The count is -1 where the numbers describe no ring."""
    shape, device = rings.shape(name), data.device
    count = math.prod(shape)
    rings = rings.flattened(shape, name)
    x, y = (c if isinstance(c, Array) else full(count, c, np.float64, device=device) for c in rings[:2])
    rings = rings._replace(x=x, y=y)
    reaches = _reaches(name, rings, max(data.shape))
    results = [full(count, np.nan, device=device), full(count, np.nan, device=device)]
    results.append(u.minimum(reaches, 0).astype(np.int32))
    reach = reaches.max(initial=-1).item() if data.size else -1
    while reach > 0:
        which = flatnonzero(reaches == reach)
        chosen = Rings(*(value[which] if isinstance(value, Array) else value for value in rings))
        for result, part in zip(
            results, _clip_windows(name, data, mask, chosen, int(reach), rule), strict=True
        ):
            result[which] = part
        reach = reaches.max(initial=-1, where=reaches < reach).item()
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
