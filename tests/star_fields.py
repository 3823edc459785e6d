"""Simulated pairs of frames with a known offset. Stars are drawn analytically, not shifted by a transform."""

import numpy as np
from scipy.special import erf


def render(shape, places, fluxes, fwhm):
    """Gaussian stars, integrated over each pixel."""
    scale = fwhm / (2 * np.sqrt(np.log(2)))
    y, x = (
        np.diff(erf((np.arange(n + 1) - 0.5 - places[:, [axis]]) / scale)) / 2 for axis, n in enumerate(shape)
    )
    return (y.T * fluxes) @ x


def pair(
    seed, side=256, fwhm=3.0, flux=5e3, reach=12, holes=0.01, hot=0.003, pattern=0, slope=0, block=False
):
    """A reference, a moved frame, and the (dy, dx) that brings the second onto the first.

    There is a star for each 1000 pixels, of at least `flux` photons, on a sky of 200 with photon noise. Hot
    pixels, most holes, the bias `pattern` and the sky's `slope` stay with the detector; cosmic rays do not.
    """
    rng, shape = np.random.default_rng(seed), (side, side)
    offset, count = rng.uniform(-reach, reach, 2), (side + 2 * reach) ** 2 // 1000
    places = rng.uniform(-reach, side + reach, (count, 2))
    fluxes = flux * np.minimum(1 + rng.pareto(1.2, count), 300)
    bias = (rng.random(shape) < hot) * 10 ** rng.uniform(2, 4.8, shape) + rng.normal(0, pattern, shape)
    bias[rng.random(shape) < holes] = np.nan
    if block:
        bias[side // 6 : side // 2, side // 3 : 2 * side // 3] = bias[:, -side // 5] = np.nan
    frames = []
    for moved in (places, places - offset):
        frame = rng.poisson(render(shape, moved, fluxes, fwhm) + 200 + slope * np.arange(side)) + bias
        frame[rng.random(shape) < hot / 10] += 2e4
        frame[rng.random(shape) < holes / 2] = np.nan
        frames.append(frame.astype(np.float32))
    return *frames, offset


SCENES = {
    "plain": {},
    "sharp stars": {"fwhm": 1.5},
    "broad stars": {"fwhm": 6, "flux": 2e4},
    "faint stars": {"flux": 1e3},
    "many holes": {"holes": 0.05},
    "a wide hole and a sloping sky": {"block": True, "slope": 5},
    "far apart": {"reach": 100},
    "within a pixel, many hot pixels": {"reach": 1, "hot": 0.015},
    "within two pixels, a fixed pattern": {"reach": 2, "pattern": 40},
}
