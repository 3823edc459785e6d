"""Comparing whole arrays, each in one pass with no temporary arrays."""

import cmath
from typing import Any, cast

import numpy as np

from .. import _core
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import own_dtype
from .._arrays.broadcasting import broadcast_arrays
from .._core import Array, Trace, Traced, admit
from .._tracing.passes import Pass, anywhere
from .._tracing.wide_integers import difference, is_wide
from .._typing import Operand
from .._ufuncs import isfinite, isnan


def _are_wide_integers(*values: Any) -> bool:
    """Whether both are integers, and one may have more digits than a float64."""
    dtypes = [value.dtype if isinstance(value, Traced) else np.asarray(value).dtype for value in values]
    return all(dtype.kind in "iu" for dtype in dtypes) and any(
        isinstance(value, Traced) and is_wide(value.dtype) for value in values
    )


def _closeness(run: Pass, a: Operand, b: Operand, rtol: Operand, atol: Operand, equal_nan: bool) -> Traced:
    """NumPy's formula, step for step, so that a value on the boundary falls on the same side."""
    x, y = run.weak(a, "a"), run.weak(b, "b")
    relative, absolute = run.weak(rtol, "rtol"), run.weak(atol, "atol")
    finite: Traced | bool
    if _are_wide_integers(x, y):
        x, y = (run.value(value, "a", own_dtype(value)) for value in (x, y))
        return cast(Traced, (abs(difference(x, y)) <= absolute + relative * abs(y * 1.0)) | (x == y))
    if isinstance(y, Traced):
        y = run.value(y, "b", np.result_type(y.dtype, 1.0))
        finite = isfinite(y)
    else:
        x, y = run.value(x, "a"), y * 1.0
        finite = cmath.isfinite(y)
    close = (abs(x - y) <= absolute + relative * abs(y)) & finite | (x == y)
    return cast(Traced, close | (x != x) & (y != y) if equal_nan else close)


def isclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> Array:
    """True where `abs(a - b) <= atol + rtol * abs(b)`, or where both are the same infinity.

    Unlike in NumPy, integers beyond 2**53 are not rounded before they are subtracted.
    """
    run = Pass("isclose", a, b, rtol, atol)
    return run.finish(_core.call_in_ieee_mode(_closeness, run, a, b, rtol, atol, equal_nan))


def allclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    run = Pass("allclose")
    return not anywhere(~_core.call_in_ieee_mode(_closeness, run, a, b, rtol, atol, equal_nan))


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and elements."""
    a1, a2 = admit(a1, "array_equal", "a1"), admit(a2, "array_equal", "a2")
    # Check one element of each, so that a bad operand is refused even if the shapes differ.
    check = Trace("array_equal")
    for name, value in (("a1", a1), ("a2", a2)):
        check.value(value[(slice(1),) * value.ndim] if isinstance(value, Array) else value, name)
    if getattr(a1, "shape", ()) != getattr(a2, "shape", ()):
        return False
    trace = Trace("array_equal")
    x, y = trace.value(a1, "a1"), trace.value(a2, "a2")
    return not anywhere(~((x == y) | isnan(x) & isnan(y) if equal_nan else x == y))


def array_equiv(a1: Operand, a2: Operand) -> bool:
    """Whether two arrays broadcast to one shape, and then have the same elements."""
    operands = as_arrays("array_equiv", {"a1": a1, "a2": a2})
    try:
        operands = list(broadcast_arrays(*operands))
    except ValueError:
        return False
    return array_equal(operands[0], operands[1])
