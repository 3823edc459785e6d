"""The standard error of a combined image, from its count and scatter. docs/guide/stacking.md has the rule."""

import functools
import math

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arrays.conversion import asarray
from .._arrays.creation import arange
from .._core import Array, Trace
from ._rejection import METHODS, Rejection

_SIMULATED_VALUES, _LEAST_PIXELS, _MOST_FRAMES = 1 << 19, 1024, 512


def median_inefficiency(count: Array) -> Array:
    """The variance of the median of so many normal values over that of their mean, to 0.2%.

    It is the expansion for a large count, with its last terms fitted to the exact values for 2 to 6.
    """
    n, half_pi = count.astype(np.float64), math.pi / 2
    rest = u.where(count % 2 == 1, 2 - half_pi + 0.21 / n, 3 - half_pi + (0.35 / n - 0.75) / n)
    return u.where(count > 2, half_pi * n / (n + rest), 1)


def _error_over_scatter(method: str, frames: int, device: str) -> Array:
    """For each count from 0 to `frames`."""
    count = arange(frames + 1, device=device)
    variance = median_inefficiency(count) if method == "median" else frames**2 if method == "sum" else 1
    return u.sqrt(u.where(count > 1, variance / (count - 1), math.nan))


def _normal_noise(shape: tuple[int, int]) -> Array:
    """By Box and Muller's method, with the same bits on every machine."""
    words = np.random.PCG64(0).random_raw((2, *shape)) >> 41
    first, second = (asarray(words, np.float32, device="cpu") + 0.5) * 2.0**-23
    return u.sqrt(-2 * u.log(first)) * u.cos(2 * math.pi * second)


@functools.lru_cache(64)
def _clipping_factor(method: str, frames: int, rejection: Rejection) -> float:
    """Clipping narrows the scatter and widens the true error. This simulates by how much, for normal noise.

    The plain mean is independent of the residuals, so only an image's distance from it needs measuring.
    """
    noise = _normal_noise((frames, max(_SIMULATED_VALUES // frames, _LEAST_PIXELS)))
    trace = Trace("combine")
    wanted = {METHODS[method]: np.float32, _core.IB_KEPT_COUNT: np.int32, _core.IB_KEPT_STD: np.float32}
    value = trace.value(noise, "stack")
    image, count, scatter = rejection.statistics(value, wanted, value * 0)
    errors, is_known = scatter * _error_over_scatter(method, frames, "cpu")[count], count > 1
    if not is_known.any().item():
        return math.nan
    true = 1 / frames + (image - noise.mean(0))[is_known].var()
    estimated = (errors * errors)[is_known].mean() / noise.var(0, ddof=1).mean()
    return float(u.sqrt(true / estimated).item())


def error_from_scatter(count: Array, scatter: Array, method: str, frames: int, factor: float = 1) -> Array:
    """Of values that were not clipped, unless `factor` allows for that."""
    with np.errstate(all="ignore"):
        working = np.promote_types(scatter.dtype, np.float32)
        ratios = (_error_over_scatter(method, frames, count.device) * factor).astype(working)
        trace = Trace("combine")
        error = trace.value(scatter, "scatter", working) * trace.lookup(
            ratios, (trace.value(count, "count"),)
        )
        return trace.evaluate(trace.value(error, "error", scatter.dtype))


def standard_error(
    count: Array, scatter: Array, measured: Array | None, method: str, frames: int, rejection: Rejection
) -> Array:
    """`measured` is the error of a weighted mean or of a median, before any allowance for clipping."""
    with np.errstate(all="ignore"):
        factor, rejection = 1.0, rejection.for_error_of(method)
        if rejection.maxiters and frames > 1:
            like = "median" if method == "median" else "mean"
            factor = _core.call_in_ieee_mode(_clipping_factor, like, min(frames, _MOST_FRAMES), rejection)
        if measured is not None:
            return measured * factor
        return error_from_scatter(count, scatter, method, frames, factor)
