"""`einsum`: each step lines up two operands as strided views, and takes their exact sum of products."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arguments.array_arguments import as_arrays
from .._arguments.operands import deliver, require_target
from .._arrays.conversion import astype
from .._core import Array, Trace, check_cast, check_output_cast, native_dtype, parse_order
from .._reductions import reductions
from .._tracing.wide_integers import is_wide
from .._typing import Casting, DType
from ._contraction import _contract
from ._subscripts import Labels, parse

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py


class _Term(NamedTuple):
    array: Array
    labels: Labels  # of its axes; one that comes twice takes a diagonal

    @property
    def varies_along(self) -> set[int]:
        return {label for label, n in zip(self.labels, self.array.shape, strict=True) if n != 1}

    def view(self, labels: Sequence[int], shape: Sequence[int]) -> Array:
        """With an axis for each of these labels. It repeats along those that it lacks."""
        x = self.array
        steps = dict.fromkeys(labels, 0)
        for label, n, stride in zip(self.labels, x.shape, x.strides, strict=True):
            if n != 1:
                steps[label] += stride
        return x._strided(shape, list(steps.values()))


def _operand(x: Array, dtype: np.dtype[Any]) -> Array:
    """64-bit integers enter sums of doubles as they are, since a cast would round them."""
    return x if is_wide(x.dtype) and dtype in (np.float64, np.complex128) else astype(x, dtype, copy=False)


def _contract_pair(a: _Term, b: _Term, kept: Labels, lengths: dict[int, int], dtype: np.dtype[Any]) -> _Term:
    """A label that only one of them has is summed with the rest, since summing it first would round."""
    summed = sorted((a.varies_along | b.varies_along) - set(kept))

    def lined_up(term: _Term) -> Array:
        shape = [lengths[label] if label in term.varies_along else 1 for label in kept]
        return term.view([*kept, *summed], shape + [lengths[label] for label in summed])

    x, y = lined_up(a), lined_up(b)
    if not summed and x.dtype.kind == y.dtype.kind == "f":
        trace = Trace("einsum")
        product = trace.value(x, "a", dtype) * trace.value(y, "b", dtype) + 0  # a sum starts from +0
        return _Term(trace.evaluate(product), kept)
    return _Term(_contract("einsum", x, y, len(summed), dtype), kept)


def _cheapest_pair(terms: list[_Term], output: Labels, lengths: dict[int, int]) -> tuple[int, int, Labels]:
    """The pair with the fewest products, and the labels that it keeps. Outer products come last."""
    varying = [term.varies_along for term in terms]

    def size(labels: set[int]) -> int:
        return math.prod(lengths[label] for label in labels)

    def option(i: int, j: int) -> tuple[bool, int, int, int, int, Labels]:
        both = varying[i] | varying[j]
        kept = both & set(output).union(*(labels for k, labels in enumerate(varying) if k not in (i, j)))
        is_outer = bool(varying[i] and varying[j]) and not varying[i] & varying[j]
        return is_outer, size(both), size(kept), i, j, tuple(sorted(kept))

    return min(itertools.starmap(option, itertools.combinations(range(len(terms)), 2)))[3:]


def _contract_all(terms: list[_Term], output: Labels, lengths: dict[int, int], dtype: np.dtype[Any]) -> Array:
    working = np.promote_types(dtype, np.float64) if len(terms) > 2 and dtype.kind in "fc" else dtype
    while len(terms) > 2:
        i, j, kept = _cheapest_pair(terms, output, lengths)
        joined = _contract_pair(terms[i], terms[j], kept, lengths, working)
        terms = [*terms[:i], joined, *terms[i + 1 : j], *terms[j + 1 :]]
    return astype(_contract_pair(terms[0], terms[1], output, lengths, working).array, dtype, copy=False)


def _sum_alone(term: _Term, output: Labels, lengths: dict[int, int], dtype: np.dtype[Any]) -> Array:
    labels = [*output, *sorted(term.varies_along - set(output))]
    view = term.view(labels, [lengths[label] for label in labels])
    if len(set(term.labels)) == len(output):
        return astype(view, dtype, copy=False)
    axes = tuple(range(len(output), len(labels)))
    return reductions.any(view, axes) if view.dtype.kind == "b" else reductions.sum(view, axes, dtype)


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DType | None = None,
    order: str | None = "K",
    casting: Casting = "safe",
    optimize: Any = False,
) -> Array:
    """Sums of products in Einstein's notation, with NumPy's grammar.

    With one or two arrays, a float result is exact until it is rounded once. More are taken in pairs, in an
    order that depends on their shapes alone, and each pair's exact result is rounded to double precision.
    `optimize` changes nothing. Unlike in NumPy, an integer that does not fit is an IntegerOverflowError.
    """
    given, subscripts = parse(operands)
    arrays = as_arrays("einsum", {f"operands[{k}]": operand for k, operand in enumerate(given)})
    labels, output, lengths = subscripts.for_shapes([x.shape for x in arrays])
    shape, order = tuple(lengths[label] for label in output), parse_order(order or "K", "einsum")
    if out is not None and require_target(out, "einsum", "out").shape != shape:
        raise ValueError(f"einsum: `out` has shape {out.shape}, but the result has {shape}")
    if dtype is None:
        dtype = np.result_type(*(x.dtype for x in (arrays if out is None else [*arrays, out])))
    dtype = native_dtype(dtype)
    for x in arrays:
        check_cast("einsum", x.dtype, dtype, casting)
    if out is not None:
        check_output_cast("einsum", dtype, out.dtype, casting)

    terms = [_Term(_operand(x, dtype), own) for x, own in zip(arrays, labels, strict=True)]
    if len(terms) == 1:
        result = _sum_alone(terms[0], output, lengths, dtype)
    else:
        result = _contract_all(terms, output, lengths, dtype)
    if out is None and order in "CF" and (len(terms) > 1 or len(set(labels[0])) > len(output)):  # not a view
        result = astype(result, dtype, order=order, copy=False)
    return deliver(result, out, "einsum")
