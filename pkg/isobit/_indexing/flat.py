"""`Array.flat`."""

from collections.abc import Iterator
from typing import Any

from .._arrays.views import flatten, reshape
from .._core import Array, admit
from .._publishing import unexported
from .repeat_roll import resize


@unexported
class Flat:
    """An array's elements in C order, to index, assign to or iterate over as if it had one axis."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return (element for row in _rows(self.base) for element in row)

    def __getitem__(self, key: Any) -> Array:
        chosen = reshape(self.base, -1)[key]
        return chosen.copy() if isinstance(key, slice | tuple | type(...)) else chosen

    def __setitem__(self, key: Any, value: Any) -> None:
        view = self.base._reshaped(-1)
        line = flatten(self.base) if view is None else view
        value = admit(value, "assignment", "value", line.device)
        if isinstance(value, Array) and value.ndim:
            if value.size == 0:
                return
            value = resize(value, line[key].shape)
        line[key] = value
        if view is None:
            self.base[...] = reshape(line, self.base.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return reshape(self.base, -1, copy=False if copy is False else None).__array__(dtype, copy)

    def copy(self) -> Array:
        """The elements as a new array of one axis."""
        return flatten(self.base)


def _rows(a: Array) -> Iterator[Array]:
    if a.ndim <= 1:
        yield reshape(a, -1)
    else:
        for part in a:
            yield from _rows(part)


def assign_flat(a: Array, value: Any) -> None:
    Flat(a)[:] = value
