"""Takes approximate roots to the true ones, and bounds their errors.

A small residual says little: (x - 1) ** 20 is under its rounding errors at 0.73. So the polynomial is
evaluated in pairs of doubles. Discs about the approximations, as many times their Weierstrass corrections as
the degree, then hold the roots: k discs that overlap hold k of them.
"""

import math

from .. import _ufuncs as u
from .._arrays.broadcasting import broadcast_arrays
from .._arrays.creation import arange, ones_like, zeros_like
from .._arrays.joining import concatenate, stack
from .._core import Array
from .._indexing.diagonals import eye
from ..linalg._contraction import vecdot
from ..linalg._stacks import LinAlgError, exponents, scaled

GOLDEN_ANGLE = 2.399963229728653

_NOISE_PER_DEGREE = math.ldexp(1, -103)
_UNDERFLOW = math.ldexp(1, -1070)
_NUDGE = math.ldexp(1, -26)
_SETTLED = math.ldexp(1, -50)
_NEGLIGIBLE = math.ldexp(1, -70)
_MOST_ERROR = 0.01
_MOST_STEPS = 100


def _sum_of_products(first: list[Array], second: list[Array]) -> Array:
    """Exact, and rounded once."""
    a, b = (stack(broadcast_arrays(*terms), axis=-1) for terms in (first, second))
    return vecdot(a.conj(), b)


def _times(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
    """The product of two numbers that each have a high and a low part."""
    high = a[0] * b[0]
    low = _sum_of_products([a[0], a[0], a[1], high], [b[0], b[1], b[0], -ones_like(b[0])])
    total = high + low
    return total, low - (total - high)


def _residuals(z: Array, c: Array, is_large: Array) -> tuple[Array, Array]:
    """The polynomial at `z` and a bound on its error, both divided by z ** degree where `is_large`."""
    z, is_large = z[:, None], is_large[:, None]
    inverse, one = 1 / z, ones_like(z)
    rest = inverse * _sum_of_products([one, -z], [one, inverse])
    factor = u.where(is_large, inverse, z), u.where(is_large, rest, 0)
    high, low = one, zeros_like(z)
    while (missing := len(c) - high.shape[1]) > 0:
        more = _times((high[:, :missing], low[:, :missing]), factor)
        high, low = concatenate([high, more[0]], axis=1), concatenate([low, more[1]], axis=1)
        factor = _times(factor, factor)
    c = u.where(is_large, c, c[::-1])
    value = vecdot(concatenate([c, c], axis=1).conj(), concatenate([high, low], axis=1))
    return value, vecdot(abs(c), len(z) * _NOISE_PER_DEGREE * abs(high) + _UNDERFLOW)


def _corrections(z: Array, c: Array, gaps: Array) -> tuple[Array, Array]:
    """Weierstrass's, and a bound on their errors. Logarithms keep the products in range."""
    is_large = abs(z) > 1
    value, noise = _residuals(z, c, is_large)
    scale = u.where(is_large, len(z) * u.log(z), 0) - u.log(c[0]) - u.log(gaps).sum(axis=1)
    return u.exp(u.log(value) + scale), u.exp(u.log(noise) + scale.real)


def _tidied(z: Array, radii: Array, is_real: bool) -> Array:
    """Roots that cannot be told apart become one, and those of a real polynomial exact conjugates."""
    is_near = abs(z[:, None] - z) <= 2 * (radii[:, None] + radii)
    z = u.where(is_near, z, 0).sum(axis=1) / is_near.sum(axis=1)
    if is_real:
        z = z / 2 + z[abs(z[:, None] - z.conj()).argmin(axis=1)].conj() / 2
    least = _NEGLIGIBLE * abs(z)
    for part in z.real, z.imag:
        part[...] = u.where(abs(part) < least, 0, part)
    return z


def polished(z: Array, c: Array) -> Array:
    """Börsch-Supan's iteration from `z`, for coefficients whose first and last are not 0."""
    degree, is_self = len(z), eye(len(z), dtype=bool, device=z.device)
    is_real, c = c.dtype.kind == "f", scaled(c, u.maximum(-exponents(c).max(), 0)).astype(complex)
    # The iteration can neither part two equal points nor leave the real axis.
    z = z * (1 + _NUDGE * u.exp(GOLDEN_ANGLE * 1j * arange(1, degree + 1, device=z.device)))
    for _ in range(_MOST_STEPS):
        gaps = u.where(is_self, 1, z[:, None] - z)
        steps, noise = _corrections(z, c, gaps)
        is_settled = abs(steps) <= u.maximum(noise, _SETTLED * abs(z))
        if is_settled.all().item():
            radii = degree * (abs(steps) + noise)
            if (radii < _MOST_ERROR * abs(z)).all().item():
                return _tidied(z - steps, radii, is_real)
            break
        z = u.where(is_settled, z, z - steps / (1 + u.where(is_self, 0, steps / gaps).sum(axis=1)))
    raise LinAlgError(
        "roots: some lie too close together to find within 1%, as when one is repeated 10 times. "
        "Divide out the factors that you know, with polydiv"
    )
