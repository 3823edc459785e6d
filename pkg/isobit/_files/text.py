"""Tables of numbers in text files, which NumPy parses and formats."""

import warnings
from typing import Any

import numpy as np

from .._arrays.conversion import asarray
from .._core import Array, call_in_ieee_mode, native_dtype
from .._tracing.wide_integers import EXACT_LIMIT
from .._typing import DType
from .writing import on_the_host, write_file


def savetxt(fname: Any, X: Any, fmt: Any = None, *args: Any, **options: Any) -> None:
    """Write a vector or a matrix as text, with the further arguments of NumPy's function.

    Unlike in NumPy, a write to a path that fails leaves the old file whole, and `fmt` is "%d" by default for
    integers that "%.18e" would round.
    """
    host = on_the_host(X, "savetxt", "X")
    if fmt is None:
        is_long = host.dtype.kind in "iu" and ((host > EXACT_LIMIT) | (host < -EXACT_LIMIT)).any()
        fmt = "%d" if is_long else "%.18e"
    write_file(fname, "", lambda to: call_in_ieee_mode(np.savetxt, to, host, fmt, *args, **options))


def loadtxt(fname: Any, dtype: DType = float, *args: Any, device: str | None = None, **options: Any) -> Array:
    """Read a table of numbers onto a device, with the further arguments of NumPy's function."""
    with warnings.catch_warnings():
        # Before 2.3, NumPy only warns as it truncates "1.5" to an integer.
        warnings.filterwarnings("error", ".*integer via a float", DeprecationWarning)
        return asarray(
            call_in_ieee_mode(np.loadtxt, fname, native_dtype(dtype), *args, **options), device=device
        )


def genfromtxt(
    fname: Any, dtype: DType = float, *args: Any, device: str | None = None, **options: Any
) -> Array:
    """As `loadtxt`, with NaN for what is missing, and the further arguments of NumPy's function.

    The dtype must be a float or complex one: for integers, NumPy gives -1 for what it cannot read.
    """
    if dtype is None or native_dtype(dtype).kind not in "fc":
        raise TypeError(f"genfromtxt: dtype={dtype} has no NaN for missing values: use float, or loadtxt")
    return asarray(call_in_ieee_mode(np.genfromtxt, fname, dtype, *args, **options), device=device)
