"""Reporting a device's memory, and releasing its caches."""

from typing import NamedTuple

from .. import _core
from .tables import forget_tables


class MemoryInfo(NamedTuple):
    """A device's memory, in bytes."""

    used: int
    cached: int
    free: int
    total: int


def memory_info(device: str | None = None) -> MemoryInfo:
    """The bytes of a device that are `used` by isobit's arrays, `cached` for later ones, `free`, and `total`.

    Memory that another library allocated is not `used`, and on the CPU nor are arrays under 1 KB and the
    results of SciPy's FFTs. There, `free` and `total` heed the limits of a container, a batch job and
    `ulimit -v`. The reproducible FFT's tables count as `used` until `free_cached_memory`.

    Parameters
    ----------
    device : str, optional
        "cpu" or "cuda:N". By default, the default device.

    Returns
    -------
    MemoryInfo
        A named tuple of those four.

    Examples
    --------
    >>> before, x = ib.memory_info().used, ib.zeros(1000)
    >>> ib.memory_info().used - before
    8000
    """
    return MemoryInfo(*_core.memory_info(device))


def free_cached_memory(device: str | None = None) -> None:
    """Hand a device's cached memory and FFT plans and tables back, for other libraries and processes to use.

    It waits for queued work. Before it raises a MemoryError, isobit frees all but the tables by itself.

    Parameters
    ----------
    device : str, optional
        "cpu" or "cuda:N". By default, the default device.

    Examples
    --------
    >>> ib.free_cached_memory()
    >>> ib.memory_info().cached
    0
    """
    forget_tables(_core.allocate(0, bool, device).device)
    _core.free_cached_memory(device)
