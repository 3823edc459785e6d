"""A cache of constant arrays on each device, such as the FFT's twiddles, with a bound on its memory."""

import functools
from collections.abc import Callable, Hashable
from typing import Concatenate, ParamSpec

from .. import _core
from .._core import Array

_MOST_BYTES = 128 << 20
_MOST_SHARE = 32  # a device's tables take at most 1/32 of its memory
_MOST_TABLES = 256

_P = ParamSpec("_P")
# For each device, the least recently used first. Each step on these is atomic, so threads need no lock.
_tables: dict[str, dict[Hashable, Array]] = {}


@functools.cache
def _room(device: str) -> int:
    return min(_MOST_BYTES, _core.memory_info(device)[3] // _MOST_SHARE)


def _keep(device: str, key: Hashable, table: Array) -> None:
    if table.nbytes > _room(device):
        return
    tables = _tables.setdefault(device, {})
    tables[key] = table
    kept = list(tables.copy().items())
    excess = sum(each.nbytes for _, each in kept) - _room(device)
    for k, (oldest, each) in enumerate(kept):
        if excess <= 0 and len(kept) - k <= _MOST_TABLES:
            break
        tables.pop(oldest, None)
        excess -= each.nbytes


def cached_table(make: Callable[Concatenate[str, _P], Array]) -> Callable[Concatenate[str, _P], Array]:
    """Keeps the results of `make(device, *arguments)`. Nobody may write to them."""

    def table(device: str, /, *arguments: _P.args, **keywords: _P.kwargs) -> Array:
        key, tables = (make, arguments, *keywords.items()), _tables.get(device)
        if tables is not None and (found := tables.pop(key, None)) is not None:
            tables[key] = found
            return found
        made = make(device, *arguments, **keywords)
        _keep(device, key, made)
        return made

    return table


def forget_tables(device: str) -> None:
    _tables.pop(device, None)
