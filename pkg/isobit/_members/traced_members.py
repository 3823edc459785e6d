"""The methods that let a traced value stand in for an array, and clear errors for those that cannot."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

from .._arguments.operands import WHAT_FUSES
from .._arrays import conversion, views
from .._core import Traced
from .._interop import array_api, numpy_protocols
from .._math import elementwise
from .._reductions import moments, reductions
from .._ufuncs import conjugate

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

# The functions that are methods of an array and of a traced value alike.
FUSING: tuple[Callable[..., Any], ...] = (
    *(reductions.all, reductions.any, reductions.max, reductions.min, reductions.prod, reductions.sum),
    *(moments.mean, moments.std, moments.var, conversion.astype, elementwise.clip, elementwise.round),
)


def _refuse(problem: str) -> Callable[..., NoReturn]:
    def method(*_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"a fused function cannot {problem}")

    return method


def _missing(_: Traced, name: str) -> NoReturn:
    raise AttributeError(f"an array in a fused function has no {name!r}: {WHAT_FUSES}")


def attach() -> None:
    read = _refuse("read an array's values, which do not exist yet")
    members = {
        "__array__": read,
        "__array_function__": numpy_protocols.array_function,
        "__array_ufunc__": numpy_protocols.array_ufunc,
        "__array_namespace__": array_api.array_namespace,
        "__rdivmod__": lambda x, y: elementwise.divmod(y, x),
        "device": property(lambda x: x.trace.device),
        "__bool__": _refuse("branch on an array's values: use isobit.where"),
        "__complex__": read,
        "__divmod__": lambda x, y: elementwise.divmod(x, y),
        "__float__": read,
        "__getattr__": _missing,
        "__getitem__": _refuse("index an array: index it before the call"),
        "__int__": read,
        "__len__": lambda x: x.shape[0],
        "__repr__": lambda x: f"<traced {x.dtype} array>",
        "__setitem__": _refuse("assign to part of an array: use isobit.where"),
        "conj": lambda x: conjugate(x) if x.dtype.kind == "c" else x,
        "copy": lambda x: x.trace.value(x, "a"),
        "imag": property(views.imag),
        "ndim": property(lambda x: len(x.shape)),
        "real": property(views.real),
        "size": property(lambda x: math.prod(x.shape)),
    }
    for name, member in (members | {function.__name__: function for function in FUSING}).items():
        setattr(Traced, name, member)
