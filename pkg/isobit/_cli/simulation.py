"""`python -m isobit simulate`: a small night of raw frames, made on the host from a fixed seed."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..fits._extra import astropy_fits

Host = np.ndarray[Any, np.dtype[Any]]

_SIDE = 160
_SEEING = 1.4  # a star's standard deviation, in pixels
_SKY, _READ_NOISE = 200, 5  # in counts, at one electron a count
_SECONDS, _FLAT_SECONDS = 60, 2
_LIGHTS, _CALIBRATIONS = 6, 5  # frames of each kind


class Night(NamedTuple):
    files: dict[str, list[Path]]  # under "lights", "bias", "dark" and "flat"
    positions: Host  # the stars' y and x in the first light, as two rows
    fluxes: Host  # in counts, where the flat has its median


def _stars(positions: Host, fluxes: Host) -> Host:
    profiles = np.exp(-(((np.arange(_SIDE) - positions[..., None]) / _SEEING) ** 2) / 2)
    image: Host = (profiles[0].T * fluxes) @ profiles[1] / (2 * np.pi * _SEEING**2)
    return image


def write_night(folder: Path) -> Night:
    """The telescope drifts and the field turns. The camera has hot pixels, vignetting and cosmic rays."""
    fits, rng, shape, centre = astropy_fits(), np.random.default_rng(1), (_SIDE, _SIDE), (_SIDE - 1) / 2
    positions = np.mgrid[24:140:28, 24:140:28].reshape(2, -1) + rng.uniform(-6, 6, (2, 25))
    fluxes = 10 ** rng.uniform(3.5, 4.8, 25)
    bias = 1000 + rng.normal(0, 4, _SIDE)  # of each column
    dark_current = np.where(rng.random(shape) < 0.002, 10, 0.1)
    flat = 1 - ((np.indices(shape) - centre) ** 2).sum(0) / _SIDE**2 + rng.normal(0, 0.02, shape)
    flat /= np.median(flat)
    files: dict[str, list[Path]] = {}

    def expose(kind: str, light: Host | float, seconds: float) -> None:
        counts = rng.poisson(light * flat + dark_current * seconds) + rng.normal(bias, _READ_NOISE, shape)
        counts[tuple(rng.integers(0, _SIDE, (2, int(seconds) // 3)))] += 3000
        paths = files.setdefault(kind, [])
        paths.append(folder / kind / f"{len(paths) + 1}.fits")
        paths[-1].parent.mkdir(exist_ok=True)
        fits.writeto(paths[-1], np.rint(counts).astype(np.uint16), fits.Header({"EXPTIME": seconds}))

    folder.mkdir(parents=True)
    for k in range(_LIGHTS):
        cos, sin = np.cos(0.005 * k), np.sin(0.005 * k)
        moved = [[cos, sin], [-sin, cos]] @ (positions - centre) + centre + [[1.3 * k], [-0.9 * k]]
        expose("lights", _SKY + 5 * k + _stars(moved, fluxes), _SECONDS)
    for _ in range(_CALIBRATIONS):
        expose("bias", 0, 0)
        expose("dark", 0, _SECONDS)
        expose("flat", 30_000, _FLAT_SECONDS)
    return Night(files, positions, fluxes)
