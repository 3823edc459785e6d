"""A ufunc's options and methods. NumPy's own ufunc says which dtypes each call works in."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import as_array, deliver, require_target, to_the_end
from .._arrays.conversion import asarray
from .._arrays.creation import blank
from .._core import Array, Traced, parse_order, special_ufuncs, ufunc
from .._indexing import advanced_indexing, coordinates, ufunc_at
from .._publishing import unexported
from .._reductions import reductions, scans
from .._tracing.passes import PYTHON_NUMBERS, Pass
from .._typing import Axes, Casting, DType, Operand, Order
from .._ufuncs import floor_divide, logical_and, logical_not, logical_or, logical_xor, remainder
from .._ufuncs import where as choose
from .segments import reduce_slices
from .ufunc_notes import differences

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_LOGICAL = {logical_and, logical_not, logical_or, logical_xor}


def _argument_names(name: str, count: int) -> tuple[str, ...]:
    if name == "where":
        return ("condition", "x", "y")
    return ("x",) if count == 1 else ("x1", "x2", "x3")[:count]


def _numpy_ufunc(name: str, feature: str) -> np.ufunc:
    if not isinstance(counterpart := getattr(np, name, None), np.ufunc):
        raise TypeError(f"{name} does not support {feature}")
    return counterpart


def _outputs(name: str, nin: int, nout: int, args: Sequence[Any], out: Any) -> tuple[Any, ...]:
    """One for each result, from the arguments after the operands or from `out`."""
    if not nin <= len(args) <= nin + nout:
        raise TypeError(
            f"{name}() takes {nin} operands and {nout} optional outputs, but got {len(args)} arguments"
        )
    if out is None or out is ...:
        return (*args[nin:], *[None] * (nin + nout - len(args)))
    if len(args) > nin:
        raise TypeError(f"{name}() got multiple values for argument 'out'")
    outputs = out if isinstance(out, tuple) else (out,)
    if len(outputs) != nout:
        raise ValueError(f"{name}: `out` must be a tuple of {nout}")
    return outputs


def _check_special(name: str, types: list[Any], wanted: np.dtype[Any] | None, casting: Casting) -> None:
    """Refuses what `resolve_dtypes` would, for a special function, which NumPy lacks."""
    given = {dtype for dtype in types if isinstance(dtype, np.dtype)}
    if wanted is None:
        wanted = np.dtype(np.float32 if given == {np.dtype(np.float32)} else np.float64)
    if wanted.char not in "fd":
        raise TypeError(f"{name}: dtype must be float32 or float64, not {wanted}")
    for dtype in given:
        if not np.can_cast(dtype, wanted, casting):
            raise TypeError(
                f"{name}: cannot cast an operand from {dtype} to {wanted} with casting={casting!r}"
            )


def _in_loop_types(
    run: Pass, values: list[Any], nout: int, dtype: DType | None, casting: Casting
) -> list[Any]:
    types = [type(value) if type(value) in PYTHON_NUMBERS else value.dtype for value in values]
    wanted = None if dtype is None else np.dtype(dtype).newbyteorder("=")
    if run.name in special_ufuncs:  # which work in float64, so `apply` rounds only the result
        _check_special(run.name, types, wanted, casting)
        return [
            run.value(value, "operand", np.float64) if wanted is not None and own == np.float32 else value
            for value, own in zip(values, types, strict=True)
        ]
    signature = (*[None] * len(values), *[wanted] * nout)
    loop = _numpy_ufunc(run.name, "dtype= or casting=").resolve_dtypes(
        (*types, *[None] * nout), signature=signature, casting=casting
    )
    if dtype is None or (loop[-1].kind == "b" and loop[0].kind != "b"):
        return values  # comparisons keep their own promotion, which is exact
    return [run.value(value, "operand", own) for value, own in zip(values, loop, strict=False)]


def masked(run: Pass, mask: Traced, result: Traced, out: Any, casting: Casting) -> Traced:
    """The result where the mask holds, and elsewhere what `out` has."""
    if out is None:
        return choose(mask, result, run.value(blank(result.dtype), "out", result.dtype))
    run.check_output(result, out, casting)
    return choose(mask, run.value(result, "out", out.dtype), run.value(out, "out"))


def in_order(name: str, result: Array, order: Order, operands: Sequence[Any]) -> Array:
    """A new result in the layout that a ufunc's `order` asks for. "A" is "F" if every operand is so."""
    order = parse_order(order, name) if order is not None else "K"
    if order == "K":
        return result
    if isinstance(result, Traced):
        raise TypeError(f"{name}: a value inside a fused function has no layout, so `order` must be 'K'")
    if order == "A":
        order = "F" if all(x._is_f_contiguous for x in operands if isinstance(x, Array)) else "C"
    return asarray(result, order=order)


def apply(
    name: str,
    function: Callable[..., tuple[Traced, ...]],
    operands: Sequence[Any],
    outputs: tuple[Any, ...],
    /,
    *,
    where: Operand = True,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
    order: Order = "K",
    subok: bool = True,
    **unknown: Any,
) -> tuple[Array, ...]:
    """Apply a function of traced values with a ufunc's options."""
    if unknown:
        raise TypeError(f"{name}() got an unexpected keyword argument {next(iter(unknown))!r}")
    if order not in ("K", None):
        arrays = apply(name, function, operands, outputs, where=where, dtype=dtype, casting=casting)
        return tuple(
            in_order(name, result, order, operands) if out is None else result
            for result, out in zip(arrays, outputs, strict=True)
        )
    run = Pass(name, *operands, *outputs, where)
    values = list(map(run.weak, operands, _argument_names(name, len(operands))))
    mask = None if where is True else run.mask(where)
    with contextlib.nullcontext() if mask is None else run.only_where(mask):
        if dtype is not None or casting not in ("same_kind", "unsafe"):
            values = _in_loop_types(run, values, len(outputs), dtype, casting)
        if not any(isinstance(value, Traced) for value in values):
            values[0] = run.value(values[0], "operand")
        results = function(*values)
        if dtype is not None and name in special_ufuncs:
            results = (run.value(results[0], "out", np.dtype(dtype).newbyteorder("=")),)
        if mask is not None:
            results = tuple(masked(run, mask, *pair, casting) for pair in zip(results, outputs, strict=True))
    if len(results) == 1:
        return (run.finish(results[0], outputs[0], casting),)
    # Every cast comes before the first write, so that one which fails leaves all the outputs whole.
    finished = run.finish_all(
        *(_for_output(run, *pair, casting) for pair in zip(results, outputs, strict=True))
    )
    return to_the_end(
        lambda: tuple(
            result if out is None else _assigned(name, result, out, casting)
            for result, out in zip(finished, outputs, strict=True)
        )
    )


def _for_output(run: Pass, result: Traced, out: Any, casting: Casting) -> Traced:
    if out is None:
        return result
    run.check_output(result, out, casting)
    return run.value(result, "out", out.dtype)


def _assigned(name: str, result: Array, out: Array, casting: Casting) -> Array:
    run = Pass(name, result, out)
    return run.finish(run.value(result, "result"), out, casting)


def call(self: ufunc, *args: Any, out: Any = None, **options: Any) -> Any:
    """Every call but the plain ones, which are handled in C."""
    name, nin = self.__name__, self.nin
    if name == "where" and len(args) == 1 and out is None and not options:
        return coordinates.coordinates(args[0], "where", "condition")
    return apply(
        name, lambda *values: (self(*values),), args[:nin], _outputs(name, nin, 1, args, out), **options
    )[0]


def _loop_dtype(
    self: ufunc, method: str, given: np.dtype[Any], dtype: DType | None, out: Array | None
) -> np.dtype[Any]:
    if self.nin != 2:
        raise ValueError(f"{self.__name__}.{method}: only a ufunc of two operands has this method")
    signature = (None if dtype is None else np.dtype(dtype).newbyteorder("="), None, None)
    types = (out.dtype if isinstance(out, Array) else None, given, None)
    return _numpy_ufunc(self.__name__, method).resolve_dtypes(
        types, signature=signature, casting="unsafe", reduction=True
    )[0]


def _single(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else None if out is ... else out


def reduce(
    self: ufunc,
    array: Operand,
    axis: Axes = 0,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """Combine the elements along axes. A float sum is exact, and any other op has a fixed order."""
    out = _single(out)

    def loop(given: np.dtype[Any]) -> np.dtype[Any]:
        return _loop_dtype(self, "reduce", given, dtype, out)

    return reductions.reduce(
        f"{self.__name__}.reduce", self, array, axis, loop, out, keepdims, initial, where
    )


def accumulate(
    self: ufunc, array: Array, axis: int = 0, dtype: DType | None = None, out: Array | None = None
) -> Array:
    """The running result along an axis."""
    name, out = f"{self.__name__}.accumulate", _single(out)
    array = as_array(array, name, "array")
    return scans.accumulate(
        name, self, array, axis, _loop_dtype(self, "accumulate", array.dtype, dtype, out), out
    )


def reduceat(
    self: ufunc,
    array: Array,
    indices: Any,
    axis: int = 0,
    dtype: DType | None = None,
    out: Array | None = None,
) -> Array:
    """`reduce` of each slice along an axis, from one index up to the next, and from the last to the end.

    Where the next index is no larger, the slice has just one element. As in `reduce`, a float sum is exact
    until it is rounded once, and an integer that does not fit is an IntegerOverflowError.
    """
    name, out = f"{self.__name__}.reduceat", _single(out)
    array = as_array(array, name, "array")
    loop = _loop_dtype(self, "reduceat", array.dtype, dtype, out)
    if not array.ndim:
        raise TypeError(f"{name}: a 0-d array has no axis to slice")
    axis = normalize_axis_index(axis, array.ndim, name)
    return deliver(reduce_slices(name, self, array, indices, axis, loop), out, name)


def outer(self: Any, A: Operand, B: Operand, /, **options: Any) -> Any:
    """The ufunc of every element of `A` with every element of `B`."""
    name = f"{self.__name__}.outer"
    if self.nin != 2:
        raise ValueError(f"{name}: only a ufunc of two operands has this method")
    first, second = as_arrays(name, {"A": A, "B": B})
    return self(first[(..., *[None] * second.ndim)], second, **options)


@functools.cache
def _updating_dtype(name: str, op: ufunc, target: np.dtype[Any], value: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which `ufunc.at` combines an element with its value."""
    *loop, result = _numpy_ufunc(op.__name__, "at").resolve_dtypes((*(target, value)[: op.nin], None))
    if loop[0] != loop[-1]:
        raise TypeError(f"{name} is not supported for {target} and {value}, which share no loop type")
    if not (np.can_cast(result, target, "same_kind") or {result.kind, target.kind} <= set("biu")):
        raise TypeError(f"{name}: cannot update {target} with {value} without losing values: cast one first")
    return loop[0]


def at(self: ufunc, a: Array, indices: Any, b: Operand | None = None, /) -> None:
    """Update `a` in place at `indices`, one index after another, so that repeated indices all count.

    Unlike in NumPy, an update that would cast floats to integers is a TypeError. `ldexp.at` is absent.
    """
    name = f"{self.__name__}.at"
    a = require_target(a, name, "a")
    if (b is None) != (self.nin == 1):
        raise ValueError(
            f"{name}: {'a second operand is needed' if b is None else 'there is no second operand'}"
        )
    if type(b) is int and b >= 0 and a.dtype == np.uint64:
        b = np.uint64(b)  # as int64, it would take the work to float64
    value = array_on(a.device, a.dtype.type(1) if b is None else b, name, "b")
    if self in _LOGICAL and not a.dtype == value.dtype == bool:
        truths = a.astype(bool)
        ufunc_at.update(name, self, truths, indices, value.astype(bool), truths.dtype)
        return advanced_indexing.put(a, indices, truths[indices], name)
    ufunc_at.update(name, self, a, indices, value, _updating_dtype(name, self, a.dtype, value.dtype))


def signature(self: Any) -> inspect.Signature:
    parameter = inspect.Parameter
    options = {"where": True, "dtype": None, "casting": "same_kind", "order": "K"}
    return inspect.Signature(
        [
            *(
                parameter(name, parameter.POSITIONAL_ONLY)
                for name in _argument_names(self.__name__, self.nin)
            ),
            parameter("out", parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(parameter(name, parameter.KEYWORD_ONLY, default=value) for name, value in options.items()),
        ]
    )


@unexported
class PairUfunc:
    """A ufunc with two results."""

    nout = 2
    outer = outer

    def __init__(self, function: Callable[..., tuple[Traced, Traced]]) -> None:
        self._function, self.__name__, self.__doc__ = function, function.__name__, function.__doc__
        self.nin = function.__code__.co_argcount
        self.__signature__ = signature(self)

    def __call__(self, *args: Any, out: Any = None, **options: Any) -> tuple[Array, ...]:
        outputs = _outputs(self.__name__, self.nin, 2, args, out)
        return apply(self.__name__, self._function, args[: self.nin], outputs, **options)

    def __repr__(self) -> str:
        return f"<isobit ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__


@PairUfunc
def divmod(x1: Traced, x2: Traced) -> tuple[Traced, Traced]:
    """The floored quotient and the remainder: x1 // x2 and x1 % x2."""
    return floor_divide(x1, x2), remainder(x1, x2)


class Signature:
    """A descriptor that gives each ufunc its signature, and the ufunc type none."""

    def __get__(self, instance: ufunc | None, owner: type) -> inspect.Signature | None:
        return None if instance is None else signature(instance)


def nargs(self: ufunc) -> int:
    """The number of operands and results."""
    return self.nin + 1


def identity(self: ufunc) -> Any:
    """What a reduction starts from, or None."""
    return getattr(getattr(np, self.__name__, None), "identity", None)


class Docstring:
    """A descriptor that gives the ufunc type its docstring, and each ufunc its own."""

    def __get__(self, instance: Any, owner: type) -> str:
        if instance is None:
            return "An elementwise function, with the options and methods of NumPy's ufuncs."
        name = instance.__name__
        return f"{name}{signature(instance)}\n\n{instance._summary}{differences(name)}"
