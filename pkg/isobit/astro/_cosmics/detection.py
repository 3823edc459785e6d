"""`detect_cosmics`: L.A.Cosmic (van Dokkum 2001), with astroscrappy's conventions."""

import math

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_number
from ..._arrays.creation import zeros
from ..._core import Array, Trace, Traced
from ..._sorting.order_statistics import working_dtype
from ..._tracing.passes import anywhere
from ...image._morphology.binary import binary_dilation
from ...image._morphology.ranks import median_filter
from .._frames import for_each_pixel, pixel_mask, require_frame, whole_number
from .noise import NAME, Frame, Sky, if_finite, if_positive, measure_sky, require_photon_noise
from .search import CLEANING_METHODS, Limits, RaySearch

_SQUARE = np.ones((3, 3), bool)
_OCTAGON = np.add.outer(*[np.array([2, 1, 0, 1, 2])] * 2) < 4  # 5 × 5, without the corners
_STAR_SHARE = 0.1  # of `satlevel`, which the 5 × 5 median exceeds in a saturated star and not in a ray
_LARGEST = 1e34  # in the search's float32 images, so that no sum over a window overflows
_LEAST_VARIANCE = 1e-5  # as a share of the typical one


def _number(value: float, argument: str, *, may_be_zero: bool = False, may_be_inf: bool = False) -> float:
    number = host_number(value, NAME, argument)
    if not (number >= 0 if may_be_zero else number > 0) or not (may_be_inf or number < 1e30):
        wanted = ("at least 0" if may_be_zero else "positive") + ("" if may_be_inf else " and finite")
        raise ValueError(f"{NAME}: `{argument}` must be {wanted}, but is {number}")
    return float(number)


def _excluded(frame: Frame, gain: float, satlevel: float, sky: Sky) -> Array | None:
    """The mask grown by a pixel, and the surroundings of saturated stars, whose cores may be NaN."""
    grown = None if frame.mask is None else binary_dilation(frame.mask, _SQUARE)
    level = satlevel / gain
    if level == math.inf:
        return grown
    if not anywhere(u.logical_not(Trace(NAME).value(frame.data, "data") < np.float64(level))):
        return grown
    smooth = median_filter(frame.data, 5, mode="reflect")
    cores = (frame.data >= np.float64(level)) & (smooth > np.float64(_STAR_SHARE * level))
    cores |= u.isnan(frame.data) & (smooth > np.float64(sky.level + _STAR_SHARE * level))
    stars = binary_dilation(cores, _OCTAGON, iterations=2)
    return stars if grown is None else stars | grown


def _bounded(value: Traced) -> Traced:
    return u.minimum(u.maximum(value, -_LARGEST), _LARGEST)


def _require_a_search(frame: Frame, sky: Sky) -> None:
    """Finding no ray does not show that there is none, if no pixel could have been flagged."""
    if math.isnan(sky.level):
        if frame.mask is not None and not anywhere(u.logical_not(Trace(NAME).value(frame.mask, "mask"))):
            raise ValueError(f"{NAME}: `mask` hides every pixel. It must be true only where pixels are bad")
        return
    if math.isnan(sky.signal):
        raise ValueError(f"{NAME}: `background` is NaN or infinite. Estimate it from the pixels that are not")
    if frame.variance is not None and math.isnan(sky.variance):
        raise ValueError(f"{NAME}: `variance` must be positive and finite, but is so almost nowhere")


def _detect(
    frame: Frame, limits: Limits, gain: float, readnoise: float, satlevel: float, niter: int, cleantype: str
) -> tuple[Array, Array]:
    sky = measure_sky(frame)
    _require_a_search(frame, sky)
    search = RaySearch(frame.data.shape, frame.data.device)
    if (excluded := _excluded(frame, gain, satlevel, sky)) is not None:
        search.exclude(excluded)

    # The search runs in float32, so its zero is the sky, and its unit an electron or the typical noise.
    zero = 0.0 if math.isnan(sky.signal) else sky.signal
    if frame.variance is None:
        require_photon_noise(sky, gain, readnoise)
    scale = gain if math.isnan(sky.variance) else 1 / math.sqrt(sky.variance)
    photons = scale / gain * scale  # the variance that one count adds
    signal = search.image(_bounded((if_finite(frame.signal(Trace(NAME))) - zero) * scale))
    sky_variance = None
    if frame.background is not None:
        level = Trace(NAME).value(frame.background, "background", np.float64)
        sky_variance = search.image(_bounded(level * photons))
    if frame.variance is None:
        read_variance = readnoise * readnoise
        rough_variance, added, least = signal, zero * gain + read_variance, max(read_variance, 1)
    else:
        trace = Trace(NAME)
        variance = if_positive(trace.value(frame.variance, "variance", np.float64)) * (scale * scale)
        if sky_variance is not None:
            variance = variance - trace.value(search.inside(sky_variance), "background")
        rough_variance, added, least = search.image(_bounded(variance)), 0.0, _LEAST_VARIANCE
    search.run(signal, rough_variance, sky_variance, added, least, limits, cleantype, niter)

    rays, trace, dtype = search.rays(), Trace(NAME), working_dtype(frame.data.dtype)
    replaced = trace.value(search.inside(signal), "data", np.float64) * (1 / scale) + zero
    if frame.background is not None:
        replaced = replaced + trace.value(frame.background, "background")
    kept = trace.value(frame.data, "data", dtype)
    return rays, trace.evaluate(
        u.where(trace.value(rays, "mask"), trace.value(replaced, "data", dtype), kept), True
    )


def detect_cosmics(
    data: Array,
    *,
    mask: Array | None = None,
    background: float | Array | None = None,
    variance: float | Array | None = None,
    sigclip: float = 4.5,
    sigfrac: float = 0.3,
    objlim: float = 5.0,
    gain: float = 1.0,
    readnoise: float = 6.5,
    satlevel: float = 65536.0,
    niter: int = 4,
    cleantype: str = "meanmask",
) -> tuple[Array, Array]:
    """Find cosmic rays by their sharp edges (L.A.Cosmic), and replace them.

    It follows astroscrappy's `detect_cosmics` with ``sepmed=False``, and searches the edges too.

    Parameters
    ----------
    data : Array
        A real image in counts, with its sky unless `variance` is given. NaN and inf are missing pixels, which
        are never flagged and stay as they are.
    mask : Array, optional
        True at bad pixels. They and their neighbours are neither flagged nor used to replace a ray.
    background : float or Array, optional
        A part of `data` to leave out of the search, such as the sky lines of a spectrum. It still adds its
        photon noise, and is still in `clean`.
    variance : float or Array, optional
        Of each pixel, in counts squared, in place of the photon and read noise. Only positive values count.
    sigclip : float
        By how many times the noise the Laplacian of a ray must stand out.
    sigfrac : float
        The share of `sigclip` that is enough for a ray's neighbours.
    objlim : float
        The least contrast between a ray's Laplacian and the fine structure. Raise it if stars are flagged.
    gain : float
        Electrons for each count.
    readnoise : float
        In electrons.
    satlevel : float
        In electrons. Stars that reach it are left alone, with 4 pixels around the saturated ones. NaN amid
        pixels that stand a tenth of this above the sky counts as saturated.
    niter : int
        The most rounds of finding and replacing. A wide ray takes several.
    cleantype : {"meanmask", "medmask", "idw"}
        What replaces a ray: the mean, the median, or the mean weighted by inverse distance, of the good
        pixels in the 5 × 5 around it.

    Returns
    -------
    mask : Array
        True at the rays.
    clean : Array
        `data` with the rays replaced, and every other pixel as it was. Integers become floats.

    Raises
    ------
    ValueError
        If photon and read noise do not explain the sky's scatter, as when the sky has been subtracted.

    Examples
    --------
    >>> frame = ib.full((9, 9), 100.0)
    >>> frame[4, 5] = 900
    >>> mask, clean = ib.astro.detect_cosmics(frame)
    >>> ib.argwhere(mask).tolist(), clean[4, 5].item()
    ([[4, 5]], 100.0)
    """
    image = require_frame(data, NAME)
    frame = Frame(
        image,
        pixel_mask(mask, image, NAME),
        None if background is None else for_each_pixel(background, image, NAME, "background"),
        None if variance is None else for_each_pixel(variance, image, NAME, "variance"),
    )
    sigclip, sigfrac = _number(sigclip, "sigclip"), _number(sigfrac, "sigfrac", may_be_zero=True)
    objlim = _number(objlim, "objlim", may_be_zero=True)
    gain, readnoise = _number(gain, "gain"), _number(readnoise, "readnoise", may_be_zero=True)
    satlevel = _number(satlevel, "satlevel", may_be_inf=True)
    niter = whole_number(niter, 0, NAME, "niter")
    if not isinstance(cleantype, str) or cleantype not in CLEANING_METHODS:
        raise ValueError(f"{NAME}: `cleantype` must be one of {CLEANING_METHODS}, but is {cleantype!r}")
    if not image.size:
        return zeros(image.shape, bool, device=image.device), image.astype(working_dtype(image.dtype))
    return _core.call_in_ieee_mode(
        lambda: _detect(
            frame, Limits(sigclip, sigfrac * sigclip, objlim), gain, readnoise, satlevel, niter, cleantype
        )
    )
