"""Makes a public module read as its users know it, in `help`, `dir`, tracebacks and pickles."""

import sys
from types import BuiltinFunctionType, FunctionType
from typing import Any, TypeVar

T = TypeVar("T", bound=type)


def publish(module_name: str) -> None:
    """Call this last in each public module.

    `dir` then shows the module's `__all__`. What that exports takes the module's name as its `__module__`,
    unless a shallower module exports it too.
    """
    namespace = vars(sys.modules[module_name])
    names = namespace["__all__"]
    namespace["__dir__"] = lambda: list(names)
    exported = [namespace[name] for name in names if name in namespace]
    for item in exported:
        home = _home(item)
        if _is_private(home) or home.startswith(f"{module_name}."):
            _move(item, module_name)
    for item in exported:
        if isinstance(item, type) and item.__module__ == module_name:
            _publish_methods(item)


def unexported(cls: T) -> T:
    """Marks a class whose instances users meet, though no module exports it, such as that of `x.flags`."""
    cls.__module__ = "isobit"
    for member in vars(cls).values():
        if isinstance(member, FunctionType):
            member.__annotations__ = {}
    return cls


def _home(item: object) -> str:
    return getattr(item, "__module__", None) or ""


def _is_private(module_name: str) -> bool:
    return module_name.startswith("isobit.") and "._" in module_name


def _move(item: Any, module_name: str) -> None:
    """A function also drops its annotations: they are for type checkers, and would swamp its signature."""
    item.__module__ = module_name
    while isinstance(item, FunctionType):
        item.__annotations__ = {}
        item = getattr(item, "__wrapped__", None)


def _publish_methods(cls: type) -> None:
    """A method that is also an exported function keeps that function's name."""
    for name, member in vars(cls).items():
        function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
        if isinstance(function, FunctionType | BuiltinFunctionType) and _is_private(_home(function)):
            _move(function, cls.__module__)
            if isinstance(function, FunctionType):
                function.__name__, function.__qualname__ = name, f"{cls.__name__}.{name}"
        elif isinstance(function, FunctionType) and name == "__new__":  # a named tuple's
            function.__annotations__ = {}
