"""Vectors from data with no header: bytes, numbers in a string, and iterators."""

import itertools
import os
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from .._arguments.operands import host_integer, require_plain
from .._arrays.conversion import asarray
from .._core import Array, call_in_ieee_mode, native_dtype
from .._typing import DType


def _require_count(function: str, found: int, count: int) -> None:
    if found < count:
        raise ValueError(f"{function}: {count} elements were asked for, but there are only {found}")


def frombuffer(
    buffer: Any, dtype: DType = float, count: int = -1, offset: int = 0, *, device: str | None = None
) -> Array:
    """The elements in a host buffer, whose byte order is that of `dtype`. Unlike NumPy's, they are a copy."""
    require_plain(buffer, "frombuffer", "buffer")
    count, offset = host_integer(count, "frombuffer", "count"), host_integer(offset, "frombuffer", "offset")
    return asarray(np.frombuffer(buffer, dtype, count, offset), device=device)


def fromiter(iter: Iterable[Any], dtype: DType, count: int = -1, *, device: str | None = None) -> Array:
    """The items of an iterable, or its first `count`, as `asarray` converts them."""
    require_plain(iter, "fromiter", "iter")
    count = host_integer(count, "fromiter", "count")
    items = list(iter if count < 0 else itertools.islice(iter, count))
    _require_count("fromiter", len(items), count)
    return asarray(items, dtype, device=device)


def _parsed(function: str, text: Any, dtype: DType, count: int, sep: str, device: str | None) -> Array:
    """NumPy's parser would wrap an integer that does not fit, and older ones stop quietly at a bad field."""
    text = text.decode() if isinstance(text, bytes) else text
    if not isinstance(text, str) or not isinstance(sep, str) or not sep:
        raise ValueError(f"{function}: needs text, and a `sep` that is not empty. For bytes, use frombuffer")
    fields = text.split(sep.strip() or None)
    if fields and not fields[-1].strip():
        fields.pop()
    _require_count(function, len(fields), count)
    number = {"i": int, "u": int, "c": complex}.get(native_dtype(dtype).kind, float)
    return asarray(
        call_in_ieee_mode(list, map(number, fields if count < 0 else fields[:count])), dtype, device=device
    )


def fromstring(
    string: str | bytes, dtype: DType = float, count: int = -1, *, sep: str, device: str | None = None
) -> Array:
    """The numbers in a text, with `sep` between them. Unlike in NumPy, one that does not fit is an error."""
    return _parsed("fromstring", string, dtype, host_integer(count, "fromstring", "count"), sep, device)


def fromfile(
    file: Any,
    dtype: DType = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    device: str | None = None,
) -> Array:
    """The elements in a file with no header, from `offset` bytes on. With a `sep`, it is all read as text.

    Unlike in NumPy, a file that ends before `offset` or `count`, or within an element, is a ValueError.
    """
    count, offset = host_integer(count, "fromfile", "count"), host_integer(offset, "fromfile", "offset")
    size = native_dtype(dtype).itemsize
    with ExitStack() as stack:
        opened = file if hasattr(file, "read") else stack.enter_context(open(os.fspath(file), "rb"))
        if offset:
            start = opened.seek(offset, os.SEEK_CUR)
            if start > (end := opened.seek(0, os.SEEK_END)):
                raise ValueError(f"fromfile: the offset leads to byte {start}, but the file has only {end}")
            opened.seek(start)
        content = opened.read(-1 if sep or count < 0 else count * size)
    if sep:
        return _parsed("fromfile", content, dtype, count, sep, device)
    _require_count("fromfile", len(content) // size, count)
    if len(content) % size:
        raise ValueError(f"fromfile: {len(content)} bytes are no whole number of {np.dtype(dtype)} elements")
    return frombuffer(content, dtype, device=device)
