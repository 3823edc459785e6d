"""SciPy's LAPACK, through the function pointers that it exports for Cython.

Unlike its Python wrappers, those all work in place and let go of the GIL. `run` has the meaning of
`_core.cusolver`, which csrc/cuda/solver/factor.h states.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from ..._core import Array

Host = np.ndarray[Any, Any]

_LARGEST = 2**31 - 1  # LAPACK's integers have 32 bits
_COMPLEX_NAMES = {"orgqr": "ungqr", "syevd": "heevd"}


class _Work:
    """Stands for a workspace and its length, which a first call asks for."""

    def __init__(self, dtype: Any) -> None:
        self.array = np.zeros(1, dtype)
        self.length = np.full(1, -1, np.int32)

    def allocate(self) -> None:
        length = _checked(max(int(self.array[0].real), 1))
        self.array, self.length[0] = np.empty(length, self.array.dtype), length


class _Stack:
    """Stands for each matrix of a stack in turn, from an offset in elements."""

    def __init__(self, x: Host, offset: int = 0) -> None:
        self.first, self.step = x.ctypes.data + offset * x.itemsize, x[0].nbytes


def _checked(size: int) -> int:
    if size > _LARGEST:
        raise ValueError(f"the matrix is too large for LAPACK, whose sizes have 32 bits: it needs {size}")
    return size


@functools.cache
def _address_of(name: str) -> int:
    from scipy.linalg import cython_lapack  # takes longer to import than all of isobit

    capsule, api = vars(cython_lapack)["__pyx_capi__"][name], ctypes.pythonapi
    get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", api))
    return int(get(capsule, get_name(capsule)))


def _call(name: str, info: Host, *arguments: bytes | int | Host | _Stack | _Work) -> None:
    """Calls a routine once for each element of `info`."""
    values: list[Any] = [np.array(_checked(x), np.int32) if isinstance(x, int) else x for x in arguments]
    values.append(_Stack(info[:, None]))
    works = [x for x in values if isinstance(x, _Work)]
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * (len(values) + len(works)))(_address_of(name))

    def call_for(count: int) -> None:
        columns: list[Any] = []
        for x in values:
            if isinstance(x, _Stack):
                columns.append(x.first + x.step * np.arange(count))
            else:
                parts = (x.array, x.length) if isinstance(x, _Work) else (x,)
                columns += [np.full(count, np.frombuffer(part, np.uint8).ctypes.data) for part in parts]
        for addresses in np.transpose(columns).tolist():
            function(*addresses)

    if works:
        call_for(1)
        for work in works:
            work.allocate()
    call_for(len(info))


def _getrf(call: Callable[..., None], _: bool, a: Host, pivots: Host) -> None:
    n = a.shape[1]
    call(n, n, _Stack(a), n, _Stack(pivots))


def _getrs(call: Callable[..., None], is_adjoint: bool, a: Host, pivots: Host, b: Host) -> None:
    k, n = b.shape[1:]
    call(b"C" if is_adjoint else b"N", n, k, _Stack(a), n, _Stack(pivots), _Stack(b), n)


def _potrf(call: Callable[..., None], _: bool, a: Host) -> None:
    call(b"L", a.shape[1], _Stack(a), a.shape[1])


def _geqrf(call: Callable[..., None], _: bool, a: Host, tau: Host) -> None:
    n, m = a.shape[1:]
    call(m, n, _Stack(a), m, _Stack(tau), _Work(a.dtype))


def _orgqr(call: Callable[..., None], _: bool, a: Host, tau: Host) -> None:
    n, m = a.shape[1:]
    call(m, n, tau.shape[1], _Stack(a), m, _Stack(tau), _Work(a.dtype))


def _syevd(call: Callable[..., None], with_vectors: bool, a: Host, w: Host) -> None:
    n = a.shape[1]
    _checked(with_vectors * (2 * n * n + 6 * n + 1))  # the workspace, which LAPACK would let wrap
    works = map(_Work, (a.dtype, float, np.int32) if a.dtype.kind == "c" else (float, np.int32))
    call(b"V" if with_vectors else b"N", b"L", n, _Stack(a), n, _Stack(w), *works)


def _gesdd(call: Callable[..., None], with_vectors: bool, a: Host, s: Host, u: Host, vh: Host) -> None:
    n, m = a.shape[1:]
    _checked(with_vectors * (5 * n * n + 7 * n + m))
    job = b"N" if not with_vectors else b"S" if u.shape[1] == n else b"A"
    length = max(5 * n * n + 5 * n, 2 * m * n + 2 * n * n + n) if with_vectors else 7 * n
    reals = [np.empty(length)] if a.dtype.kind == "c" else []
    outputs = _Stack(s), _Stack(u), m, _Stack(vh), n
    call(job, m, n, _Stack(a), m, *outputs, _Work(a.dtype), *reals, np.empty(8 * n, np.int32))


def _geev(call: Callable[..., None], with_vectors: bool, a: Host, w: Host, v: Host) -> None:
    n, is_complex = a.shape[1], a.dtype.kind == "c"
    values, reals = ([_Stack(w)], [np.empty(2 * n)]) if is_complex else ([_Stack(w), _Stack(w, n)], [])
    vectors = _Stack(v), 1, _Stack(v), n
    call(b"N", b"V" if with_vectors else b"N", n, _Stack(a), n, *values, *vectors, _Work(a.dtype), *reals)


# Divide and conquer serves for the SVD, since it is several times faster than gesvd.
_ROUTINES: dict[str, Callable[..., None]] = {
    "getrf": _getrf,
    "getrs": _getrs,
    "potrf": _potrf,
    "geqrf": _geqrf,
    "orgqr": _orgqr,
    "syevd": _syevd,
    "gesvd": _gesdd,
    "geev": _geev,
}


def run(routine: str, option: bool, info: Array, *arrays: Array) -> None:
    codes, *stacks = map(_core.share_with_numpy, (info, *arrays))
    name = _ROUTINES[routine].__name__[1:]
    name = "z" + _COMPLEX_NAMES.get(name, name) if arrays[0].dtype.kind == "c" else "d" + name
    _ROUTINES[routine](functools.partial(_call, name, codes), option, *stacks)
