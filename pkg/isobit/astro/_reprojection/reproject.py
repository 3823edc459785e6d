"""`reproject`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_integer, require_array, require_choice, require_real
from ..._arrays.conversion import asarray, ascontiguousarray
from ..._arrays.creation import full
from ..._core import Array
from ..._tracing.fusion import fuse
from ...image._conventions import working_float
from ...image._resampling.maps import GridMap
from ...image._resampling.sampling import spline_order
from ...image._resampling.warping import warp
from .flux import summed_by_overlap
from .grids import coordinate_grid
from .wcs_maps import PixelMap, checked_wcs

_ORDERS: dict[str, int | str] = {"nearest-neighbor": 0, "bilinear": 1, "biquadratic": 2, "bicubic": 3}
_ORDERS |= {f"lanczos{lobes}": f"lanczos{lobes}" for lobes in (2, 3, 4, 5)}


def grid_map(
    pixel_map: PixelMap, shape_in: tuple[int, ...], shape_out: tuple[int, ...], device: str, top: int = 0
) -> GridMap:
    """What `warp` needs for `shape_out` pixels of the output, from row `top` down."""
    nodes, step = _core.call_in_ieee_mode(coordinate_grid, pixel_map, shape_in, shape_out, (top, 0))
    return GridMap(asarray(nodes, device=device), (step, step), shape_out)


def _checked_shape(shape_out: Any, wcs_out: Any, planes: tuple[int, ...]) -> tuple[int, ...]:
    given = wcs_out.array_shape if shape_out is None else shape_out
    if given is None:
        raise ValueError("reproject: `wcs_out` does not say how large the result is: pass `shape_out`")
    shape = tuple(
        host_integer(n, "reproject", "shape_out") for n in (given if np.iterable(given) else [given])
    )
    if len(shape) < 2 or shape[:-2] not in ((), planes) or min(shape) < 0:
        raise ValueError(f"reproject: `shape_out` must be (rows, columns), not {shape}")
    return shape[-2:]


@fuse
def _footprint(image: Array) -> Array:
    return (~u.isnan(image)).astype(image.dtype)


def reproject(
    data: Array,
    wcs_in: Any,
    wcs_out: Any,
    shape_out: Sequence[int] | None = None,
    *,
    order: int | str = "bilinear",
    conserve_flux: bool = False,
) -> tuple[Array, Array]:
    """Resample an image onto the pixels of another WCS.

    By default it interpolates, as `reproject.reproject_interp` does, which keeps surface brightness: a flat
    sky keeps its value. The input's outer half pixel counts, with the value of the edge.

    Parameters
    ----------
    data : Array
        Real values, with NaN for a missing pixel. The last two axes are the image, and any others are planes.
    wcs_in, wcs_out : astropy.wcs.WCS or astropy.io.fits.Header
        Of two axes on the sky, in any projections and celestial frames, with any distortions.
    shape_out : (int, int), optional
        The result's rows and columns. By default, those that `wcs_out` gives.
    order : str or int, optional
        "nearest-neighbor", "bilinear", "biquadratic", "bicubic", a spline's order from 0 to 5, or
        "lanczos2" to "lanczos5".
    conserve_flux : bool, optional
        Give each pixel the sum of the input's pixels, each times the share of its area that lies within it.
        Use this for counts or Jy in each pixel. `order` does not apply.

    Returns
    -------
    image : Array
        float32 for float32 and float16 data, and otherwise float64. It is NaN outside the input, and where it
        would need a missing pixel. With `conserve_flux`, so is a pixel that the input covers only in part.
    footprint : Array
        Of the same dtype: 0 where the image is NaN, and 1 elsewhere.

    Examples
    --------
    >>> from astropy.wcs import WCS
    >>> def sky(arcseconds):
    ...     cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 0.5, "CRPIX2": 0.5}
    ...     return WCS(cards | {"CDELT1": -arcseconds / 3600, "CDELT2": arcseconds / 3600})
    >>> image, footprint = ib.astro.reproject(ib.ones((4, 4)), sky(1), sky(2), (1, 3))
    >>> image.tolist(), footprint.tolist()
    ([[1.0, 1.0, nan]], [[1.0, 1.0, 0.0]])
    >>> ib.astro.reproject(ib.ones((4, 4)), sky(1), sky(2), (1, 3), conserve_flux=True)[0].tolist()
    [[4.0, 4.0, nan]]
    """
    name = "reproject"
    data = require_real(require_array(data, name, "data"), name, "data")
    if data.ndim < 2:
        raise ValueError(f"{name}: `data` must have at least 2 axes, but has shape {data.shape}")
    if isinstance(order, str):
        require_choice(name, order, "order", *_ORDERS)
    order = _ORDERS[order] if isinstance(order, str) else spline_order(order, name)
    if conserve_flux and order != 1:
        raise ValueError(
            f"{name}: `conserve_flux` sums overlaps and does not interpolate, so leave `order` out"
        )
    pixel_map = PixelMap(checked_wcs(wcs_in, name, "wcs_in"), checked_wcs(wcs_out, name, "wcs_out"), name)
    planes, dtype = data.shape[:-2], working_float(data.dtype)
    shape = _checked_shape(shape_out, pixel_map.wcs_out, planes)
    _core.allocate(
        (*planes, *shape), dtype, data.device
    )  # refuses an impossible shape before astropy starts on it
    if not data.size or 0 in shape:
        image = full((*planes, *shape), math.nan, dtype, device=data.device)
    elif conserve_flux:
        image = _core.call_in_ieee_mode(summed_by_overlap, ascontiguousarray(data, dtype), pixel_map, shape)
    else:
        mapping = grid_map(pixel_map, data.shape[-2:], shape, data.device)
        image = warp(name, data.astype(dtype, copy=False), mapping, order, rim=True)
    return image, _footprint(image)
