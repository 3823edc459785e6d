"""`polyfit`, in the polynomials that are orthonormal on the data's points.

They come from Arnoldi's process (Brubeck, Nakatsukasa and Trefethen, "Vandermonde with Arnoldi", 2021), which
takes only exact sums of products, and so gives the same bits on every device. Arrays here have a row for each
point or power, and a column for each fit, or one column that all fits share.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import host_integer, host_number, require_real
from .._arrays.creation import arange, zeros
from .._arrays.joining import concatenate, stack
from .._core import Array
from .._tracing.wide_integers import require_exact
from ._contraction import vecdot
from ._decompositions import svdvals
from ._norms import vector_norm
from ._stacks import exponents, or_zero, scaled

_LEAST_VOLUME = 2.0**-44  # rounding errors grow by its reciprocal, and must stay under a hundredth
_ROUNDING = 2.0**-53


class _Basis(NamedTuple):
    values: list[Array]  # of each polynomial at the points, times the weights
    coefficients: list[Array]  # of each, from the highest power of x down
    volume: Array  # the product of the shares of each new power that the lower ones did not explain


def _in_double(x: Array) -> Array:
    dtype = np.promote_types(x.dtype, np.float64)
    return require_exact(x, dtype, "polyfit").astype(dtype, copy=False)


def _near_one(x: Array) -> tuple[Array, Array]:
    """Scales each column by a power of two, so that no step underflows. Gives the exponents that undo it."""
    exponent = or_zero(exponents(abs(x).max(axis=0)))
    return scaled(x, -exponent), exponent


def _orthonormal_basis(x: Array, w: Array, degree: int) -> _Basis:
    """`x` is 0 where `w` is."""
    centre = vecdot(w * w, x, axis=0) / vecdot(w, w, axis=0)
    offset = u.where(w != 0, x - centre, 0)
    reach = abs(offset).max(axis=0)
    t, size = offset / reach, vector_norm(w, axis=0)
    none = zeros((degree + 1, w.shape[1]), x.dtype, device=x.device)
    values, coefficients = [w / size], [concatenate([none[1:], 1 / size[None]])]
    volume = size / size
    for _ in range(degree):
        new, last = t * values[-1], coefficients[-1]
        powers = (concatenate([last[1:], none[:1]]) - centre * last) / reach
        for value, coefficient in [*zip(values, coefficients, strict=True)] * 2:  # twice is enough
            share = vecdot(value, new, axis=0)
            new, powers = new - share * value, powers - share * coefficient
        size = vector_norm(new, axis=0)
        values.append(new / size)
        coefficients.append(powers / size)
        volume = volume * size
    return _Basis(values, coefficients, volume)


def _is_lost_in_rounding(result: Array, change: Array, y: Array, w: Array) -> Array:
    """For each fit, whether the last bits of `y` could move a term by 1% of the largest, or of `y`."""
    size = vector_norm(y, axis=0)
    error = _ROUNDING * size * abs(change).sum(axis=0).max(axis=0)
    return error > 0.01 * u.maximum(abs(result).max(axis=0), size / vector_norm(w, axis=0))


def _weights(w: Any, x: Array, y: Array) -> Array:
    if w is None:
        return zeros((len(x), 1), device=x.device) + 1
    weights = require_real(array_on(x.device, w, "polyfit", "w"), "polyfit", "w")
    if weights.shape not in (x.shape, y.shape):
        raise TypeError(f"polyfit: `w` has shape {weights.shape}, but must have that of x or of y")
    return _in_double(weights).reshape(len(x), weights.size // len(x))


def _singular_values(x: Array, w: Array, degree: int) -> Array:
    """Of NumPy's matrix: the weighted powers of x, each scaled to unit length."""
    powers = stack([w * x**k for k in range(degree, -1, -1)], axis=-1)
    return svdvals((powers / vector_norm(powers, axis=0)).transpose(1, 0, 2)).T


def polyfit(
    x: Array,
    y: Array,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Array | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The coefficients of the least-squares polynomial, from the highest power down, in double precision.

    `y` has a row for each `x`, and may have any other axes: a stack of frames gives a fit for each pixel. The
    weights `w` are 1 / sigma, with the shape of `x` or of `y`. A point of weight 0 is left out, even if it is
    NaN. Any other NaN makes its fit NaN. `cov` and `full` add NumPy's further results.

    Unlike in NumPy, points that do not determine the polynomial raise LinAlgError, or give NaN where each fit
    has weights of its own. An `rcond` above 2**-44 makes that test stricter. Coefficients that rounding
    errors would swamp raise it too, or are NaN if `y` has several fits.
    """
    x, y = as_arrays("polyfit", {"x": x, "y": y})
    if (degree := host_integer(deg, "polyfit", "deg")) < 0:
        raise ValueError(f"polyfit: `deg` must not be negative, but is {degree}")
    if x.ndim != 1 or not x.size or y.shape[:1] != x.shape:
        raise TypeError(f"polyfit: needs a vector x and a row of y for each, not {x.shape} and {y.shape}")
    if isinstance(cov, str) and cov != "unscaled":
        raise ValueError(f"polyfit: `cov` must be a bool or 'unscaled', not {cov!r}")
    least = max(_LEAST_VOLUME, 0 if rcond is None else host_number(rcond, "polyfit", "rcond"))
    undetermined = np.linalg.LinAlgError(
        f"polyfit: these {len(x)} points do not determine a polynomial of degree {degree}: lower the degree"
    )
    weights, shares_weights = _weights(w, x, y), w is None or np.ndim(w) == 1
    if degree >= len(x):
        raise undetermined
    fits = y.shape[1:]
    own_fits = (1,) * len(fits) if shares_weights else fits
    is_used = weights != 0
    weights, w_exponent = _near_one(weights)
    places, x_exponent = _near_one(u.where(is_used, _in_double(x)[:, None], 0))
    power_exponents = arange(degree, -1, -1, device=x.device)[:, None] * x_exponent
    basis = _orthonormal_basis(places, weights, degree)
    is_determined = basis.volume > least
    if shares_weights and not is_determined.item() and u.isfinite(places * weights).all().item():
        raise undetermined

    rest, y_exponent = _near_one(
        u.where(is_used, _in_double(y).reshape(len(x), math.prod(fits)) * weights, 0)
    )
    shares = [vecdot(value, rest, axis=0) for value in basis.values]
    change = u.where(is_determined, stack(basis.coefficients), math.nan)  # of basis
    result = vecdot(u.conjugate(change), stack(shares)[:, None], axis=0)
    is_lost = _is_lost_in_rounding(result, change, rest, weights)
    if not fits and is_lost.item():
        raise np.linalg.LinAlgError(
            f"polyfit: rounding errors would swamp the coefficients of degree {degree}: "
            "lower the degree, or subtract the middle of its range from x"
        )
    result = u.where(is_lost, math.nan, result)
    result = scaled(result, y_exponent - power_exponents).reshape(degree + 1, *fits)
    if not (full or cov):
        return result

    for share, value in zip(shares, basis.values, strict=True):
        rest = rest - share * value
    squares = u.where(is_determined, vecdot(rest, rest, axis=0).real, math.nan)
    if full:
        squares = scaled(squares, 2 * (y_exponent + w_exponent))
        residuals = squares.reshape(fits or 1) if len(x) > degree + 1 else squares[:0]
        singular = _singular_values(places, weights, degree).reshape(
            degree + 1, *(() if shares_weights else fits)
        )
        return result, residuals, degree + 1, singular, least
    covariance = vecdot(change[:, None], change[:, :, None], axis=0)
    pair_exponents = power_exponents[:, None] + power_exponents
    if cov == "unscaled":
        covariance = scaled(covariance, -2 * w_exponent - pair_exponents)
        return result, covariance.reshape(degree + 1, degree + 1, *own_fits)
    freedom = is_used.sum(axis=0) - (degree + 1)
    if shares_weights and freedom.item() <= 0:
        raise ValueError("polyfit: `cov=True` needs more points than coefficients: use cov='unscaled'")
    variance = u.where(freedom > 0, squares / freedom, math.nan)
    covariance = scaled(covariance * variance, 2 * y_exponent - pair_exponents)
    return result, covariance.reshape(degree + 1, degree + 1, *fits)
