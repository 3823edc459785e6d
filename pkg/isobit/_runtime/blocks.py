"""The `with` blocks that set a mode for one thread or asyncio task."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from .._core import Setting

_Value = TypeVar("_Value")
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Block(Setting, Generic[_Value]):
    """Sets a variable for a while. Unlike contextlib's decorators, it lasts while a coroutine runs."""

    def __init__(self, variable: ContextVar[Any], value: _Value) -> None:
        self._variable, self._value = variable, value

    if TYPE_CHECKING:

        def __enter__(self) -> _Value: ...

    def __call__(self, function: _Function) -> _Function:
        def called(*args: Any, **kwargs: Any) -> Any:
            with Block(self._variable, self._value):
                return function(*args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with Block(self._variable, self._value):
                return await function(*args, **kwargs)

        wrapper = awaited if inspect.iscoroutinefunction(function) else called
        return cast(_Function, functools.wraps(function)(wrapper))
