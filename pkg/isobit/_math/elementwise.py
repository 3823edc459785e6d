"""Elementwise functions that are composed of a few ufuncs each."""

import builtins
import contextlib
import math
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import as_array, host_array, host_integer, host_number
from .._core import Array, Traced, admit
from .._reductions.scans import summing_dtype
from .._runtime.error_modes import integer_limits, unchecked_integers
from .._tracing.float_parts import canonical, each_part
from .._tracing.passes import Pass
from .._typing import Casting, DType, Operand, Order
from .ufunc_methods import PairUfunc, in_order, masked
from .ufunc_methods import divmod as divmod

_hidden = _core.hidden_ufuncs
_EVERYWHERE = contextlib.nullcontext()


def _as_float(x: Traced, function: str) -> Traced:
    if x.dtype.kind == "c":
        raise TypeError(f"{function} is not defined for {x.dtype}")
    return x.trace.value(x, "x", np.result_type(x.dtype, np.float16))


@PairUfunc
def modf(x: Traced) -> tuple[Traced, Traced]:
    """The fraction and the whole part of x, both with its sign."""
    x = _as_float(x, "modf")
    whole = u.trunc(x)
    return u.where(u.isnan(x), whole, u.copysign(u.where(u.isinf(x), 0, x - whole), x)), whole


@PairUfunc
def frexp(x: Traced) -> tuple[Traced, Traced]:
    """The mantissa, from 0.5 up to 1 in size, and the int32 exponent of x."""
    x = _as_float(x, "frexp")
    return _hidden["mantissa"](x), _hidden["exponent"](x)


def _is_no_bound(bound: Any, is_lower: bool, dtype: np.dtype[Any]) -> bool:
    if type(bound) is int and dtype.kind in "iu":
        return bound <= integer_limits(dtype)[0] if is_lower else bound >= integer_limits(dtype)[1]
    return bound is None


def clip(
    a: Operand,
    min: Operand | None = None,
    max: Operand | None = None,
    out: Array | None = None,
    *,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    where: Operand = True,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
    order: Order = "K",
) -> Array:
    """`a` limited to the range from `min` to `max`. None is no bound, and a NaN anywhere gives NaN.

    `where`, `dtype`, `casting` and `order` are those of a ufunc.
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("clip: give each bound once, as `a_min` or `min`, and as `a_max` or `max`")
    run = Pass("clip", a, a_min, a_max, min, max, out, where)
    x = run.value(a, "a")
    steps, kinds = [], [x.dtype]
    dtype = None if dtype is None else _core.native_dtype(dtype)
    for op, name, bound in (
        (u.maximum, "a_min", a_min) if min is None else (u.maximum, "min", min),
        (u.minimum, "a_max", a_max) if max is None else (u.minimum, "max", max),
    ):
        if not _is_no_bound(bound, op is u.maximum, x.dtype if dtype is None else dtype):
            steps.append((op, value := run.weak(bound, name)))
            kinds.append(value.dtype if type(value) is Traced else value)
    if dtype is not None or casting != "same_kind":
        loop = np.result_type(*kinds) if dtype is None else dtype
        for kind in kinds:
            _core.check_cast(
                "clip", kind if isinstance(kind, np.dtype) else np.result_type(loop, kind), loop, casting
            )
    mask = None if where is True else run.mask(where)
    with _EVERYWHERE if mask is None else run.only_where(mask):
        if dtype is not None:
            x, steps = run.value(x, "a", dtype), [(op, run.value(value, "a", dtype)) for op, value in steps]
        elif x.dtype.kind != "f" or not {*map(type, kinds[1:])} <= {int, float}:
            x = run.value(x, "a", np.result_type(*kinds))
        for op, value in steps:
            x = op(x, value)
        if mask is not None:
            x = masked(run, mask, x, out, casting)
    result = run.finish(x, out, casting)
    return (
        result
        if order == "K" or out is not None
        else in_order("clip", result, order, (a, a_min, a_max, min, max))
    )


def _round_floats(x: Traced, decimals: int) -> Traced:
    """NumPy's steps, except that a value which overflows on the way is left as it is."""
    power = float(10 ** builtins.abs(decimals)) if builtins.abs(decimals) <= 308 else math.inf
    scale = x.trace.value(power, "decimals", x.dtype)
    scaled = u.rint(x * scale if decimals >= 0 else x / scale)
    rounded = scaled / scale if decimals >= 0 else scaled * scale
    return u.where(scaled == 0, scaled, u.where(u.isfinite(scaled), rounded, canonical(x)))


def _round_integers(x: Traced, decimals: int) -> Traced:
    if -decimals > 19 or 10**-decimals > 2 * int(np.iinfo(x.dtype).max):
        return x * 0
    step = np.uint64(10**-decimals)
    with unchecked_integers():
        size = x.trace.value(x.trace.value(u.absolute(x), "a", f"u{x.dtype.itemsize}"), "a", np.uint64)
        count, rest = size // step, size % step
        count = count + (rest + count % 2 > step // 2)
        rounded = x.trace.value(count * step, "a", x.dtype)
        rounded = u.where(x < 0, -rounded, rounded)
    # No multiple of 10 is a dtype's least value, so one bound serves both signs.
    x.trace.check_fit(count <= integer_limits(x.dtype)[1] // int(step), x.dtype)
    return rounded


def round(a: Operand, decimals: int = 0, out: Array | None = None) -> Array:
    """`a` rounded to so many decimals, which may be negative. A tie goes to the even neighbour.

    Unlike in NumPy, integers are rounded exactly, and a float that would overflow on the way stays as it is.
    """
    run, decimals = Pass("round", a, out), host_integer(decimals, "round", "decimals")
    x = run.value(a, "a")
    if x.dtype.kind in "iu":
        return run.finish(x if decimals >= 0 else _round_integers(x, decimals), out)
    if decimals == 0:
        return run.finish(u.rint(x), out)
    return run.finish(each_part(x, lambda part: _core.call_in_ieee_mode(_round_floats, part, decimals)), out)


def nan_to_num(
    x: Operand,
    copy: bool = True,
    nan: Operand = 0.0,
    posinf: Operand | None = None,
    neginf: Operand | None = None,
) -> Array:
    """`x` with NaN and the infinities replaced: by default with 0 and the dtype's extremes."""
    x = admit(x, "nan_to_num", "x")
    run = Pass("nan_to_num", x, nan, posinf, neginf)
    value = run.value(x, "x")
    dtype = np.finfo(value.dtype).dtype if value.dtype.kind in "fc" else np.dtype(np.float64)
    largest = np.finfo(dtype).max
    replacements = [
        (u.isnan, run.value(nan, "nan", dtype)),
        (u.isposinf, run.value(largest if posinf is None else posinf, "posinf", dtype)),
        (u.isneginf, run.value(-largest if neginf is None else neginf, "neginf", dtype)),
    ]

    def replaced(part: Traced) -> Traced:
        result = part
        for test, replacement in replacements:
            result = u.where(test(part), replacement, result)
        return result

    result = each_part(value, replaced) if value.dtype.kind in "fc" else value
    return run.finish(result, x if not copy and isinstance(x, Array | Traced) else None)


def angle(z: Operand, deg: bool = False) -> Array:
    """The angle of `z` from the positive real axis: in radians from -pi to pi, or in degrees."""
    run = Pass("angle", z)
    value = run.value(z, "z")
    parts = (_hidden["imag"](value), _hidden["real"](value)) if value.dtype.kind == "c" else (0, value)
    radians: Traced = u.arctan2(*parts)
    return run.finish(radians * float.fromhex("0x1.ca5dc1a63c1f8p5") if deg else radians)


def fix(x: Operand, out: Array | None = None) -> Array:
    """`x` rounded towards zero."""
    run = Pass("fix", x, out)
    return run.finish(u.trunc(run.value(x, "x")), out)


def sinc(x: Operand) -> Array:
    """The normalised sinc function: sin(pi x) / (pi x), and 1 at 0."""
    run = Pass("sinc", x)
    turned = math.pi * run.value(x, "x")
    return run.finish(u.where(turned == 0, 1, u.sin(turned) / turned))


def i0(x: Operand) -> Array:
    """The modified Bessel function of the first kind and order 0, as `isobit.special.i0` computes it."""
    run = Pass("i0", x)
    return run.finish(_core.special_ufuncs["i0"](run.value(x, "x")))


def isreal(x: Operand) -> Array:
    """True where the imaginary part is zero."""
    run = Pass("isreal", x)
    return run.finish(_hidden["imag"](run.value(x, "x")) == 0)


def iscomplex(x: Operand) -> Array:
    """True where the imaginary part is not zero."""
    run = Pass("iscomplex", x)
    return run.finish(_hidden["imag"](run.value(x, "x")) != 0)


def real_if_close(a: Operand, tol: float = 100) -> Array:
    """The real part if every imaginary part is under `tol`, and otherwise `a`.

    A `tol` above 1 counts the dtype's epsilons. Unlike in NumPy, those shrink with an array whose elements
    are all smaller than 1, so that tiny complex numbers keep their imaginary parts.
    """
    a, tol = as_array(a, "real_if_close", "a"), host_number(tol, "real_if_close", "tol")
    if a.dtype.kind != "c":
        return a
    limit = tol * (u.fmin(abs(a).max(initial=0), 1) * np.finfo(a.dtype).eps) if tol > 1 else tol
    return a.real if ((abs(a.imag) < limit) | (a.imag == 0)).all().item() else a


def byteswap(x: Array, inplace: bool = False) -> Array:
    """`x` with the bytes of each number reversed."""
    run = Pass("byteswap", x)
    return run.finish(_hidden["byteswap"](run.value(x, "x")), x if inplace else None)


def select(condlist: Any, choicelist: Any, default: Operand = 0) -> Array:
    """For each element, the choice whose condition is the first to hold, or else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(f"select: there are {len(condlist)} conditions for {len(choicelist)} choices")
    run = Pass("select", *condlist, *choicelist, default)
    result, *choices = (
        run.weak(choice, "default" if k == 0 else "choicelist")
        for k, choice in enumerate((default, *choicelist))
    )
    dtype = np.result_type(*(getattr(choice, "dtype", choice) for choice in (result, *choices)))
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        mask = run.value(condition, "condlist")
        if mask.dtype != bool:
            raise TypeError(f"select: a condition must be bool, not {mask.dtype}")
        result = u.where(mask, run.value(choice, "choicelist", dtype), run.value(result, "default", dtype))
    return run.finish(result)


def _integer_polynomial(coefficients: Any, x: Traced, dtype: np.dtype[Any]) -> Traced:
    """Horner's rule modulo 2^64. A float estimate counts the wraps, so only the result must fit.

    That count is exact until it is so large that no later coefficient could undo it.
    """

    def rough(value: Traced) -> Traced:
        return x.trace.value(value, "x", np.float64)

    with unchecked_integers():
        x = x.trace.value(x, "x", summing_dtype(dtype, None, None))
        result, excess = x * 0, rough(x * 0)
        for coefficient in coefficients:
            estimate = (rough(result) + excess) * rough(x) + float(coefficient)
            result = result * x + coefficient
            excess = u.rint((estimate - rough(result)) * 2.0**-64) * 2.0**64
    x.trace.check_fit(excess == 0, dtype)
    return x.trace.value(result, "x", dtype)


def horner(p: Any, x: Operand) -> Array:
    """`polyval` in one pass, with the coefficients as its scalars."""
    coefficients = host_array(p, "polyval", "p")
    run = Pass("polyval", x)
    value = run.value(x, "x")
    dtype = np.result_type(value.dtype, *coefficients[:1])
    if dtype.kind in "iu":
        return run.finish(_integer_polynomial(coefficients, value, dtype))
    result = u.where(run.value(True, "x"), value.dtype.type(0), value)
    for coefficient in coefficients:
        result = result * value + coefficient
    return run.finish(result)
