"""`trim_zeros`."""

from .._arguments.operands import as_array, require_choice
from .._arrays.axes import axis_tuple
from .._core import Array
from .._typing import Axes, Operand


def trim_zeros(filt: Operand, trim: str = "fb", axis: Axes = None) -> Array:
    """A view without the zeros at the front ("f") and the back ("b") of each axis, or of the given ones."""
    filt = as_array(filt, "trim_zeros", "filt")
    trim = trim.lower() if isinstance(trim, str) else trim
    require_choice("trim_zeros", trim, "trim", "fb", "bf", "f", "b")
    is_set, key = filt != 0, [slice(None)] * filt.ndim
    for k in range(filt.ndim) if axis is None else axis_tuple(axis, filt.ndim, "axis"):
        line = is_set.any(axis=tuple(other for other in range(filt.ndim) if other != k))
        if line.any().item():
            start = line.argmax().item() if "f" in trim else 0
            key[k] = slice(start, len(line) - line[::-1].argmax().item() if "b" in trim else None)
        else:
            key[k] = slice(0)
    return filt[(*key, ...)]
