"""Arrays as text, by NumPy's print options. Only the elements that are shown leave the device."""

from typing import Any

import numpy as np

from .. import _core
from .._arguments.operands import require_array, require_plain
from .._arrays.creation import zeros
from .._core import Array


def _edges(x: Array, count: int) -> Array:
    """`x` with the middle of each long axis cut out, but for one element where NumPy will print '...'."""
    for axis, length in enumerate(x.shape):
        if length > 2 * count + 1:
            before = (slice(None),) * axis
            head, tail = (*before, slice(count)), (*before, slice(-count - 1, None))
            kept = zeros((*x.shape[:axis], 2 * count + 1, *x.shape[axis + 1 :]), x.dtype, device=x.device)
            kept[head], kept[tail] = x[head], x[tail]
            x = kept
    return x


def _is_summarised(x: Array) -> bool:
    return x.size > np.get_printoptions()["threshold"]


def _elements(x: Array, **layout: Any) -> str:
    options: dict[str, Any] = {**np.get_printoptions(), **layout}
    if x.size > options["threshold"]:
        x = _edges(x, options["edgeitems"])
        layout["threshold"] = 0
    return _core.call_in_ieee_mode(np.array2string, x.get(), **layout)


def to_str(x: Array) -> str:
    return _elements(x) if x.ndim else _core.call_in_ieee_mode(str, x.get())


def to_repr(x: Array) -> str:
    prefix = "Array("
    shape = f"shape={x.shape}, " if _is_summarised(x) or (x.size == 0 and x.ndim > 1) else ""
    return (
        f"{prefix}{_elements(x, separator=', ', prefix=prefix)}, {shape}dtype={x.dtype}, device={x.device!r})"
    )


def to_format(x: Array, spec: str) -> str:
    if not spec:
        return to_str(x)
    if x.ndim:
        raise TypeError(f"the format {spec!r} needs a 0-d array, but this one has shape {x.shape}")
    return format(x.item(), spec)


def array2string(
    a: Array,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    **options: Any,
) -> str:
    """The elements as text, with the options of NumPy's function."""
    options |= {"max_line_width": max_line_width, "precision": precision, "suppress_small": suppress_small}
    if not (isinstance(separator, str) and isinstance(prefix, str)):
        raise TypeError("array2string: `separator` and `prefix` must be strings")
    options |= {"separator": separator, "prefix": prefix}
    a = require_array(a, "array2string", "a")
    return _elements(a, **_plain("array2string", options))


def _plain(function: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that are given."""
    for name, value in options.items():
        require_plain(value, function, name)
    return {name: value for name, value in options.items() if value is not None}


def array_str(
    a: Array,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """`str(a)`, with these print options."""
    options = {"linewidth": max_line_width, "precision": precision, "suppress": suppress_small}
    with np.printoptions(**_plain("array_str", options)):
        return to_str(require_array(a, "array_str", "a"))


def array_repr(
    arr: Array,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """`repr(arr)`, with these print options."""
    options = {"linewidth": max_line_width, "precision": precision, "suppress": suppress_small}
    with np.printoptions(**_plain("array_repr", options)):
        return to_repr(require_array(arr, "array_repr", "arr"))
