"""Matching stars and reprojecting on the CPU, beside astroalign and reproject."""

from collections.abc import Iterator
from typing import Any

import astroalign
import isobit as ib
import numpy as np
from astropy.wcs import WCS
from harness import Row
from reproject import reproject_exact, reproject_interp
from scipy import ndimage


def _star_field(side: int, seed: int) -> Any:
    """The same star for each 2000 pixels, in other noise for each seed."""
    rng, stars = np.random.default_rng(0), np.zeros((side, side), np.float32)
    count = max(side * side // 2000, 30)
    stars[tuple(rng.integers(0, side, (2, count)))] = 500 * (1 + np.minimum(rng.pareto(1, count), 100))
    return ndimage.gaussian_filter(stars, 1.5) + np.random.default_rng(seed).standard_normal(
        stars.shape, np.float32
    )


def _wcs(side: int, degrees: float) -> WCS:
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = ["RA---TAN", "DEC--TAN"], [150, 2], [side / 2] * 2
    wcs.wcs.cdelt, wcs.wcs.crota = [-0.0003, 0.0003], [0, degrees]
    return wcs


def _mostly_close(ours: Any, theirs: Any) -> bool:
    """Where both have a value. They differ at the rim of an exact reprojection."""
    return bool(np.nanmax(abs(ours - theirs)) < 1e-3 * np.nanmax(theirs))


def _reprojection(image: Any, peer: Any, conserve_flux: bool) -> Row:
    on_device, wcs_in, wcs_out = ib.asarray(image), _wcs(len(image), 0), _wcs(len(image), 10)
    return Row(
        f"`reproject`, {'conserving flux' if conserve_flux else 'bilinear'}, {len(image)}² float32",
        lambda: ib.astro.reproject(on_device, wcs_in, wcs_out, image.shape, conserve_flux=conserve_flux)[0],
        {"reproject": lambda: peer((image, wcs_in), wcs_out, image.shape)[0]},
        _mostly_close,
    )


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    side = max(min(2 ** ((n.bit_length() - 1) // 2), 2048), 128)
    reference, moving = _star_field(side, 1), _star_field(side, 2)[::-1, ::-1].copy()
    on_device = ib.asarray(reference), ib.asarray(moving)
    yield Row(
        f"`find_transform`, two frames of {side}² float32",
        lambda: ib.astro.find_transform(*on_device).offset,
        {"astroalign": lambda: astroalign.find_transform(reference, moving)[0].translation[::-1]},
        lambda ours, theirs: np.allclose(ours, theirs, atol=0.1),
    )
    yield _reprojection(reference[: side // 2, : side // 2].copy(), reproject_interp, False)
    yield _reprojection(reference[: side // 4, : side // 4].copy(), reproject_exact, True)
