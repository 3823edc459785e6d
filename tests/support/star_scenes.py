"""Two views of one seeded field of stars, with the transform between them. Positions are rows of (y, x)."""

from typing import NamedTuple

import numpy as np


class Truth(NamedTuple):
    matrix: np.ndarray
    offset: np.ndarray

    def apply(self, points):
        return points @ self.matrix.T + self.offset


def motion(shape, degrees=0.0, shift=(0, 0), scale=1.0, mirrored=False, shear=0.0, moving_shape=None):
    """Turns about the frames' centres."""
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = scale * np.array([[c, -s], [s, c]]) @ [[1, shear], [0, -1 if mirrored else 1]]
    centre, moving_centre = ((np.array(sides) - 1) / 2 for sides in (shape, moving_shape or shape))
    return Truth(matrix, moving_centre + shift - matrix @ centre)


def corner_error(found, truth, shape):
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (np.array(shape) - 1)
    return np.hypot(*(corners @ found.matrix.T + found.offset - truth.apply(corners)).T).max()


def field(rng, shape, count, cluster=0.0):
    """Positions and fluxes from 1 up, for `count` stars in a frame, and as densely around it."""
    side, centre = max(shape), np.array(shape) / 2
    points = centre + rng.uniform(-1.5 * side, 1.5 * side, (round(count * 9 * side**2 / np.prod(shape)), 2))
    members = centre + rng.standard_t(3, (round(count * cluster), 2)) * side / 25
    points = np.concatenate([points, members])
    return points, rng.pareto(0.9, len(points)) + 1


def star_list(rng, points, fluxes, shape, jitter=0.03, lost=0.1, false=0.1):
    """What a star finder would give, about the brightest first."""
    seen = (points >= 0).all(1) & (points < shape).all(1) & (rng.random(len(points)) >= lost)
    extra = rng.uniform(0, shape, (round(false * seen.sum()), 2))
    points = np.concatenate([points[seen] + rng.normal(0, jitter, (seen.sum(), 2)), extra])
    fluxes = np.concatenate([fluxes[seen], rng.pareto(0.9, len(extra)) + 1]) * rng.lognormal(
        0, 0.2, len(points)
    )
    return points[np.argsort(-fluxes)]


def exposure(rng, points, fluxes, shape, fwhm=3.0, faintest=1500.0, sky=300.0, full_well=60_000.0):
    """Moffat stars of index 3, sampled 2 by 2 in each pixel, with the noise of their counts."""
    image, reach = np.zeros(shape), int(5 * fwhm)
    alpha = fwhm / (2 * np.sqrt(2 ** (1 / 3) - 1))
    for (y, x), flux in zip(points, fluxes, strict=True):
        if -reach < y < shape[0] + reach and -reach < x < shape[1] + reach:
            rows, columns = (
                np.arange(max(round(at) - reach, 0), min(round(at) + reach + 1, n))
                for at, n in zip((y, x), shape, strict=True)
            )
            for dy, dx in (-0.25, -0.25), (-0.25, 0.25), (0.25, -0.25), (0.25, 0.25):
                squares = ((rows[:, None] + dy - y) ** 2 + (columns + dx - x) ** 2) / alpha**2
                image[np.ix_(rows, columns)] += faintest * flux / (2 * np.pi * alpha**2) / (1 + squares) ** 3
    image += sky
    return np.minimum(image + np.sqrt(image) * rng.standard_normal(shape), full_well).astype(np.float32)


def add_hot_pixels(frames, seed, count):
    """At the same places in every frame."""
    rng, shape = np.random.default_rng(seed), np.min([frame.shape for frame in frames], 0)
    places, heights = tuple(rng.integers(0, shape, (count, 2)).T), 10 ** rng.uniform(2, 4.7, count)
    for frame in frames:
        frame[places] += heights


def add_cosmic_rays(rng, frame, count):
    for start in rng.uniform(0, frame.shape, (count, 2)):
        angle, steps = rng.uniform(0, np.pi), np.arange(rng.integers(1, 12))[:, None]
        track = np.minimum(abs(start + steps * [np.cos(angle), np.sin(angle)]), np.array(frame.shape) - 1)
        frame[tuple(track.astype(int).T)] += 10 ** rng.uniform(2.5, 4) * rng.uniform(0.5, 1, len(track))
