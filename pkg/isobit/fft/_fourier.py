"""NumPy's meaning of a transform: its arguments, dtypes and padding, the same for every device."""

import errno
import functools
import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._arguments.operands import deliver, host_integer, require_array, require_plain, require_target
from .._arrays.creation import zeros
from .._core import Array
from .._runtime import library_calls
from . import _cufft
from ._reproducible import axes as _own

Norm = Literal["backward", "ortho", "forward"] | None
Lengths = Sequence[int | None] | None
Axes = Sequence[int] | None
Kind = Literal["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]

_NORMS = (None, "backward", "ortho", "forward")
_FROM_REAL, _TO_REAL = ("rfft", "ihfft"), ("irfft", "hfft")
_THREADS = _core.cpu_info()[0]
_LONG_TRANSFORM = 1 << 22  # elements; fewer take under a second, even at a prime length
# What SciPy says when its pool of threads fails to start, and at every later use of it.
_NO_THREADS = (os.strerror(errno.EAGAIN), "Work item submitted after shutdown")


class _Step(NamedTuple):
    """One transform along distinct axes."""

    kind: Kind
    lengths: tuple[int, ...]
    axes: tuple[int, ...]
    resized: tuple[int, ...] | None  # the shape to which its input is first cut or padded


class _Plan(NamedTuple):
    widened: np.dtype[Any] | None  # the dtype to which the input is first cast
    steps: tuple[_Step, ...]
    narrowed: np.dtype[Any] | None  # and that to which the result is rounded


def precision_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The real dtype of a transform of such data."""
    return np.dtype(np.float32 if dtype in (np.float16, np.float32, np.complex64) else np.float64)


def integers(name: str, argument: str, values: Any) -> Any:
    """A sequence as a tuple of Python's integers. None stays None, inside it too."""
    require_plain(values, name, argument)
    try:
        return None if values is None else tuple([v if v is None else operator.index(v) for v in values])
    except TypeError:
        raise TypeError(f"{name}: `{argument}` must be a sequence of integers, not {values!r}") from None


def lengths_and_axes(
    name: str, shape: tuple[int, ...], s: Lengths, axes: Axes, to_real: bool = False
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The length of the signal along each axis that is transformed, and those axes from 0."""
    if axes is None:
        axes = range(-len(shape if s is None else s), 0)
    axes = tuple(normalize_axis_index(axis, len(shape), name) for axis in axes)
    if s is not None and None in s and len(set(axes)) < len(axes):
        raise ValueError(f"{name}: an axis is named twice, so `s` must give every length, not None")
    s = [None] * len(axes) if s is None else s
    if len(s) != len(axes):
        raise ValueError(f"{name}: `s` has {len(s)} lengths, but there are {len(axes)} axes")
    lengths = []
    for k, (n, axis) in enumerate(zip(s, axes, strict=True)):
        if n is None:
            n = 2 * (shape[axis] - 1) if to_real and k == len(axes) - 1 else shape[axis]
        elif n == -1 and not name.endswith("fft"):  # `s` may say that, but `n` may not
            n = shape[axis]
        if n < 1:
            raise ValueError(f"{name}: invalid number of FFT data points ({n}) along axis {axis}")
        lengths.append(n)
    return tuple(lengths), axes


def _steps(kind: Kind, shape: list[int], lengths: tuple[int, ...], axes: tuple[int, ...]) -> list[_Step]:
    """`shape` follows the array from step to step."""
    if len(set(axes)) < len(axes):
        # An axis that is named twice is transformed twice, in NumPy's order.
        complex_kind: Kind = "ifft" if kind.startswith("i") else "fft"
        kinds = [*[complex_kind] * (len(axes) - 1), kind]
        singles = list(zip(kinds, lengths, axes, strict=True))[:: 1 if kind in _TO_REAL else -1]
        return [step for each, n, axis in singles for step in _steps(each, shape, (n,), (axis,))]
    before, half = tuple(shape), lengths[-1] // 2 + 1
    for n, axis in zip(lengths, axes, strict=True):
        shape[axis] = n
    shape[axes[-1]] = half if kind in _TO_REAL else lengths[-1]
    needed = tuple(shape)
    shape[axes[-1]] = half if kind in _FROM_REAL else lengths[-1]
    return [_Step(kind, lengths, axes, None if needed == before else needed)]


@functools.lru_cache(256)  # working this out takes longer than a short transform
def _plan(
    name: str, shape: tuple[int, ...], dtype: np.dtype[Any], s: Lengths, axes: Axes, precise: bool
) -> _Plan:
    kind: Any = name.rstrip("2n")
    if kind in _FROM_REAL and dtype.kind == "c":
        other = "ifft" if kind == "ihfft" else name[1:]
        raise TypeError(f"{name} takes real input, not {dtype}: use {other}")
    lengths, axes = lengths_and_axes(name, shape, s, axes, kind in _TO_REAL)
    if not axes:
        if kind in _FROM_REAL + _TO_REAL:
            raise ValueError(f"{name}: a real transform needs at least one axis")
        return _Plan(None, (), dtype)
    precision = precision_of(dtype)
    working = np.dtype(np.float64) if precise else precision
    widened = np.promote_types(working, np.complex64) if dtype.kind == "c" else working
    result = precision if kind in _TO_REAL else np.promote_types(precision, np.complex64)
    return _Plan(
        None if widened == dtype else widened,
        tuple(_steps(kind, list(shape), lengths, axes)),
        None if working == precision else result,
    )


def _resized(x: Array, shape: tuple[int, ...]) -> Array:
    """Cut off, or padded with zeros."""
    x = x[tuple(map(slice, shape))]
    if x.shape == shape:
        return x
    padded = zeros(shape, x.dtype, device=x.device)
    padded[tuple(map(slice, x.shape))] = x
    return padded


@functools.lru_cache(256)
def _scipy_call(step: _Step, ndim: int) -> tuple[Callable[..., Any], Any, Any]:
    """A function and its lengths and axes, in the form that SciPy spends the least time on checking."""
    import scipy.fft  # takes longer to import than all of isobit

    implied = step.kind not in _TO_REAL or step.lengths[-1] % 2 == 0
    if len(step.axes) == 1:
        return getattr(scipy.fft, step.kind), None if implied else step.lengths[0], step.axes[0]
    axes = None if step.axes == tuple(range(ndim)) else step.axes
    return getattr(scipy.fft, f"{step.kind}n"), None if implied else step.lengths, axes


def _on_cpu(step: _Step, x: Array, norm: Norm, may_overwrite: bool, threads: int) -> Array:
    function, lengths, axes = _scipy_call(step, x.ndim)
    host = _core.share_with_numpy(x)
    work = functools.partial(function, host, lengths, axes, norm, may_overwrite, threads)
    try:
        return _core.share_from_numpy(library_calls.call(work, host.size >= _LONG_TRANSFORM))
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) not in _NO_THREADS:
            raise
    _core.free_cached_memory("cpu")
    *_, free, total = _core.memory_info("cpu")
    raise MemoryError(
        f"cannot allocate an FFT of {x.nbytes} bytes on cpu: {free} of its {total} bytes are free"
    )


def _scale(step: _Step, norm: Norm) -> float:
    if norm == "ortho":
        return 1 / math.sqrt(math.prod(step.lengths))
    return 1 / math.prod(step.lengths) if (norm == "forward") != step.kind.startswith("i") else 1.0


def _on_gpu(step: _Step, x: Array, norm: Norm) -> Array:
    inverse = step.kind.startswith("i")
    if step.kind in _TO_REAL:
        result = _cufft.complex_to_real(x, step.axes, step.lengths[-1], inverse)
    elif step.kind in _FROM_REAL:
        result = _cufft.real_to_complex(x, step.axes, inverse)
    else:
        result = _cufft.complex_to_complex(x, step.axes, inverse)
    if norm == "ortho" or (norm == "forward") != inverse:
        result *= _scale(step, norm)
    return result


def _reproducibly(step: _Step, x: Array, norm: Norm, may_overwrite: bool) -> Array:
    inverse, scale = step.kind.startswith("i"), _core.call_in_ieee_mode(_scale, step, norm)
    if not x.size:
        shape = list(x.shape)
        shape[step.axes[-1]] = step.lengths[-1] // 2 + 1 if step.kind in _FROM_REAL else step.lengths[-1]
        dtype = x.real.dtype if step.kind in _TO_REAL else np.promote_types(x.dtype, np.complex64)
        return zeros(tuple(shape), dtype, device=x.device)
    if step.kind in _TO_REAL:
        return _own.complex_to_real(x, step.axes, step.lengths[-1], inverse, scale, may_overwrite)
    transform = _own.real_to_complex if step.kind in _FROM_REAL else _own.complex_to_complex
    return transform(x, step.axes, inverse, scale, may_overwrite)


def _run_plan(plan: _Plan, x: Array, norm: Norm, threads: int, reproducible: bool) -> Array:
    widened, steps, narrowed = plan
    may_overwrite = widened is not None  # it is our own copy
    if widened is not None:
        x = x.astype(widened)
    for step in steps:
        if step.resized is not None:
            may_overwrite = may_overwrite or any(map(operator.gt, step.resized, x.shape))
            x = _resized(x, step.resized)
        if reproducible:
            x = _reproducibly(step, x, norm, may_overwrite)
        elif x.device == "cpu":
            x = _on_cpu(step, x, norm, may_overwrite, threads)
        else:
            x = _on_gpu(step, x, norm)
    return x if narrowed is None else x.astype(narrowed)


def _transform(
    name: str,
    a: Array,
    s: Lengths,
    axes: Axes,
    norm: Norm,
    out: Array | None,
    precise: bool,
    reproducible: bool,
) -> Array:
    x = require_array(a, name, "a")
    if out is not None and require_target(out, name, "out").device != x.device:
        raise TypeError(f"{name}: argument 'out' is on {out.device}, not {x.device}: use to_device")
    if norm not in _NORMS:
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    plan = _plan(name, x.shape, x.dtype, s, axes, precise)
    try:
        result = _run_plan(plan, x, norm, _THREADS, reproducible)
    except MemoryError:
        if x.device != "cpu" or reproducible:
            raise
        result = None
    # SciPy lacked room for its arrays or its threads. Start again, since it may have overwritten an input.
    x = _run_plan(plan, x, norm, 1, False) if result is None else result
    if out is None:
        return x
    return deliver(x, out, name)


def along_one(
    name: str,
    a: Array,
    n: int | None,
    axis: int,
    norm: Norm,
    out: Array | None,
    precise: bool,
    reproducible: bool,
) -> Array:
    try:
        s, axes = None if n is None else (host_integer(n, name, "n"),), (host_integer(axis, name, "axis"),)
    except TypeError:
        raise TypeError(f"{name}: `n` and `axis` must be integers, not {n!r} and {axis!r}") from None
    return _transform(name, a, s, axes, norm, out, precise, reproducible)


def along_many(
    name: str,
    a: Array,
    s: Lengths,
    axes: Axes,
    norm: Norm,
    out: Array | None,
    precise: bool,
    reproducible: bool,
) -> Array:
    return _transform(
        name, a, integers(name, "s", s), integers(name, "axes", axes), norm, out, precise, reproducible
    )
