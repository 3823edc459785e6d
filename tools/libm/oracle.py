"""Hard inputs for each libm function, and the error of a result in ULP.

NumPy's long double functions are the fast reference, and mpmath is the one that counts.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import isobit as ib
import numpy as np
from mpmath import mp
from numpy.typing import DTypeLike, NDArray

Values = NDArray[Any]

EXACT: dict[str, Callable[..., Any]] = {
    "exp": mp.exp,
    "exp2": lambda x: mp.exp(x * mp.ln2),
    "expm1": mp.expm1,
    "log": mp.log,
    "log2": lambda x: mp.log(x) / mp.ln2,
    "log10": lambda x: mp.log(x) / mp.ln10,
    "log1p": mp.log1p,
    "logaddexp": lambda a, b: max(a, b) + mp.log1p(mp.exp(-abs(a - b))),
    "logaddexp2": lambda a, b: max(a, b) + mp.log1p(mp.exp(-abs(a - b) * mp.ln2)) / mp.ln2,
    "power": mp.power,
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "sin": mp.sin,
    "cos": mp.cos,
    "tan": mp.tan,
    "arcsin": mp.asin,
    "arccos": mp.acos,
    "arctan": mp.atan,
    "arctan2": mp.atan2,
    "sinh": mp.sinh,
    "cosh": mp.cosh,
    "tanh": mp.tanh,
    "arcsinh": mp.asinh,
    "arccosh": mp.acosh,
    "arctanh": mp.atanh,
}
REAL_ONLY = ("logaddexp", "logaddexp2", "cbrt", "arctan2")
CASES = [
    (name, dtype)
    for dtype in ("float32", "float64", "complex64", "complex128")
    for name in EXACT
    if dtype.startswith("float") or name not in REAL_ONLY
]
PERIODIC = ("sin", "cos", "tan")


def bound(dtype: DTypeLike) -> float:
    return 4.0 if np.dtype(dtype).kind == "c" else 1.0


def compute(name: str, operands: list[Values], device: str | None = None) -> Values:
    return getattr(ib, name)(*(ib.asarray(x, device=device) for x in operands)).get()


@functools.cache
def hardest_angles(dtype: str) -> Values:
    """For each exponent, the float that lies closest to a multiple of π/2, by continued fractions."""
    info, angles = np.finfo(dtype), []
    with mp.workprec(1400):
        for exponent in range(-info.nmant, info.maxexp - info.nmant):
            rest, before, digits = mp.frac(mp.ldexp(2 / mp.pi, exponent)), 0, 1
            while (following := int(1 / rest) * digits + before) < 2 ** (info.nmant + 1):
                rest, before, digits = mp.frac(1 / rest), digits, following
            angles.append(math.ldexp(digits, exponent))
    return np.array(angles, dtype)


def reals(rng: np.random.Generator, dtype: DTypeLike, count: int) -> Values:
    """Finite values of every size, and many next to where a function or an algorithm changes."""
    info = np.finfo(dtype)
    top, bottom, bits = info.maxexp, info.minexp - info.nmant, info.nmant + 1

    def sizes(low: float, high: float) -> Values:
        return np.ldexp(rng.uniform(0.5, 1, count), rng.integers(low + 1, high + 1, count))

    ends = np.array([top, top + 1, -info.minexp, -bottom])
    marks = [0.5, 1, 1, 1, 2, 2**0.5, 0.5**0.5, 2**0.5 - 1, 1 - 0.5**0.5, np.pi / 4, 2.0**60]
    marks += [*(np.log(2) * np.array([0.25, 0.5, 1, 1.5, *ends])), *ends]
    kinds = [
        sizes(bottom, top),
        sizes(bottom, bottom + 2 * bits),
        sizes(-bits - 4, bits + 12),
        sizes(-4, 4),
        rng.uniform(0, 1, count),
        rng.uniform(0, -bottom * 1.05, count),
        rng.choice(marks, count) * (1 + rng.choice([-1, 1], count) * sizes(-bits, -2)),
        np.rint(sizes(0, bits - 4)) * (np.pi / 2),
    ]
    values = np.minimum(np.choose(rng.integers(len(kinds), size=count), kinds), info.max)
    return (values * rng.choice([-1, 1], count)).astype(dtype)


def complexes(rng: np.random.Generator, dtype: DTypeLike, count: int) -> Values:
    """Parts from `reals`, and points on the unit circles about 0 and -1."""
    part = np.finfo(dtype).dtype
    scattered = reals(rng, part, count) + 1j * reals(rng, part, count)
    circle = np.exp(1j * reals(rng, part, count).astype(float))
    square = rng.uniform(-2, 2, count) + 1j * rng.uniform(-2, 2, count)
    kinds = [scattered] * 4 + [circle, circle - 1, square, square]
    return np.choose(rng.integers(len(kinds), size=count), kinds).astype(dtype)


def exponents(rng: np.random.Generator, base: Values) -> Values:
    """Mostly such that the power is in range. A complex power's angle stays in its promised range too."""
    info, count = np.finfo(base.dtype), len(base)
    reach = rng.uniform(-1, 1, count) * rng.choice([2, 1.01 * np.log(info.smallest_subnormal)], count)
    whole = rng.integers(-110, 110, count)
    if base.dtype.kind == "c":
        reach = reach + 1j * rng.uniform(-1, 1, count) * rng.choice([4, 2**16], count)
        kinds = [reach / np.log(base.astype(complex)), whole, rng.uniform(-4, 4, count)]
    else:
        fitting = reach / np.log(abs(base.astype(float)))
        kinds = [fitting, fitting, np.rint(fitting), whole, reals(rng, base.dtype, count)]
    return np.choose(rng.integers(len(kinds), size=count), kinds)


@np.errstate(all="ignore")
def inputs(name: str, dtype: DTypeLike, count: int, seed: int = 0) -> list[Values]:
    """About `count` finite values for each operand."""
    rng = np.random.default_rng(seed)
    first = (complexes if np.dtype(dtype).kind == "c" else reals)(rng, dtype, count)
    if name in PERIODIC and first.dtype.kind == "f":
        return [np.concatenate([first, hardest_angles(first.dtype.name)])]
    if getattr(np, name).nin == 1:
        return [first]
    if name == "power":
        second = exponents(rng, first)
    else:
        kinds = [reals(rng, dtype, count), first * rng.uniform(-3, 3, count), first + rng.normal(0, 3, count)]
        if name != "arctan2":  # exponentials that add up to 1
            unit = np.log(2) if name == "logaddexp2" else 1
            kinds.append(np.log(-np.expm1(first.astype(float) * unit)) / unit)
        second = np.choose(rng.integers(len(kinds), size=count), kinds)
    second = second.astype(dtype)
    return [first[np.isfinite(second)], second[np.isfinite(second)]]


def long_reference(name: str, operands: list[Values]) -> Values:
    wide = [x.astype(np.result_type(x, np.longdouble)) for x in operands]
    want = getattr(np, name)(*wide)
    if name == "log1p" and want.dtype.kind == "c":  # NumPy's rounds 1 + z
        (z,) = wide
        want.real = np.where(abs(z) < 0.5, np.log1p(2 * z.real + z.real**2 + z.imag**2) / 2, want.real)
    return want


def exact_reference(name: str, operands: list[Values]) -> Values:
    """mpmath's results, rounded to long double. It knows no signed zeros, so no part may be 0."""
    is_complex = operands[0].dtype.kind == "c"

    def to_long(x: Any) -> np.longdouble:
        if not mp.isfinite(x):
            return np.longdouble(float(x))
        fraction, exponent = mp.frexp(x)
        digits = np.longdouble(float(fraction)) + float(fraction - float(fraction))
        return np.ldexp(digits, min(max(exponent, -5000), 5000))

    want = np.empty(len(operands[0]), np.result_type(operands[0], np.longdouble))
    with mp.workprec(2400 if is_complex else 200):
        for k, arguments in enumerate(zip(*(x.tolist() for x in operands), strict=True)):
            value = EXACT[name](*map(mp.mpmathify, arguments))
            want.real[k] = to_long(mp.re(value)) if is_complex or mp.im(value) == 0 else np.nan
            if is_complex:
                want.imag[k] = to_long(mp.im(value))
    return want


@np.errstate(all="ignore")
def ulp_errors(name: str, operands: list[Values], got: Values, exact: bool = False) -> Values:
    """|got - want| in last places of |want|. An infinity stands for every value past the largest."""
    want = (exact_reference if exact else long_reference)(name, operands)
    info = np.finfo(got.dtype)
    past = np.ldexp(np.longdouble(1), info.maxexp)

    def miss(got: Values, want: Values) -> Values:
        difference = np.clip(got.astype(np.longdouble), -past, past) - np.clip(want, -past, past)
        return np.where(np.isnan(got) & np.isnan(want), 0, difference)

    size = abs(want)
    if name.startswith("logaddexp"):  # the stated bound where the two terms cancel
        size = np.maximum(size, abs(want - np.maximum(*operands)) * (np.finfo(float).eps / info.eps))
    size = np.fmin(np.fmax(size, info.tiny), info.max if got.dtype.kind == "f" else past**2)
    distance = np.hypot(miss(got.real, want.real), miss(got.imag, want.imag))
    errors = np.ldexp(distance, info.nmant + 1 - np.frexp(size)[1]).astype(float)
    return np.where(np.isnan(errors), np.inf, errors)


def worst_case(
    name: str, dtype: DTypeLike, count: int, confirmed: int, seed: int = 0
) -> tuple[float, list[Any]]:
    """The largest error against mpmath, and its input.

    All `count` inputs are ranked against long double. mpmath then judges the `confirmed` worst, and as many
    that were not ranked, in case long double is no wider than double.
    """
    operands = inputs(name, dtype, count, seed)
    no_zero = np.all([x.view(x.real.dtype).reshape(len(x), -1).all(axis=1) for x in operands], axis=0)
    operands = [x[no_zero] for x in operands]
    got = compute(name, operands)
    chosen = np.r_[np.argsort(ulp_errors(name, operands, got))[-confirmed:], :confirmed]
    operands = [x[chosen] for x in operands]
    errors = ulp_errors(name, operands, got[chosen], exact=True)
    return float(errors.max()), [x[errors.argmax()] for x in operands]
