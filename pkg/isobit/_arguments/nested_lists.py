"""The guard on nested lists. NumPy takes for ever over one that holds itself twice."""

import sys
from collections.abc import MutableSequence
from typing import TypeVar

from .._core import IB_MAX_AXES

T = TypeVar("T")

_NESTS = list, tuple, range, MutableSequence  # the last, as a deque, can hold itself too


def check_depth(depth: int, function: str) -> None:
    if depth > IB_MAX_AXES:
        raise ValueError(f"{function}: a sequence is nested more than {IB_MAX_AXES} deep, or contains itself")


def bounded(value: T, function: str, depth: int = 0) -> T:
    """The value, unless its first items show that no array could have its shape.

    They are all that NumPy needs to stop in time. A walk of our own asks at each level, with its `depth`.
    """
    item: object = value
    size = 1
    while type(item) not in (int, float) and isinstance(item, _NESTS) and item:
        check_depth(depth := depth + 1, function)
        size, item = size * len(item), item[0]
    if size > sys.maxsize // 8:
        raise ValueError(f"{function}: a sequence has too many elements to address")
    return value


def bounded_throughout(value: T, function: str, depth: int = 0) -> T:
    """The same, for a value that is handed to a walk with no limit of its own."""
    if isinstance(nest := bounded(value, function, depth), tuple | MutableSequence):
        for item in nest:
            bounded_throughout(item, function, depth + 1)
    return value
