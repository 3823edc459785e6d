"""Aperture photometry by exact overlap, with SEP's names. The work is in csrc/math/astro/apertures.h."""

import enum
import math

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import host_number
from .._arrays.broadcasting import common_shape
from .._arrays.conversion import ascontiguousarray
from .._core import Array
from .._reductions.scans import cumsum
from .._runtime.error_modes import unchecked_integers
from .._sorting.order_statistics import working_dtype
from ..stats._clipping import clipping_rule
from ._aperture_numbers import NumberReader, Numbers, Rings, flat
from ._frames import for_each_pixel, pixel_mask, require_frame
from ._local_background import clip_rings

Photometry = tuple[Array, Array, Array]
Annulus = tuple[Numbers, Numbers] | None

_APERTURE_WORDS, _PATCH_WORDS = 16, 3  # the sizes of ib_aperture and ib_patch_sums
_PATCH_COST = 1024


class ApertureFlag(enum.IntFlag):
    """The bits of an aperture's flag. Each but `BAD_ERROR` means that the flux is NaN.

    Examples
    --------
    >>> _, _, flag = ib.astro.sum_circle(ib.ones((9, 9)), [4, 0], 4, 3)
    >>> (flag & ib.astro.ApertureFlag.OFF_IMAGE != 0).tolist()
    [False, True]
    """

    OFF_IMAGE = 1
    """Part of the aperture lies beyond the image. Its pixels are then not looked at."""
    MISSING_PIXEL = 2
    """It overlaps a pixel that is NaN or infinite."""
    MASKED_PIXEL = 4
    """It overlaps a masked pixel."""
    BAD_APERTURE = 8
    """A position or angle is not finite, a size is not above 0, or radii are out of order."""
    NO_BACKGROUND = 16
    """Fewer than two pixels are left in the background's annulus."""
    BAD_ERROR = 32
    """An error in the aperture is negative or not finite, or the variance is beyond the range of float64."""


def _dense_floats(pixels: Array) -> Array:
    return ascontiguousarray(pixels, working_dtype(pixels.dtype))


def _errors(err: Array | float | None, data: Array, name: str) -> tuple[Array | None, float]:
    """The error of each pixel, or the one that they all have."""
    if err is None:
        return None, 0.0
    if not isinstance(err, int | float | np.number):
        return _dense_floats(for_each_pixel(err, data, name, "err")), 0.0
    if not 0 <= (common := host_number(err, name, "err")) < math.inf:
        raise ValueError(f"{name}: `err` must be finite and at least 0, not {common}")
    return None, common


def _sky(name: str, data: Array, mask: Array | None, rings: Rings, bkgann: Annulus) -> list[Array]:
    """The local background's level, rms and count of pixels, which is -1 for a bad annulus."""
    if not isinstance(bkgann, tuple | list) or len(bkgann) != 2:
        raise TypeError(f"{name}: `bkgann` must be a pair of radii, (inner, outer)")
    inner, outer = NumberReader(name, data.device).radii(bkgann[0], bkgann[1], ("bkgann[0]", "bkgann[1]"))
    if isinstance(inner, float) and isinstance(rings.outer, float) and inner < rings.outer:
        raise ValueError(
            f"{name}: `bkgann` starts at {inner}, inside the aperture, which ends at {rings.outer}"
        )
    annuli = rings._replace(inner=inner, outer=outer)
    common_shape(name, [rings.shape(name), annuli.shape(name)])
    level, rms, count = clip_rings(
        name, data, mask, annuli, clipping_rule(name, 3, None, None, 10, "median", "std")
    )
    return [level, rms, u.where(array_on(data.device, inner, name, "bkgann") < rings.outer, -1, count)]


def _sum_rings(
    name: str,
    data: Array,
    rings: Rings,
    err: Array | float | None,
    mask: Array | None,
    gain: float | None,
    bkgann: Annulus,
) -> Photometry:
    if gain is not None and not 0 < (gain := host_number(gain, name, "gain")) < math.inf:
        raise ValueError(f"{name}: `gain` must be finite and above 0, not {gain}")
    errors, common_error = _errors(err, data, name)
    mask = pixel_mask(mask, data, name)
    sky = [] if bkgann is None else _sky(name, data, mask, rings, bkgann)
    shape, device = common_shape(name, [rings.shape(name), *(part.shape for part in sky)]), data.device
    count, rings = math.prod(shape), rings.flattened(shape, name)

    apertures = _core.allocate((count, _APERTURE_WORDS), np.int64, device)
    patches = _core.allocate((count,), np.int64, device)
    each = [value if isinstance(value, Array) else None for value in rings]
    common = [0 if isinstance(value, Array) else value for value in rings]
    _core.run_task("place_aperture", count, *each, common, *data.shape, apertures, patches, cost=16)
    with unchecked_integers():  # spares a wait; so many pixels would not fit in memory
        total = patches.sum().item()
        ends = cumsum(patches) if total > count else None

    data, mask = _dense_floats(data), mask if mask is None else ascontiguousarray(mask, bool)
    sums = _core.allocate((total, _PATCH_WORDS), np.int64, device)
    are_wide = [image is not None and image.dtype == np.float64 for image in (data, errors)]
    images = (data, errors, mask, *are_wide, *data.shape)
    _core.run_task("sum_aperture_patch", total, *images, apertures, ends, count, sums, cost=_PATCH_COST)

    flux, error, flag = (_core.allocate(shape, dtype, device) for dtype in (np.float64, np.float64, np.uint8))
    sky_columns = (*(flat(part, shape, name) for part in sky),) or (None, None, None)
    noise = (err is not None, common_error, gain or 0, *sky_columns)
    _core.run_task("finish_aperture", count, apertures, ends, sums, *noise, flux, error, flag, cost=8)
    return flux, error, flag


def sum_circle(
    data: Array,
    x: Numbers,
    y: Numbers,
    r: Numbers,
    *,
    err: Array | float | None = None,
    mask: Array | None = None,
    gain: float | None = None,
    bkgann: Annulus = None,
) -> Photometry:
    """Sum an image in circles, with each pixel weighted by the area of it that lies inside.

    A circle that runs off the image, or overlaps a pixel that is masked or not finite, gives NaN and a flag.

    Parameters
    ----------
    data : Array
        A real image.
    x, y, r : float, Array or array_like
        The centres and radii, in pixels. They broadcast together. The centre of `data[j, i]` is at x = i,
        y = j.
    err : Array or float, optional
        The standard deviation of each pixel.
    mask : Array, optional
        True for bad pixels.
    gain : float, optional
        Electrons for each unit of the data. With it, a positive flux adds `flux / gain` to the variance, so
        `err` should then hold only the sky's noise.
    bkgann : (inner, outer), optional
        The radii of an annulus outside the aperture, which broadcast like `r`. Its `local_background` is
        subtracted, and that level's uncertainty is added to the error. Without `err`, its rms stands in.

    Returns
    -------
    flux : Array
        float64, with the broadcast shape.
    error : Array
        The flux's standard deviation. It is NaN if `err`, `gain` and `bkgann` say nothing of the noise.
    flag : Array
        uint8: the bits of `ApertureFlag`, or 0 if all is well.

    Examples
    --------
    >>> flux, error, flag = ib.astro.sum_circle(ib.ones((20, 20)), [9.3, 1.0], 10, 3, err=0.5)
    >>> flux.round(3).tolist(), error.round(3).tolist(), flag.tolist()
    ([28.274, nan], [2.659, nan], [0, 1])
    """
    data = require_frame(data, "sum_circle")
    read = NumberReader("sum_circle", data.device)
    rings = read.circles(x, y, 0.0, read.size(r, "r"))
    return _sum_rings(read.function, data, rings, err, mask, gain, bkgann)


def sum_circann(
    data: Array,
    x: Numbers,
    y: Numbers,
    rin: Numbers,
    rout: Numbers,
    *,
    err: Array | float | None = None,
    mask: Array | None = None,
    gain: float | None = None,
    bkgann: Annulus = None,
) -> Photometry:
    """Sum an image in circular annuli, by exact overlap. Bad pixels wholly inside the hole do no harm.

    Parameters
    ----------
    data, x, y, err, mask, gain, bkgann
        As in `sum_circle`.
    rin, rout : float, Array or array_like
        The inner and outer radii, in pixels.

    Returns
    -------
    flux, error, flag : Array
        As in `sum_circle`.

    Examples
    --------
    >>> round(ib.astro.sum_circann(ib.ones((20, 20)), 10, 10, 4, 6)[0].item(), 2)
    62.83
    """
    data = require_frame(data, "sum_circann")
    read = NumberReader("sum_circann", data.device)
    rings = read.circles(x, y, *read.radii(rin, rout))
    return _sum_rings(read.function, data, rings, err, mask, gain, bkgann)


def sum_ellipse(
    data: Array,
    x: Numbers,
    y: Numbers,
    a: Numbers,
    b: Numbers,
    theta: Numbers,
    r: Numbers = 1.0,
    *,
    err: Array | float | None = None,
    mask: Array | None = None,
    gain: float | None = None,
    bkgann: Annulus = None,
) -> Photometry:
    """Sum an image in ellipses, by exact overlap.

    Parameters
    ----------
    data, x, y, err, mask, gain
        As in `sum_circle`.
    a, b : float, Array or array_like
        The semi-axes, in pixels. Either may be the longer.
    theta : float, Array or array_like
        The angle of `a` in radians, from the x axis towards the y axis.
    r : float, Array or array_like
        A factor on both axes.
    bkgann : (inner, outer), optional
        As in `sum_circle`, but the annulus is elliptical, and these are factors on `a` and `b`.

    Returns
    -------
    flux, error, flag : Array
        As in `sum_circle`.

    Examples
    --------
    >>> round(ib.astro.sum_ellipse(ib.ones((20, 20)), 10, 10, 5, 2, 0.4)[0].item(), 3)
    31.416
    """
    data = require_frame(data, "sum_ellipse")
    read = NumberReader("sum_ellipse", data.device)
    rings = read.ellipses(read.circles(x, y, 0.0, read.size(r, "r")), a, b, theta)
    return _sum_rings(read.function, data, rings, err, mask, gain, bkgann)


def sum_ellipann(
    data: Array,
    x: Numbers,
    y: Numbers,
    a: Numbers,
    b: Numbers,
    theta: Numbers,
    rin: Numbers,
    rout: Numbers,
    *,
    err: Array | float | None = None,
    mask: Array | None = None,
    gain: float | None = None,
    bkgann: Annulus = None,
) -> Photometry:
    """Sum an image in elliptical annuli, by exact overlap.

    Parameters
    ----------
    data, x, y, a, b, theta, err, mask, gain, bkgann
        As in `sum_ellipse`.
    rin, rout : float, Array or array_like
        The factors on `a` and `b` that give the inner and the outer ellipse.

    Returns
    -------
    flux, error, flag : Array
        As in `sum_circle`.

    Examples
    --------
    >>> round(ib.astro.sum_ellipann(ib.ones((20, 20)), 10, 10, 2, 1, 0.4, 2, 3)[0].item(), 3)
    31.416
    """
    data = require_frame(data, "sum_ellipann")
    read = NumberReader("sum_ellipann", data.device)
    rings = read.ellipses(read.circles(x, y, *read.radii(rin, rout)), a, b, theta)
    return _sum_rings(read.function, data, rings, err, mask, gain, bkgann)
