"""Binary images that are hard to label, and structures to label them with."""

import numpy as np


def symmetric_structure(rng, sides, density=0.3):
    structure = np.asarray(rng.random(sides) < density)
    return np.asarray(structure | np.flip(structure))


def serpentine(side):
    """One path, down a column and up the next but one."""
    image = np.zeros((side, side), bool)
    image[:, ::2] = image[-1, 1::4] = image[0, 3::4] = True
    return image


def comb(side):
    """Teeth that meet only in the last row."""
    image = np.zeros((side, side), bool)
    image[:, ::2] = image[-1] = True
    return image


def spiral(side):
    """Square rings, each of which is cut open and joined to the next."""
    y, x = np.indices((side, side))
    image = np.minimum(np.minimum(y, x), side - 1 - np.maximum(y, x)) % 2 == 0
    ring = np.arange(side // 2 - 1)
    image[ring + 1, ring] ^= True
    return image


def checkerboard(side):
    return np.indices((side, side)).sum(axis=0) % 2 == 0


WINDING = {pattern.__name__: pattern for pattern in (serpentine, comb, spiral, checkerboard)}
