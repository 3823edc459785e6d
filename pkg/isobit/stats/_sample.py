"""The data of a statistic: its lines, and the values that are left out of them."""

from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import as_array, deliver, require_real
from .._arrays.broadcasting import stretched
from .._arrays.creation import full
from .._core import Array, Trace, Traced
from .._reductions.reductions import parse_axes
from .._sorting.order_statistics import kept_shape, working_dtype
from .._statistics.quantiles import median_of
from .._tracing.wide_integers import EXACT_LIMIT, difference, is_wide
from .._typing import Axes, DType, Operand


class Sample(NamedTuple):
    """Real data, and what to leave out of it."""

    name: str
    data: Array
    axes: tuple[int, ...]
    mask: Array | None = None
    mask_value: float | None = None
    origin: Array | None = None  # is subtracted from the data, to which it broadcasts

    def value(self, trace: Trace) -> Traced:
        return self.prepared(trace.value(self.data, "data"))

    def prepared(self, given: Traced) -> Traced:
        """The traced data in the working dtype, with NaN for what is left out."""
        trace = given.trace
        if self.origin is None:
            value = trace.value(given, "data", working_dtype(given.dtype))
        else:
            value = difference(given, trace.value(self.origin, "offsets"))
        if self.mask is not None:
            value = u.where(trace.value(self.mask, "mask", bool), np.nan, value)
        if self.mask_value is not None:
            value = u.where(given == self.mask_value, np.nan, value)
        return value

    def near_zero(self) -> "Sample":
        """The sample with each line's median as its origin, if float64 would round that line's integers."""
        if not is_wide(self.data.dtype):
            return self
        median = median_of(self.value(Trace(self.name)), self.axes, np.float64)
        trace = Trace(self.name)
        centre = trace.value(median, "data")
        return self._replace(origin=trace.evaluate(u.where(abs(centre) > EXACT_LIMIT / 2, centre, 0)))

    def plus_origin(self, result: Array) -> Array:
        return result if self.origin is None else result + self.origin

    def lines_of(self, value: float, dtype: DType) -> Array:
        """An array that has this value for each line."""
        return full(kept_shape(self.data.shape, self.axes), value, dtype, device=self.data.device)

    @property
    def result_dtype(self) -> np.dtype[Any]:
        return self.data.dtype if self.data.dtype.kind == "f" else working_dtype(self.data.dtype)

    def without_axes(self, results: list[Array]) -> list[Array]:
        shape = kept_shape(self.data.shape, self.axes, False)
        return [deliver(result.reshape(shape), None, self.name) for result in results]


def checked_sample(
    name: str, data: Operand, axis: Axes, mask: Operand | None, argument: str = "data"
) -> Sample:
    data = as_array(data, name, argument)
    require_real(data, name, argument)
    if mask is not None:
        mask = stretched(array_on(data.device, mask, name, "mask"), data.shape, f"{name}: `mask`")
    return Sample(name, data, parse_axes(axis, data.ndim), mask)
