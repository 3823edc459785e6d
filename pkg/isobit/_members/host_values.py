"""An array's elements as Python objects. Each of these copies them to the host."""

import math
import operator
from collections.abc import Callable
from typing import Any

from .. import _core
from .._arguments.operands import require_plain
from .._arrays import layout
from .._core import Array
from .._runtime.strict_transfers import check_implicit
from .._typing import Order


def item(x: Array, *index: Any) -> Any:
    """One element as a Python number: the only one, or the one at a flat index or a tuple of indices."""
    if not index and x.size == 1:
        return _core.call_in_ieee_mode(x.get().item)
    require_plain(index, "item", "index")
    if len(index) == 1 and isinstance(index[0], tuple):
        index = index[0]
    if len(index) == 1 and x.ndim != 1:
        flat = operator.index(index[0])
        if not -x.size <= flat < x.size:
            raise IndexError(f"index {flat} is out of bounds for size {x.size}")
        index = ()
        for length in reversed(x.shape):
            flat, place = divmod(flat, length)
            index = (place, *index)
    if index and len(index) != x.ndim:
        raise ValueError(f"item: got {len(index)} indices for {x.ndim} axes")
    if not index and x.size != 1:
        raise ValueError(f"item: only an array of size 1 is a Python scalar, but this has shape {x.shape}")
    return _core.call_in_ieee_mode(x[(*map(operator.index, index), ...)].get().item)


def tolist(x: Array) -> Any:
    """The elements as nested lists of Python numbers."""
    return _core.call_in_ieee_mode(x.get().tolist)


def tobytes(x: Array, order: Order = "C") -> bytes:
    """The elements' bytes, on the host."""
    letter = layout.parse_order(order, "tobytes")
    return x._permuted(layout.axes_in_order(x, "C" if letter == "K" else letter)).get().tobytes()


def to_bytes(x: Array) -> bytes:
    check_implicit(x, "bytes", "tobytes")
    return tobytes(x)


def _converted(x: Array, convert: Callable[[Any], Any]) -> Any:
    if x.ndim:
        raise TypeError(f"only a 0-d array converts to {convert.__name__}, but this has shape {x.shape}")
    check_implicit(x, convert.__name__, "item")
    return convert(item(x))


def to_int(x: Array) -> Any:
    return _converted(x, int)


def to_float(x: Array) -> Any:
    return _converted(x, float)


def to_complex(x: Array) -> Any:
    return _converted(x, complex)


def truncated(x: Array) -> Any:
    return _converted(x, math.trunc)


def to_index(x: Array) -> int:
    if x.ndim or x.dtype.kind not in "iu":
        raise TypeError(f"only a 0-d integer array is an index, but this is {x.dtype} with shape {x.shape}")
    check_implicit(x, "an index", "item")
    return int(item(x))


def to_bool(x: Array) -> bool:
    if x.size != 1:
        raise ValueError(f"the truth value of an array of shape {x.shape} is ambiguous: use .any() or .all()")
    check_implicit(x, "bool", "item")
    return _core.call_in_ieee_mode(bool, item(x))
