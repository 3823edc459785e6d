"""Seeded frames with cosmic rays at known pixels."""

import numpy as np
from scipy.special import erf


def star_light(shape, count, fwhm, seed=0, brightest=6.3):
    """Gaussian stars of 300 to 10**brightest electrons, summed over each pixel, and their peaks."""
    rng, light, cores = np.random.default_rng(seed), np.zeros(shape), np.zeros(shape, bool)
    reach, width = int(3 * fwhm) + 2, fwhm / 2.3548 * np.sqrt(2)
    for *centre, power in rng.uniform((0, 0, 2.5), (shape[0] - 1, shape[1] - 1, brightest), (count, 3)):
        box = tuple(
            slice(max(round(c) - reach, 0), min(round(c) + reach + 1, n))
            for c, n in zip(centre, shape, strict=True)
        )
        shares = (
            np.diff(erf((np.arange(s.start, s.stop + 1) - 0.5 - c) / width)) / 2
            for s, c in zip(box, centre, strict=True)
        )
        light[box] += 10**power * np.outer(*shares)
        cores[round(centre[0]), round(centre[1])] = True
    return light, cores


def ray_charge(shape, count, seed=0, least=150):
    """Single pixels, tracks up to 12 pixels long, and some that are two wide, of up to 100 times `least`."""
    rng, charge = np.random.default_rng(seed + 1), np.zeros(shape)
    for _ in range(count):
        start, angle = rng.uniform(0, shape), rng.uniform(0, 2 * np.pi)
        track = start + np.arange(rng.choice([1, 1, 2, 3, 6, 12]))[:, None] * [np.sin(angle), np.cos(angle)]
        if rng.random() < 0.2:
            track = np.r_[track, track + 1]
        y, x = track[((track >= 0) & (track < shape)).all(axis=1)].astype(int).T
        charge[y, x] = least * 100 ** rng.random() * rng.uniform(1, 1.5, len(y))
    return charge


def exposure(shape, stars, rays, fwhm=3.0, sky=200.0, seed=0, brightest=6.3):
    """A float32 frame that astroscrappy's defaults describe, with masks of its rays and its stars' cores."""
    rng = np.random.default_rng(seed + 2)
    light, cores = star_light(shape, stars, fwhm, seed, brightest)
    charge = ray_charge(shape, rays, seed)
    frame = np.minimum(rng.poisson(light + sky) + rng.normal(0, 6.5, shape) + charge, 70_000)
    return frame.astype(np.float32), charge > 0, cores
