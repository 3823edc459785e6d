"""`combine`, which makes one image of a stack of frames."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import require_choice
from .._arrays.broadcasting import stretched
from .._core import Array, Trace, Traced
from .._runtime.error_modes import unchecked_integers
from .._sorting.order_statistics import statistics
from .._tracing.wide_integers import is_wide
from .._typing import Operand
from ._clipping import DEFAULT_MAXITERS, Centre, Spread, clipping_rule
from ._frame_factors import frame_factor
from ._sample import Sample, checked_sample
from ._student import search_limits


class Combined(NamedTuple):
    """What `combine` gives. Each has the shape of one frame."""

    image: Array
    count: Array  # type: ignore[assignment]
    scatter: Array


Combined.image.__doc__ = "The mean or median of the values kept, or their sum, rescaled for the others."
Combined.count.__doc__ = "The number of values kept, as int32."
Combined.scatter.__doc__ = "The std of the values kept, unweighted and with ddof 0."

_LARGEST_STEP = 16
_METHODS = {"mean": _core.IB_KEPT_MEAN, "median": _core.IB_KEPT_MEDIAN, "sum": _core.IB_KEPT_SUM}


def _combining_rule(
    sigma: float | None,
    sigma_lower: float | None,
    sigma_upper: float | None,
    maxiters: int | None,
    cenfunc: Centre | None,
    stdfunc: Spread | None,
) -> dict[str, Any]:
    rule = clipping_rule(
        "combine",
        np.inf if sigma is None else sigma,
        sigma_lower,
        sigma_upper,
        maxiters,
        "median" if cenfunc is None else cenfunc,
        "std" if stdfunc is None else stdfunc,
    )
    if any(given is not None for given in (sigma, sigma_lower, sigma_upper)):
        return rule | {"reapplies": True}
    if maxiters is not DEFAULT_MAXITERS or cenfunc or stdfunc:
        argument = "cenfunc" if cenfunc else "stdfunc" if stdfunc else "maxiters"
        raise ValueError(f"combine: `{argument}` is for clipping, but nothing asks for that: add sigma=3")
    return {"rounds": 0}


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


def _steps(value: Traced, raw: Traced, scale: Traced | None) -> Traced:
    """The spacing that each element may have been rounded to, times its scale. 0 if it is not a whole number.

    That spacing is its lowest set bit, since a 12-bit camera counts in sixteens. NaN gets the largest.
    """
    trace, whole = value.trace, raw
    with unchecked_integers():
        if raw.dtype.kind in "fb":
            width = max(raw.dtype.itemsize, 4)
            whole = trace.value(raw, "stack", f"i{width}")
        bits = trace.value(whole, "stack", np.int32) | _LARGEST_STEP
        step = trace.value(bits & -bits, "stack", value.dtype)
    step = u.where(raw == 0, 1, step)
    step = step if scale is None else step * abs(scale)
    return u.where(u.floor(raw) < raw, 0, step) if raw.dtype.kind == "f" else step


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

    Returns
    -------
    Combined
        The `image`, and the `count` and the `scatter` of the values kept.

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
    require_choice(name, method, "method", *_METHODS)
    if weights is not None and method == "median":
        raise ValueError(f"{name}: the median takes no `weights`")
    rule = _combining_rule(sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    searches = rule["rounds"] > 0 and cenfunc is None and stdfunc is None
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
    if searches:
        rule["limits"] = _core.call_in_ieee_mode(
            search_limits, len(stack), rule["sigma_lower"], rule["sigma_upper"]
        )
        steps = _steps(value, raw, scale)
        if any(x is not None for x in (mask, *given.values())):  # what these leave out has no say
            steps = u.where(u.isnan(value), np.nan, steps)
        rule["steps"] = steps
    dtype = sample.result_dtype
    wanted = {_METHODS[method]: dtype, _core.IB_KEPT_COUNT: np.dtype(np.int32), _core.IB_KEPT_STD: dtype}
    image, count, scatter = statistics(value, (0,), wanted, weights=weight, **rule)
    if recentres and sample.origin is not None:
        times: Operand = len(stack) if method == "sum" else 1
        if method == "sum" and weights is not None:
            times = stretched(weights, stack.shape, name).sum(0, np.float64)
        image = image + sample.origin * times
    return Combined(*sample.without_axes([image, count, scatter]))
