"""Every member of a traced value, which stands in for an array, and clear errors for those that it lacks."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

from .._arguments.operands import WHAT_FUSES
from .._arrays import conversion, views
from .._core import Traced
from .._interop import array_api, numpy_protocols
from .._math import elementwise
from .._reductions import moments, reductions
from .._tracing import branches, lookups
from .._ufuncs import conjugate
from .class_bodies import in_c

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py


def _refuse(problem: str) -> Callable[..., NoReturn]:
    def method(*_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"a fused function cannot {problem}")

    return method


def _missing(_: Traced, name: str) -> NoReturn:
    raise AttributeError(f"an array in a fused function has no {name!r}: {WHAT_FUSES}")


def _length(x: Traced) -> int:
    if not x.shape:
        raise TypeError("len() of a 0-d array")
    return x.shape[0]


def _describe(x: Traced) -> str:
    return f"<traced {x.dtype} array>"


def _conjugate(x: Any) -> Any:
    return conjugate(x) if x.dtype.kind == "c" else x


def _copy(x: Traced) -> Traced:
    return x.trace.value(x, "a")


def _divmod(x: Any, y: Any) -> Any:
    return elementwise.divmod(x, y)


def _divmod_reflected(x: Any, y: Any) -> Any:
    return elementwise.divmod(y, x)


class TracedMembers:
    # What it is
    dtype = shape = trace = __class__ = _frozen = _source = in_c("traced.c")
    device = property(lambda x: x.trace.device)
    ndim = property(lambda x: len(x.shape))
    size = property(lambda x: math.prod(x.shape))
    __len__ = _length
    __repr__ = _describe
    __str__ = branches.text

    # Elementwise functions, and indexing
    astype = conversion.astype
    clip = elementwise.clip
    conj = _conjugate
    copy = _copy
    imag = property(views.imag)
    real = property(views.real)
    round = elementwise.round
    __getitem__ = lookups.getitem
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = in_c("operators.c")
    __neg__ = __pos__ = __abs__ = __invert__ = in_c("operators.c")
    __add__ = __radd__ = __iadd__ = __sub__ = __rsub__ = __isub__ = in_c("operators.c")
    __mul__ = __rmul__ = __imul__ = __truediv__ = __rtruediv__ = __itruediv__ = in_c("operators.c")
    __floordiv__ = __rfloordiv__ = __ifloordiv__ = __mod__ = __rmod__ = __imod__ = in_c("operators.c")
    __pow__ = __rpow__ = __ipow__ = __and__ = __rand__ = __iand__ = in_c("operators.c")
    __or__ = __ror__ = __ior__ = __xor__ = __rxor__ = __ixor__ = in_c("operators.c")
    __lshift__ = __rlshift__ = __ilshift__ = __rshift__ = __rrshift__ = __irshift__ = in_c("operators.c")
    __divmod__ = _divmod
    __rdivmod__ = _divmod_reflected

    # Reductions, as a fused function's last step
    all = reductions.all
    any = reductions.any
    max = reductions.max
    mean = moments.mean
    min = reductions.min
    prod = reductions.prod
    std = moments.std
    sum = reductions.sum
    var = moments.var

    # Other libraries' protocols
    __array_function__ = numpy_protocols.array_function
    __array_namespace__ = array_api.array_namespace
    __array_ufunc__ = numpy_protocols.array_ufunc

    # What it cannot do
    __array__ = __complex__ = __float__ = __int__ = _refuse("read an array's values, which do not exist yet")
    __bool__ = branches.truth
    __delitem__ = __setitem__ = _refuse("assign to part of an array: use isobit.where")
    __getattr__ = _missing
