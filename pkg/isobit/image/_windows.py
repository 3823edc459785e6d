"""A filter's window, from `size`, `footprint` or `weights`, `origin` and `mode`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arguments.operands import host_array, host_integer, require_plain
from ._conventions import boundary_of, chosen_axes

HostArray = np.ndarray[Any, Any]
Modes = str | Sequence[str]
Integers = int | Sequence[int]

MOST_TAPS = 2**31 - 1


class Extent(NamedTuple):
    """A window along one axis. At pixel i it covers `size` pixels from i - `before` on."""

    size: int = 1
    before: int = 0
    boundary: int = _core.IB_BOUNDARY_NEAREST

    def reversed(self) -> "Extent":
        """That of the window turned about its pixel, as convolution and dilation turn it."""
        return self._replace(before=self.size - 1 - self.before)


Window = tuple[Extent, ...]  # one for each axis of the image


def shape_of(window: Window) -> tuple[int, ...]:
    return tuple(extent.size for extent in window)


def one_axis(axis: int, ndim: int, function: str) -> int:
    """The argument `axis`, counted from the first."""
    return chosen_axes([axis], ndim, function, "axis")[0]


def for_each(value: Any, axes: Sequence[int], function: str, argument: str) -> list[Any]:
    """An argument that is one value for all of the filtered axes, or one for each."""
    require_plain(value, function, argument)
    is_many: bool = np.iterable(value) and not isinstance(value, str)
    if not is_many:
        return [value] * len(axes)
    if len(value) != len(axes):
        raise ValueError(
            f"{function}: `{argument}` has {len(value)} values, but {len(axes)} axes are filtered"
        )
    return list(value)


def integers_for_each(value: Any, axes: Sequence[int], function: str, argument: str) -> list[int]:
    values = for_each(value, axes, function, argument)
    if not all(hasattr(n, "__index__") for n in values):
        raise TypeError(f"{function}: `{argument}` must hold integers, but is {value!r}")
    return [host_integer(n, function, argument) for n in values]


def window_of(
    size: Integers, origin: Integers, mode: Modes, axes: Sequence[int], ndim: int, function: str
) -> Window:
    """SciPy's arguments, each for all of `axes` or for each in their order, as a window of `ndim` axes."""
    window = [Extent()] * ndim
    sizes = integers_for_each(size, axes, function, "size")
    origins = integers_for_each(origin, axes, function, "origin")
    for axis, n, shift, name in zip(
        axes, sizes, origins, for_each(mode, axes, function, "mode"), strict=True
    ):
        if not 1 <= n <= MOST_TAPS:
            raise ValueError(f"{function}: `size` must be at least 1 and below 2**31, but is {size!r}")
        if not 0 <= n // 2 + shift < n:
            raise ValueError(
                f"{function}: `origin` must be from {-(n // 2)} to {(n - 1) // 2} for a window of {n}, "
                f"but is {shift}"
            )
        window[axis] = Extent(n, n // 2 + shift, boundary_of(name, function))
    return tuple(window)


def window_array(
    value: Any, origin: Integers, mode: Modes, axes: Sequence[int], ndim: int, function: str, argument: str
) -> tuple[HostArray, Window]:
    """Weights or a footprint from the host or a device, as a host array of `ndim` axes, and their window.

    As in SciPy, the array's axes stand for `axes` in rising order, however those are listed. `origin` and
    `mode` follow the list, unless it names every axis.
    """
    is_astropy_kernel = any(cls.__name__ == "Kernel" for cls in type(value).__mro__)
    array = host_array(value.array if is_astropy_kernel else value, function, argument)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{function}: `{argument}` must hold numbers, not {array.dtype}")
    if array.ndim != len(axes):
        raise ValueError(f"{function}: `{argument}` has {array.ndim} axes, but {len(axes)} axes are filtered")
    if not 0 < math.prod(array.shape) <= MOST_TAPS:
        raise ValueError(
            f"{function}: `{argument}` must have from 1 to 2**31 - 1 values, but has shape {array.shape}"
        )
    array = np.expand_dims(array, tuple(axis for axis in range(ndim) if axis not in axes))
    axes = range(ndim) if len(axes) == ndim else axes
    return array, window_of([array.shape[axis] for axis in axes], origin, mode, axes, ndim, function)
