"""Covariance and correlation matrices, by the corrected two-pass algorithm of Chan, Golub and LeVeque."""

import math
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import host_integer
from .._arrays.axes import with_ndim
from .._arrays.creation import full, ones_like
from .._arrays.joining import concatenate
from .._core import Array, Trace
from .._reductions.weighted_means import average
from .._tracing.wide_integers import difference
from .._typing import DType, Operand
from ._contraction import matmul, vecdot
from ._stacks import NO_EXPONENT, adjoint, exponents, or_zero, scaled

_WEIGHT_EXPONENT = 400  # of the largest. Totals then fit, and the smallest keep their bits
_MOST_CANCELLATION = math.ldexp(1, -20)
_LEAST_NORMAL = math.ldexp(1, -1022)


def _variables(name: str, given: dict[str, Array], rowvar: bool) -> list[Array]:
    """Each of one or two arguments, with a row for each variable."""
    for argument, x in given.items():
        if x.ndim > 2:
            raise ValueError(f"{name}: {argument} has {x.ndim} axes, but may have at most 2")
    parts = [x.T if x.ndim == 2 and not rowvar else with_ndim(x, 2) for x in given.values()]
    if (first := parts[0].shape[1]) != (second := parts[-1].shape[1]):
        raise ValueError(f"{name}: {next(iter(given))} has {first} observations, but y has {second}")
    return parts


def _result_dtype(name: str, parts: list[Array], dtype: DType | None) -> np.dtype[Any]:
    working = np.result_type(np.float64, *(x.dtype for x in parts))
    if dtype is not None and not np.can_cast(working, dtype, "same_kind"):
        raise TypeError(f"{name}: a covariance of {working} cannot be given as {np.dtype(dtype)}")
    return working if dtype is None else np.dtype(dtype)


def _weights(weights: Array, argument: str, count: int) -> Array:
    if weights.dtype.kind == "c":
        raise TypeError(f"cov: {argument} must be real")
    if weights.shape != (count,):
        raise ValueError(f"cov: {argument} has shape {weights.shape}, but there are {count} observations")
    weights = weights.astype(np.float64)
    if (weights < 0).any().item():
        raise ValueError(f"cov: {argument} cannot be negative")
    if argument == "fweights" and (weights != u.rint(weights)).any().item():
        raise TypeError("cov: fweights must be whole numbers")
    return weights


def _rescaled(importances: Array, frequencies: Array) -> Array:
    """Only their ratios matter, and only where an observation occurred."""
    importances = importances * (frequencies > 0)
    result = scaled(importances, _WEIGHT_EXPONENT - exponents(importances.max()))
    if ((result < _LEAST_NORMAL) & (importances > 0)).any().item():
        raise ValueError("cov: some aweights are over 1e428 times smaller than the largest: set those to 0")
    return result


def _weighted_freedom(frequencies: Array, importances: Array, ddof: int) -> Array:
    """Σw - ddof Σwa / Σw, or 0 if it is lost in rounding errors.

    It is taken as the exact Σw - ddof max(a), plus a mean of ddof (max(a) - a). Those two can cancel only if
    ddof is over 1.
    """
    largest = importances.max(keepdims=True)
    excess = vecdot(
        concatenate([frequencies, -float(ddof) * ones_like(largest)]), concatenate([importances, largest])
    )
    freedom: Array = excess + float(ddof) * average(largest - importances, weights=frequencies * importances)
    return u.where(freedom > _MOST_CANCELLATION * abs(excess), freedom, 0.0)


def _deviations(x: Array, weights: Array | None) -> Array:
    """From the mean of each row, in double precision."""
    if x.dtype.kind == "c":
        result = x.astype(np.complex128)
        result.real[...], result.imag[...] = _deviations(x.real, weights), _deviations(x.imag, weights)
        return result
    trace = Trace("cov")
    mean = average(x.astype(np.float64, copy=False), 1, weights, keepdims=True)
    result = trace.evaluate(difference(trace.value(x, "m"), trace.value(mean, "m")))
    result -= average(result, 1, weights, keepdims=True)  # what rounding took from the mean
    return result


def _sums_of_products(x: Array, weights: Array | None) -> tuple[Array, Array]:
    """Mantissas and exponents. Each row is scaled so that its largest term is about 1, far from underflow."""
    sizes = exponents(x) if weights is None else exponents(x, exponents(weights) >> 1)
    shifts = sizes.max(axis=1, keepdims=True)
    shifts = u.where(shifts < NO_EXPONENT // 4, 0, shifts)
    x = scaled(x if weights is None else x * (weights > 0), -shifts)
    if weights is None:
        return matmul(x, adjoint(x)), shifts + shifts.T
    products = matmul(x * weights, adjoint(x))
    return products + adjoint(products), shifts + shifts.T - 1  # rounding left them not quite symmetric


def cov(
    m: Operand,
    y: Operand | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Operand | None = None,
    aweights: Operand | None = None,
    *,
    dtype: DType | None = None,
) -> Array:
    """Estimate the covariance of each pair of variables.

    The deviations from the mean are taken in double precision, and their products are summed exactly. So a
    small spread about a large mean is kept, and every device gives the same bits. An entry's error is a few
    units in the last place of the product of its two standard deviations, unless `aweights` and a `ddof`
    over 1 leave almost no degrees of freedom.

    Parameters
    ----------
    m : Array
        A row for each variable, and a column for each observation. A vector is one variable.
    y : Array, optional
        More variables, in the same form.
    rowvar : bool, optional
        False means that the variables are the columns.
    bias : bool, optional
        True divides by the number of observations, and False by one fewer.
    ddof : int, optional
        Divide by so many fewer, whatever `bias` says.
    fweights : Array, optional
        How many times each observation occurred.
    aweights : Array, optional
        The relative weight of each observation.
    dtype : dtype, optional
        Of the result. By default float64, or complex128 for complex data. Unlike in NumPy, an integer dtype
        is a TypeError.

    Returns
    -------
    Array
        The covariance matrix, or the variance of a single variable. It is NaN with too few observations.

    Examples
    --------
    >>> ib.cov(ib.asarray([[0, 1, 2], [2, 1, 0]]) + 1e15).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    named = {"m": m, "y": y, "fweights": fweights, "aweights": aweights}
    named = {name: x for name, x in named.items() if x is not None}
    given = dict(zip(named, as_arrays("cov", named), strict=True))
    parts = _variables("cov", {name: given[name] for name in ("m", "y") if name in given}, rowvar)
    dtype = _result_dtype("cov", parts, dtype)
    ddof = int(not bias) if ddof is None else host_integer(ddof, "cov", "ddof")
    variables, count, device = sum(map(len, parts)), parts[0].shape[1], parts[0].device
    frequencies, importances = (
        _weights(given[name], name, count) if name in given else None for name in ("fweights", "aweights")
    )
    if not variables or not count:
        return full((variables, variables), math.nan, dtype, device=device).squeeze()
    if importances is None:
        weights = frequencies
        freedom = (full((), count, np.float64, device=device) if weights is None else weights.sum()) - ddof
    else:
        frequencies = ones_like(importances) if frequencies is None else frequencies
        importances = _rescaled(importances, frequencies)
        weights, freedom = frequencies * importances, _weighted_freedom(frequencies, importances, ddof)
    freedom = u.where((freedom > 0) & u.isfinite(freedom), freedom, math.nan)
    products, shifts = _sums_of_products(concatenate([_deviations(x, weights) for x in parts]), weights)
    exponent = or_zero(exponents(freedom))
    result = scaled(products / scaled(freedom, -exponent), shifts - exponent)
    return result.astype(dtype, copy=False).squeeze()


def corrcoef(
    x: Operand, y: Operand | None = None, rowvar: bool = True, *, dtype: DType | None = None
) -> Array:
    """Pearson's correlation coefficient of each pair of variables, which are given as for `cov`.

    Each is within a few times 2**-53 of the true one, whatever the scale of the data. A constant variable
    gives NaN.
    """
    named = {"x": x} if y is None else {"x": x, "y": y}
    parts = _variables("corrcoef", dict(zip(named, as_arrays("corrcoef", named), strict=True)), rowvar)
    dtype, variables = _result_dtype("corrcoef", parts, dtype), sum(map(len, parts))
    if not variables or not parts[0].shape[1]:
        return full((variables, variables), math.nan, dtype, device=parts[0].device).squeeze()
    products, _ = _sums_of_products(concatenate([_deviations(part, None) for part in parts]), None)
    squares = products.diagonal().real
    sizes = u.sqrt(squares[:, None] * squares)
    for part in (products.real, products.imag) if products.dtype.kind == "c" else (products,):
        part[...] = (part / sizes).clip(-1, 1)
    return products.astype(dtype, copy=False).squeeze()
