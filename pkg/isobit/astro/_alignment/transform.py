"""`find_transform`."""

import dataclasses
import math
from typing import Any

import numpy as np

from ... import _core
from ..._arguments.operands import host_number, require_choice
from ..._core import Array
from .fitting import Degenerate, Fit, Model, Pairs, fitted, hinted_shear, misfit, uncertainty
from .matching import Ambiguous, matched
from .points import Values, squared_length, total
from .stars import Stars, stars_of

_LEAST_RADIUS = 2.0  # in pixels: two stars that are nearer than this may be a pair


@dataclasses.dataclass(frozen=True, eq=False)
class Transform:
    """From `find_transform`. The reference's p = (y, x) is at `matrix @ p + offset` in the moving frame.

    Attributes
    ----------
    matrix : numpy.ndarray
        2 by 2, as `isobit.image.affine_transform` takes it.
    offset : numpy.ndarray
        Where the reference's pixel (0, 0) is in the moving frame.
    reference_stars, moving_stars : numpy.ndarray
        The (y, x) of the stars that were fitted, one pair in each row.
    residual : float
        The root mean square distance between the stars of those pairs, after the transform, in the moving
        frame's pixels.
    error : float
        An estimate of the transform's greatest error over the frame, in the same pixels. Noise exceeds it
        about once in a hundred fits.
    """

    matrix: Values
    offset: Values
    reference_stars: Values = dataclasses.field(repr=False)
    moving_stars: Values = dataclasses.field(repr=False)
    residual: float
    error: float


def _corners(box: Values) -> Values:
    return np.array([box[0, [0, 0, 1, 1]], box[1, [0, 1, 0, 1]]])


def _corners_of_smaller(reference: Stars, moving: Stars, pairs: Pairs, fit: Fit, weights: Values) -> Values:
    """The corners of the reference, or those of the moving frame in it, if that sees much less of the sky."""
    areas = [float(np.prod(stars.box[:, 1] - stars.box[:, 0])) for stars in (reference, moving)]
    if 2 * areas[1] > areas[0] * fit.scale * fit.scale:
        return _corners(reference.box)
    return fitted(pairs.targets, pairs.points, weights, fit.model).apply(_corners(moving.box))


def _transform(reference: Stars, moving: Stars, model: Model, tolerance: float) -> Transform:
    searched = max(model, Model.SIMILARITY)
    least = searched + 2
    for stars, name in (reference, "reference"), (moving, "moving"):
        if stars.size < least:
            raise ValueError(f"`{name}` has {stars.size} stars, and a match needs {least}")
    radius = max([_LEAST_RADIUS, *(stars.fwhm / 2 for stars in (reference, moving) if stars.fwhm > 0)])
    indices = matched(reference, moving, searched, radius)
    if indices is None:
        raise ValueError(
            f"no transform pairs more of the {reference.size} and {moving.size} stars than chance would: "
            "the frames do not show the same stars, or overlap too little"
        )
    i, j = indices
    points, targets = reference.points[:, i], moving.points[:, j]
    scale = fitted(points, targets, np.ones(i.size), searched).scale
    pairs = Pairs(points, targets, reference.variances[i] * scale * scale + moving.variances[j])
    fit, weights = pairs.robust_fit(model)
    corners, kept = _corners_of_smaller(reference, moving, pairs, fit, weights), weights > 0
    noise, bias = uncertainty(pairs, fit, weights, corners), misfit(pairs, fit, corners)
    if not bias:
        shear = hinted_shear(pairs, fit, weights, corners)
        noise = math.sqrt(noise * noise + shear * shear)
    error = noise + bias
    if not error <= tolerance:
        if bias <= noise:
            raise ValueError(
                f"the {kept.sum()} matched stars fix the transform only to {error:.2g} pixels: they are "
                "too few, too faint or too close together. Pass a `tolerance` above that to accept it"
            )
        freer = "" if model == Model.AFFINE else f'model="{Model(model + 1).name.lower()}", or '
        raise ValueError(
            f'model="{model.name.lower()}" does not fit: the stars leave it by up to {error:.2g} pixels. '
            f"Pass {freer}a `tolerance` above that"
        )
    squares = squared_length(targets - fit.apply(points))[kept]
    offset, residual = fit.apply(np.zeros((2, 1)))[:, 0], math.sqrt(total(squares) / squares.size)
    return Transform(fit.matrix, offset, points.T[kept], targets.T[kept], residual, error)


def transform_between(
    reference: Stars, moving: Stars, model: str = "similarity", tolerance: float = 0.1
) -> Transform:
    """`find_transform` for stars that are already found. The caller adds its name to a ValueError."""
    try:
        with np.errstate(all="ignore"):
            return _core.call_in_ieee_mode(_transform, reference, moving, Model[model.upper()], tolerance)
    except Degenerate:
        raise ValueError("the matched stars lie on one line") from None
    except Ambiguous:
        raise ValueError(
            "two different transforms match the stars, as with a regular pattern or a double exposure"
        ) from None


def find_transform(
    reference: Any, moving: Any, *, model: str = "similarity", tolerance: float = 0.1
) -> Transform:
    """Find the rotation, scale and shift between two frames, from their stars.

    The frames may differ in shape, seeing and depth, may overlap only in part, and one may be the other's
    mirror image. They need no calibration: the sky's gradient, hot pixels and cosmic rays are ignored.

    Parameters
    ----------
    reference, moving : Array
        Real images, in which NaN is a missing pixel. Either may instead be a list of stars, from the host or
        a device, with shape (n, 2) and rows (y, x). Put the brightest first: only 3000 are used.
    model : {"similarity", "affine", "shift"}, optional
        "affine" also allows a shear, and a scale for each axis. "shift" allows nothing else, and needs fewer
        stars for the same error.
    tolerance : float, optional
        The greatest error to accept anywhere in the frame, in pixels.

    Returns
    -------
    t : Transform
        `isobit.image.affine_transform(moving, t.matrix, t.offset, reference.shape)` lines up with the
        reference.

    Raises
    ------
    ValueError
        If the frames have too few stars or show different fields, if two transforms match, or if the error
        may exceed `tolerance`, because the stars are poor or the model does not fit them.

    Examples
    --------
    >>> stars = np.random.default_rng(1).uniform(10, 190, (30, 2))
    >>> y, x = np.indices((200, 200))
    >>> frame = ib.asarray(sum(np.exp(-((y - a) ** 2 + (x - b) ** 2) / 4) for a, b in stars))
    >>> t = ib.astro.find_transform(frame, frame[::-1, ::-1])  # a meridian flip
    >>> t.matrix.diagonal().round(3), t.offset.round(1)
    (array([-1., -1.]), array([199., 199.]))
    """
    require_choice("find_transform", model, "model", "shift", "similarity", "affine")
    tolerance = host_number(tolerance, "find_transform", "tolerance")
    if not tolerance > 0:
        raise ValueError(f"find_transform: `tolerance` must be positive, not {tolerance}")
    if isinstance(reference, Array) and isinstance(moving, Array) and moving.device != reference.device:
        raise TypeError(f"find_transform: argument 'moving' is on {moving.device}, not on {reference.device}")
    stars = stars_of(reference, "reference"), stars_of(moving, "moving")
    try:
        return transform_between(*stars, model, tolerance)
    except ValueError as error:
        raise ValueError(f"find_transform: {error}") from None
