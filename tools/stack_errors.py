"""Prints the table of docs/guide/stacking.md: a stack's `error` over the true scatter of its image.

The frames are seeded normal noise, so the true scatter is the image's standard deviation.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import isobit as ib
import numpy as np
from astropy.io import fits

COUNTS = 2, 3, 5, 10, 30
_PROJECTION = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CDELT1": -1e-4, "CDELT2": 1e-4}


def _ratio(errors: Any, values: Any) -> float:
    errors, values = np.asarray(errors, float), np.asarray(values, float)
    known = np.isfinite(errors)
    return float(np.sqrt(np.mean(errors[known] ** 2)) / values[known].std()) if known.any() else np.nan


def combined(count: int, pixels: int, noise: Any = None, weigh: Any = None, **options: Any) -> float:
    """`noise` and `weigh` are functions of numbers that rise from 1 to 2 over the frames."""
    ramp = np.linspace(1, 2, count)
    cube = np.random.default_rng(count).standard_normal((count, pixels), np.float32)
    cube *= (noise(ramp) if noise else ramp**0)[:, None]
    stack = ib.stats.combine(ib.asarray(cube), weights=weigh and weigh(ramp), **options)
    return _ratio(stack.error, stack.image)


def aligned(count: int, pixels: int, block: int = 1, error: str = "error", **options: Any) -> float:
    """Frames that are shifted and turned at random. With a `block`, of the sums of squares of that side."""
    rng, side = np.random.default_rng(count), int(pixels**0.5) // block * block
    frames = []
    for k in range(count):
        angle, (x, y) = k and rng.uniform(-0.02, 0.02), rng.uniform(-1, 1, 2) + side / 2 + (k and 16)
        cards = _PROJECTION | {"CRPIX1": x, "CRPIX2": y, "CROTA2": np.degrees(angle)}
        noise = rng.standard_normal((side + (k and 32),) * 2, np.float32)
        frames.append(fits.PrimaryHDU(noise, fits.Header(cards)))
    stack = ib.fits.combine(frames, align="wcs", progress=False, **options)
    sums = [ib.image.block_reduce(image, block) for image in (getattr(stack, error) ** 2, stack.image)]
    return _ratio(ib.sqrt(sums[0]), sums[1])


def calibrated(
    count: int, pixels: int, dither: float = 0, block: int = 1, seconds: float = 10, **options: Any
) -> float:
    """With 5 raw frames for each master, and lights that lie up to `dither` pixels from the first."""
    rng, side = np.random.default_rng(count), int(pixels**0.5) // block * block

    def frames(number: int, light: float, noise: float, seconds: float) -> Iterator[Any]:
        for k in range(number):
            x, y = k and dither * rng.uniform(-1, 1), k and dither * rng.uniform(-1, 1)
            cards = _PROJECTION | {"CRPIX1": x, "CRPIX2": y, "EXPTIME": seconds}
            counts = 100 + light + noise * rng.standard_normal((side, side), np.float32)
            yield fits.PrimaryHDU(counts, fits.Header(cards))

    masters = {"bias": frames(5, 0, 1, 0), "dark": frames(5, 0, 1, 10), "flat": frames(5, 1000, 10, 0)}
    options |= {"align": "wcs"} if dither else {}
    stack = ib.fits.combine(frames(count, 100, 1, seconds), progress=False, **masters, **options)
    inner = (slice(16, -16),) * 2
    error = stack.error if block == 1 else stack.error_for_sums
    sums = [ib.image.block_reduce(image[inner], block) for image in (error**2, stack.image)]
    return _ratio(ib.sqrt(sums[0]), sums[1])


def _same(ramp: Any) -> Any:
    return ramp


def _inverse_square(ramp: Any) -> Any:
    return ramp**-2


_for_sums = partial(aligned, block=16, error="error_for_sums")

CASES: dict[str, Callable[[int, int], float]] = {
    "Mean": combined,
    "Sum": partial(combined, method="sum"),
    "Median": partial(combined, method="median"),
    "Mean of frames whose noise runs from 1 to 2": partial(combined, noise=_same),
    "The same, with `inverse_variance` weights": partial(
        combined, noise=_same, weigh=_inverse_square, inverse_variance=True
    ),
    "The same, with weights that favour the noisy frames": partial(combined, noise=_same, weigh=_same),
    "Weighted sum": partial(combined, weigh=_same, method="sum"),
    "Mean, `sigma=3`": partial(combined, sigma=3),
    "Mean, `sigma=2`": partial(combined, sigma=2),
    "Median, `sigma=3`": partial(combined, method="median", sigma=3),
    "Weighted mean, `sigma=3`": partial(combined, weigh=_same, sigma=3),
    'Mean, `sigma=3, stdfunc="mad_std"`': partial(combined, sigma=3, stdfunc="mad_std"),
    'Aligned, `sigma=3, weights="noise"`': partial(aligned, sigma=3, weights="noise"),
    "Aligned, `sigma=3, order=1`": partial(aligned, sigma=3, order=1),
    "Aligned median": partial(aligned, method="median"),
    "Sums of 16 × 16 by `error_for_sums`, aligned": partial(_for_sums, sigma=3),
    "The same, `order=1`": partial(_for_sums, sigma=3, order=1),
    "The same, of the median": partial(_for_sums, method="median"),
    "Calibrated, with masters of 5 frames each": calibrated,
    "The same, as a weighted sum of exposures thrice the dark's": partial(
        calibrated, seconds=30, method="sum", weights="noise"
    ),
    "The same, dithered by up to 0.5 pixels": partial(calibrated, dither=0.5),
    "That with `order=1`": partial(calibrated, dither=0.5, order=1),
    "Calibrated, and dithered by up to 3 pixels": partial(calibrated, dither=3),
    "Sums of 10 × 10 of that, by `error_for_sums`": partial(calibrated, dither=3, block=10),
}
WRONG = {"Sums of 16 × 16 by `error`, which is too low, `order=1`": partial(aligned, block=16, order=1)}

if __name__ == "__main__":
    print("| Frames | " + " | ".join(map(str, COUNTS)) + " |\n" + "|---" * (len(COUNTS) + 1) + "|")
    for title, case in (CASES | WRONG).items():
        size = 1024**2 if "block" in getattr(case, "keywords", ()) else 320**2
        print(
            f"| {title} | " + " | ".join(f"{case(n, size):.2f}".replace("nan", "NaN") for n in COUNTS) + " |"
        )
