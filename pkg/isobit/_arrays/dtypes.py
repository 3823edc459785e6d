"""Questions about dtypes. Each takes an array in place of its dtype."""

from typing import Any, Literal

import numpy as np

from .. import _core
from .._arguments.nested_lists import bounded_throughout
from .._arguments.operands import host_array, require_array
from .._core import Array, Traced


def _dtype_of(value: Any) -> Any:
    return value.dtype if isinstance(value, Array | Traced | np.ndarray) else value


def can_cast(
    from_: Any, to: Any, casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe"
) -> bool:
    """Whether the rule `casting` allows a cast between two dtypes."""
    return np.can_cast(_dtype_of(from_), _dtype_of(to), casting)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype that arrays, dtypes and scalars promote to. A Python number adapts to the others."""
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


def promote_types(type1: Any, type2: Any, /) -> np.dtype[Any]:
    """The smallest dtype that both cast to safely."""
    return np.promote_types(_dtype_of(type1), _dtype_of(type2))


def common_type(*arrays: Any) -> type[np.inexact[Any]]:
    """The float or complex type that holds the values of all the arrays. Integers count as float64."""
    return np.common_type(*(np.empty(0, require_array(a, "common_type", "arrays").dtype) for a in arrays))


def min_scalar_type(a: Any, /) -> np.dtype[Any]:
    """The smallest dtype that holds a scalar, or a 0-d array's element, which it reads. Else the array's."""
    if isinstance(a, Array) and a.ndim:
        return a.dtype
    return _core.call_in_ieee_mode(np.min_scalar_type, host_array(a, "min_scalar_type", "a"))


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether a dtype is of a kind: a dtype, a name such as "integral" or "real floating", or a tuple."""
    return np.isdtype(_dtype_of(dtype), kind)


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether the first dtype is the second, or falls under it, as float32 does under `floating`."""
    return np.issubdtype(_dtype_of(arg1), _dtype_of(arg2))


def iscomplexobj(x: Any) -> bool:
    """Whether an array, a scalar or a list of them has a complex type, whatever its values."""
    if isinstance(bounded_throughout(x, "iscomplexobj"), list | tuple):
        return any(map(iscomplexobj, x))
    return x.dtype.kind == "c" if isinstance(x, Array | Traced) else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether an array, a scalar or a list of them has a type that is not complex."""
    return not iscomplexobj(x)


def iinfo(int_type: Any, /) -> "np.iinfo[Any]":
    """The `bits`, `min`, `max` and `dtype` of an integer dtype."""
    return np.iinfo(_dtype_of(int_type))


class finfo:
    """The limits of a float dtype, or of a complex one's parts, under NumPy's names.

    Unlike NumPy's, they are Python numbers, as the array API standard asks, so arithmetic with them never
    widens an array.
    """

    def __init__(self, dtype: Any, /) -> None:
        _core.call_in_ieee_mode(self._read, _dtype_of(dtype))

    def _read(self, dtype: Any) -> None:
        info = np.finfo(dtype)
        self.dtype: np.dtype[Any] = _core.native_dtype(info.dtype)
        self.bits, self.precision = int(info.bits), int(info.precision)
        self.nmant, self.nexp, self.iexp = int(info.nmant), int(info.nexp), int(info.iexp)
        self.minexp, self.maxexp = int(info.minexp), int(info.maxexp)
        self.machep, self.negep = int(info.machep), int(info.negep)
        self.eps, self.epsneg, self.resolution = float(info.eps), float(info.epsneg), float(info.resolution)
        self.min, self.max = float(info.min), float(info.max)
        self.tiny = self.smallest_normal = float(info.smallest_normal)
        self.smallest_subnormal = float(info.smallest_subnormal)

    def __repr__(self) -> str:
        return f"finfo(eps={self.eps}, min={self.min}, max={self.max}, dtype={self.dtype})"
