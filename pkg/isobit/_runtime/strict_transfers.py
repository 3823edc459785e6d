"""Finding the copies to the host that nobody asked for."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from .._core import Array

STRICT: ContextVar[bool] = ContextVar("isobit_strict_transfers", default=False)


class TransferError(RuntimeError):
    """An array was about to be copied to the host implicitly, inside `strict_transfers`."""


@contextlib.contextmanager
def strict_transfers(enabled: bool = True) -> Iterator[None]:
    """A `with` block in which an implicit copy to the host is a TransferError, on the CPU device too.

    Implicit are `np.asarray(x)`, `bool(x)`, `int(x)`, `float(x)`, `complex(x)`, use as a Python index, and
    whatever calls those. `get()`, `item()`, `tolist()`, `to_device()`, pickling and printing stay allowed.
    A block holds for its own thread or asyncio task.

    Parameters
    ----------
    enabled : bool, optional
        False lifts an outer block.

    Returns
    -------
    context manager
        For a `with` statement, or to decorate a function.

    Examples
    --------
    >>> with ib.strict_transfers():
    ...     np.asarray(ib.ones(3))
    Traceback (most recent call last):
    isobit.TransferError: strict_transfers: ...
    """
    token = STRICT.set(bool(enabled))
    try:
        yield
    finally:
        STRICT.reset(token)


def check_implicit(x: Array, conversion: str, explicit: str) -> None:
    if STRICT.get():
        raise TransferError(
            f"strict_transfers: conversion to {conversion} would copy an array of shape {x.shape} from "
            f"{x.device} to the host. If that is meant, write x.{explicit}()"
        )
