"""Scans (running results), and the reductions whose order matters.

An associative op combines the elements in blocks of 256, then the blocks' results in blocks of 256, and so
on: csrc/math/scan_order.h has the details. Any other op takes the elements one after another. Integers wrap
during the scan, and each step is checked afterwards.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import along, with_length
from .._arguments.operands import as_array, deliver
from .._arrays.axes import axis_last
from .._arrays.views import ravel
from .._core import Array, Trace, Traced, ufunc
from .._runtime.error_modes import UNCHECKED, heed_errstate, integer_limits, totals_fit
from .._tracing.float_parts import canonical, exponent_of, scaled
from .._typing import DType, Operand

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

BLOCK = _core.IB_SCAN_BLOCK
ASSOCIATIVE = {
    *(u.add, u.multiply, u.minimum, u.maximum, u.fmin, u.fmax, u.gcd, u.hypot, u.logaddexp, u.logaddexp2),
    *(u.logical_and, u.logical_or, u.logical_xor, u.bitwise_and, u.bitwise_or, u.bitwise_xor),
}

IN_ANY_ORDER = ASSOCIATIVE - {u.gcd, u.hypot, u.logaddexp, u.logaddexp2}  # rounding aside

_SUMMED_IN: dict[str, np.dtype[Any]] = {"b": np.dtype("i8"), "i": np.dtype("i8"), "u": np.dtype("u8")}

Parts = Sequence[Traced]
Step = Callable[[Parts], Parts]


def _cast(value: Traced, dtype: DType) -> Traced:
    return value.trace.value(value, "array", dtype)


class _Accumulator:
    """The form of a running result: one part, which for a float sum is in double precision."""

    def __init__(self, op: ufunc, dtype: np.dtype[Any]) -> None:
        self.dtype, self.ops = dtype, [op]
        self.wide = dtype.kind in "fc" and op in (u.add, u.multiply)
        single = dtype.kind == "f" and op is not u.nextafter
        self.types = [np.result_type(dtype, np.float64 if self.wide else np.float32 if single else bool)]

    def from_element(self, parts: Parts) -> Parts:
        return [_cast(parts[0] if self.wide else _cast(parts[0], self.dtype), self.types[0])]

    def from_element_of_long_line(self, parts: Parts) -> Parts:
        return list(map(_cast, self.from_element(parts), self.types))

    def normalise(self, parts: Parts) -> Parts:
        return parts

    def to_result(self, parts: Parts) -> Parts:
        return [canonical(_cast(parts[0], self.dtype))]


class _ProductAccumulator(_Accumulator):
    """A float product as a mantissa and an exponent, so that a block cannot overflow or underflow."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(u.multiply, dtype)
        self.ops.append(u.add)
        self.types.append(np.dtype(np.int64))

    def _split(self, x: Traced) -> tuple[Traced, Traced]:
        exponent = exponent_of(x)
        mantissa = scaled(x, -exponent) if x.dtype.kind == "c" else _core.hidden_ufuncs["mantissa"](x)
        return mantissa, exponent

    def from_element(self, parts: Parts) -> Parts:
        """Real float32 is split as it is, which takes half the work. int32 holds a block's exponents."""
        narrow = parts[0].dtype == np.float32 and self.dtype.kind == "f"
        mantissa, exponent = self._split(parts[0] if narrow else super().from_element(parts)[0])
        return _cast(mantissa, self.types[0]), exponent

    def normalise(self, parts: Parts) -> Parts:
        mantissa, exponent = self._split(parts[0])
        return mantissa, exponent + _cast(parts[1], np.int64)

    def to_result(self, parts: Parts) -> Parts:
        return super().to_result([scaled(*parts)])


@functools.cache
def _accumulator(op: ufunc, dtype: np.dtype[Any]) -> _Accumulator:
    return _ProductAccumulator(dtype) if op is u.multiply and dtype.kind in "fc" else _Accumulator(op, dtype)


def _unchanged(parts: Parts) -> Parts:
    return parts


def _is_associative(op: ufunc, dtype: np.dtype[Any]) -> bool:
    """A checked `lcm` counts: a block can wrap only where the sequential scan would, or after a 0."""
    if op is u.lcm:
        return not UNCHECKED.get()
    return op in ASSOCIATIVE or (op in (u.equal, u.not_equal) and dtype.kind == "b")


@functools.cache
def _traced_scan(
    name: str, state: _Accumulator, enter: Step, leave: Step, *given: np.dtype[Any]
) -> tuple[Traced, ...]:
    """A scan's results, for `Trace.with_inputs`. Tracing takes longer than scanning a short line."""
    trace = Trace(name).unchecked()
    inputs = [trace.value(_core.share_from_numpy(np.empty(0, dtype)), "array") for dtype in given]
    return tuple(leave(list(map(trace.running, state.ops, enter(inputs)))))


def reduce_in_sequence(name: str, op: ufunc, x: Array, dtype: np.dtype[Any]) -> Array:
    """Reduce a last axis that is not empty, element by element and with no check."""
    state = _accumulator(op, dtype)
    model = _traced_scan(name, state, state.from_element, state.to_result, x.dtype)
    (value,), result = model[0].trace.with_inputs(model, (x,)), _core.allocate(x.shape[:-1], dtype, x.device)
    value.trace.store(value, result[..., None])
    return result


class _Scan:
    """The passes over the last axis of one call."""

    def __init__(self, name: str, op: ufunc, dtype: np.dtype[Any]) -> None:
        self.name, self.blocked = name, _is_associative(op, dtype)
        self.state = _accumulator(op, dtype)

    def into(self, x: Array, result: Array) -> None:
        """Scan each line of `x`."""
        state = self.state
        if not self.blocked:
            self.lines(state.from_element, [x], state.to_result, [result])
            return
        enter = state.from_element_of_long_line if x.shape[-1] > BLOCK else state.from_element
        model = _traced_scan(self.name, state, enter, state.to_result, x.dtype)
        (value,) = model[0].trace.with_inputs(model, (x,))
        value.trace.block_scan(value, result)

    def lines(self, enter: Step, inputs: Sequence[Array], leave: Step, outputs: Sequence[Array]) -> None:
        """Scan each line element by element. An output whose last axis has length 1 gets the final value."""
        model = _traced_scan(self.name, self.state, enter, leave, *[x.dtype for x in inputs])
        values = model[0].trace.with_inputs(model, tuple(inputs))
        values[0].trace.store_all(values, tuple(outputs))

    def block_ends(self, enter: Step, inputs: Sequence[Array]) -> list[Array]:
        """The final value of each block: those of the whole blocks in one pass, and then that of the rest."""
        *outer, length = inputs[0].shape
        whole, rest = divmod(length, BLOCK)
        ends = [
            _core.allocate((*outer, whole + bool(rest)), kind, inputs[0].device) for kind in self.state.types
        ]
        blocks = [x[..., : whole * BLOCK].reshape(*outer, whole, BLOCK) for x in inputs]
        self.lines(enter, blocks, self.state.normalise, [end[..., :whole, None] for end in ends])
        if rest:
            rests = [x[..., -rest:] for x in inputs]
            self.lines(enter, rests, self.state.normalise, [end[..., whole:] for end in ends])
        return ends


def _check_cast(name: str, x: Array, dtype: np.dtype[Any]) -> None:
    if dtype.kind in "iu" and not np.can_cast(x.dtype, dtype):
        trace = Trace(name)
        trace.value(x, "array", dtype)
        trace.verify()


def _check_steps(name: str, op: ufunc, x: Array, result: Array) -> None:
    """Check for overflow by repeating all steps in parallel, each from the result before it."""
    if result.dtype.kind not in "iu" or (UNCHECKED.get() and op is not u.power):
        return
    if (
        op is u.add
        and x.dtype.kind in "biu"
        and totals_fit(integer_limits(x.dtype), x.shape[-1], result.dtype)
    ):
        return
    _check_cast(name, x[..., :1], result.dtype)
    trace = Trace(name)
    op(trace.value(result[..., :-1], "array"), trace.value(x[..., 1:], "array", result.dtype))
    trace.verify()


def _reduce_in_blocks(scan: _Scan, x: Array) -> Array:
    parts = scan.block_ends(scan.state.from_element, [x])
    while parts[0].shape[-1] > BLOCK:
        parts = scan.block_ends(_unchanged, parts)
    result = _core.allocate(x.shape[:-1], scan.state.dtype, x.device)
    scan.lines(_unchanged, parts, scan.state.to_result, [result[..., None]])
    return result


def reduce_last_axis(name: str, op: ufunc, x: Array, dtype: np.dtype[Any]) -> Array:
    """Reduce a last axis that is not empty, in a scan's order. Not for integer sums or products."""
    if dtype.kind in "iu" and op not in ASSOCIATIVE:
        return accumulate(name, op, x, -1, dtype, None)[..., -1].copy()
    _check_cast(name, x, dtype)
    if x.shape[-1] > BLOCK and _is_associative(op, dtype):
        result = _reduce_in_blocks(_Scan(name, op, dtype), x)
    else:
        result = reduce_in_sequence(name, op, x, dtype)
    if op is u.gcd and x.shape[-1] > 1:
        trace = Trace(name)
        trace.check_fit(trace.value(result, "array") >= 0, dtype)
        trace.verify()
    return result


def _negated_but_the_first(name: str, x: Array, dtype: np.dtype[Any]) -> Array:
    """Terms whose running sum is the running difference of the integers, if both wrap."""
    trace = Trace(name).unchecked()
    terms = trace.evaluate(-trace.value(x, "array", dtype))
    trace = Trace(name).unchecked()
    trace.store(trace.value(x[..., :1], "array", dtype), terms[..., :1])
    return terms


def _accumulate_into(name: str, op: ufunc, x: Array, axis: int, result: Array) -> None:
    x, result = axis_last(x, axis), axis_last(result, axis)
    scan, terms = _Scan(name, op, result.dtype), x
    if op is u.subtract and result.dtype.kind in "iu" and x.shape[-1] > BLOCK:
        scan, terms = _Scan(name, u.add, result.dtype), _negated_but_the_first(name, x, result.dtype)
    if x.size:
        scan.into(terms, result)
    _check_steps(name, op, x, result)
    heed_errstate(name, result, x, op=op)


def accumulate(name: str, op: ufunc, x: Array, axis: int, dtype: np.dtype[Any], out: Array | None) -> Array:
    if not x.ndim:
        raise TypeError(f"{name}: a 0-d array has no axis to run along")
    result = _core.allocate(x.shape, dtype, x.device)
    _accumulate_into(name, op, x, normalize_axis_index(axis, x.ndim, name), result)
    return deliver(result, out, name)


def summing_dtype(given: np.dtype[Any], dtype: DType | None, out: object) -> np.dtype[Any]:
    """Bools and integers take 64 bits. A result is rounded just once, to the type of a float `out`."""
    if dtype is not None:
        return _core.native_dtype(dtype)
    if isinstance(out, Array) and out.dtype.kind in "fc":
        return out.dtype
    return _SUMMED_IN.get(given.kind, given)


def cumulative(
    name: str,
    op: ufunc,
    x: Array,
    axis: int | None,
    dtype: DType | None,
    out: Array | None,
    include_initial: bool,
) -> Array:
    if axis is None or not x.ndim:
        x, axis = ravel(x), axis or 0
    axis, first = normalize_axis_index(axis, x.ndim, name), int(bool(include_initial))
    shape = with_length(x.shape, axis, x.shape[axis] + first)
    result = _core.allocate(shape, summing_dtype(x.dtype, dtype, out), x.device)
    if first:
        along(result, axis, 0, 1)[...] = op.identity
    _accumulate_into(name, op, x, axis, along(result, axis, 1, None) if first else result)
    return deliver(result, out, name)


def cumsum(
    a: Operand, axis: int | None = None, dtype: DType | None = None, out: Array | None = None
) -> Array:
    """The running sum along an axis, or along the flat array.

    Unlike in NumPy, floats are added in double precision, and an integer that does not fit is an
    IntegerOverflowError.
    """
    if dtype is None and out is None and (result := _core.plain_cumsum(a, axis)) is not None:
        return result
    return cumulative("cumsum", u.add, as_array(a, "cumsum", "a"), axis, dtype, out, False)


def cumprod(
    a: Operand, axis: int | None = None, dtype: DType | None = None, out: Array | None = None
) -> Array:
    """The running product along an axis, or along the flat array.

    Unlike in NumPy, floats are multiplied in double precision with no overflow on the way, and an integer
    that does not fit is an IntegerOverflowError.
    """
    return cumulative("cumprod", u.multiply, as_array(a, "cumprod", "a"), axis, dtype, out, False)


def _with_nan_as(a: Operand, name: str, replacement: int) -> Array:
    a, trace = as_array(a, name, "a"), Trace(name)
    value = trace.value(a, "a")
    return trace.evaluate(u.where(u.isnan(value), replacement, value)) if a.dtype.kind in "fc" else a


def nancumsum(
    a: Operand, axis: int | None = None, dtype: DType | None = None, out: Array | None = None
) -> Array:
    """The running sum, as `cumsum` computes it, with NaN counted as 0."""
    return cumulative("nancumsum", u.add, _with_nan_as(a, "nancumsum", 0), axis, dtype, out, False)


def nancumprod(
    a: Operand, axis: int | None = None, dtype: DType | None = None, out: Array | None = None
) -> Array:
    """The running product, as `cumprod` computes it, with NaN counted as 1."""
    return cumulative("nancumprod", u.multiply, _with_nan_as(a, "nancumprod", 1), axis, dtype, out, False)


def _with_axis(x: Operand, axis: int | None, name: str) -> Array:
    x = as_array(x, name, "x")
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: an array with {x.ndim} axes needs `axis`")
    return x


def cumulative_sum(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The array API standard's `cumsum`, which may start with 0."""
    return cumulative(
        "cumulative_sum", u.add, _with_axis(x, axis, "cumulative_sum"), axis, dtype, out, include_initial
    )


def cumulative_prod(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The array API standard's `cumprod`, which may start with 1."""
    x = _with_axis(x, axis, "cumulative_prod")
    return cumulative("cumulative_prod", u.multiply, x, axis, dtype, out, include_initial)
