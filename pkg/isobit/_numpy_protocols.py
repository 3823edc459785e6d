"""How NumPy's functions treat an isobit array: they run as ours, on the device, or not at all."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._ingest import astype
from ._operands import explain
from ._typing import DType

_MODULES = {"numpy": "isobit", "numpy.fft": "isobit.fft"}
_ALIASES = {"amin": "min", "amax": "max"}
_ASK_ONLY_OF_THE_TYPE = {
    np.shape,
    np.ndim,
    np.size,
    np.result_type,
    np.can_cast,
    np.iscomplexobj,
    np.isrealobj,
}


def to_numpy(x: Array, dtype: DType | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    if copy is False:
        return np.asarray(_core.share_with_numpy(x), dtype, copy=False)
    if dtype is not None and np.dtype(dtype).kind in "biufc" and np.dtype(dtype).char not in "gG":
        x = astype(x, dtype, copy=False)
    return np.asarray(x.get(), dtype)


def _missing(name: str) -> TypeError:
    return TypeError(
        f"isobit has no {name}, and data moves only when asked: call it on x.get() to use the host"
    )


def _is_anothers(values: Iterable[Any], protocol: str) -> bool:
    """Whether another library, such as Dask, should be asked instead."""
    return any(hasattr(type(v), protocol) and not isinstance(v, Array) and not explain(v) for v in values)


def array_ufunc(_: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    if _is_anothers((*inputs, *options.get("out", ())), "__array_ufunc__"):
        return NotImplemented
    name = ufunc.__name__
    if method != "__call__" or name not in _core.ufuncs or getattr(np, name, None) is not ufunc:
        raise _missing(name if method == "__call__" else f"{name}.{method}")
    return _core.ufuncs[name](*inputs, **options)


def _stand_in(value: Any) -> Any:
    """A host array of the same shape and dtype that takes no memory."""
    return np.broadcast_to(np.zeros((), value.dtype), value.shape) if isinstance(value, Array) else value


def array_function(
    _: Array,
    function: Callable[..., Any],
    types: Iterable[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if not all(issubclass(cls, Array | np.ndarray) for cls in types):
        return NotImplemented
    if function in _ASK_ONLY_OF_THE_TYPE:
        return function(*map(_stand_in, args), **{key: _stand_in(value) for key, value in kwargs.items()})
    module = sys.modules.get(_MODULES.get(function.__module__, ""))
    ours = getattr(module, _ALIASES.get(function.__name__, function.__name__), None)
    if ours is None:
        raise _missing(f"{function.__module__}.{function.__name__}")
    return ours(*args, **kwargs)
