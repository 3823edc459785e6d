"""Integer sums in pieces, of which only the total must fit its dtype.

A partial sum is two int64 planes: the halves of _reductions/integer_totals.py.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arrays.joining import stack
from .._core import Array, Trace
from .._reductions.integer_totals import carried, halves, joined
from .._reductions.reductions import axis_bits


def start(x: Array, axes: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """As in `isobit.sum`, floats are cast to the dtype first, and integers count as they are."""
    x = x if x.dtype.kind in "biu" else x.astype(dtype)

    def total(half: int) -> Array:
        trace = Trace("sum")
        return trace.reduce(halves(trace.value(x, "a"))[half], u.add, np.int64, axis_bits(axes), True)

    return stack(carried(total(0), total(1)))


def merge(partials: Sequence[Array]) -> Array:
    planes = stack(partials).sum(0)
    return stack(carried(planes[0], planes[1]))


def finish(partials: Sequence[Array], dtype: np.dtype[Any]) -> Array:
    planes, trace = merge(partials), Trace("sum")
    high, low = (trace.value(planes[k], "a", np.uint64 if dtype.kind == "u" else np.int64) for k in (0, 1))
    try:
        return trace.evaluate(trace.value(joined(high, low), "a", dtype))
    except OverflowError as error:
        raise type(error)(
            f"dask.sum: a total does not fit {dtype}. Pass a dtype that holds it, such as dtype=ib.float64. "
            "To wrap on purpose, make the call inside `with isobit.unchecked_integers():`"
        ) from None
