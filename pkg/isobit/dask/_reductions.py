"""Lazy sums, means and variances, which merge exact partial sums."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.core import flatten
from dask.sizeof import sizeof

from .._arguments.operands import host_number
from .._arrays.creation import ones
from .._arrays.joining import stack
from .._core import Array
from .._reductions import moments, partial_sums, reductions
from .._reductions.partial_sums import Partial
from .._runtime.error_modes import UNCHECKED, unchecked_integers
from .._typing import Axes, DType
from . import _integer_sums
from ._arrays import meta, require_chunk, require_lazy

SplitEvery = int | dict[int, int] | None

_AT_ONCE: dict[str, Callable[..., Array]] = {
    "sum": reductions.sum,
    "mean": moments.mean,
    "var": moments.var,
    "std": moments.std,
}

sizeof.register(Partial, lambda partial: partial.nbytes)


@dataclass(frozen=True)
class _Steps:
    """The three steps of `dask.array.reduction`."""

    name: str
    dtype: np.dtype[Any]
    options: dict[str, float]
    in_parts: bool  # False if a chunk's own result will do: it holds whole lines, or its sum cannot round
    wraps: bool  # recorded when the graph is built, since a worker is outside the caller's `with` block

    def start(self, x: Array, axis: tuple[int, ...], keepdims: bool, computing_meta: bool = False) -> Any:
        if computing_meta:
            return meta(x.ndim, self.dtype)
        x = require_chunk(x, self.name, "a")
        with unchecked_integers(self.wraps):
            if not self.in_parts:
                return _AT_ONCE[self.name](x, axis, self.dtype, keepdims=True, **self.options)
            if self.dtype.kind in "iu":
                return _integer_sums.start(x, axis, self.dtype)
            return Partial.of(self.name, x, axis, self.dtype)

    def merge(self, nested: Any, axis: tuple[int, ...], keepdims: bool) -> Any:
        pieces = list(flatten([nested]))
        if len(pieces) == 1:
            return pieces[0]
        with unchecked_integers(self.wraps):
            if not self.in_parts:
                return stack(pieces).sum(0, self.dtype)
            return _integer_sums.merge(pieces) if self.dtype.kind in "iu" else partial_sums.merge(pieces)

    def finish(self, nested: Any, axis: tuple[int, ...], keepdims: bool) -> Array:
        with unchecked_integers(self.wraps):
            if not self.in_parts:
                result: Array = self.merge(nested, axis, True)
            elif self.dtype.kind in "iu":
                result = _integer_sums.finish(list(flatten([nested])), self.dtype)
            else:
                result = partial_sums.finish(list(flatten([nested])), **self.options)
        return (result if keepdims else result.squeeze(axis))._as_scalar(True)


def _needs_parts(given: np.dtype[Any], dtype: np.dtype[Any]) -> bool:
    """Whether a chunk's own sum could round, or could overflow though the total fits."""
    if dtype.kind not in "iu":
        return dtype.kind != "b"
    has_room = dtype.itemsize == 8 and given.itemsize < 8 and np.can_cast(given, dtype)
    return not (has_room or UNCHECKED.get())


def _reduce(
    name: str,
    a: da.Array,
    axis: Axes,
    dtype: DType | None,
    keepdims: bool,
    split_every: SplitEvery,
    **options: float,
) -> da.Array:
    a = require_lazy(a, name, "a")
    axes = reductions.parse_axes(axis, a.ndim)
    # A call on no lines at all checks the arguments, and gives the result's dtype.
    dtype = _AT_ONCE[name](ones((0, 1), a.dtype, device="cpu"), 1, dtype, **options).dtype
    in_parts = _needs_parts(a.dtype, dtype) and any(a.numblocks[k] > 1 for k in axes)
    steps = _Steps(name, dtype, options, in_parts, UNCHECKED.get())
    return da.reduction(
        a,
        steps.start,
        steps.finish,
        axis=axes,
        keepdims=keepdims,
        dtype=dtype,
        split_every=split_every,
        combine=steps.merge,
        name=f"exact_{name}",
        concatenate=False,
        meta=meta(a.ndim if keepdims else a.ndim - len(axes), dtype),
    )


def sum(
    a: da.Array,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    split_every: SplitEvery = None,
) -> da.Array:
    """The sum, with the bits that `isobit.sum` gives for the whole array.

    Of an integer sum only the total must fit. It wraps if this call is inside `isobit.unchecked_integers`.

    Parameters
    ----------
    a : dask.array.Array
        In chunks that are isobit arrays.
    axis, dtype, keepdims
        As in `isobit.sum`.
    split_every : int or dict, optional
        How many chunks one task joins. The result does not depend on it.

    Returns
    -------
    dask.array.Array
        Not yet computed.

    Examples
    --------
    >>> import dask.array as da
    >>> ib.dask.sum(da.from_array(ib.asarray([1e30, 1, -1e30]), chunks=1)).compute().item()
    1.0
    """
    return _reduce("sum", a, axis, dtype, keepdims, split_every)


def mean(
    a: da.Array,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    split_every: SplitEvery = None,
) -> da.Array:
    """The mean, with the bits that `isobit.mean` gives for the whole array.

    Parameters
    ----------
    a : dask.array.Array
        In chunks that are isobit arrays.
    axis, dtype, keepdims
        As in `isobit.mean`.
    split_every : int or dict, optional
        How many chunks one task joins. The result does not depend on it.

    Returns
    -------
    dask.array.Array
        Not yet computed.

    Examples
    --------
    >>> import dask.array as da
    >>> ib.dask.mean(da.from_array(ib.asarray([1e30, 3, -1e30]), chunks=1)).compute().item()
    1.0
    """
    return _reduce("mean", a, axis, dtype, keepdims, split_every)


def var(
    a: da.Array,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    ddof: float = 0,
    split_every: SplitEvery = None,
) -> da.Array:
    """The variance, with the bits that `isobit.var` gives for the whole array.

    Parameters
    ----------
    a : dask.array.Array
        In chunks that are isobit arrays.
    axis, dtype, keepdims, ddof
        As in `isobit.var`.
    split_every : int or dict, optional
        How many chunks one task joins. The result does not depend on it.

    Returns
    -------
    dask.array.Array
        Not yet computed.

    Examples
    --------
    >>> import dask.array as da
    >>> ib.dask.var(da.from_array(ib.asarray([1e15, 1e15 + 4]), chunks=1)).compute().item()
    4.0
    """
    return _reduce("var", a, axis, dtype, keepdims, split_every, ddof=host_number(ddof, "var", "ddof"))


def std(
    a: da.Array,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    ddof: float = 0,
    split_every: SplitEvery = None,
) -> da.Array:
    """The standard deviation, with the bits that `isobit.std` gives for the whole array.

    Parameters
    ----------
    a : dask.array.Array
        In chunks that are isobit arrays.
    axis, dtype, keepdims, ddof
        As in `isobit.std`.
    split_every : int or dict, optional
        How many chunks one task joins. The result does not depend on it.

    Returns
    -------
    dask.array.Array
        Not yet computed.

    Examples
    --------
    >>> import dask.array as da
    >>> ib.dask.std(da.from_array(ib.asarray([1e15, 1e15 + 4]), chunks=1)).compute().item()
    2.0
    """
    return _reduce("std", a, axis, dtype, keepdims, split_every, ddof=host_number(ddof, "std", "ddof"))
