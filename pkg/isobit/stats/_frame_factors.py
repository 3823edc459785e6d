"""The `weights`, `scales` and `offsets` of `combine`: their shapes, and the values that they may have."""

from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.nested_lists import bounded
from .._arguments.operands import host_number, is_foreign_gpu_array, require_real
from .._arrays.broadcasting import stretched
from .._arrays.conversion import asarray
from .._core import Array, Trace, Traced
from .._tracing.passes import anywhere
from .._tracing.wide_integers import is_wide
from ._sample import Sample

_ON_THE_DEVICE = {
    "weights": "finite and at least 0",
    "scales": "finite and at least 0 (negative scales must be a list of numbers)",
    "offsets": "finite",
}


def host_factors(given: Any, argument: str) -> np.ndarray[Any, Any]:
    numbers = require_real(asarray(given, device="cpu"), "combine", argument).get()
    if not np.isfinite(numbers).all() or (argument == "weights" and (numbers < 0).any()):
        also = " and at least 0" if argument == "weights" else ""
        raise ValueError(f"combine: `{argument}` must be finite{also}")
    if argument == "weights" and not numbers.any():
        raise ValueError("combine: `weights` must not all be 0")
    return numbers


def _from_host(given: Any, argument: str, stack: Array) -> Array:
    numbers = host_factors(given, argument)
    exact = argument == "offsets" and is_wide(numbers.dtype) and is_wide(stack.dtype)
    return asarray(numbers, None if exact else np.float64, device=stack.device)


def _shaped(array: Array, argument: str, stack: Array) -> Array:
    if array.shape == stack.shape[:1]:
        return array.reshape((-1, *[1] * (stack.ndim - 1)))
    if array.ndim not in (0, stack.ndim) or (stack.ndim == 1 and array.size != 1):
        raise ValueError(
            f"combine: `{argument}` must have one value for each of the {len(stack)} frames, or as many axes "
            f"as the stack, but has shape {array.shape}"
        )
    stretched(array, stack.shape, f"combine: `{argument}`")
    return array


def _checked(array: Array, argument: str, sample: Sample) -> Array:
    """A bad value is an error, unless its pixel is left out anyway. There it becomes NaN."""

    def is_bad() -> Traced:
        value = Trace("combine").value(array, argument, np.float64)
        return ~u.isfinite(value) if argument == "offsets" else ~(u.isfinite(value) & (value >= 0))

    if not anywhere(is_bad()):
        return array
    bad = is_bad()
    if anywhere(bad & u.isfinite(sample.value(bad.trace))):
        raise ValueError(
            f"combine: `{argument}` must be {_ON_THE_DEVICE[argument]} wherever a pixel counts. "
            "Mend them, or leave those pixels out with `mask`"
        )
    bad = is_bad()
    return bad.trace.evaluate(u.where(bad, np.nan, bad.trace.value(array, argument)))


def frame_factor(given: Any, argument: str, sample: Sample) -> Array | None:
    """One number for each frame, from anywhere, or a device array with the stack's number of axes.

    The result broadcasts to the stack.
    """
    stack = sample.data
    if given is None:
        return None
    if isinstance(given, list | tuple) and any(isinstance(item, Array) for item in given):
        given = [host_number(item, "combine", argument) for item in given]
    if (
        isinstance(given, Array | Traced)
        or is_foreign_gpu_array(given)
        or np.ndim(bounded(given, "combine")) > 1
    ):
        array = require_real(array_on(stack.device, given, "combine", argument), "combine", argument)
        return _checked(_shaped(array, argument, stack), argument, sample)
    return _shaped(_core.call_in_ieee_mode(_from_host, given, argument, stack), argument, stack)
