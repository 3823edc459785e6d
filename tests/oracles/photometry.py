"""photutils' backgrounds and apertures, under isobit's names."""

import numpy as np
from photutils.aperture import EllipticalAnnulus, EllipticalAperture
from photutils.background import Background2D


def background(data, box_size, **options):
    maps = Background2D(data, box_size, **options)
    return maps.background, maps.background_rms


def _sums(data, apertures, err):
    masks = [aperture.to_mask() for aperture in apertures]
    flux, area = np.array([(mask.multiply(data).sum(), mask.data.sum()) for mask in masks]).T
    return flux, err * np.sqrt(area)


def sum_circle(data, x, y, r, *, err):
    return _sums(data, [EllipticalAperture(centre, r, r) for centre in np.c_[x, y]], err)


def sum_ellipann(data, x, y, a, b, theta, rin, rout, *, err):
    each = zip(np.c_[x, y], a, b, theta, strict=True)
    return _sums(
        data, [EllipticalAnnulus(at, p * rin, p * rout, q * rout, theta=t) for at, p, q, t in each], err
    )
