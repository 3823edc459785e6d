"""GPU arrays that give no silently wrong answer: the same bits on a CPU and on a GPU.

>>> import isobit as ib
>>> x = ib.asarray([0.1, float("nan"), 0.2], dtype=ib.float32)
>>> float(ib.where(ib.isfinite(x), x, 0).sum())
0.30000001192092896
"""

from numpy import (
    bool,
    bool_,
    complex64,
    complex128,
    dtype,
    e,
    errstate,
    finfo,
    float16,
    float32,
    float64,
    iinfo,
    inf,
    int8,
    int16,
    int32,
    int64,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)

from . import _core, _devices, _kernel_cache, _methods, _operands, fft, random
from ._closeness import allclose, array_equal, isclose
from ._core import Array, DeviceError, ufunc
from ._creation import arange, empty, empty_like, full, full_like, ones, ones_like, zeros, zeros_like
from ._devices import default_device, devices, synchronize
from ._ingest import array, asarray, astype, copy
from ._reductions import all, any, count_nonzero, max, mean, min, sum
from ._ufuncs import *  # noqa: F403
from ._views import imag, matrix_transpose, permute_dims, ravel, real, reshape, swapaxes, transpose

__version__ = "0.1.0"

_core.set_hooks(_devices.resolve, _kernel_cache.find_cubin, _operands.explain)
_methods.attach()
