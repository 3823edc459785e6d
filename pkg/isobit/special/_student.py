"""Student's t distribution.

Where these names are missing, SciPy's array API layer builds them from `betainc` by a formula that loses
every digit for many degrees of freedom.
"""

import math
import sys
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import require_real
from .._arrays.broadcasting import common_shape
from .._arrays.creation import full
from .._core import Array, Trace, Traced
from .._typing import Operand
from ._softmax import _float_dtype, _result
from ._ufuncs import beta, betainc, betaincc

_AS_GOOD_AS_NORMAL = 1e25  # degrees of freedom
_LEAST_QUANTILE = 1e-300
_HALVINGS = 65  # 11 for the exponent, and the rest for the digits


def _operands(name: str, given: dict[str, Any]) -> tuple[np.dtype[Any], list[Array]]:
    arrays = [require_real(x, name, key) for key, x in zip(given, as_arrays(name, given), strict=True)]
    dtype = _float_dtype(
        *(x if type(x) in (int, float) else y.dtype for x, y in zip(given.values(), arrays, strict=True))
    )
    return dtype if dtype == np.float32 else np.dtype(np.float64), arrays


def _masses(df: Traced, t: Traced) -> tuple[Traced, Traced]:
    """The probabilities inside and outside [-t, t], for t >= 0. Neither is found by subtraction from 1."""
    df = u.where(df > 0, u.minimum(df, _AS_GOOD_AS_NORMAL), math.nan)
    root = u.sqrt(df)
    near = t < root
    ratio = u.where(near, t / root, root / t)
    square = ratio * ratio
    operands = u.where(near, 0.5, df / 2), u.where(near, df / 2, 0.5), square / (1 + square)
    lower, upper = betainc(*operands), betaincc(*operands)
    # Far out, the square underflows while the tail need not, and its first term is all of it.
    far = ~near & (ratio < 1e-100)
    first_term = root**df * t**-df / (df / 2 * beta(df / 2, 0.5))
    tails = u.where(df > 4, 0, first_term)
    return u.where(far, 1 - tails, u.where(near, lower, upper)), u.where(
        far, tails, u.where(near, upper, lower)
    )


def stdtr(df: Operand, t: Operand) -> Array:
    """Student's t distribution function: the probability of a value below `t`.

    Parameters
    ----------
    df : Array or float
        The degrees of freedom. If they are not positive, the result is NaN.
    t : Array or float
        Real values, which broadcast with `df`.

    Returns
    -------
    Array
        float32 if the array operands are, and otherwise float64.

    Examples
    --------
    >>> round(float(ib.special.stdtr(1, 1.0)), 12)
    0.75
    """
    dtype, arrays = _operands("stdtr", {"df": df, "t": t})
    trace = Trace("stdtr")
    freedom, value = (trace.value(x, key, np.float64) for x, key in zip(arrays, ("df", "t"), strict=True))
    tail = _masses(freedom, abs(value))[1] / 2
    return _result(u.where(value < 0, tail, 1 - tail), dtype)


def stdtrit(df: Operand, p: Operand) -> Array:
    """The inverse of `stdtr`: the value below which the probability is `p`.

    It is found by bisection, in 65 passes.

    Parameters
    ----------
    df : Array or float
        The degrees of freedom. If they are not positive, the result is NaN.
    p : Array or float
        Probabilities, which broadcast with `df`. Outside [0, 1], the result is NaN.

    Returns
    -------
    Array
        float32 if the array operands are, and otherwise float64.

    Examples
    --------
    >>> round(float(ib.special.stdtrit(1, 0.75)), 12)
    1.0
    """
    dtype, arrays = _operands("stdtrit", {"df": df, "p": p})
    shape = common_shape("stdtrit", [x.shape for x in arrays])
    ends = tuple(full(shape, end, device=arrays[0].device) for end in (_LEAST_QUANTILE, sys.float_info.max))

    def read() -> list[Traced]:
        trace = Trace("stdtrit")
        return [trace.value(x, "p", np.float64) for x in (*arrays, *ends)]

    for _ in range(_HALVINGS):
        freedom, chance, low, high = read()
        middle = u.where(high / 2 > low, u.sqrt(low) * u.sqrt(high), low + (high - low) / 2)
        inside, outside = _masses(freedom, middle)
        tails = 2 * u.minimum(chance, 1 - chance)
        short = u.where(tails < 0.5, outside > tails, inside < 1 - tails)
        ends = middle.trace.evaluate_all(u.where(short, middle, low), u.where(short, high, middle))

    freedom, chance, _, high = read()
    size = u.where((high == sys.float_info.max) | (chance == 0) | (chance == 1), math.inf, high)
    value = u.where(chance == 0.5, 0, u.where(chance < 0.5, -size, size))
    return _result(u.where((freedom > 0) & (chance >= 0) & (chance <= 1), value, math.nan), dtype)
