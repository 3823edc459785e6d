"""Elementwise functions that are written in Python, and run as one pass or as part of a fused one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from .. import _ufuncs as u
from .._arguments.operands import Deferred, deliver, require_target, stacked
from .._core import Array, Trace, Traced, check_output_cast
from .._runtime.error_modes import UNCHECKED, unchecked_integers
from .._typing import Casting, DType

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

PYTHON_NUMBERS = (int, float, complex)


class Pass:
    """One call's trace: that of its traced operands if it has any, and otherwise its own."""

    __slots__ = ("joined", "name", "trace")

    def __init__(self, name: str, *operands: object) -> None:
        outer = None
        for operand in operands:
            if type(operand) is Traced:
                outer = operand.trace
                break
        self.name, self.joined, self.trace = name, outer is not None, outer or Trace(name)

    def value(self, operand: object, argument: str, dtype: DType | None = None) -> Traced:
        return self.trace.value(operand if type(operand) is Array else stacked(operand), argument, dtype)

    def weak(self, operand: object, argument: str) -> Any:
        """As `value`, but a Python number stays one, and so takes the dtype of what it meets."""
        return operand if type(operand) in PYTHON_NUMBERS else self.trace.value(operand, argument)

    def mask(self, where: object) -> Traced:
        mask = self.value(where, "where", bool if type(where) in PYTHON_NUMBERS else None)
        if mask.dtype != bool:
            raise TypeError(f"{self.name}: argument 'where' must be bool, not {mask.dtype}")
        return mask

    @contextmanager
    def only_where(self, mask: Traced) -> Iterator[None]:
        """A block whose ops and casts cannot raise where the mask is false, and give anything there."""
        self.trace.check_only(mask)
        try:
            yield
        finally:
            self.trace.check_only(None)

    def finish(self, value: Traced, out: Array | None = None, casting: Casting = "same_kind") -> Array:
        """The result. In a fused function it is a traced value, which stands in for an Array."""
        if out is None:
            return cast(Array, value) if self.joined else self.trace.evaluate(value)
        self.check_output(value, out, casting)
        if self.joined:
            return cast(Array, self.trace.replace(out, value))
        return self.trace.store(value, out)

    def check_output(self, value: Traced, out: object, casting: Casting) -> None:
        target = out if isinstance(out, Traced) else require_target(out, self.name, "out")
        check_output_cast(self.name, value.dtype, target.dtype, casting)
        if not self.joined and len(self.trace.shape) > len(target.shape):
            raise ValueError(
                f"{self.name}: could not broadcast shape {self.trace.shape} into the output's "
                f"shape {target.shape}"
            )

    def finish_all(self, *values: Traced) -> tuple[Array, ...]:
        return cast(tuple[Array, ...], values) if self.joined else self.trace.evaluate_all(*values)

    def reduce(self, finish: Callable[..., Array], values: tuple[Traced, ...], out: Array | None) -> Array:
        """`finish(*values)`: now or, in a fused function, whenever that runs."""
        if not self.joined:
            return deliver(finish(*values), out, self.name)
        if out is not None:
            raise TypeError(f"{self.name}: a fused function cannot write to `out`: return the value")
        return cast(Array, Deferred(unchecked_integers(UNCHECKED.get())(finish), values))


def anywhere(holds: Traced) -> bool:
    """Run a truth value's trace, and wait to learn whether any element is true."""
    every_axis = (1 << len(holds.trace.shape)) - 1
    return bool(holds.trace.reduce(holds, u.logical_or, bool, every_axis, False)._item())
