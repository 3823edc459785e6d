"""How far frames may differ at a pixel before that counts against them in rejection.

Near a star they differ by their seeing, their sampling and the interpolation, and by far more than their
noise. Rejecting those values would bias its flux. The limit therefore widens with the structure of the median
image, which holds no cosmic rays, much as in DrizzlePac's driz_cr.
"""

import math
from typing import NamedTuple

import numpy as np

from ... import _ufuncs as u
from ..._core import Array, Trace
from ..._statistics.quantiles import median_of
from ..._tracing.fusion import fuse
from ...image import maximum_filter, minimum_filter
from ...image._resampling.sampling import Order
from ...stats._rejection import Rejection
from .survey import Member

_LEAST_SHARE = 0.3  # of the structure, for changes of transparency and of a star's shape
USUAL_FWHM = 2.5  # in pixels, for frames without stars
_BILINEAR_BLUR = 1.39  # what it adds at most to the square of a FWHM
_NEAREST_ERROR = 0.71  # in pixels
_STEEPEST = 1.43  # the greatest slope of a Gaussian, in peaks for each FWHM
_RADIUS_IN_WIDTHS, _LONGEST_RADIUS = 0.75, 24
_RANGE_OF_NOISE = 8  # in errors of the mean: what noise alone seldom exceeds in a window of the median


@fuse
def _excess(greatest: Array, least: Array, noise: float, share: float) -> Array:
    return u.fmax(greatest - least - noise, 0) * share


class Leeway(NamedTuple):
    radius: int  # of the window in which structure is measured
    share: float  # of the median's range there, as a step of the forward search
    noise: float  # the part of that range that is not structure

    @classmethod
    def of(cls, members: list[Member], order: Order, rejection: Rejection) -> "Leeway":
        widths = [m.report.fwhm / math.sqrt(m.area) for m in members if m.report.fwhm] or [USUAL_FWHM]
        sharpest, widest = min(widths), max(widths)
        blur = _BILINEAR_BLUR / min(m.area for m in members) if order == 1 else 0
        misplacement = max(m.misplacement for m in members) + (_NEAREST_ERROR if order == 0 else 0)
        peaks = (widest * widest + blur) / (sharpest * sharpest)
        share = _LEAST_SHARE + (peaks - 1) + _STEEPEST * misplacement / sharpest
        noises = sorted(abs((m.report.noise or 0) * m.scale) for m in members)
        return cls(
            min(math.ceil(_RADIUS_IN_WIDTHS * widest), _LONGEST_RADIUS),
            share / rejection.reach_of_a_step(len(members)),
            _RANGE_OF_NOISE * noises[len(noises) // 2] / math.sqrt(len(members)),
        )

    def steps(self, cube: Array) -> Array:
        """For each pixel. Those within `radius` of the cube's sides are right only at the image's edge."""
        median = median_of(Trace("combine").value(cube, "stack"), (0,), np.dtype(cube.dtype))[0]
        side = 2 * self.radius + 1
        greatest, least = (f(median, side, mode="nearest") for f in (maximum_filter, minimum_filter))
        return _excess(greatest, least, self.noise, self.share)
