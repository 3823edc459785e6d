"""The noise that `detect_cosmics` expects of a frame, and the check that the frame bears it out."""

import itertools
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
# The rows of a sample. The last three are of a pixel with its two neighbours, and have a row for each axis.
_DATA, _SIGNAL, _VARIANCE, _UNPADDED, _CURVATURE, _BRIGHTNESS = 0, 1, 2, 3, 5, 7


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

    level: float  # without any padding, if `scatter` is known
    signal: float  # the data without the background
    scatter: float  # from pixel to pixel in the faintest quarter, which has few stars even if crowded
    least_scatter: float  # three standard errors lower
    variance: float  # as the caller gives it


def if_finite(value: Traced) -> Traced:
    return u.where(u.isfinite(value), value, math.nan)


def if_positive(value: Traced) -> Traced:
    return u.where(value > 0, if_finite(value), math.nan)


def _medians(rows: Array) -> Array:
    """Of what is not NaN in each row, as a column."""
    value = Trace(NAME).value(rows, "data")
    return statistics(value, (1,), {_core.IB_MEDIAN: np.float64})[0]


def _triples(shape: tuple[int, ...], along: int) -> list[tuple[slice, ...]]:
    """A grid of pixels, between the grids of their two neighbours along an axis."""
    step = math.isqrt(math.prod(shape) // _SAMPLES) | 1  # odd, to meet every colour of a mosaic
    reach = int(shape[along] >= 3)
    return [
        tuple(
            slice(k, n - 2 * reach + k, step) if axis == along else slice(0, n, step)
            for axis, n in enumerate(shape)
        )
        for k in (0, reach, 2 * reach)
    ]


def _sample(frame: Frame) -> Array:
    """Values at pixels that are not masked, and NaN for the others, in the rows named above."""
    shape = frame.data.shape
    grids = [_triples(shape, axis) for axis in range(2)]
    room = frame.data[grids[1][0][0], grids[0][0][1]].shape
    sample = full((_BRIGHTNESS + 2, *room), math.nan, np.float64, device=frame.data.device)

    def store(row: int, value: Traced, part: tuple[slice, ...]) -> None:
        if frame.mask is not None:
            value = u.where(value.trace.value(frame.mask[part], "mask"), math.nan, value)
        value.trace.store(value, sample[row][tuple(map(slice, frame.data[part].shape))])

    part = grids[shape[1] >= shape[0]][1]
    store(_DATA, if_finite(Trace(NAME).value(frame.data[part], "data", np.float64)), part)
    store(_SIGNAL, if_finite(frame.signal(Trace(NAME), part)), part)
    if frame.variance is not None:
        store(_VARIANCE, if_positive(Trace(NAME).value(frame.variance[part], "variance", np.float64)), part)
        return sample.reshape(len(sample), -1)
    for row, axis in itertools.product((_UNPADDED, _CURVATURE, _BRIGHTNESS), range(2)):
        trace, part = Trace(NAME), grids[axis][1]
        a, b, c = (if_finite(frame.signal(trace, where)) for where in grids[axis])
        if row == _UNPADDED:
            value = if_finite(trace.value(frame.data[part], "data", np.float64))
        else:
            value = abs((b - a) + (b - c)) if row == _CURVATURE else a + b + c
        is_flat = u.logical_and(a == b, b == c)  # as the padding of a mosaic is
        store(row + axis, u.where(is_flat, math.nan, value), part)
    return sample.reshape(len(sample), -1)


def measure_sky(frame: Frame) -> Sky:
    sample = _sample(frame)
    curvatures, brightnesses = sample[_CURVATURE:_BRIGHTNESS], sample[_BRIGHTNESS:]
    for _ in range(2):  # The noise in a curvature does not depend on that in the brightness.
        is_faint = brightnesses <= _medians(brightnesses)
        for rows in (curvatures, brightnesses):
            rows[...] = u.where(is_faint, rows, math.nan)
    on_device = _medians(sample)[:, 0]
    on_device[_BRIGHTNESS:] = u.isfinite(curvatures).sum(axis=1)
    summary = on_device.tolist()
    counts, signal, variance = summary[_BRIGHTNESS:], summary[_SIGNAL], summary[_VARIANCE]
    axes = [axis for axis in range(2) if counts[axis] >= max(_FEWEST_SAMPLES, sample.shape[1] / 80)]
    if not axes:
        return Sky(summary[_DATA], signal, math.nan, math.nan, variance)
    # The smoother axis tells the noise. The other may cross the fibres or the lines of a spectrum.
    axis = min(axes, key=lambda axis: summary[_CURVATURE + axis])
    curvature = summary[_CURVATURE + axis]
    rounding = 0.5 if curvature.is_integer() else 0  # of the median of whole counts
    least = (curvature - rounding) / (1 + 3.5 / math.sqrt(counts[axis]))
    return Sky(
        summary[_UNPADDED + axis], signal, curvature / _MEDIAN_CURVATURE, least / _MEDIAN_CURVATURE, variance
    )


def require_photon_noise(sky: Sky, gain: float, readnoise: float) -> None:
    """Raises unless the sky's scatter can be that of its photons and the read noise."""
    expected = math.sqrt(max(max(sky.level, 0) * gain + readnoise * readnoise, 1)) / gain
    excess = sky.least_scatter / expected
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
