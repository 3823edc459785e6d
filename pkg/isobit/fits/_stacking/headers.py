"""The header of a stack: the first frame's, less what combining has made untrue."""

import copy
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...image._frame_cleaning import data_median
from ...stats import Combined
from .._cards import remove_scaling
from .._extra import Header, astropy_fits
from .._frames import Frame

_OF_THE_FILE = re.compile(
    r"SIMPLE|XTENSION|BITPIX|NAXIS\d*|EXTEND|NEXTEND|[PG]COUNT|EXT(NAME|VER)|INHERIT|CHECKSUM|DATASUM|FILENAME"
)
# The range and noise of one frame's values, and the moments at which one frame's exposure went on.
_OF_ONE_FRAME = re.compile(
    r"(DATA|GOOD|IRAF-)(MIN|MAX|MEAN)|CBLACK|CWHITE|E?GAIN|CCDGAIN|RDNOISE|READNOIS|READNSE|SATURATE|SATLEVEL"
    r"|(DATE|MJD|TIME|UT)-?(END|AVG|MID)|EXPEND|TSTOP|TELAPSE|DARKTIME|AIRMASS|FWHM|SEEING|SKYLEVEL|NOISECOR"
    r"|EXPTIME|EXPOSURE|TOTALEXP"
)
_OF_RAW_COUNTS = re.compile(r"PEDESTAL|BLKLEVEL|BIASSEC")
_ZERO_POINTS = re.compile(r"MAGZ(ERO|PT?)|PHOT(ZP|FLAM|FNU)|ZEROPT|FLUXMAG0")
_OF_THE_VALUES = re.compile(rf"BUNIT|{_ZERO_POINTS.pattern}")
AS_ERRORS = "StdDevUncertainty"  # the UTYPE of an extension of errors, as in astropy
WITHOUT_BIAS = "BIASSUB"  # the card by which a master frame shows that its bias is gone


def _without(header: Header, *patterns: re.Pattern[str]) -> Header:
    kept = (card for card in header.cards if not any(p.fullmatch(card.keyword) for p in patterns))
    return astropy_fits().Header([copy.copy(card) for card in kept])


def mean_exposure(
    exposures: Sequence[float | None], scales: Sequence[float], weights: Sequence[float], method: str
) -> float | None:
    """The exposure whose counts the stack has."""
    times = [time * scale for time, scale in zip(exposures, scales, strict=True) if time is not None]
    if len(times) < len(exposures) or (method == "median" and not math.isclose(min(times), max(times))):
        return None
    total = sum(time * weight for time, weight in zip(times, weights, strict=True))
    return float(f"{total if method == 'sum' else total / sum(weights):.12g}")


def stack_header(
    first: Frame,
    method: str,
    exposures: Sequence[float | None],
    exposure: float | None,
    is_rescaled: bool,
    is_offset: bool,
) -> Header:
    """`exposures` are those of the frames in the stack, and `exposure` is the stack's own."""
    stale = [_OF_ONE_FRAME]
    stale += [_OF_RAW_COUNTS] if is_offset or is_rescaled or method == "sum" else []
    stale += [_ZERO_POINTS] if is_rescaled or method == "sum" else []
    header = _without(first.header, *stale, re.compile("EXT(NAME|VER)|CHECKSUM|DATASUM|INHERIT"))
    if first.header.get("XTENSION"):
        inherited = _without(first.primary, *stale, _OF_THE_FILE).cards
        header.extend([card for card in inherited if card.keyword not in first.header])
    remove_scaling(header, ("BSCALE", "BZERO", "BLANK", "ZBLANK"))
    header["NCOMBINE"] = len(exposures), "number of frames combined"
    header["COMBTYPE"] = method, "how they were combined"
    if exposure is not None and math.isfinite(exposure):
        header["EXPTIME"] = exposure, "[s] exposure that gives these counts"
    if None not in exposures:
        header["TOTALEXP"] = math.fsum(filter(None, exposures)), "[s] exposure of all frames together"
    return header


def extension_headers(stack: Combined, added: Any) -> list[Header]:
    """For the image, its error and its count."""
    image = _without(stack.header or astropy_fits().Header())
    image.update(added or {})
    error = _without(image, _OF_RAW_COUNTS)
    error["UTYPE"] = AS_ERRORS, "the standard error of each pixel"
    if stack._correlation is not None:
        with np.errstate(all="ignore"):
            ratio = data_median(stack.error_for_sums / stack.error).item()
        if math.isfinite(ratio):
            error["NOISECOR"] = round(ratio, 3), "multiply by this for the error of a sum"
    return [image, error, _without(image, _OF_RAW_COUNTS, _OF_THE_VALUES)]
