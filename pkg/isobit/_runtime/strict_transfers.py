"""Which implicit copies between the host and a device are errors, and the blocks that change that."""

from contextvars import ContextVar

from .._core import Array
from .blocks import Block

STRICT: ContextVar[bool] = ContextVar("isobit_strict_transfers", default=False)
UPLOADS: ContextVar[bool] = ContextVar("isobit_allow_host_operands", default=False)


class TransferError(RuntimeError):
    """An array was about to be copied to or from the host implicitly, inside `strict_transfers`."""


def strict_transfers(enabled: bool = True) -> Block[bool]:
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
    return Block(STRICT, bool(enabled))


def allow_host_operands(enabled: bool = True) -> Block[bool]:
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
    return Block(UPLOADS, bool(enabled))


def check_implicit(x: Array, conversion: str, explicit: str) -> None:
    if STRICT.get():
        raise TransferError(
            f"strict_transfers: conversion to {conversion} would copy an array of shape {x.shape} from "
            f"{x.device} to the host. If that is meant, write x.{explicit}()"
        )
