"""Distributions of vectors, which lie along the last axis."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arrays.broadcasting import broadcast_to
from .._arrays.conversion import asarray
from .._arrays.creation import zeros
from .._arrays.joining import stack
from .._core import Array, Traced
from .._typing import Operand, Shape
from . import _draw_ranges
from ._draws import FINITE, NOT_NEGATIVE, PROBABILITY, Domain, Draw, Stream, cast, uploaded
from ._formulas import ITEMS, MOST_ITEMS
from ._mixtures import raised_gamma
from ._parts import Parts, checked


def _vector(stream: Stream, name: str, value: Any, argument: str, domain: Domain) -> tuple[Array, float]:
    """A parameter with an axis, from the device or the host, as float64; and its own dtype's epsilon."""
    value = uploaded(stream, name, value, argument)
    if not (value.ndim and value.shape[-1]):
        raise ValueError(
            f"{name}: {argument} needs a last axis that is not empty, but has shape {value.shape}"
        )
    values = checked(stream, name, value, argument, domain)
    assert isinstance(values, Array)
    return values, float(np.finfo(value.dtype if value.dtype.kind == "f" else float).eps)


def _computed(stream: Stream, name: str, formula: Callable[..., Traced], *operands: float | Array) -> Array:
    """One pass in float64, which `errstate` has no say in."""
    draw = Draw(stream, name)
    return draw.run(formula(*map(draw.real, operands)))


def dirichlet(stream: Stream, alpha: Any, size: Shape | None, dtype: np.dtype[Any]) -> Array:
    """Gammas over their sum. Their factors exp(-E / alpha) may all underflow, so only ratios are formed, and
    the exponents are held times the largest alpha, which keeps one of them finite."""
    name = "dirichlet"
    shapes, _ = _vector(stream, name, alpha, "alpha", NOT_NEGATIVE)
    largest, length = shapes.max(-1, keepdims=True), shapes.shape[-1]
    if not (largest > 0).all().item():
        raise ValueError("dirichlet: alpha must have a value above 0")
    parts = Parts(stream, name, size, largest[..., 0], length=length)
    draw = parts.part("exponential", length)
    shape, unit = draw.real(shapes), u.minimum(draw.real(largest), 1)
    losses = draw.run(u.where(shape < 1, draw.sample("exponential_f64") * (unit / abs(shape)), 0))
    draw = parts.part("gamma", length)
    excess = draw.real(losses) - draw.real(losses.min(-1, keepdims=True))
    top = draw.real(largest)
    gammas = draw.run(
        raised_gamma(draw, draw.real(shapes)) / u.maximum(top, 1) * u.exp(-excess / u.minimum(top, 1))
    )
    return _computed(
        stream, name, lambda x, total: cast(x / total, dtype), gammas, gammas.sum(-1, keepdims=True)
    )


def _shared_out(
    parts: Parts,
    counts: int | Array,
    weights: Array,
    first_share: Callable[[Draw, Traced, Traced, Traced], Traced],
    dtype: np.dtype[Any],
) -> Array:
    """Shares counts among k weights in log2(k) passes: between the two halves, then their halves, and so on.

    `first_share(draw, count, weight, other_weight)` draws how many go to the first of two.
    """
    *batch, length = weights.shape
    levels = [zeros((*batch, 1 << (length - 1).bit_length()), device=weights.device)]
    levels[0][..., :length] = weights
    while levels[-1].shape[-1] > 2:
        levels.append(levels[-1][..., ::2] + levels[-1][..., 1::2])
    shares = broadcast_to(asarray(counts, np.int64, device=weights.device), parts.shape)[..., None]
    for depth, level in enumerate(reversed(levels) if length > 1 else []):
        draw = parts.part(f"level {depth}", 2**depth)
        pair = draw.real(level[..., ::2]), draw.real(level[..., 1::2])
        first = draw.run(cast(first_share(draw, draw.trace.value(shares, "n"), *pair), np.int64))
        draw = parts.computation()
        second = draw.run(draw.trace.value(shares, "n") - draw.trace.value(first, "n"))
        shares = stack([first, second], -1).reshape(*parts.shape, 2 << depth)
    draw = parts.computation()
    most = counts if isinstance(counts, int) else math.inf
    return draw.run(
        draw.fitted(cast(draw.trace.value(shares[..., :length], "n"), np.uint64), dtype, lambda: most)
    )


def _binomial_share(draw: Draw, count: Traced, weight: Traced, other: Traced) -> Traced:
    """Draws the lighter side, whose chance would be lost in 1 - p."""
    lighter = u.minimum(weight, other)
    chance = u.where(lighter > 0, lighter / (weight + other), 0)
    drawn = cast(_draw_ranges.binomial(draw, count, chance), np.int64)
    return u.where(weight <= other, drawn, count - drawn)


def multinomial(stream: Stream, n: Operand, pvals: Any, size: Shape | None, dtype: np.dtype[Any]) -> Array:
    name = "multinomial"
    draw = Draw(stream, name)
    trials = _draw_ranges.trials(draw, n)
    counts = draw.run(trials) if isinstance(trials, Traced) else trials
    chances, epsilon = _vector(stream, name, pvals, "pvals", PROBABILITY)
    totals = chances.sum(-1)
    for total in (totals.min().item(), totals.max().item()) if totals.size else ():
        if abs(total - 1) > math.sqrt(epsilon):
            raise ValueError(f"multinomial: pvals must add up to 1, not {total}")
    parts = Parts(stream, name, size, counts, totals, length=chances.shape[-1])
    return _shared_out(parts, counts, chances, _binomial_share, dtype)


def multivariate_hypergeometric(
    stream: Stream, colors: Any, nsample: Operand, size: Shape | None, dtype: np.dtype[Any]
) -> Array:
    name = "multivariate_hypergeometric"
    items, _ = _vector(stream, name, colors, "colors", ITEMS)
    taken, totals = checked(stream, name, nsample, "nsample", ITEMS), items.sum(-1)
    if (totals > MOST_ITEMS).any().item():
        raise ValueError(f"{name}: colors must add up to less than 2**53")
    if (totals < taken).any().item():
        raise ValueError(f"{name}: nsample must be at most the sum of colors")
    return _shared_out(
        Parts(stream, name, size, taken, totals, length=items.shape[-1]),
        taken if isinstance(taken, Array) else int(taken),
        items,
        lambda draw, count, good, bad: draw.sample("hypergeometric", good, bad, cast(count, np.float64)),
        dtype,
    )


def _covariance_root(stream: Stream, cov: Array, tolerance: float) -> Array:
    """R with R.T @ R = cov, and as many rows as its rank, by Cholesky's method with diagonal pivoting.

    Unlike the decompositions of `linalg`, it takes a singular matrix and has the same bits on every device.
    Pivots are compared on the scale of the tolerance, so the noise left of a large variance comes last.
    """

    def computed(formula: Callable[..., Traced], *operands: float | Array) -> Array:
        return _computed(stream, "multivariate_normal", formula, *operands)

    def is_sound(step: Traced, share: Traced, variance: Traced, scale: Traced) -> Traced:
        """No row explains more than its pivot, unless both are noise, which the division has magnified."""
        return u.square(step / u.sqrt(scale)) * 0.25 <= share + abs(variance) / scale * slack

    rest, variances, rows, rounding = cov, cov.diagonal(), [], len(cov) * 2.0**-50
    slack = max(_core.call_in_ieee_mode(operator.truediv, tolerance, 4 * len(cov)), rounding)
    floors = computed(lambda variance: abs(variance) * rounding, variances)
    largest = abs(variances).max()
    scales = computed(lambda variance, top: abs(variance) + u.minimum(top, 1), variances, largest)
    for _ in range(len(cov)):
        left = rest.diagonal()
        shares = computed(lambda x, floor, scale: u.where(x > floor, x / scale, 0), left, floors, scales)
        place = shares.argmax().item()
        if not shares[place].any().item():
            break
        floors[place] = math.inf
        row = computed(lambda x, square: x / u.sqrt(square), rest[place], left[place])
        if computed(is_sound, row, shares[place], variances, scales).all().item():
            rows.append(row)
            rest = computed(lambda x, down, across: x - down * across, rest, row[:, None], row)

    def is_small(x: Traced, down: Traced, across: Traced, largest: Traced) -> Traced:
        return abs(x) <= tolerance * (u.sqrt(abs(down)) * u.sqrt(abs(across)) + u.minimum(largest, 1))

    if not computed(is_small, rest, variances[:, None], variances, largest).all().item():
        raise ValueError(
            f"multivariate_normal: cov must be symmetric and positive semidefinite, within {tolerance:g}"
        )
    return stack(rows) if rows else zeros((0, len(cov)), device=cov.device)


def multivariate_normal(
    stream: Stream, mean: Any, cov: Any, size: Shape | None, tol: float, dtype: np.dtype[Any]
) -> Array:
    name = "multivariate_normal"
    centre, _ = _vector(stream, name, mean, "mean", FINITE)
    matrix, epsilon = _vector(stream, name, cov, "cov", FINITE)
    if centre.ndim != 1 or matrix.shape != centre.shape * 2:
        raise ValueError(
            f"{name}: mean and cov must have shapes (k,) and (k, k), not {centre.shape} and {matrix.shape}"
        )
    tolerance = checked(stream, name, tol, "tol", NOT_NEGATIVE)
    if isinstance(tolerance, Array):
        raise TypeError(f"{name}: argument 'tol' must be a real scalar, not an array")
    root = _covariance_root(stream, matrix, max(tolerance, 4 * (math.isqrt(len(matrix)) + 1) * epsilon))
    draw = Draw(stream, name, (*Draw(stream, name, size).trace.shape, len(matrix)))
    normals = draw.run(draw.sample("normal_f64"))
    draw = Draw(stream, name)
    return draw.run(draw.fitted(draw.real(normals[..., : len(root)] @ root) + draw.real(centre), dtype))
