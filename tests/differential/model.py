"""NumPy as docs/reference/numpy-differences.md amends it. A function not defined here is NumPy's own."""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from support import rounded, with_plain_nans

ELEMENTARY = """exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh tanh
    arcsinh arccosh arctanh arctan2 hypot power""".split()  # noqa: SIM905


class Near(NamedTuple):
    """A result that may be off by `error`, and whose zeros may have either sign."""

    value: np.ndarray
    error: np.ndarray | float = 0


def _wide(x):
    return np.asarray(x, np.clongdouble if np.iscomplexobj(x) else np.longdouble)


def _near(wide, dtype, ulps, error=0):
    info = np.finfo(dtype)
    rounding = ulps * (np.where(np.isfinite(wide), abs(wide), 0) * info.eps + info.smallest_subnormal)
    return Near(wide.astype(dtype), error + rounding)


def _whole(x):
    """Python integers, and the power of two that scales them to the finite elements of `x`."""
    if x.dtype.kind in "iu":
        return x.astype(object), 1
    fraction, exponent = np.frexp(np.where(np.isfinite(x), x, 0).astype(float))
    lowest = int(exponent.min(initial=0))
    numbers = np.asarray(np.ldexp(fraction, 53), np.int64).astype(object)
    return np.asarray(numbers << np.asarray(exponent - lowest).astype(object), object), 1 << 53 - lowest


def _signs(x):
    """Sums and products of these cannot overflow, so they show where the result is inf or NaN."""
    return _wide(np.where(np.isfinite(x), np.sign(_wide(x)), x))


def _quotient(numerator, denominator):
    try:
        return numerator / denominator if denominator else math.nan
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def _rounded(numerators, denominators, special, dtype):
    numerators, denominators = np.broadcast_arrays(
        *(np.asarray(n, object) for n in (numerators, denominators))
    )
    double = np.asarray(np.frompyfunc(_quotient, 2, 1)(numerators, denominators), float)
    result = double.astype(dtype)
    if dtype.itemsize < 8:  # next to a tie, rounding twice is not rounding once
        below, above = (np.nextafter(double, end).astype(dtype) for end in (-np.inf, np.inf))
        for k in np.flatnonzero(below < above):
            result.flat[k] = rounded(Fraction(numerators.flat[k], denominators.flat[k]), dtype)
    return np.where(np.isfinite(special), result, np.asarray(special).astype(dtype))


def _by_parts(real, imaginary, dtype):
    result = np.empty(real.shape, dtype)
    result.real, result.imag = real, imaginary
    return result


def _moment(name, x, **options):
    dtype = getattr(np, name)(np.ones(1, x.dtype)).dtype
    if dtype.kind in "iu":
        return getattr(np, name)(x, **options)
    parts = [_whole(x.real), _whole(x.imag)] if x.dtype.kind == "c" else [_whole(x)]
    total = partial(np.sum, **options)
    counted = ~np.isnan(x) if name.startswith("nan") else np.ones(x.shape, bool)
    count = np.asarray(total(counted)).astype(object)
    parts = [(np.where(counted, numbers, 0), scale) for numbers, scale in parts]
    if name.endswith("var"):
        scale = math.prod(scale for _, scale in parts)
        parts = [np.asarray(numbers * (scale // own), object) for numbers, own in parts]
        spread = sum(count * total(numbers * numbers) - total(numbers) ** 2 for numbers in parts)
        special = np.where(total(counted & ~np.isfinite(x)), np.nan, 0)
        return _rounded(spread, count * count * scale * scale, special, dtype)
    results = [
        _rounded(
            total(numbers),
            scale * count if name.endswith("mean") else scale,
            total(_signs(np.where(counted, part, 0))),
            np.finfo(dtype).dtype,
        )
        for (numbers, scale), part in zip(parts, (x.real, x.imag), strict=False)
    ]
    return _by_parts(*results, dtype) if dtype.kind == "c" else results[0]


def _contraction(name, a, b, **options):
    contract, dtype = partial(getattr(np, name), **options), np.result_type(a, b)
    if dtype.kind in "biu":
        return contract(a, b)
    if dtype.kind == "c":
        size = contract(abs(_wide(a)), abs(_wide(b)))
        return _near(np.asarray(contract(_wide(a), _wide(b))), dtype, 2, size * 1e-15)
    (first, scale), (second, other_scale) = _whole(a), _whole(b)
    special = contract(_signs(a), _signs(b))
    exact = contract(first, second) if a.size and b.size else np.zeros(np.shape(special), int)
    return _rounded(exact, scale * other_scale, special, dtype)


def cumsum(x, axis):
    if x.dtype.kind in "biu":
        return np.cumsum(x, axis)
    size = np.cumsum(abs(_wide(x)), axis)
    error = np.where(size < np.finfo(float).max / 2, size * 1e-13, np.inf)
    return _near(np.cumsum(_wide(x), axis), x.dtype, 1, error)


def cumprod(x, axis):
    if x.dtype.kind in "biu":
        return np.cumprod(x, axis)
    wide = np.cumprod(_wide(x), axis)
    axis = axis or 0
    in_range = np.logical_and.accumulate(abs(np.log(abs(wide))) < 11000, axis)  # of long doubles
    return _near(wide, x.dtype, 1, np.where(in_range, abs(wide) * wide.shape[axis] * 3e-16, np.inf))


def prod(x, axis, keepdims):
    plain = np.prod(x, axis, keepdims=keepdims)
    if x.dtype.kind in "biu" or x.size == 0:
        return plain
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    lines = np.moveaxis(x, axes, range(len(axes))).reshape(-1, plain.size)
    return Near(*(running[-1].reshape(plain.shape) for running in cumprod(lines, 0)))


def _elementary(name, *operands):
    plain = np.asarray(getattr(np, name)(*operands))
    if plain.dtype.kind != "f":  # tests/math_ops/test_libm.py has the oracle for complex numbers
        return Near(plain, np.inf) if plain.dtype.kind == "c" else plain
    quiet = (_wide(np.where(np.isnan(x), np.nan, np.asarray(x, plain.dtype))) for x in operands)
    return _near(np.asarray(getattr(np, name)(*quiet)), plain.dtype, 2)


def _of_either_zero(name, *operands, **options):
    if name in ("fmin", "fmax", "nanmin", "nanmax"):  # C's own do not skip a signalling NaN
        operands = [with_plain_nans(x) if isinstance(x, np.ndarray) else x for x in operands]
    return Near(np.asarray(getattr(np, name)(*operands, **options)))


def _middle(name, x, **options):
    if x.dtype.kind != "f" and x.itemsize < 8:
        return getattr(np, name)(x, **options)
    return _near(np.asarray(getattr(np, name)(_wide(x), **options)), np.result_type(x.dtype, 1.0), 1)


def astype(x, dtype):
    if x.dtype.kind not in "fc" or np.dtype(dtype).kind not in "iu":
        return x.astype(dtype, order="C")
    limits = np.iinfo(dtype)
    return np.clip(_wide(np.where(np.isnan(x.real), 0, x.real)), limits.min, limits.max).astype(dtype)


def bincount(x, weights=None):
    if weights is None:
        return np.bincount(x)
    numbers, scale = _whole(weights)
    totals = np.zeros(int(x.max()) + 1, object)
    np.add.at(totals, x, numbers)
    return _rounded(totals, scale, np.bincount(x, _signs(weights).astype(float)), np.dtype(float))


def assign(x, key, values):
    """Of repeated indices the last in C order wins, which NumPy promises for one axis alone."""
    places = np.arange(x.size).reshape(x.shape)[key]
    flat = x.flatten()
    flat[np.ravel(places)] = np.broadcast_to(values, np.shape(places)).flatten()
    x[...] = flat.reshape(x.shape)


def update(name, x, key, values):
    """`ufunc.at`, in C order and with values that were read before the first write."""
    places = np.arange(x.size).reshape(x.shape)[key]
    flat = x.flatten()
    getattr(np, name).at(flat, np.ravel(places), np.broadcast_to(values, np.shape(places)).flatten())
    x[...] = flat.reshape(x.shape)


def fuse(function):
    return function


sliding_window_view = np.lib.stride_tricks.sliding_window_view
sort, argsort = partial(np.sort, stable=True), partial(np.argsort, stable=True)

_AMENDED = {
    _moment: ["sum", "mean", "var", "nansum", "nanmean", "nanvar"],
    _contraction: ["matmul", "dot", "inner", "tensordot"],
    _elementary: ELEMENTARY,
    _of_either_zero: "min max nanmin nanmax minimum maximum fmin fmax quantile unique".split(),  # noqa: SIM905
    _middle: ["median", "nanmedian"],
}


def __getattr__(name):
    amended = (partial(function, name) for function, names in _AMENDED.items() if name in names)
    return next(amended, None) or getattr(np, name)
