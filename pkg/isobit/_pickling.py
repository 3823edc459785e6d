"""Pickles of arrays, generators and ufuncs.

Users keep pickles, so every format that was ever written must still load. Those of the first release name
this module and its `load_` functions, which therefore keep their names. tests/interop/test_pickling.py holds
a recording of each format.
"""

import copyreg
import math
import pickle
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._core import Array, DeviceError
from ._runtime.devices import resolve

FORMAT = 1

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


def check_format(version: int) -> None:
    if version != FORMAT:
        raise pickle.UnpicklingError(
            f"this pickle has format {version}, but isobit reads up to {FORMAT}: upgrade isobit"
        )


def usable_or_default(device: str) -> str:
    """The device to load onto. A Dask worker puts any GPU's data on its own device, with its other chunks."""
    try:
        return resolve(None if device != "cpu" and _in_dask_worker() else device)
    except DeviceError:
        return resolve(None)


def reduce_array(x: Array, protocol: int, /) -> Recipe:
    """Format 1: the dtype with its byte order, the shape, the device, and the elements' bytes in C order."""
    raw = x.get().reshape(-1).view(np.uint8)
    data = pickle.PickleBuffer(raw.data) if protocol >= 5 else raw.tobytes()
    return load_array, (FORMAT, x.dtype.str, x.shape, x.device, data)


def load_array(version: int, *fields: Any) -> Array:
    """Rebuild an array from a pickle's format version and fields."""
    check_format(version)
    dtype, shape, device, data = fields
    dtype, raw = np.dtype(dtype), np.frombuffer(data, np.uint8)
    if raw.size != math.prod(shape) * dtype.itemsize:
        raise pickle.UnpicklingError(f"{raw.size} bytes are not an array of {dtype} with shape {shape}")
    return _core.upload(raw.view(dtype).reshape(shape), dtype, usable_or_default(device))


def load_ufunc(name: str) -> _core.ufunc:
    """Only the first release's pickles call this. Later ones name the ufunc itself."""
    if name not in _core.ufuncs:
        raise pickle.UnpicklingError(f"this release of isobit has no ufunc {name!r}: upgrade isobit")
    return _core.ufuncs[name]


def _in_dask_worker() -> bool:
    """Whether this process runs a worker. `get_worker` cannot say, since chunks arrive outside any task."""
    worker = getattr(sys.modules.get("distributed.worker"), "Worker", None)
    return bool(getattr(worker, "_instances", None))


def _reduce_ufunc(ufunc: _core.ufunc) -> Any:
    name = ufunc.__name__  # as a result, it stands for isobit.<name>
    return (pkgutil.resolve_name, (f"isobit.special:{name}",)) if name in _core.special_ufuncs else name


copyreg.pickle(_core.ufunc, _reduce_ufunc)
