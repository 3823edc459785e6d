"""The methods that let a traced value stand in for an array, and clear errors for those that cannot."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

from . import _array_api, _elementwise, _ingest, _moments, _numpy_protocols, _reductions, _views
from ._core import Traced
from ._operands import WHAT_FUSES
from ._ufuncs import conjugate

# The functions that are methods of an array and of a traced value alike.
FUSING: tuple[Callable[..., Any], ...] = (
    *(_reductions.all, _reductions.any, _reductions.max, _reductions.min, _reductions.prod, _reductions.sum),
    *(_moments.mean, _moments.std, _moments.var, _ingest.astype, _elementwise.clip, _elementwise.round),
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
        "__array_function__": _numpy_protocols.array_function,
        "__array_ufunc__": _numpy_protocols.array_ufunc,
        "__array_namespace__": _array_api.array_namespace,
        "__rdivmod__": lambda x, y: _elementwise.divmod(y, x),
        "device": property(lambda x: x.trace.device),
        "__bool__": _refuse("branch on an array's values: use isobit.where"),
        "__complex__": read,
        "__divmod__": lambda x, y: _elementwise.divmod(x, y),
        "__float__": read,
        "__getattr__": _missing,
        "__getitem__": _refuse("index an array: index it before the call"),
        "__int__": read,
        "__len__": lambda x: x.shape[0],
        "__repr__": lambda x: f"<traced {x.dtype} array>",
        "__setitem__": _refuse("assign to part of an array: use isobit.where"),
        "conj": lambda x: conjugate(x) if x.dtype.kind == "c" else x,
        "copy": lambda x: x.trace.value(x, "a"),
        "imag": property(_views.imag),
        "ndim": property(lambda x: len(x.shape)),
        "real": property(_views.real),
        "size": property(lambda x: math.prod(x.shape)),
    }
    for name, member in (members | {function.__name__: function for function in FUSING}).items():
        setattr(Traced, name, member)
