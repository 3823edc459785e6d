"""Host arithmetic that does not depend on the process's floating-point mode."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .._core import call_in_ieee_mode

_P = ParamSpec("_P")
_R = TypeVar("_R")


def in_ieee_mode(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes a function run with rounding to nearest, and with subnormal numbers."""

    @functools.wraps(function)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return call_in_ieee_mode(function, *args, **kwargs)

    return wrapper
