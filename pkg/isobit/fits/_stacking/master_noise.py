"""The noise of the master frames, as far as the frames of a stack share it.

Frames that see a place with different pixels of the camera get different errors from the masters, and their
scatter shows that. Frames that see it with the same pixel get the same error, which no scatter shows. So the
variance that is missing is that of the masters, times the mean covariance between two frames.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from ... import _ufuncs as u
from ..._arrays.conversion import asarray
from ..._core import Array, Trace
from ...astro._alignment.points import Values, middle, squared_length, total
from ...image import map_coordinates
from ...image._resampling.sampling import Order
from ...stats._combined import SharedNoise
from .._boxes import as_index, whole
from .leeway import USUAL_FWHM
from .survey import LEAST_STARS, Member

_CELLS = 16  # along the longer axis, in each of which the covariance is taken as constant
_MOST_PAIRS = 1024
_PHASES, _REACH = 32, 10  # of a table: its steps in a pixel, and the pixels beyond which no taps are shared
_APERTURE = 4  # the diameter of a sum, in FWHM


def _error(members: list[Member], image: Array, method: str) -> Array:
    """What the masters' errors would do to the image, if all frames saw each place with one pixel."""
    reader = members[0].reader
    calibration, index = reader.calibration, as_index(reader.stored_box(whole(reader.shape)))
    weight = 1 if method == "sum" else math.fsum(m.weight for m in members)

    def combined(term: Callable[[Member], float]) -> float:
        return math.fsum(m.weight * m.scale * term(m) for m in members) / weight

    darks = combined(lambda m: m.reader.dark_share)
    biases = combined(lambda m: 1 - m.reader.dark_share * calibration.bias_is_from_dark)
    trace = Trace("combine")
    light = trace.value(image, "image") + combined(lambda m: m.offset)
    flat = 1 if calibration.flat is None else trace.value(calibration.flat[index], "flat")
    error = light * 0
    for master, factor in zip(calibration.errors, (biases / flat, darks / flat, light), strict=True):
        if master is not None:
            error = u.hypot(error, u.fmax(abs(trace.value(master[index], "error") * factor), 0))
    return trace.evaluate(error)


def _pairs(count: int) -> Values:
    """All pairs of different frames as two rows, or a seeded sample of them."""
    if count * (count - 1) <= 2 * _MOST_PAIRS:
        return np.array(np.triu_indices(count, 1))
    first, lag = (np.random.PCG64(0).random_raw((2, _MOST_PAIRS)) >> 1).astype(np.int64)
    return np.array([first % count, (first % count + 1 + lag % (count - 1)) % count])


@functools.cache
def _covariance_table(order: Order) -> Values:
    """Of white noise that is resampled at two places on a line, by the first's phase and the gap's size."""
    impulse = asarray(np.arange(-3 * _REACH, 3 * _REACH + 1) == 0, np.float64, device="cpu")
    places = asarray(np.arange(6 * _REACH * _PHASES)[None] / _PHASES, device="cpu")
    kernel = map_coordinates(impulse, places, order=order, mode="nearest").get()
    first = np.arange(_PHASES)[:, None, None] + _PHASES * (3 * _REACH + np.arange(-_REACH // 2, _REACH // 2))
    table: Values = total(kernel[first] * kernel[first + np.arange(_REACH * _PHASES + 1)[:, None]])
    return table


def _covariances(ones: Values, others: Values, order: Order) -> Values:
    """The same for places (y, x) in an image. It is 0 for a place that is NaN."""
    phases = np.rint(np.nan_to_num(np.minimum(ones, others) % 1) * _PHASES).astype(int) % _PHASES
    gaps = np.rint(np.fmin(abs(ones - others), _REACH) * _PHASES).astype(int)
    down, across = _covariance_table(order)[phases, gaps]
    covariances: Values = down * across
    return covariances


def _overlap(distances: Values) -> Values:
    """The share that two circles have in common, to 0.01, if their centres are so many diameters apart."""
    rest = np.fmax(1 - distances, 0)
    shares: Values = rest * np.sqrt(rest) * (1.227 - 0.227 * rest)
    return shares


def _shares(members: list[Member], points: Values, order: Order) -> Values:
    """At each point, the share of the masters' variance that a pixel's error lacks, and that of a sum's."""
    pairs, weights = _pairs(len(members)), np.array([m.weight for m in members])
    weights /= total(weights)
    used = {k: members[k].placement for k in np.unique(pairs).tolist()}
    places = {k: points if placed is None else placed.positions(points) for k, placed in used.items()}
    ones, others = (np.stack([places[k] for k in row], -1) for row in pairs.tolist())
    products = weights[pairs[0]] * weights[pairs[1]]

    def mean(values: Values) -> Values:
        means: Values = total(values * products) / total(products)
        return means

    widths = [m.report.fwhm for m in members if (m.report.stars or 0) >= LEAST_STARS]  # fewer may be noise
    fwhm = middle(np.array(list(filter(None, widths)) or [USUAL_FWHM]))
    overlap = mean(_overlap(np.sqrt(squared_length(ones - others)) / (_APERTURE * fwhm)))
    covariance = np.fmax(mean(_covariances(ones, others, order)), 0)
    variance = mean(_covariances(ones, ones, order) + _covariances(others, others, order)) / 2
    alone = total(weights * weights)  # each frame with itself, of which the scatter shows what is not shared
    return np.array([covariance, (1 - alone) * overlap + alone * np.fmax(covariance / variance, 0)])


def shared_noise(members: list[Member], image: Array, method: str, order: Order) -> SharedNoise | None:
    """None unless the error of a master is known."""
    if len(members) < 2 or all(error is None for error in members[0].reader.calibration.errors):
        return None
    stride = -(-max(image.shape) // _CELLS)
    nodes = np.indices([-(-length // stride) + 1 for length in image.shape], float) * stride
    shares = np.sqrt(_shares(members, nodes.reshape(2, -1), order)).reshape(nodes.shape)
    return _error(members, image, method), asarray(shares, image.dtype, device=image.device), stride
