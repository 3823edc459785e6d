"""An array's elements as Python objects. Each of these copies them to the host."""

import operator
from typing import Any

from .. import _core
from .._arguments.operands import require_plain
from .._core import Array
from .._runtime.strict_transfers import check_implicit
from .._typing import Order


def item(x: Array, *index: Any) -> Any:
    """One element as a Python number: the only one, or the one at a flat index or a tuple of indices."""
    if not index:
        return x._item()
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
    return x[(*map(operator.index, index), ...)]._item()


def tolist(x: Array) -> Any:
    """The elements as nested lists of Python numbers."""
    return _core.call_in_ieee_mode(x.get().tolist)


def tobytes(x: Array, order: Order = "C") -> bytes:
    """The elements' bytes, on the host."""
    letter = _core.parse_order(order, "tobytes")
    return x._permuted(_core.axes_in_order(x, "C" if letter == "K" else letter)).get().tobytes()


def to_bytes(x: Array) -> bytes:
    check_implicit(x, "bytes", "tobytes")
    return tobytes(x)
