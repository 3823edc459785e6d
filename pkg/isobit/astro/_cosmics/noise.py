"""The noise that `detect_cosmics` expects of a frame, and the check that the frame bears it out."""

import math
from dataclasses import dataclass

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.creation import full
from ..._core import Array, Trace, Traced
from ..._sorting.order_statistics import statistics

NAME = "detect_cosmics"
_SAMPLES = 2**14
_FEWEST_SAMPLES = 30
_MEDIAN_CURVATURE = 1.6521  # of |2b - a - c|, for independent standard normal values
_SKYLESS = 3  # a sky of less than this many times its scatter has been subtracted, or was never there
_MOST_SKYLESS_EXCESS = 1.25  # of the scatter over the model's noise
_MOST_EXCESS = 2.0
_MOST_SHORTFALL = 10


@dataclass(frozen=True)
class Frame:
    """The caller's arrays, all of one shape."""

    data: Array
    mask: Array | None
    background: Array | None
    variance: Array | None

    def signal(self, trace: Trace, part: tuple[slice, ...] = ()) -> Traced:
        """The data without the background, in float64."""
        value = trace.value(self.data[part], "data", np.float64)
        return value if self.background is None else value - trace.value(self.background[part], "background")


@dataclass(frozen=True)
class Sky:
    """Medians over a sample of the pixels, in the data's units. Each is NaN if no pixel tells it."""

    level: float
    signal: float  # the level without the background
    scatter: float  # from pixel to pixel in the faintest quarter, which has few stars even if crowded
    scatter_error: float  # three standard errors, as a share of it
    variance: float  # as the caller gives it


def if_finite(value: Traced) -> Traced:
    return u.where(u.isfinite(value), value, math.nan)


def if_positive(value: Traced) -> Traced:
    return u.where(value > 0, if_finite(value), math.nan)


def _medians(rows: Array) -> Array:
    """Of what is not NaN in each row, as a column."""
    value = Trace(NAME).value(rows, "data")
    return statistics(value, (1,), {_core.IB_MEDIAN: np.float64})[0]


def _sample(frame: Frame) -> Array:
    """A grid of pixels that are not masked, as the rows: data, signal, variance, curvature, brightness.

    The last two are of the pixel with its neighbours along the longer axis.
    """
    shape, along = frame.data.shape, int(frame.data.shape[1] >= frame.data.shape[0])
    step = math.isqrt(frame.data.size // _SAMPLES) | 1  # odd, to meet every colour of a mosaic
    reach = int(shape[along] >= 3)
    before, part, after = (
        tuple(
            slice(k, n - 2 * reach + k, step) if axis == along else slice(0, n, step)
            for axis, n in enumerate(shape)
        )
        for k in (0, reach, 2 * reach)
    )
    sample = full((5, *frame.data[part].shape), math.nan, np.float64, device=frame.data.device)

    def store(row: int, value: Traced) -> None:
        if frame.mask is not None:
            value = u.where(value.trace.value(frame.mask[part], "mask"), math.nan, value)
        value.trace.store(value, sample[row])

    store(0, if_finite(Trace(NAME).value(frame.data[part], "data", np.float64)))
    store(1, if_finite(frame.signal(Trace(NAME), part)))
    if frame.variance is not None:
        store(2, if_positive(Trace(NAME).value(frame.variance[part], "variance", np.float64)))
    else:
        for row in (3, 4):
            trace = Trace(NAME)
            a, b, c = (if_finite(frame.signal(trace, where)) for where in (before, part, after))
            is_flat = u.logical_and(a == b, b == c)  # as the padding of a mosaic is
            store(row, u.where(is_flat, math.nan, abs((b - a) + (b - c)) if row == 3 else a + b + c))
    return sample.reshape(5, -1)


def measure_sky(frame: Frame) -> Sky:
    sample = _sample(frame)
    for _ in range(2):  # The noise in a curvature does not depend on that in the brightness.
        sample[3:] = u.where(sample[4:] <= _medians(sample)[4:], sample[3:], math.nan)
    summary = _medians(sample)[:, 0]
    summary[4] = u.isfinite(sample[3]).sum()
    level, signal, variance, curvature, count = summary.tolist()
    if count < max(_FEWEST_SAMPLES, sample.shape[1] / 80):
        return Sky(level, signal, math.nan, 0, variance)
    return Sky(level, signal, curvature / _MEDIAN_CURVATURE, 3.5 / math.sqrt(count), variance)


def require_photon_noise(sky: Sky, gain: float, readnoise: float) -> None:
    """Raises unless the sky's scatter can be that of its photons and the read noise."""
    expected = math.sqrt(max(max(sky.level, 0) * gain + readnoise * readnoise, 1)) / gain
    excess = sky.scatter / expected / (1 + sky.scatter_error)
    is_skyless = sky.level < _SKYLESS * sky.scatter
    if sky.level < -_SKYLESS * expected or (is_skyless and excess > _MOST_SKYLESS_EXCESS):
        cure = "If the sky was subtracted, add it back. Otherwise give the true `gain` and `readnoise`"
    elif excess > _MOST_EXCESS:
        guess = sky.level / sky.scatter / sky.scatter
        cure = f"Give the true `gain` (near {guess:.2g}?) and `readnoise`, or add back a subtracted sky"
    elif sky.level < expected and 0 < sky.scatter < expected / _MOST_SHORTFALL:
        cure = "If the data are not counts, scale them back. Otherwise give the true `gain` and `readnoise`"
    else:
        return
    scatter = f" and scatters by {sky.scatter:.3g}" if sky.scatter > 0 else ""
    raise ValueError(
        f"{NAME}: the sky is at {sky.level:.4g}{scatter}, which photons and read noise do not explain: they "
        f"would give {expected:.3g}. {cure}. Or pass each pixel's `variance`"
    )
