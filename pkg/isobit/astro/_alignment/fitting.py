"""Robust least squares for a transform between pairs of points, with its error and a test of its model."""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .points import Values, cross, middle, squared_length, total

_MEDIAN_SQUARE = 1.386  # of the length of a vector with two standard normal parts: 2 ln 2
_OUTLIER_SQUARE = 14.0  # the same, exceeded once in a thousand
_ERROR_SQUARE = 9.0  # the same, exceeded once in a hundred
_HINT_SQUARE = 3.2  # the same, exceeded once in five
_LEAST_VARIANCE = 1e-16
_ROUNDS = 4
_PAIRS_PER_TERM = 2.5  # that a polynomial needs


class Model(enum.IntEnum):
    """Each value is the number of pairs that fix such a transform."""

    SHIFT = 1
    SIMILARITY = 2
    AFFINE = 3


class Degenerate(ArithmeticError):
    """The points are too few, or too nearly on one line, to fix a transform."""


class Fit(NamedTuple):
    """The transform that takes `pivot` to `image`, where both are weighted means."""

    matrix: Values
    pivot: Values
    image: Values
    weight: float  # of all pairs
    precision: Values  # the inverse of the points' weighted second moments
    model: Model

    @property
    def scale(self) -> float:
        return math.sqrt(abs(cross(self.matrix[0], self.matrix[1])))

    def apply(self, points: Values) -> Values:
        moved: Values = _times(self.matrix, points - self.pivot) + self.image
        return moved

    def variance(self, points: Values) -> Values:
        """Of each coordinate of `apply(points)`, if the weights were inverse variances."""
        arms = points - self.pivot
        variance: Values = 1 / self.weight + total((arms * _times(self.precision, arms)).T)
        return variance


def _times(matrix: Values, points: Values) -> Values:
    product: Values = matrix[:, :1] * points[0] + matrix[:, 1:] * points[1]
    return product


def fitted(points: Values, targets: Values, weights: Values, model: Model) -> Fit:
    """Weighted least squares. A similarity is mirrored if that fits better (Umeyama 1991)."""
    if np.count_nonzero(weights) < 3:
        raise Degenerate
    weight, both = float(total(weights)), np.concatenate([points, targets])
    means = total(both * weights)[:, None] / weight
    arms = both - means
    moments = total(arms[:, None] * (arms[:2] * weights))
    (yy, yx), (_, xx), (a, b), (c, d) = moments.tolist()
    determinant, spread = yy * xx - yx * yx, yy + xx
    if not determinant > 1e-9 * spread * spread:
        raise Degenerate
    if model == Model.SHIFT:
        precision, matrix = np.zeros((2, 2)), np.eye(2)
    elif model == Model.AFFINE:
        precision = np.array([[xx, -yx], [-yx, yy]]) / determinant
        matrix = _times(moments[2:], precision)
    else:
        precision, sign = np.eye(2) / spread, math.copysign(1, a * d - b * c)
        cosine, sine = (a + sign * d) / spread, (b - sign * c) / spread
        matrix = np.array([[cosine, sine], [-sign * sine, sign * cosine]])
    fit = Fit(matrix, means[:2], means[2:], weight, precision, model)
    if not 1e-3 < fit.scale < 1e3:
        raise Degenerate
    return fit


class Pairs(NamedTuple):
    """Matched stars, with the variance of each coordinate of their difference, or 0 if that is not known."""

    points: Values
    targets: Values
    variances: Values

    @property
    def prior(self) -> int:
        """The degrees of freedom that the stars' own errors are worth."""
        return 6 if self.variances.any() else 0

    def weights(self, solve: Callable[[Values], tuple[Values, Values]], terms: int) -> Values:
        """Iteratively reweighted least squares: `solve` takes weights to residuals and the fit's variances.

        All pairs share one more variance, which brings their median residual to what it should be. Outliers
        get the weight 0. Few pairs tell that median poorly, so they must be farther out.
        """
        weights: Values = 1 / (self.variances + middle(self.variances) + _LEAST_VARIANCE)
        limit = _OUTLIER_SQUARE * (1 + 20 / max(weights.size - terms, 1))
        for _ in range(_ROUNDS):
            residuals, variances = solve(weights)
            squares = squared_length(residuals) / np.maximum(1 - weights * variances, 0.01)
            shared = max(middle(squares / _MEDIAN_SQUARE - self.variances), _LEAST_VARIANCE)
            weights = (squares < limit * (self.variances + shared)) / (self.variances + shared)
        return weights

    def robust_fit(self, model: Model) -> tuple[Fit, Values]:
        """The transform, and the weights of the pairs in it."""

        def solve(weights: Values) -> tuple[Values, Values]:
            fit = fitted(self.points, self.targets, weights, model)
            return self.targets - fit.apply(self.points), fit.variance(self.points)

        weights = self.weights(solve, model)
        return fitted(self.points, self.targets, weights, model), weights


def _student_square(square: float, freedom: int) -> float:
    """Widens a squared length for a variance that was itself estimated: n (exp(square / n) - 1)."""
    widened, term = 0.0, float(freedom)
    for k in range(1, 20):
        term *= square / (freedom * k)
        widened += term
    return widened


def uncertainty(pairs: Pairs, fit: Fit, weights: Values, places: Values) -> float:
    """The distance by which noise moves the worst of these places once in a hundred fits.

    The variance is the greater of the usual one and White's sandwich estimate, which distrusts the weights.
    """
    freedom = 2 * (int(np.count_nonzero(weights)) - fit.model)
    if freedom <= 0:
        return math.inf
    squares = squared_length(pairs.targets - fit.apply(pairs.points))
    prior = pairs.prior
    usual = fit.variance(places) * (total(weights * squares) + prior) / (freedom + prior)
    arms, reaches = pairs.points - fit.pivot, _times(fit.precision, places - fit.pivot)[:, :, None]
    along = 1 / fit.weight + reaches[0] * arms[0] + reaches[1] * arms[1]
    across = 0 if fit.model == Model.AFFINE else cross(reaches, arms)
    squares /= np.maximum(1 - weights * fit.variance(pairs.points), 0.01)
    sandwich = total((along * along + across * across) * (weights * weights * squares / 2))
    return math.sqrt(max(usual.max(), sandwich.max()) * _student_square(_ERROR_SQUARE, freedom + prior))


def _monomials(points: Values, degree: int) -> Values:
    """Of coordinates that are scaled to run from -1 to 1, in order of degree."""
    low, high = points.min(1, keepdims=True), points.max(1, keepdims=True)
    y, x = (2 * points - low - high) / (high - low)
    rows = [[np.ones_like(y)]]
    for _ in range(degree):
        rows.append([rows[-1][0] * y, *(term * x for term in rows[-1])])
    return np.array([term for row in rows for term in row])


def _regressed(terms: Values, values: Values, weights: Values) -> tuple[Values, Values]:
    """What least squares leaves of the rows of `values`, and the fit's variances (modified Gram-Schmidt)."""
    rows, variances = np.concatenate([terms, values]), np.zeros(weights.size)
    least = 1e-12 * total(weights)
    for k in range(len(terms)):
        products = total(rows[k:] * (rows[k] * weights))
        if products[0] > least:
            variances += rows[k] * rows[k] / products[0]
            rows[k + 1 :] -= products[1:, None] / products[0] * rows[k]
    return rows[len(terms) :], variances


def _gap(one: Fit, other: Fit, places: Values) -> float:
    return math.sqrt(squared_length(one.apply(places) - other.apply(places)).max())


def hinted_shear(pairs: Pairs, fit: Fit, weights: Values, corners: Values) -> float:
    """How far a shear would move the corners of a similarity, if the stars so much as hint at one; or 0.

    Where the frames overlap, few stars cannot prove a shear that is already too much for the corners.
    """
    freedom = 2 * (int(np.count_nonzero(weights)) - Model.AFFINE)
    if fit.model != Model.SIMILARITY or freedom <= 0:
        return 0.0
    affine = fitted(pairs.points, pairs.targets, weights, Model.AFFINE)
    places = affine.apply(pairs.points)
    gain, left = (
        total(weights * squared_length(places - p)) for p in (fit.apply(pairs.points), pairs.targets)
    )
    by_chance = _HINT_SQUARE * (left + pairs.prior) / (freedom + pairs.prior)
    return _gap(affine, fit, corners) if gain > by_chance else 0.0


def misfit(pairs: Pairs, fit: Fit, corners: Values) -> float:
    """How far the stars are from the model, where a polynomial fits them better than chance allows; or 0.

    That is an F test of each degree up to 3. A linear one is judged at the corners, and others at the stars.
    """
    count, worst = pairs.variances.size, 0.0
    degrees = [d for d in (1, 2, 3) if fit.model < (d + 1) * (d + 2) // 2 <= count / _PAIRS_PER_TERM]
    if not degrees:
        return worst
    terms = _monomials(pairs.points, degrees[-1])
    weights = pairs.weights(lambda trial: _regressed(terms, pairs.targets, trial), len(terms))
    fit, kept = fitted(pairs.points, pairs.targets, weights, fit.model), weights > 0
    residuals = pairs.targets - fit.apply(pairs.points)
    for degree in degrees:
        size = (degree + 1) * (degree + 2) // 2
        left, _ = _regressed(terms[:size], residuals, weights)
        extra, freedom = 2 * (size - fit.model), max(2 * (int(kept.sum()) - size), 1)
        departures = squared_length(residuals - left)
        gain, noise = total(weights * departures), total(weights * squared_length(left)) / freedom
        by_chance = _student_square(extra + 4.5 * math.sqrt(2 * extra), freedom)  # about once in a thousand
        if gain > by_chance * noise:
            if degree == 1:
                departure = _gap(fitted(pairs.points, pairs.targets, weights, Model.AFFINE), fit, corners)
            else:
                departure = math.sqrt(departures[kept].max())
            worst = max(worst, departure)
    return worst
