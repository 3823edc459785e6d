"""Which implicit copies between the host and a device are errors, and the blocks that change that."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar, Token
from typing import Any, TypeVar, cast

from .._core import Array

STRICT: ContextVar[bool] = ContextVar("isobit_strict_transfers", default=False)
UPLOADS: ContextVar[bool] = ContextVar("isobit_allow_host_operands", default=False)

_Function = TypeVar("_Function", bound=Callable[..., Any])


class TransferError(RuntimeError):
    """An array was about to be copied to or from the host implicitly, inside `strict_transfers`."""


class _Block:
    """Sets a variable for a while. Unlike contextlib's decorators, it lasts while a coroutine runs."""

    def __init__(self, variable: ContextVar[bool], value: bool) -> None:
        self._variable, self._value = variable, value
        self._tokens: list[Token[bool]] = []

    def __enter__(self) -> None:
        if self._tokens:
            raise RuntimeError("this block is already in use: make one for each `with` statement")
        self._tokens.append(self._variable.set(self._value))

    def __exit__(self, *_: object) -> None:
        self._variable.reset(self._tokens.pop())

    def __call__(self, function: _Function) -> _Function:
        def called(*args: Any, **kwargs: Any) -> Any:
            with _Block(self._variable, self._value):
                return function(*args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with _Block(self._variable, self._value):
                return await function(*args, **kwargs)

        wrapper = awaited if inspect.iscoroutinefunction(function) else called
        return cast(_Function, functools.wraps(function)(wrapper))


def strict_transfers(enabled: bool = True) -> _Block:
    """A `with` block in which an implicit copy to the host is a TransferError, on the CPU device too.

    Implicit are `np.asarray(x)`, `bool(x)`, `int(x)`, `float(x)`, `complex(x)`, use as a Python index, and
    whatever calls those. An upload by `allow_host_operands` is refused too. `get()`, `item()`, `tolist()`,
    `to_device()`, pickling and printing stay allowed. A block holds for its own thread or asyncio task.

    Parameters
    ----------
    enabled : bool, optional
        False lifts an outer block.

    Returns
    -------
    context manager
        For a `with` statement, or to decorate a plain or `async` function. In a generator, use `with`.

    Examples
    --------
    >>> with ib.strict_transfers():
    ...     np.asarray(ib.ones(3))
    Traceback (most recent call last):
    isobit.TransferError: strict_transfers: ...
    """
    return _Block(STRICT, bool(enabled))


def allow_host_operands(enabled: bool = True) -> _Block:
    """A `with` block in which a host array or a list that is given as an operand is uploaded.

    It is for libraries that mix their own NumPy arrays with yours. The operand is copied, at every call, to
    the device of the call's other arrays, or else to the default device. Units and masked elements are still
    refused, and so is a host array that would be written to. A block holds for its own thread or asyncio
    task.

    Parameters
    ----------
    enabled : bool, optional
        False lifts an outer block.

    Returns
    -------
    context manager
        For a `with` statement, or to decorate a plain or `async` function. In a generator, use `with`.

    Examples
    --------
    >>> with ib.allow_host_operands():
    ...     (np.arange(3) + ib.ones(3)).tolist()
    [1.0, 2.0, 3.0]
    """
    return _Block(UPLOADS, bool(enabled))


def check_implicit(x: Array, conversion: str, explicit: str) -> None:
    if STRICT.get():
        raise TransferError(
            f"strict_transfers: conversion to {conversion} would copy an array of shape {x.shape} from "
            f"{x.device} to the host. If that is meant, write x.{explicit}()"
        )
