"""Simulated pairs of frames with a known offset. Stars are drawn analytically, not shifted by a transform."""

import numpy as np
from scipy import ndimage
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


def _flaws(rng, shape, names):
    """The gain and the bias of each pixel of a detector."""
    side, (y, x), gain, bias = shape[0], np.indices(shape), np.ones(shape), np.zeros(shape)
    if "dust" in names:
        for cy, cx in rng.uniform(0, side, (6, 2)):
            radius, depth = rng.uniform(4, 12), rng.uniform(0.03, 0.12)
            ring = abs(np.hypot(y - cy, x - cx) - radius * rng.choice([0, 1])) < radius / 3 + 1
            gain *= 1 - depth * ndimage.gaussian_filter(1.0 * ring, rng.uniform(0.3, 1.5))
    if "vignetting" in names:
        gain *= 1 - 1.2 * ((y / side - 0.5) ** 2 + (x / side - 0.5) ** 2)
    if "fringes" in names:
        gain *= 1 + 0.02 * np.sin(0.3 * x + 250 * ndimage.gaussian_filter(rng.normal(size=shape), 12))
    if "Bayer" in names:
        gain *= np.array([[0.45, 1], [1, 0.65]])[y % 2, x % 2]
    if "gains" in names:
        gain *= rng.normal(1, 0.02, shape)
    if "hot pixels" in names:
        bias += (rng.random(shape) < 0.01) * 10 ** rng.uniform(1.5, 4.8, shape)
    if "columns" in names:
        for start, column, width in rng.integers([-side, 0, 1], [side, side, 4], (5, 3)):
            bias[max(start, 0) :, column : column + width] += rng.choice([-1, 1]) * 10 ** rng.uniform(
                1.5, 3.5
            )
    if "mask" in names:
        blank = rng.choice([0, np.nan])
        for top, left, height, width in rng.integers(
            [0, 0, 3, 3], [side, side, side // 4, side // 4], (6, 4)
        ):
            gain[top : top + height, left : left + width] = blank
    return gain, bias


def night(
    seed,
    side=128,
    stars=25,
    flux=3e3,
    fwhm=(3, 3),
    sky=(200, 200),
    clarity=(1, 1),
    distance=(0, 12),
    angle=0,
    scale=1,
    nebula=0,
    cluster=False,
    flaws=(),
    unrelated=False,
    turn=None,
):
    """As `pair`, for scenes that `register` may have to refuse. Pairs of values are for the two frames.

    A frame shows about `stars` stars, and a `nebula` of that RMS. The second is moved by a `distance` in this
    range, turned by `angle` degrees and scaled about its centre, and last passed through `turn`.
    """
    rng, shape, centre = np.random.default_rng(seed), (side, side), (side - 1) / 2 * (1 + 1j)
    offset = rng.uniform(*distance) * np.exp(2j * np.pi * rng.random())

    def field():
        places = rng.uniform(-1.5 * side, 1.5 * side, (9 * stars, 2))
        if stars < 10:  # exactly this many in the frame, and none at its edge
            places = rng.uniform(-0.3 * side, 0.3 * side, (stars, 2))
        if cluster:
            places = rng.normal(0, side / 8, (stars, 2))
        clouds = ndimage.gaussian_filter(rng.normal(size=(2 * side, 2 * side)), 3) if nebula else None
        return places @ [1, 1j], flux * np.minimum(1 + rng.pareto(1.2, len(places)), 300), clouds

    first = field()
    gain, bias = _flaws(rng, shape, flaws)
    views = (first, 0, 1), (field() if unrelated else first, offset, scale * np.exp(1j * np.radians(angle)))
    frames = []
    for k, ((places, fluxes, clouds), move, twist) in enumerate(views):
        places = (places - move) * twist + centre
        light = render(shape, np.stack([places.real, places.imag], 1), fluxes, fwhm[k])
        if nebula:
            seen = (np.arange(side)[:, None] + 1j * np.arange(side) - centre) / twist + move + side * (1 + 1j)
            light += (
                nebula
                * np.exp(ndimage.map_coordinates(clouds / clouds.std(), [seen.real, seen.imag]) / 2)
                * 2
            )
        light = turn(light) if turn and k else light
        mean = (clarity[k] * light + sky[k]) * gain
        frames.append((rng.poisson(np.nan_to_num(mean)) + bias + 0 * mean).astype(np.float32))
    return *frames, np.array([offset.real, offset.imag])


BRIGHT_SKY = {"sky": (2e4, 2e4), "flux": 2e4}
PATTERNS = ("dust", "hot pixels", "columns", "vignetting", "Bayer", "gains", "mask")
UNCALIBRATED = ("dust", "hot pixels", "vignetting")

# `register` must find the offset.
GOOD = {
    "one star": {"stars": 1},
    "three stars": {"stars": 3},
    "crowded": {"stars": 1000},
    "a cluster": {"stars": 300, "cluster": True},
    "faint stars": {"flux": 250},
    "a nebula without stars": {"stars": 0, "nebula": 40},
    "other seeing": {"fwhm": (2, 5)},
    "other sky, thin cloud": {"sky": (200, 2000), "clarity": (1, 0.4)},
    "no offset": {"distance": (0, 0)},
    "no offset, a nebula": {"distance": (0, 0), "stars": 0, "nebula": 40},
    "under a pixel": {"distance": (0, 1)},
    "32 pixels a side": {"side": 32, "stars": 5, "distance": (0, 4)},
    "16 pixels a side": {"side": 16, "stars": 1, "distance": (0, 2)},
}
# It must find the offset or refuse.
HARD = {
    "beyond half the frame": {"stars": 60, "distance": (70, 110)},
    **{name: {"flaws": [name], **BRIGHT_SKY} for name in PATTERNS},
    "dust, within 3 pixels": {"flaws": ["dust"], "distance": (0, 3), **BRIGHT_SKY},
    "fringes": {"flaws": ["fringes"], **BRIGHT_SKY},
    "no offset, a mask": {"flaws": ["mask"], "distance": (0, 0), **BRIGHT_SKY},
    "no offset, dust and vignetting": {"flaws": UNCALIBRATED, "distance": (0, 0), **BRIGHT_SKY},
    "all patterns": {"flaws": PATTERNS, **BRIGHT_SKY},
}
# It must refuse.
BAD = {
    "clouded": {"clarity": (1, 0)},
    **{f"both clouded, {name}": {"clarity": (0, 0), "flaws": [name], **BRIGHT_SKY} for name in PATTERNS},
    "both clouded, fringes": {"clarity": (0, 0), "flaws": ["fringes"], **BRIGHT_SKY},
    "both clouded, dust and vignetting": {"clarity": (0, 0), "flaws": UNCALIBRATED},
    "clouded, fringes": {"clarity": (1, 0), "flaws": ["fringes"], **BRIGHT_SKY},
    "clouded, all patterns": {"clarity": (1, 0), "flaws": PATTERNS, **BRIGHT_SKY},
    "unrelated": {"unrelated": True},
    "unrelated, three stars": {"unrelated": True, "stars": 3},
    "unrelated clusters": {"unrelated": True, "stars": 300, "cluster": True},
    "unrelated nebulae": {"unrelated": True, "stars": 0, "nebula": 40},
    "unrelated, all patterns": {"unrelated": True, "flaws": PATTERNS, **BRIGHT_SKY},
    "mirrored": {"turn": np.fliplr},
    "turned by 180°": {"turn": np.flip},
    "turned by 180°, three stars": {"turn": np.flip, "stars": 3},
    "turned by 90°, a cluster": {"turn": np.rot90, "stars": 300, "cluster": True},
    "turned by 0.5°": {"angle": 0.5},
    "turned by 2°": {"angle": 2},
    "turned by 10°": {"angle": 10},
    "turned by 3°, a nebula": {"angle": 3, "stars": 0, "nebula": 40},
    "scaled by 2%": {"scale": 1.02},
}
