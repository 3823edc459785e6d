"""`combine`, which makes one image of a stack of frames."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import require_choice
from .._arrays.broadcasting import stretched
from .._core import Array, Trace
from .._tracing.wide_integers import is_wide
from .._typing import Operand
from ._clipping import DEFAULT_MAXITERS, Centre, Spread
from ._combined import Combined, assembled
from ._frame_factors import frame_factor
from ._rejection import METHODS, checked_rejection, quantisation_steps
from ._sample import Sample, checked_sample
from ._standard_error import error_from_scatter


def require_method(method: str, weights: object, inverse_variance: bool) -> None:
    require_choice("combine", method, "method", *METHODS)
    if weights is not None and method == "median":
        raise ValueError("combine: the median takes no `weights`")
    if inverse_variance and weights is None:
        raise ValueError("combine: `inverse_variance` describes `weights`, but there are none")


def wanted_statistics(method: str, dtype: np.dtype[Any], is_weighted: bool) -> dict[int, Any]:
    """In the order that `assembled` takes."""
    wanted = {METHODS[method]: dtype, _core.IB_KEPT_COUNT: np.dtype(np.int32), _core.IB_KEPT_STD: dtype}
    return wanted | ({_core.IB_KEPT_ERROR: dtype} if is_weighted else {})


def _refuse_to_round(sample: Sample, offsets: Array | None) -> None:
    """Frames with scales or offsets have no common origin, so their integers must end up within float64."""

    def is_large(origin: Array | None) -> bool:
        median = sample._replace(origin=origin).near_zero().origin
        return median is not None and bool(median.any().item())

    if is_wide(sample.data.dtype) and is_large(None) and (offsets is None or is_large(offsets)):
        raise ValueError(
            "combine: `scales` and `offsets` apply in float64, which would round integers beyond 2**52. "
            "Pass `offsets` near their values, or convert the stack with astype"
        )


def combine(
    stack: Array,
    method: Literal["mean", "median", "sum"] = "mean",
    sigma: float | None = None,
    weights: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    mask: Operand | None = None,
    *,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = DEFAULT_MAXITERS,
    cenfunc: Centre | None = None,
    stdfunc: Spread | None = None,
    inverse_variance: bool = False,
) -> Combined:
    """Combine the frames along the first axis into one image, with no copy of the stack.

    Each frame counts as (frame - offset) × scale. What is masked, is not finite or has a weight of 0 is left
    out, and with a sigma so are outliers.

    Parameters
    ----------
    stack : Array
        1 to 16,384 frames of any real dtype.
    method : {"mean", "median", "sum"}
        A sum is rescaled for the values that are left out.
    sigma : float, optional
        Reject a value that is as unlikely, beside the other frames, as one this many standard deviations
        out. The test is Student's t, so it works from 3 frames on.
    weights, scales, offsets : sequence of float or Array, optional
        One number for each frame, or a device array with the stack's number of axes. Weights apply to the
        mean or the sum.
    mask : Array, optional
        True means left out. It broadcasts to the stack.
    sigma_lower, sigma_upper : float, optional
        In place of `sigma`, on one side.
    maxiters : int or None
        The most rounds of astropy's rule. The default rule is done in one.
    cenfunc : {"median", "mean"}, optional
        Naming it or `stdfunc` chooses astropy's rule, which is that of `sigma_clip(axis=0)`.
    stdfunc : {"std", "mad_std"}, optional
        The unit of `sigma` in that rule.
    inverse_variance : bool, optional
        Whether `weights` are proportional to the inverse variances of the scaled frames. That steadies the
        result's `error`, and makes it known where one frame has over half the weight.

    Returns
    -------
    Combined
        The `image`, and the `count` and the `scatter` of the values kept. Its `error` is the
        standard error of the image.

    Examples
    --------
    >>> frames = ib.asarray([[100], [102], [98], [104], [60000]], dtype=ib.uint16)
    >>> image, count, scatter = ib.stats.combine(frames, sigma=3)
    >>> image.tolist(), count.tolist()
    ([101.0], [4])
    """
    name = "combine"
    sample = checked_sample(name, stack, 0, mask, "stack")
    stack = sample.data
    if stack.ndim == 0 or not 1 <= len(stack) <= _core.IB_MAX_SORTED_LINE:
        raise ValueError(
            f"{name}: the first axis must have 1 to {_core.IB_MAX_SORTED_LINE} frames, "
            f"but the shape is {stack.shape}"
        )
    require_method(method, weights, inverse_variance)
    rejection = checked_rejection(sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    given = {"weights": weights, "scales": scales, "offsets": offsets}
    weights, scales, offsets = (frame_factor(value, argument, sample) for argument, value in given.items())
    recentres = scales is None and offsets is None
    if not recentres:
        _refuse_to_round(sample, offsets)
    sample = sample.near_zero() if recentres else sample._replace(origin=offsets)

    trace = Trace(name)
    raw = trace.value(stack, "stack")
    value = sample.prepared(raw)
    weight, scale = (None if x is None else trace.value(x, "factor", np.float64) for x in (weights, scales))
    if scale is not None:
        value = value * scale
    if weight is not None:
        value = u.where(weight == 0, np.nan, value)
    steps = None
    if rejection.searches:
        steps = quantisation_steps(value, raw, scale)
        if any(x is not None for x in (mask, *given.values())):  # what these leave out has no say
            steps = u.where(u.isnan(value), np.nan, steps)
    wanted = wanted_statistics(method, sample.result_dtype, weight is not None)
    image, *others = rejection.statistics(
        value, wanted, steps, weights=weight, inverse_variance=inverse_variance
    )
    if recentres and sample.origin is not None:
        times: Operand = len(stack) if method == "sum" else 1
        if method == "sum" and weights is not None:
            times = stretched(weights, stack.shape, name).sum(0, np.float64)
        image = image + sample.origin * times
    arrays = list(sample.without_axes([image, *others]))
    if (for_error := rejection.for_error_of(method)) != rejection:
        _, kept, scatter = combine(
            stack, method, for_error.sigma_upper, None, given["scales"], given["offsets"], mask
        )
        arrays.append(error_from_scatter(kept, scatter, method, len(stack)))
    return assembled(arrays, method, len(stack), rejection)
