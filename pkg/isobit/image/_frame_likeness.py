"""Measures of what two prepared frames share, pixel by pixel, for `register`."""

import math
from typing import NamedTuple

from .. import _ufuncs as u
from .._arrays.creation import zeros_like
from .._arrays.joining import stack
from .._core import Array
from .._tracing.fusion import fuse
from ._frame_cleaning import boxes_of, neighbours
from ._shifting import shift

_BRIGHT = 0.4  # in a prepared frame, about five times the noise


def are_identical(a: Array, b: Array) -> bool:
    """Whether they are one frame, noise and all."""
    return bool((u.fmax.reduce(abs(a - b), None) <= 1e-3 * u.fmax.reduce(abs(a), None)).item())


def highest_beyond(image: Array, offset: complex) -> float:
    """The highest pixel in the part that a frame at this offset does not show, or 0."""
    is_beyond = u.isnan(shift(zeros_like(image), (round(offset.real), round(offset.imag))))
    return float(u.fmax.reduce(u.where(is_beyond, image, 0), None).item())


@fuse
def _shared_cubes(a: Array, b: Array) -> tuple[Array, Array]:
    cube = u.where(a * b > 0, a * b * (a + b), 0)
    return cube.sum(), abs(cube).sum()


def darkness(a: Array, b: Array) -> float:
    """Whether what both frames show in one place is bright (-1), as stars are, or a shadow (1)."""
    signed, size = stack(_shared_cubes(a, b)).tolist()
    return -signed / size if size else 0


@fuse
def _shared_wings(other: Array, pixel: Array, *around: Array) -> tuple[Array, Array]:
    up, down, left, right = around
    is_peak = (u.minimum(pixel, other) > _BRIGHT) & (pixel >= up) & (pixel >= down)
    is_peak = is_peak & (pixel >= left) & (pixel >= right)
    wing_height = (u.minimum(up, down) + u.minimum(left, right)) / 2
    return u.where(is_peak, pixel * wing_height, 0).sum(), u.where(is_peak, pixel * pixel, 0).sum()


def wing_height(a: Array, b: Array) -> float:
    """The height of the shared peaks' lower neighbours, relative to the peaks. Hot pixels have none."""
    low, high = stack(_shared_wings(b, a, *neighbours(a, -1, 1))).tolist()
    return low / high if high else 1


@fuse
def _hessian_sums(*pixels: Array) -> tuple[Array, Array]:
    nw, n, ne, w, centre, e, sw, s, se = pixels
    yy, xx, xy = n + s - 2 * centre, w + e - 2 * centre, (nw + se - ne - sw) / 4
    determinant = abs(yy * xx - xy * xy)
    has_data = ~u.isnan(determinant)
    return u.where(has_data, determinant, 0).sum(), u.where(has_data, u.square(yy + xx), 0).sum()


def roundness(image: Array) -> float:
    """The Hessian's determinant over its squared trace: 0.37 for stars, 0.29 for clouds, 0 for fringes."""
    determinant, square = stack(_hessian_sums(*boxes_of(image))).tolist()
    return determinant / square if square else 1


class Coherence(NamedTuple):
    """How well the gradients of two smooth images agree."""

    coefficient: float  # their normalised cross-correlation
    isotropy: float  # the ratio of the shared structure tensor's eigenvalues: 0 for a line or a straight edge


@fuse
def _gradient_products(*sides: Array) -> tuple[Array, ...]:
    steps = (after - before for before, after in zip(sides[::2], sides[1::2], strict=True))
    ay, ax, by, bx = (u.where(u.isnan(step), 0, step) for step in steps)
    return ay * by, ax * bx, (ay * bx + ax * by) / 2, ay * ay + ax * ax, by * by + bx * bx


def coherence(a: Array, b: Array, offset: complex) -> Coherence:
    def sums(one: Array, other: Array) -> Array:
        products = _gradient_products(*neighbours(one, -1, 1), *neighbours(other, -1, 1))
        return stack([product.sum() for product in products])

    moved = shift(b, (offset.real, offset.imag))
    (yy, xx, xy, _, _), (*_, in_a, in_b) = stack([sums(a, moved), sums(a, b)]).tolist()
    if yy + xx <= 0:
        return Coherence(0, 0)
    gap = math.hypot(yy - xx, 2 * xy)
    return Coherence((yy + xx) / math.sqrt(in_a * in_b), (yy + xx - gap) / (yy + xx + gap))
