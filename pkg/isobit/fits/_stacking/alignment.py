"""Finds a frame's placement, from its stars or its WCS."""

import math
import re
from typing import Any

from ...astro._alignment.stars import Stars
from ...astro._alignment.transform import transform_between
from ...astro._reprojection.wcs_maps import PixelMap, checked_wcs
from .._extra import astropy_fits, need
from .._files import is_path
from .._frames import Frame
from .placements import Affine, Gridded

_MODELS = {"stars": ("similarity", "shift", "affine"), "shift": ("shift",)}
_LEAST_TOLERANCE, _TOLERANCE_IN_WIDTHS = 0.1, 0.15  # which widens a star by 2% at most
_TABLES = re.compile(r"(CPDIS|CQDIS|D2IMDIS)\d|AXISCORR")


def by_stars(reference: Stars, stars: Stars, align: str, tolerance: float | None) -> tuple[Affine, float]:
    """The first model that the stars fix well enough, and its error. A ValueError says why there is none."""
    if tolerance is None:
        width = reference.fwhm if math.isfinite(reference.fwhm) else 0
        tolerance = max(_LEAST_TOLERANCE, _TOLERANCE_IN_WIDTHS * width)
    reasons = []
    for model in _MODELS[align]:
        try:
            found = transform_between(reference, stars, model, tolerance)
        except ValueError as error:
            reasons.append(str(error))
            if "`tolerance`" not in reasons[-1]:  # the stars do not match, whatever the model
                break
        else:
            return Affine.rounded(found.matrix, found.offset), found.error
    reason = reasons[0].replace("`moving`", "it").replace("`reference`", "the first frame")
    reason = reason.replace('model="affine", or ', "").replace('model="similarity" does', "a rotation does")
    raise ValueError(reason.replace('model="similarity"', 'align="stars"').replace("model=", "align="))


def wcs_of(frame: Frame) -> Any:
    """A ValueError says why the frame has no usable WCS."""
    value = header = frame.header
    if is_path(frame.source) and any(map(_TABLES.fullmatch, header)):
        with astropy_fits().open(frame.source) as hdus:
            value = need("astropy.wcs").WCS(header, hdus)
    try:
        return checked_wcs(value, "", "")
    except ValueError as error:
        raise ValueError(str(error).replace(": `` ", "its header ", 1)) from None


def by_wcs(reference: Any, wcs: Any, shape: tuple[int, ...], reference_shape: tuple[int, ...]) -> Gridded:
    return Gridded.tabulated(PixelMap(wcs, reference, "its WCS"), shape, reference_shape)
