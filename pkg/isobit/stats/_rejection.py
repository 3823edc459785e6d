"""Which values of a stack `combine` rejects, and the statistics of those that it keeps."""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._core import Array, Traced
from .._runtime.error_modes import unchecked_integers
from .._sorting.order_statistics import statistics
from ._clipping import DEFAULT_MAXITERS, Centre, Spread, clipping_rule
from ._student import search_limits

METHODS = {"mean": _core.IB_KEPT_MEAN, "median": _core.IB_KEPT_MEDIAN, "sum": _core.IB_KEPT_SUM}
_LARGEST_STEP = 16
_USUAL_SIGMA = 3.0


class Rejection(NamedTuple):
    """The checked arguments of `combine`. Pickles hold them as a plain tuple, in this order."""

    sigma_lower: float = math.inf
    sigma_upper: float = math.inf
    maxiters: int = 0  # nothing is rejected with 0
    cenfunc: Centre | None = None
    stdfunc: Spread | None = None

    @property
    def searches(self) -> bool:
        """Whether the rule is the forward search, and not astropy's."""
        return self.maxiters > 0 and self.cenfunc is None and self.stdfunc is None

    def for_error_of(self, method: str) -> "Rejection":
        """The rule for the values whose scatter gives the error. An outlier hardly moves a median."""
        return Rejection(_USUAL_SIGMA, _USUAL_SIGMA, 1) if method == "median" and not self.maxiters else self

    def _limits(self, frames: int) -> bytes:
        return _core.call_in_ieee_mode(search_limits, frames, self.sigma_lower, self.sigma_upper)

    def reach_of_a_step(self, frames: int) -> float:
        """How many steps a lone value may lie from the others in a forward search, if those are all equal."""
        kept = max(frames - 1, 2)
        limits = np.frombuffer(self._limits(kept + 1), np.float32).reshape(kept + 1, -1)[kept]
        limit = float(min(limits[_core.IB_FEW_BELOW], limits[_core.IB_FEW_ABOVE]))
        return 0.5 + math.sqrt(limit * (kept - 1) / kept / 12)

    def statistics(
        self, value: Traced, wanted: dict[int, Any], steps: Traced | None, **weighting: Any
    ) -> list[Array]:
        """Along the first axis, which the results keep. A forward search needs `steps`."""
        rule: dict[str, Any] = {}
        if self.maxiters:
            functions = self.cenfunc or "median", self.stdfunc or "std"
            rule = clipping_rule("combine", math.inf, *self[:3], *functions) | {"reapplies": True}
        if self.searches:
            rule |= {"limits": self._limits(value.trace.shape[0]), "steps": steps}
        return statistics(value, (0,), wanted, **weighting, **rule)


def checked_rejection(
    sigma: float | None,
    sigma_lower: float | None,
    sigma_upper: float | None,
    maxiters: int | None,
    cenfunc: Centre | None,
    stdfunc: Spread | None,
) -> Rejection:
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
        return Rejection(rule["sigma_lower"], rule["sigma_upper"], rule["rounds"], cenfunc, stdfunc)
    if maxiters is not DEFAULT_MAXITERS or cenfunc or stdfunc:
        argument = "cenfunc" if cenfunc else "stdfunc" if stdfunc else "maxiters"
        raise ValueError(f"combine: `{argument}` is for clipping, but nothing asks for that: add sigma=3")
    return Rejection()


def quantisation_steps(value: Traced, raw: Traced, scale: Traced | None) -> Traced:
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
