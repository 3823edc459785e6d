"""`r_` and `c_`, which join what they are indexed with."""

from typing import Any

import numpy as np

from .._arguments.array_arguments import array_on, device_of
from .._core import Array, cast
from .._publishing import unexported
from .._runtime.devices import default_device, resolve
from .._tracing.passes import PYTHON_NUMBERS
from .grids import mgrid
from .joining import join


def _with_axes(x: Array, ndim: int, place: int) -> Array:
    """With at least `ndim` axes. Its own start at `place`, or if that is negative they end there."""
    added = ndim - x.ndim
    before = place if place >= 0 else place + added + 1
    if added > 0 and not 0 <= before <= added:
        raise ValueError(f"an array of shape {x.shape} cannot lie at axis {place} of {ndim}")
    return x.reshape((1,) * before + x.shape + (1,) * (added - before)) if added > 0 else x


@unexported
class Joiner:
    """The type of `r_` and `c_`."""

    def __init__(self, name: str, doc: str, axis: int, ndim: int, place: int) -> None:
        self._name, self.__doc__, self._layout = name, doc, (axis, ndim, place)

    def __repr__(self) -> str:
        return f"isobit.{self._name}"

    def __reduce__(self) -> str:
        return self._name

    def _parse(self, directive: str) -> tuple[int, ...]:
        fields = [field.strip() for field in directive.split(",")]
        if len(fields) > 3 or not all(field.removeprefix("-").isdecimal() for field in fields):
            raise ValueError(f"{self._name}: a directive is 1 to 3 integers, as in '0,2', not {directive!r}")
        return (*map(int, fields), *self._layout[len(fields) :])

    def __getitem__(self, key: Any) -> Array:
        name, items = self._name, list(key) if isinstance(key, tuple) else [key]
        axis, ndim, place = self._parse(items.pop(0)) if items and isinstance(items[0], str) else self._layout
        device = resolve(device_of(items))
        with default_device(device):
            items = [mgrid[item] if isinstance(item, slice) else item for item in items]
            items = [x if type(x) in PYTHON_NUMBERS else array_on(device, x, name, "key") for x in items]
            dtype = np.result_type(*(getattr(x, "dtype", x) for x in items), bool)
            arrays = [x if isinstance(x, Array) else cast(name, x, "key", dtype) for x in items]
        return join(name, [_with_axes(x, max(ndim, 1), place if x.ndim else 0) for x in arrays], axis)


r_ = Joiner(
    "r_",
    """Arrays, scalars and ranges joined along the first axis: `r_[0, x, 1:4, 0:1:5j]`.

    A string such as "1" or "0,2,0" may come first, as in NumPy: the axis, the least number of axes, and where
    an item of fewer puts its own.
    """,
    0,
    1,
    -1,
)
c_ = Joiner("c_", "Vectors as columns, and arrays joined along the last axis: `c_[x, y]`.", -1, 2, 0)
