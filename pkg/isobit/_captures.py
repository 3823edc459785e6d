"""Tells whether a function would do the same again, from a snapshot of everything that it can read."""

import builtins
import dis
import functools
import math
import weakref
from collections.abc import Hashable, Iterable
from types import BuiltinMethodType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ._core import ufunc

_MAX_ITEMS = 256
_MAX_DEPTH = 8
_PURE_MODULES = {"math", "cmath", "_operator", "isobit._core"}
_PURE_BUILTINS = {
    *(abs, all, any, bool, complex, dict, divmod, enumerate, float, int, isinstance, len, list),
    *(max, min, pow, print, range, reversed, round, sorted, sum, tuple, zip),
}

UNFUSED: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()  # what each fused function wraps


class UnknowableError(Exception):
    """A value may change in ways that a snapshot would miss."""


@functools.lru_cache(1024)
def _paths(code: CodeType) -> tuple[tuple[bool, str, tuple[str, ...]], ...]:
    """What the code reads from outside: whether it is a global, its name, and the attributes taken of it."""
    paths: list[tuple[bool, str, tuple[str, ...]]] = []
    extends = False
    for instruction in dis.get_instructions(code):
        operation, name = instruction.opname, instruction.argval
        if operation.startswith("IMPORT") or operation in ("LOAD_NAME", "STORE_GLOBAL"):
            raise UnknowableError
        if extends and operation in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1] = (*paths[-1][:2], (*paths[-1][2], name))
        elif extends := operation == "LOAD_GLOBAL" or (
            operation == "LOAD_DEREF" and name in code.co_freevars
        ):
            paths.append((operation == "LOAD_GLOBAL", name, ()))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            paths += [path for path in _paths(inner) if path[0] or path[1] in code.co_freevars]
    return tuple(dict.fromkeys(paths))


def _captured(function: FunctionType) -> Iterable[Any]:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    for is_global, name, attributes in _paths(function.__code__):
        try:
            if is_global:
                value = (
                    function.__globals__[name] if name in function.__globals__ else getattr(builtins, name)
                )
            else:
                value = cells[name].cell_contents
            yield functools.reduce(getattr, attributes, value)
        except (AttributeError, ValueError):
            raise UnknowableError from None


def _is_pure(value: Any) -> bool:
    """Whether a callable's result depends on its arguments alone."""
    if isinstance(value, type):
        return issubclass(value, np.generic | Exception) or value in _PURE_BUILTINS
    if not isinstance(owner := getattr(value, "__self__", math), ModuleType):
        return isinstance(owner, ufunc | np.ufunc) and _is_pure(owner)
    if isinstance(value, np.ufunc):
        return getattr(np, value.__name__, None) is value
    if isinstance(value, BuiltinMethodType):
        return value in _PURE_BUILTINS or value.__module__ in _PURE_MODULES
    # functools.wraps copies `__module__`, so that proves nothing.
    home = value.__globals__.get("__name__") if type(value) is FunctionType else type(value).__module__
    return isinstance(value, ufunc | type(np.sum)) or str(home).startswith("isobit._")


def snapshot(value: Any, depth: int = 0) -> object:
    """Something that is equal for two values only if no function can tell them apart."""
    kind = type(value)
    if value is None or kind in (bool, int, str, bytes, range) or isinstance(value, np.dtype):
        return kind, value
    if kind in (float, complex) or isinstance(value, np.number | np.bool):
        return kind, np.asarray(value).tobytes()  # tells -0 from 0, and a NaN equals itself
    if depth == _MAX_DEPTH:
        raise UnknowableError
    if kind in (tuple, list, dict) and len(value) <= _MAX_ITEMS:
        return kind, *(snapshot(item, depth + 1) for item in (value.items() if kind is dict else value))
    if kind is BuiltinMethodType and type(value.__self__) is list and value.__name__ == "append":
        return kind  # a log of calls tells the function nothing
    if kind is FunctionType:
        value = UNFUSED.get(value, value)
    if isinstance(value, Hashable) and callable(value) and _is_pure(value):
        return value
    if type(value) is FunctionType:
        seen = (*_captured(value), value.__defaults__, value.__kwdefaults__, value.__dict__ or None)
        return value.__code__, *(snapshot(item, depth + 1) for item in seen)
    raise UnknowableError
