"""Frames of one star field, whose truth is known."""

import numpy as np
from astropy.io import fits

SKY, NOISE = 500.0, 5.0


class Field:
    """Gaussian stars on a jittered grid, so that each has an aperture to itself."""

    def __init__(self, side=128, spacing=20, seed=0):
        rng = np.random.default_rng(seed)
        self.side, self.centre = side, (side - 1) / 2 * (1 + 1j)
        y, x = np.mgrid[spacing * 0.7 : side - 8 : spacing, spacing * 0.7 : side - 8 : spacing].reshape(2, -1)
        self.places = x + 1j * y + rng.uniform(-0.17, 0.17, (x.size, 2)) @ [spacing, spacing * 1j]
        self.fluxes = rng.uniform(2e4, 1e5, x.size)

    def light(self, shift=0, degrees=0, fwhm=3.0, zoom=1):
        """`shift` is x + 1j * y. The field turns from x towards y about its centre."""
        at = (self.places - self.centre) * zoom * np.exp(1j * np.radians(degrees)) + self.centre + shift
        sigma = fwhm * zoom / 2.3548
        y, x = (np.exp(-0.5 * ((np.arange(self.side) - c[:, None]) / sigma) ** 2) for c in (at.imag, at.real))
        return np.einsum("s,sy,sx->yx", self.fluxes / (2 * np.pi * sigma**2), y, x)

    def wcs(self, shift=0, degrees=0, zoom=1):
        """The cards that go with `light`."""
        turn, origin = np.exp(-1j * np.radians(degrees)) / zoom / 3600, self.centre + shift + 1 + 1j
        cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 0.0, "CRVAL2": 36.0}
        cards |= {"CRPIX1": origin.real, "CRPIX2": origin.imag}
        return cards | {"CD1_1": -turn.real, "CD1_2": turn.imag, "CD2_1": turn.imag, "CD2_2": turn.real}

    def frames(self, moves, seed=1, noise=NOISE, fwhms=None):
        """An HDU for each (shift, degrees)."""
        rng = np.random.default_rng(seed)
        lights = [
            self.light(*move, fwhm) for move, fwhm in zip(moves, fwhms or [3] * len(moves), strict=True)
        ]
        return [
            hdu(light + rng.normal(SKY, noise, light.shape), **self.wcs(*move))
            for light, move in zip(lights, moves, strict=True)
        ]


def hdu(pixels, dtype="f4", **cards):
    pixels = np.rint(pixels) if np.dtype(dtype).kind in "iu" else np.asarray(pixels)
    return fits.PrimaryHDU(pixels.astype(dtype), fits.Header(cards))


def saved(folder, hdus, stem="frame"):
    paths = [folder / f"{stem}{k}.fits" for k in range(len(hdus))]
    for path, frame in zip(paths, hdus, strict=True):
        frame.writeto(path)
    return paths
