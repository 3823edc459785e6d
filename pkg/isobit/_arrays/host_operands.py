"""The upload of a host operand inside `allow_host_operands`. Every other call is over before it gets here."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arguments.operands import is_host_operand
from .._core import Array, callers_level
from .._runtime.strict_transfers import STRICT, UPLOADS, TransferError
from .conversion import asarray

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py


def _items(value: Any) -> Iterable[object]:
    return value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]


def _device_of_call() -> str | None:
    """The device of the first array that the public function in progress holds, or None.

    A function checks its arguments one at a time, so the check of one does not know the others. To read them
    off the stack here costs the calls that upload nothing no time.
    """
    for depth in range(callers_level() - 2, 1, -1):  # isobit's own frames, outermost first
        for value in sys._getframe(depth).f_locals.values():
            for item in _items(value):
                if isinstance(item, Array):
                    return item.device
    return None


def upload(value: Any, function: str, argument: str, device: str | None, dtype: np.dtype[Any] | None) -> Any:
    """Host data as an array, if that is allowed now. Anything else is returned for the caller to refuse.

    The array is read-only, because a write to it or to a view of it would never reach the host's.
    """
    if not (UPLOADS.get() and is_host_operand(value)):
        return value
    if STRICT.get():
        raise TransferError(
            f"strict_transfers: {function} would upload its argument '{argument}', a host array "
            f"({type(value).__name__}). If that is meant, write isobit.asarray(...)"
        )
    if isinstance(value, np.matrix):
        raise TypeError(f"{function}: argument '{argument}' is a matrix, whose * means @. Pass its .A")
    try:
        # A list goes straight to the dtype that it is needed in, so that a large integer keeps its digits.
        x = asarray(
            value, dtype if isinstance(value, list | tuple) else None, device=device or _device_of_call()
        )
    except TypeError as error:
        raise TypeError(f"{function}: argument '{argument}' cannot be uploaded. {error}") from None
    return x._readonly()
