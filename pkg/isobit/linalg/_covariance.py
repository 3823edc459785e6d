"""Covariance matrices, by the corrected two-pass algorithm of Chan, Golub and LeVeque."""

import math

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import host_integer
from .._arrays.axes import with_ndim
from .._arrays.creation import full
from .._arrays.joining import concatenate
from .._core import Array
from .._reductions.weighted_means import average
from .._typing import DType, Operand
from ._contraction import matmul, vecdot


def _variables(x: Array, argument: str, rowvar: bool) -> Array:
    if x.ndim > 2:
        raise ValueError(f"cov: {argument} has {x.ndim} axes, but may have at most 2")
    return x.T if x.ndim == 2 and not rowvar else with_ndim(x, 2)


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


def _weighted_freedom(frequencies: Array | None, importances: Array, total: Array, ddof: int) -> Array:
    """Σw (Σw - ddof a) / Σw, for importances a of at most 1. The largest cancel before the rest are added."""
    weights = importances if frequencies is None else frequencies * importances
    is_largest = importances == 1
    copies = u.where(is_largest, 1.0 if frequencies is None else frequencies, 0.0).sum()
    others = u.where(is_largest, 0.0, weights).sum() + (copies - ddof)
    return vecdot(weights / total, u.where(is_largest, others, total - ddof * importances))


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
    small spread about a large mean is kept, and every device gives the same bits.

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
        Of the result. By default float64, or complex128 for complex data.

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
    parts = [_variables(given[name], name, rowvar) for name in ("m", "y") if name in given]
    if parts[0].shape[1] != parts[-1].shape[1]:
        raise ValueError(f"cov: m has {parts[0].shape[1]} observations, but y has {parts[1].shape[1]}")
    working = np.result_type(np.float64, *(x.dtype for x in parts))
    dtype = working if dtype is None else np.dtype(dtype)
    if not np.can_cast(working, dtype, "same_kind"):
        raise TypeError(f"cov: a covariance of {working} cannot be given as {dtype}")
    x = concatenate([part.astype(working, copy=False) for part in parts])
    ddof = int(not bias) if ddof is None else host_integer(ddof, "cov", "ddof")
    variables, count = x.shape
    frequencies, importances = (
        _weights(given[name], name, count) if name in given else None for name in ("fweights", "aweights")
    )
    if not x.size:
        return full((variables, variables), math.nan, dtype, device=x.device).squeeze()
    weights = frequencies
    if importances is not None:
        importances /= importances.max()  # only their ratios matter, and these cannot overflow a product
        weights = importances if frequencies is None else frequencies * importances
    total = full((), count, np.float64, device=x.device) if weights is None else weights.sum()
    freedom = (
        total - ddof if importances is None else _weighted_freedom(frequencies, importances, total, ddof)
    )
    x -= average(x, 1, weights, keepdims=True)
    x -= average(x, 1, weights, keepdims=True)  # what rounding took from the mean
    products = matmul(x if weights is None else x * weights, (u.conjugate(x) if working.kind == "c" else x).T)
    return (products / u.where(freedom > 0, freedom, math.nan)).astype(dtype, copy=False).squeeze()
