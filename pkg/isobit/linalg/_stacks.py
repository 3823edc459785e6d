"""Stacks of matrices as the factorizations want them: three axes, in double precision, and finite."""

import math
from typing import Any, cast

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import as_array
from .._core import Array, Trace
from .._tracing import float_parts
from .._tracing.fusion import fuse
from .._tracing.passes import anywhere
from .._tracing.wide_integers import is_wide, split
from .._typing import DType

LinAlgError = np.linalg.LinAlgError

EPSILON = 2.0**-52
NO_EXPONENT = -(2**20)  # stands for that of zero, below any other


@fuse
def scaled(x: Any, exponent: Any) -> Array:
    """x * 2**exponent, which rounds only a subnormal result."""
    return cast(Array, float_parts.scaled(x, exponent))


@fuse
def exponents(x: Any, shift: Any = 0) -> Any:
    """Of x * 2**shift: the e for which its larger part lies in [2**e, 2**(e + 1))."""
    return u.where(x == 0, NO_EXPONENT, float_parts.exponent_of(x) + shift - 1)


@fuse
def or_zero(exponent: Array) -> Array:
    return u.where(abs(exponent) == -NO_EXPONENT, 0, exponent)


def result_dtype(*arrays: Array) -> np.dtype[Any]:
    """As in NumPy, integers count as float64. float16 counts as float32."""
    return np.result_type(np.float32, *(x.dtype if x.dtype.kind in "fc" else np.float64 for x in arrays))


def real_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.finfo(dtype).dtype


def epsilon_of(x: Array) -> float:
    """The spacing of its values near 1, as `result_dtype` sees them."""
    return float(np.finfo(result_dtype(x)).eps)


def matrices(a: object, function: str, square: bool = False, argument: str = "a") -> Array:
    x = as_array(a, function, argument)
    if x.ndim < 2:
        raise LinAlgError(f"{function}: a matrix needs at least two dimensions, but the shape is {x.shape}")
    if square and x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{function}: the last two dimensions must be square, but the shape is {x.shape}")
    return x


def in_double(x: Array, function: str, dtype: DType = np.float64) -> Array:
    """As float64, or as complex128 if it or `dtype` is complex. The result may be `x` itself."""
    if is_wide(x.dtype) and anywhere(split(Trace(function).value(x, "a"))[1] != 0):
        raise ValueError(
            f"{function}: float64 would round these {x.dtype} values, which lie beyond 2**53. "
            "If that will do, cast them with astype(float)"
        )
    return x.astype(np.result_type(x.dtype, dtype, np.float64), copy=False)


def flat(x: Array) -> Array:
    return x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:])


def adjoint(x: Array) -> Array:
    return u.conjugate(x.mT) if x.dtype.kind == "c" else x.mT


def finite_part(a: Array, stand_in: Array | float = 0) -> tuple[Array, Array]:
    """The stack with a stand-in for each matrix that holds NaN or inf, and which matrices hold none."""
    is_finite = u.isfinite(a).all(axis=(1, 2))
    return u.where(is_finite[:, None, None], a, stand_in), is_finite


def in_range(a: Array) -> tuple[Array, Array]:
    """Scales down or up any matrix whose squares might leave the range. Gives the exponents that undo it."""
    largest = or_zero(exponents(a).max(axis=(1, 2), initial=NO_EXPONENT))
    exponent = largest - largest.clip(-400, 400)
    return scaled(a, -exponent[:, None, None]), exponent


def finished(x: Array, is_finite: Array | None, batch: tuple[int, ...], dtype: DType) -> Array:
    """A result with its batch's shape and its dtype, and NaN for the matrices that were not finite."""
    if is_finite is not None:
        nan = complex(math.nan, math.nan) if x.dtype.kind == "c" else math.nan
        x = u.where(is_finite[(..., *[None] * (x.ndim - 1))], x, nan)
    return x.astype(dtype, "C", copy=False).reshape(batch + x.shape[1:])._as_scalar(True)


def refuse(failed: Array, batch: tuple[int, ...], function: str, problem: str) -> None:
    """Raises for the first matrix that has failed, if any has. `failed` is flat."""
    if not failed.any().item():
        return
    index = ", ".join(map(str, np.unravel_index(failed.argmax().item(), batch))) if batch else None
    raise LinAlgError(f"{function}: the matrix {f'at index [{index}] ' if index else ''}{problem}")
