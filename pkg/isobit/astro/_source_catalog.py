"""Positions, fluxes and shapes of labelled sources, by the definitions of SExtractor and photutils."""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import host_number
from .._arrays.conversion import asarray
from .._arrays.creation import full
from .._core import Array
from .._sorting.sorts import dense
from .._tracing.fusion import fuse
from ..image._measurement.region_folds import RegionPixels
from ..image._measurement.sums import float_sums, summand_dtype
from ._catalog import Catalog
from ._frames import for_each_pixel, pixel_mask, require_frame
from ._reprojection.wcs_maps import checked_wcs

_NAME = "source_catalog"
_PIXEL_VARIANCE = 1 / 12  # of a uniformly lit pixel, along one axis
_LEAST_DETERMINANT = 1 / 144
_FOUR_LOG_2 = 2.772588722239781
_ON_EDGE, _MISSING, _MASKED = 1, 2, 4
_MOMENT_WORDS = 6


class _Outline(NamedTuple):
    """`ib_source_outline` of csrc/math/astro/source_moments.h, as columns of int64 words."""

    x_min: Array
    x_max: Array
    y_min: Array
    y_max: Array
    area: Array
    masked: Array
    borders_missing: Array
    borders_masked: Array
    least_pixel: Array
    greatest_pixel: Array
    least: Array
    greatest: Array


def _image_or_number(value: Any, data: Array, argument: str) -> Array | float | None:
    if value is None:
        return None
    if isinstance(value, int | float) or getattr(value, "ndim", None) == 0:
        return float(host_number(value, _NAME, argument))
    return for_each_pixel(value, data, _NAME, argument)


@fuse
def _flags(on_edge: Array, missing: Array, masked: Array) -> Array:
    bits = (
        u.where(on_edge, _ON_EDGE, 0) | u.where(missing != 0, _MISSING, 0) | u.where(masked != 0, _MASKED, 0)
    )
    return bits.astype(np.uint8)


@fuse
def _nan_if_negative(error: Array) -> Array:
    return u.where(error < 0, math.nan, error)


@fuse
def _central_moments(
    peak_x: Array, peak_y: Array, weight: Array, x: Array, y: Array, xx: Array, xy: Array, yy: Array
) -> tuple[Array, ...]:
    """The centroid and the covariance, from sums about the brightest pixel.

    As in SExtractor, a source that is too thin to have a width gains that of one pixel.
    """
    x, y = x / weight, y / weight
    xx, xy, yy = xx / weight - x * x, xy / weight - x * y, yy / weight - y * y
    extra = u.where(xx * yy - xy * xy < _LEAST_DETERMINANT, _PIXEL_VARIANCE, 0.0)
    return peak_x + x, peak_y + y, xx + extra, xy, yy + extra


@fuse
def _ellipse(xx: Array, xy: Array, yy: Array) -> tuple[Array, ...]:
    """From the covariance's eigenvalues, in forms that do not cancel for round or for thin sources."""
    half_gap = u.hypot((xx - yy) / 2, xy)
    major = (xx + yy) / 2 + half_gap
    a, b = u.sqrt(major), u.sqrt(u.minimum((xx * yy - xy * xy) / major, major))
    angle = u.rad2deg(u.arctan2(2 * xy, xx - yy)) / 2
    orientation = u.where(angle < 0, angle + 360, angle + 0.0)
    return (
        a,
        b,
        u.where(orientation == 360, 0.0, orientation),
        u.sqrt(2 * half_gap / major),
        1 - b / a,
        a / b,
        u.sqrt(_FOUR_LOG_2 * (xx + yy)),
    )


def _sky_centroid(wcs: Any, x: Array, y: Array) -> Any:
    from astropy.coordinates import SkyCoord

    sky = wcs.pixel_to_world(x.get(), y.get())
    if not isinstance(sky, SkyCoord):
        raise ValueError(f"{_NAME}: `wcs` does not give positions on the sky: check its CTYPE cards")
    return sky


def _sky_wcs(wcs: Any) -> Any:
    """Besides what `reproject` takes, anything with astropy's shared interface for a WCS will do."""
    if not hasattr(wcs, "pixel_to_world"):
        wcs = checked_wcs(wcs, _NAME, "wcs")
    described = getattr(wcs, "low_level_wcs", wcs)
    if described.pixel_n_dim != 2:
        raise ValueError(
            f"{_NAME}: `wcs` has {described.pixel_n_dim} pixel axes, but needs 2: pass wcs.celestial"
        )
    # astropy would give ecliptic longitudes, among others, as right ascensions.
    if not {"pos.eq.ra", "pos.galactic.lon"} & set(described.world_axis_physical_types):
        raise ValueError(
            f"{_NAME}: `wcs` does not give equatorial or galactic positions on the sky: check its CTYPE cards"
        )
    return wcs


def source_catalog(
    data: Array,
    labels: Array,
    *,
    error: Array | float | None = None,
    wcs: Any = None,
    mask: Array | None = None,
    background: Array | float | None = None,
) -> Catalog:
    """Measure the position, flux and shape of each labelled source, as photutils' SourceCatalog does.

    Sums are exact, and rounded once. Centroids and shapes count negative pixels as 0.

    A pixel that is NaN or infinite is missing. A source that borders on one has a flux of NaN, since the
    pixel may have been part of it. If its segment holds one, its centroid, shape and extremes are NaN too.

    Parameters
    ----------
    data : Array
        A real 2-D image, with its background already subtracted.
    labels : Array
        Integers of the same shape, as from `detect_sources`. 0 is sky.
    error : Array or float, optional
        Each pixel's total standard error. `segment_flux_err` is NaN without it, and where it is negative.
    wcs : astropy.wcs.WCS or astropy.io.fits.Header, optional
        Equatorial or galactic. Adds the columns `ra` and `dec`, in ICRS degrees, and `sky_centroid`.
    mask : Array, optional
        True for pixels to leave out. Sources are measured on the rest, and flagged.
    background : Array or float, optional
        The level that was subtracted. Adds the columns `background_sum` and `background_mean`.

    Returns
    -------
    Catalog
        A mapping of device columns, with a row for each label in ascending order. Its `flags` add up 1 for a
        source on the image's edge, 2 for one with or beside a missing pixel, and 4 likewise for a masked one.

    Examples
    --------
    >>> data = ib.asarray([[0.0, 0, 0, 0], [0, 1, 3, 0], [0, 0, 0, 0]])
    >>> catalog = ib.astro.source_catalog(data, (data > 0).astype(ib.int32))
    >>> catalog["x_centroid"].tolist(), catalog["segment_flux"].tolist()
    ([1.75], [4.0])
    """
    data = require_frame(data, _NAME)
    if isinstance(labels, tuple):
        raise TypeError(f"{_NAME}: `labels` is a tuple: unpack it, as in labels, count = detect_sources(...)")
    labels = require_frame(labels, _NAME, "labels")
    if labels.shape != data.shape:
        raise ValueError(f"{_NAME}: `labels` has shape {labels.shape}, but `data` has {data.shape}")
    if for_each_pixel(labels, data, _NAME, "labels").dtype.kind not in "iu":
        raise TypeError(f"{_NAME}: `labels` must be integers, as from detect_sources, not {labels.dtype}")
    mask = pixel_mask(mask, data, _NAME)
    error, background = (
        _image_or_number(error, data, "error"),
        _image_or_number(background, data, "background"),
    )
    if wcs is not None:
        wcs = _sky_wcs(wcs)

    regions = RegionPixels.of(labels, lambda label: label != 0)
    if regions.count and (least := regions.labels[0].item()) < 0:
        raise ValueError(f"{_NAME}: `labels` must not be negative, but one is {least}")
    columns = _measure(
        regions,
        dense(data, np.dtype(np.float32) if data.dtype == np.float16 else None),
        None if mask is None else dense(mask, np.dtype(bool)),
        error,
        background,
    )
    if wcs is None:
        return Catalog(columns)
    sky = _sky_centroid(wcs, columns["x_centroid"], columns["y_centroid"])
    icrs = sky.icrs
    columns["ra"], columns["dec"] = (
        asarray(angle.degree, device=data.device) for angle in (icrs.ra, icrs.dec)
    )
    return Catalog(columns, sky)


def _measure(
    regions: RegionPixels,
    data: Array,
    mask: Array | None,
    error: Array | float | None,
    level: Array | float | None,
) -> dict[str, Array]:
    """The columns, from dense `data` and `mask`."""
    height, width = data.shape
    is_masked = None if mask is None else regions.values(mask)

    def unmasked(image: Array | float, dtype: Any = np.float64) -> Array:
        if isinstance(image, Array):
            values = regions.values(image, dtype)
        else:
            values = full(regions.size, image, dtype, device=data.device)
        return values if is_masked is None else u.where(is_masked, 0, values)

    values = unmasked(data, summand_dtype(data.dtype))
    images = (data if data.dtype == dtype else None for dtype in (np.float32, np.float64))
    fields = (regions.pixels, dense(values, np.dtype(np.float64)), height, width, *images, mask)
    states = regions.fold.run("outline_source", len(_Outline._fields), *fields, None)
    moments = regions.fold.run("weigh_source", _MOMENT_WORDS, *fields, states).view(np.float64)
    outline = _Outline(*dense(states.T))

    # Whether a source has pixels to measure, none of them missing; and whether none beside them is, either.
    is_known = (outline.area > 0) & (outline.area + outline.masked == regions.areas)
    is_whole = is_known & (outline.borders_missing == 0)

    def known(column: Array | float, where: Array = is_known) -> Array:
        return u.where(where, column, math.nan)

    peak_y, peak_x = divmod(outline.greatest_pixel, max(width, 1))
    weight, *sums = moments.T
    x, y, xx, xy, yy = _central_moments(peak_x, peak_y, known(weight), *sums)
    a, b, orientation, eccentricity, ellipticity, elongation, fwhm = _ellipse(xx, xy, yy)
    area = known(outline.area, outline.area > 0)
    flux_error: Array | float = math.nan
    if error is not None:
        errors = _nan_if_negative(unmasked(error))
        flux_error = float_sums(regions, errors, errors, root=True)
    on_edge = (outline.x_min == 0) | (outline.y_min == 0)
    on_edge |= (outline.x_max == width - 1) | (outline.y_max == height - 1)
    columns = {
        "label": regions.labels,
        "x_centroid": x,
        "y_centroid": y,
        "bbox_xmin": outline.x_min,
        "bbox_xmax": outline.x_max,
        "bbox_ymin": outline.y_min,
        "bbox_ymax": outline.y_max,
        "area": area,
        "semimajor_axis": a,
        "semiminor_axis": b,
        "orientation": orientation,
        "eccentricity": eccentricity,
        "min_value": known(outline.least.view(np.float64)),
        "max_value": known(outline.greatest.view(np.float64)),
        "segment_flux": known(float_sums(regions, values), is_whole),
        "segment_flux_err": known(flux_error, is_whole),
        "fwhm": fwhm,
        "ellipticity": ellipticity,
        "elongation": elongation,
        "equivalent_radius": u.sqrt(area / math.pi),
        "segment_area": regions.areas,
        "covariance_xx": xx,
        "covariance_xy": xy,
        "covariance_yy": yy,
    }
    for name, pixel in (("min", outline.least_pixel), ("max", outline.greatest_pixel)):
        row, column = divmod(pixel, max(width, 1))
        columns[f"{name}_value_xindex"], columns[f"{name}_value_yindex"] = known(column), known(row)
    if level is not None:
        columns["background_sum"] = known(float_sums(regions, unmasked(level)))
        columns["background_mean"] = columns["background_sum"] / area
    columns["flags"] = _flags(on_edge, outline.borders_missing, outline.borders_masked)
    return columns
