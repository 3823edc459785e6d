"""The grammar of `einsum`, in both of NumPy's forms: one string, or a list of numbers after each operand."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, NamedTuple

from .._arguments.operands import host_integer

# A label is a letter's place here. The axes of an ellipsis are counted back from -1, as they broadcast.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
Labels = tuple[int, ...]
_Written = list[int | EllipsisType]


def _name(label: int) -> str:
    return repr(_LETTERS[label]) if label >= 0 else "an axis of the ellipsis"


def _expanded(written: _Written, spare_axes: int) -> Labels:
    return tuple(k for item in written for k in (range(-spare_axes, 0) if item is ... else [item]))


class Subscripts(NamedTuple):
    inputs: list[_Written]
    output: _Written | None

    def for_shapes(self, shapes: Sequence[tuple[int, ...]]) -> tuple[list[Labels], Labels, dict[int, int]]:
        """The labels of each operand's axes and of the result's, and the length of each label."""
        inputs, lengths = [], dict[int, int]()
        for k, (written, shape) in enumerate(zip(self.inputs, shapes, strict=True)):
            inputs.append(_expanded(written, len(shape) - len(written) + 1))
            if len(inputs[k]) != len(shape):
                raise ValueError(f"einsum: operand {k} has shape {shape}, but {len(inputs[k])} subscripts")
            own: dict[int, int] = {}
            for label, n in zip(inputs[k], shape, strict=True):
                before = lengths.get(label, 1)
                if own.setdefault(label, n) != n or (n != before and 1 not in (n, before)):
                    raise ValueError(
                        f"einsum: {_name(label)} has length {n} in operand {k}, but also {before}"
                    )
                lengths[label] = before if n == 1 else n
        return inputs, self._output_labels(inputs, lengths), lengths

    def _output_labels(self, inputs: list[Labels], lengths: dict[int, int]) -> Labels:
        if self.output is None:
            uses = Counter(label for labels in inputs for label in labels)
            return tuple(sorted(label for label in uses if label < 0 or uses[label] == 1))
        spare_axes = sum(label < 0 for label in lengths)
        if spare_axes and ... not in self.output:
            raise ValueError("einsum: the operands have axes in an ellipsis, so the output needs '...' too")
        output = _expanded(self.output, spare_axes)
        for label in output:
            if label not in lengths:
                raise ValueError(f"einsum: the output's subscript {_name(label)} is in no operand")
            if output.count(label) > 1:
                raise ValueError(f"einsum: the output has the subscript {_name(label)} twice")
        return output


def _from_text(text: str) -> _Written:
    if not re.fullmatch(r"[a-zA-Z ]*(\.\.\.[a-zA-Z ]*)?", text):
        raise ValueError(f"einsum: subscripts must be letters and at most one '...', but these are {text!r}")
    return [... if item == "..." else _LETTERS.index(item) for item in re.findall(r"\.\.\.|[a-zA-Z]", text)]


def _from_list(items: Any) -> _Written:
    if not isinstance(items, list | tuple | range) and getattr(items, "ndim", 0) != 1:
        raise TypeError("einsum: give the subscripts as a string first, or as a list after each operand")
    written: _Written = [... if item is ... else host_integer(item, "einsum", "subscripts") for item in items]
    if written.count(...) > 1 or any(item is not ... and not 0 <= item < len(_LETTERS) for item in written):
        raise ValueError(f"einsum: subscripts must be from 0 to 51 and at most one Ellipsis, not {written}")
    return written


def parse(arguments: Sequence[Any]) -> tuple[Sequence[Any], Subscripts]:
    """The operands among `einsum`'s arguments, and their subscripts."""
    if len(arguments) < 2:
        raise ValueError("einsum: give the subscripts and at least one operand")
    if not isinstance(arguments[0], str | bytes):
        output = _from_list(arguments[-1]) if len(arguments) % 2 else None
        return arguments[:-1:2], Subscripts([_from_list(items) for items in arguments[1::2]], output)
    text, *operands = arguments
    before, arrow, after = (text if isinstance(text, str) else text.decode()).partition("->")
    inputs = [_from_text(part) for part in before.split(",")]
    if len(inputs) != len(operands):
        raise ValueError(f"einsum: {text!r} is for {len(inputs)} operands, but there are {len(operands)}")
    return operands, Subscripts(inputs, _from_text(after) if arrow else None)
