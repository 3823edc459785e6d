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
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        place, rest = [], self.index
        for length in reversed(self.base.shape):
            rest, k = divmod(rest, length)
            place.append(k)
        self.index += 1
        return self.base[tuple(reversed(place))]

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


def assign_flat(a: Array, value: Any) -> None:
    Flat(a)[:] = value
