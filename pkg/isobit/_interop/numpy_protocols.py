"""NumPy's dispatch protocols (NEP 13 and NEP 18): its functions run as ours, or raise a TypeError."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _core
from .._arguments.operands import is_foreign_gpu_array, is_ours_to_refuse
from .._arrays.conversion import astype
from .._core import Array, Traced
from .._runtime.devices import CHOSEN
from .._runtime.strict_transfers import check_implicit
from .._typing import DType

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_OURS_TO_ANSWER = {Array, Traced, float, int}
_NAMESPACE = vars(sys.modules["isobit"])
_NAMES: dict[np.ufunc, str] = {}  # of the ufuncs that have been found there


def to_numpy(x: Array, dtype: DType | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    if copy is False:
        return np.asarray(_core.share_with_numpy(x), dtype, copy=False)
    check_implicit(x, "a NumPy array", "get")
    if dtype is not None and np.dtype(dtype).kind in "biufc" and np.dtype(dtype).char not in "gG":
        x = astype(x, dtype, copy=False)
    host = np.asarray(x.get(), dtype)
    host.flags.writeable = bool(copy)  # unless the caller asked for a copy, a write is meant for `x`
    return host


def _missing(name: str) -> TypeError:
    return TypeError(
        f"isobit has no {name}, and data moves only when asked: call it on x.get() to use the host"
    )


def _counterpart(function: Callable[..., Any], module: str) -> Any:
    """Our function of the same name in the same place, or None."""
    package, *path = module.split(".")
    if package != "numpy":
        return None
    main, name = sys.modules["isobit"], function.__name__
    home: object = main
    for child in path:
        home = getattr(home, child, None)
    ours = getattr(home, name, None)
    return None if ours is function else ours


def _scipy_counterpart(ufunc: np.ufunc) -> Any:
    """Our ufunc for one of scipy.special's, or None. Whoever calls one has imported that module."""
    name = ufunc.__name__
    if getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is not ufunc:
        return None
    return getattr(sys.modules["isobit"].special, name, None)


def _defers_to_another_library(values: Iterable[Any], protocol: str) -> bool:
    """Whether another library, such as Dask, should be asked instead."""
    others = [v for v in values if type(v) not in _OURS_TO_ANSWER]
    return bool(others) and any(hasattr(type(v), protocol) and not is_ours_to_refuse(v) for v in others)


def array_ufunc(x: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    if method == "__call__" and not options and ufunc in _NAMES:
        for value in inputs:
            if type(value) not in _OURS_TO_ANSWER:
                break
        else:
            return _NAMESPACE[_NAMES[ufunc]](*inputs)
    outputs = options.get("out", ())
    if _defers_to_another_library((*inputs, *outputs), "__array_ufunc__"):
        return NotImplemented
    name = ufunc.__name__
    is_numpys = getattr(np, name, None) is ufunc
    ours = _counterpart(ufunc, "numpy") if is_numpys else _scipy_counterpart(ufunc)
    if method != "__call__":
        name, ours = f"{name}.{method}", getattr(ours, method, None)
    if ours is None:
        raise _missing(name)
    if method == "__call__" and is_numpys:
        _NAMES[ufunc] = name
    if len(outputs) == 1:
        options["out"] = outputs[0]
    return ours(*inputs, **options)


def _any_argument(values: Iterable[Any], test: Callable[[Any], bool]) -> bool:
    """Whether an argument passes the test, or an item of one, as in `concatenate`."""
    return any(any(map(test, v)) if isinstance(v, list | tuple) else test(v) for v in values)


def array_function(
    x: Array,
    function: Callable[..., Any],
    types: Iterable[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    # Another library's GPU array goes on to our function, to be refused with its fix.
    if not all(issubclass(cls, (Array, Traced, np.ndarray)) for cls in types) and not _any_argument(
        (*args, *kwargs.values()), is_foreign_gpu_array
    ):
        return NotImplemented
    ours = _counterpart(function, function.__module__)
    if ours is None:
        raise _missing(f"{function.__module__}.{function.__name__}")
    kwargs = kwargs and {name: value for name, value in kwargs.items() if value is not np._NoValue}
    if type(x) is not Array or (args and args[0] is x):
        return ours(*args, **kwargs)
    token = CHOSEN.set(x.device)  # for `like=x`, which NumPy takes out of the arguments
    try:
        return ours(*args, **kwargs)
    finally:
        CHOSEN.reset(token)
