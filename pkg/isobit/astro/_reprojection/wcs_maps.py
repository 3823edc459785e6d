"""Takes the pixels of one WCS to those of another, exactly, on the host. astropy does the work.

It is imported at first use: whoever has a WCS has astropy.
"""

import math
import re
from typing import Any, TypeAlias

import numpy as np

Values: TypeAlias = np.ndarray[Any, Any]
WCS: TypeAlias = Any  # astropy.wcs.WCS

_TABLE_CARDS = re.compile(r"(CPDIS|CQDIS|D2IMDIS)\d|AXISCORR")
_ROUND_TRIP = 0.002  # in pixels
_POINTS_AT_ONCE = 1 << 18


def checked_wcs(value: Any, function: str, argument: str) -> WCS:
    """A WCS or a header as a WCS of two axes on the sky."""
    from astropy import wcs
    from astropy.io import fits

    if isinstance(value, fits.Header):
        tables = [key for key in value if _TABLE_CARDS.fullmatch(key) and str(value[key]).lower() != "tpd"]
        if tables:  # astropy would leave some of them out in silence
            raise ValueError(
                f"{function}: `{argument}` has the card {tables[0]}, for a table of distortions that is not "
                "in the header: pass WCS(header, hdu_list)"
            )
        value = wcs.WCS(value)
    if not isinstance(value, wcs.WCS):
        raise TypeError(
            f"{function}: `{argument}` must be an astropy WCS or Header, not a {type(value).__name__}"
        )
    value = value.deepcopy()  # wcslib writes to it, and other threads may be using it
    if not value.has_celestial:
        raise ValueError(
            f"{function}: `{argument}` does not give positions on the sky: check its CTYPE cards"
        )
    if value.naxis != 2:
        raise ValueError(
            f"{function}: `{argument}` has {value.naxis} axes, but needs 2: pass WCS(header).celestial"
        )
    (a, b), (c, d) = value.pixel_scale_matrix
    if not abs(a * d - b * c) > 0:
        raise ValueError(f"{function}: `{argument}` has a singular CD or PC matrix")
    return value


def _system(wcs: WCS) -> tuple[Any, ...]:
    """What two WCS must share for their longitudes and latitudes to mean the same."""
    core = wcs.wcs
    if core.lngtyp == "GLON" or core.lngtyp == "SLON":
        return (core.lngtyp,)
    if core.lngtyp in ("RA", "ELON") and core.radesys != "GAPPT":
        return core.lngtyp, core.radesys, str(core.equinox)
    return core.lngtyp, core.radesys, core.dateobs, str(core.aux)  # these move with the time or the observer


def _frame(wcs: WCS) -> Any:
    """astropy's coordinate frame, or None. It would take ecliptic axes for equatorial ones."""
    from astropy.wcs.utils import wcs_to_celestial_frame

    try:
        frame = wcs_to_celestial_frame(wcs)
    except ValueError:
        return None
    is_equatorial = frame.name in ("icrs", "fk5", "fk4", "fk4noeterms")
    return frame if is_equatorial == (wcs.wcs.lngtyp == "RA") else None


def _directions(wcs: WCS, world: Values) -> Values:
    longitude, latitude = np.radians(world[:, [wcs.wcs.lng, wcs.wcs.lat]].T)
    across = np.cos(latitude)
    return np.array([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)])


def _table_spacing(wcs: WCS) -> float:
    """The least distance in pixels between the entries of its tables. It is smooth only between those."""
    if wcs.wcs.tab:
        return 0
    tables = [table for table in (wcs.cpdis1, wcs.cpdis2, wcs.det2im1, wcs.det2im2) if table is not None]
    spacings = (zip(table.cdelt, table.data.shape[::-1], strict=True) for table in tables)
    return float(min((abs(step) for axes in spacings for step, n in axes if n > 1), default=math.inf))


class PixelMap:
    """Takes (y, x) in the output to (y, x) in the input, or to NaN where either WCS has no such place."""

    def __init__(self, wcs_in: WCS, wcs_out: WCS, function: str) -> None:
        """Both come from `checked_wcs`."""
        self.wcs_in, self.wcs_out = wcs_in, wcs_out
        self.table_spacings = _table_spacing(wcs_in), _table_spacing(wcs_out)
        self._frames = () if _system(wcs_in) == _system(wcs_out) else (_frame(wcs_in), _frame(wcs_out))
        if any(frame is None for frame in self._frames):
            names = [" ".join([*wcs.wcs.ctype, wcs.wcs.radesys]).strip() for wcs in (wcs_in, wcs_out)]
            raise ValueError(
                f"{function}: the two WCS differ in their system, date or observer, and astropy cannot "
                f"convert from {names[0]} to {names[1]}"
            )

    def __call__(self, pixels: Values) -> Values:
        """For an array of shape (2, n)."""
        result = np.full(pixels.shape, math.nan)
        with np.errstate(all="ignore"):
            for first in range(0, pixels.shape[1], _POINTS_AT_ONCE):
                world = self.wcs_out.all_pix2world(pixels[::-1, first : first + _POINTS_AT_ONCE].T, 0)
                on_sky = np.flatnonzero(np.isfinite(world).all(1))
                if on_sky.size:
                    result[::-1, first + on_sky] = self._pixels_of(self._converted(world[on_sky])).T
        return result

    def _converted(self, world: Values) -> Values:
        """From the output's world coordinates to the input's."""
        longitude, latitude = world[:, self.wcs_out.wcs.lng], world[:, self.wcs_out.wcs.lat]
        if self._frames:
            from astropy.coordinates import UnitSphericalRepresentation
            from astropy.units import deg

            places = UnitSphericalRepresentation(longitude * deg, latitude.clip(-90, 90) * deg)
            sky = self._frames[1].realize_frame(places).transform_to(self._frames[0]).spherical
            longitude, latitude = sky.lon.deg, sky.lat.deg
        return np.stack([latitude, longitude] if self.wcs_in.wcs.lng else [longitude, latitude], axis=1)

    def _pixels_of(self, world: Values) -> Values:
        """The inverse of a distortion may end anywhere, so a pixel counts only if it leads back again."""
        wcs = self.wcs_in
        pixels: Values = wcs.all_world2pix(world, 0, tolerance=1e-8, maxiter=50, adaptive=True, quiet=True)
        found = np.flatnonzero(np.isfinite(pixels).all(1))
        result = np.full(pixels.shape, math.nan)
        if found.size:
            gaps = _directions(wcs, wcs.all_pix2world(pixels[found], 0)) - _directions(wcs, world[found])
            pixel_size = math.radians(np.hypot(*wcs.pixel_scale_matrix).min())
            found = found[(gaps * gaps).sum(0) <= (_ROUND_TRIP * pixel_size) ** 2]
            result[found] = pixels[found]
        return result
