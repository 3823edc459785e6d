"""What the command makes of a stack: its catalogue and its preview."""

import io
import math
import statistics
import sys
from collections.abc import Callable
from functools import partial

import isobit as ib

from ..._members.display import binned
from ...astro._catalog import Catalog
from ...fits._extra import Header
from ...stats import Combined
from ..text import printable

THRESHOLD = 5
_LEAST_PIXELS, _LEAST_FLUX_IN_ERRORS = 5, 2
_LEAST_DEPTH = 3  # among fewer frames, clipping cannot tell a cosmic ray from a star
_WIDEST_REJECTION = 9  # pixels
_USUAL_FWHM, _FWHM_IN_SIGMAS = 3.0, 2.3548
_LEAST_BOX, _BOX_IN_WIDTHS = 64, 12
_MOST_LOST = 75  # percent of a box, to the frames' edges and to sources
_PREVIEW_SIDE = 1200
_BLACK, _SOFTENING = -1.5, 6  # in standard deviations of the sky
_WHITE_PERCENTILE, _LEAST_WHITE = 99.9, 1.5  # the second keeps a starless sky dark


def _significance(weighted: ib.Array, fwhm: float, box: int) -> ib.Array:
    """The image under a matched filter, in units of that filtered image's own noise."""
    missing = ~ib.isfinite(weighted)
    smooth = ib.image.gaussian_filter(ib.where(missing, 0, weighted), fwhm / _FWHM_IN_SIGMAS, mode="constant")
    rms = ib.astro.background(smooth, box, mask=missing, exclude_percentile=_MOST_LOST)[1]
    return ib.where(missing, math.nan, smooth / rms)


def _depth(stack: Combined) -> ib.Array:
    """How many frames cover each pixel: the count, with the dips that rejection left filled in."""
    rim = _WIDEST_REJECTION
    closed = ib.image.grey_closing(ib.pad(stack.count, rim), rim)
    return closed[rim:-rim, rim:-rim].astype(stack.image.dtype)


def _with_sky_positions(measure: Callable[..., Catalog], header: Header) -> Catalog:
    if "CTYPE1" in header:
        try:
            return measure(wcs=header)
        except ValueError as reason:
            print(printable(f"isobit: the catalogue has no ra and dec: {reason}"), file=sys.stderr)
    return measure()


def catalog_of(stack: Combined, threshold: float | None = None, box: int | None = None) -> Catalog:
    """Sources are found in the smoothed image, and measured in the image itself."""
    frames = [frame for frame in stack.frames if not frame.skipped]
    fwhm = statistics.median([frame.fwhm for frame in frames if frame.fwhm] or [_USUAL_FWHM])
    box = box or max(_LEAST_BOX, round(_BOX_IN_WIDTHS * fwhm))
    depth = _depth(stack)
    image = ib.where(depth >= min(_LEAST_DEPTH, len(frames)), stack.image, math.nan)
    try:
        level = ib.astro.background(image, box, exclude_percentile=_MOST_LOST)[0]
        data = image - level
        significance = _significance(data * ib.sqrt(depth), fwhm, box)  # evens out the noise of the rim
    except ValueError:
        raise ValueError(f"too little of the stack is sky for --catalog, with a --box of {box}") from None
    labels, _ = ib.astro.detect_sources(significance, threshold or THRESHOLD, _LEAST_PIXELS)
    error = stack.error_for_sums
    # The errors come from how the frames differ, so a ray that clipping missed is about as large as its own.
    seen = ib.astro.source_catalog(data, labels, error=error, mask=~ib.isfinite(data))
    is_doubtful = seen["segment_flux"] < _LEAST_FLUX_IN_ERRORS * seen["segment_flux_err"]
    measure = partial(ib.astro.source_catalog, data, labels, error=error, background=level)
    kept: Catalog = _with_sky_positions(measure, stack.header)[~is_doubtful]
    return kept


def preview_of(stack: Combined) -> bytes:
    """A PNG with a dark sky and an asinh stretch (Lupton et al. 2004). Missing pixels are black."""
    from PIL import Image

    small = binned(stack.image, _PREVIEW_SIDE)
    _, sky, noise = ib.stats.sigma_clipped_stats(small)
    sigmas = ib.where(noise > 0, (small - sky) / noise, small - sky)
    stretched = ib.fmax(ib.arcsinh((sigmas - _BLACK) / _SOFTENING), 0)
    white = ib.maximum(ib.percentile(stretched, _WHITE_PERCENTILE), _LEAST_WHITE)
    grey = ib.rint(255 * ib.fmin(stretched / white, 1)).astype(ib.uint8).get()
    is_top_down = str(stack.header.get("ROWORDER")).strip().upper() == "TOP-DOWN"
    Image.fromarray(grey if is_top_down else grey[::-1]).save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()
