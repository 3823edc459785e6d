"""Which devices there are, and which one is the default."""

import contextlib
import functools
import os
import re
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from typing import overload

from .. import _core
from .._core import DeviceError, callers_level
from . import nvidia_libraries
from .blocks import Block

OLDEST_ARCHITECTURE = 75

CHOSEN: ContextVar[str | None] = ContextVar("isobit_default_device", default=None)

_core.set_interpreter_use(os.environ.get("ISOBIT_INTERPRETER") or "auto")


@contextlib.contextmanager
def interpreter_use(use: str) -> Iterator[None]:
    """Stands for ISOBIT_INTERPRETER, in every thread."""
    before = _core.set_interpreter_use(use)
    try:
        yield
    finally:
        _core.set_interpreter_use(before)


@functools.cache
def open_gpu(ordinal: int) -> str:
    """The name of a GPU that is ready for work. If it cannot be made so, the error says what to do."""
    count, driver = _core.cuda_survey()
    if ordinal >= count:
        if not driver:
            command = nvidia_libraries.install_command()
            reason = f"no NVIDIA driver was found (libcuda.so.1). Install one and run `{command}`"
        elif not count:
            reason = "the NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
        else:
            reason = f"the last GPU is cuda:{count - 1}. Choose another"
        raise DeviceError(f"there is no cuda:{ordinal}: {reason}, or use device='cpu'")
    name, architecture, _ = _core.cuda_describe(ordinal)
    if architecture < OLDEST_ARCHITECTURE:
        raise DeviceError(
            f"cuda:{ordinal} ({name}) is sm_{architecture}, but isobit needs sm_{OLDEST_ARCHITECTURE} "
            "or later. Use a newer GPU, or device='cpu'"
        )
    nvidia_libraries.check_driver(driver)
    nvidia_libraries.check_architecture(f"cuda:{ordinal} ({name})", architecture)
    _core.cuda_open(ordinal)
    return f"cuda:{ordinal}"


def _usable_gpus() -> Iterator[str]:
    try:
        count, _ = _core.cuda_survey()
    except (DeviceError, MemoryError) as error:
        _warn_once(str(error))
        return
    for ordinal in range(count):
        try:
            yield open_gpu(ordinal)
        except (DeviceError, MemoryError) as error:
            _warn_once(str(error))


@functools.cache
def _warn_once(problem: str) -> None:
    warnings.warn(f"isobit cannot use a GPU: {problem}", RuntimeWarning, stacklevel=callers_level())


@functools.cache
def _process_default() -> str:
    if name := os.environ.get("ISOBIT_DEVICE"):
        try:
            return resolve(name)
        except (ValueError, DeviceError) as error:
            raise type(error)(f"ISOBIT_DEVICE is {name!r}, but {error}") from None
    return next(_usable_gpus(), "cpu")


def resolve(device: str | None) -> str:
    """The full name of a device that is ready for work. None is the default device."""
    if device is None:
        return CHOSEN.get() or _process_default()
    if not isinstance(device, str):
        raise TypeError(f"a device is a string such as 'cpu' or 'cuda:0', not {type(device).__name__}")
    if device == "cpu":
        return device
    if not (match := re.fullmatch(r"cuda(?::([0-9]{1,9}))?", device)):
        raise ValueError(f"{device!r} is not a device: use 'cpu', 'cuda' or 'cuda:N'")
    return open_gpu(int(match[1] or 0))


def devices() -> list[str]:
    """The usable devices: "cpu", then each GPU as "cuda:N".

    Returns
    -------
    list of str
        Names that `device=` takes.

    Examples
    --------
    >>> ib.devices()[0]
    'cpu'
    """
    return ["cpu", *_usable_gpus()]


@overload
def default_device(device: None = None) -> str: ...
@overload
def default_device(device: str) -> Block[str]: ...
def default_device(device: str | None = None) -> str | Block[str]:
    """The device that new arrays go to or, given one, a `with` block in which they go there.

    Outside any such block it is ISOBIT_DEVICE, else the first usable GPU, else the CPU.
    A block holds for its own thread or asyncio task.

    Parameters
    ----------
    device : str, optional
        "cpu", "cuda" or "cuda:N".

    Returns
    -------
    str or context manager
        The name of the default device or, given one, the block.

    Examples
    --------
    >>> with ib.default_device("cpu"):
    ...     ib.default_device(), ib.ones(2).device
    ('cpu', 'cpu')
    """
    return resolve(None) if device is None else Block(CHOSEN, resolve(device))


def synchronize(device: str | None = None) -> None:
    """Wait until a device has done all its work. Only timing needs this: results are always waited for.

    On a GPU it also waits for the kernels that are being compiled, so that later calls run at full speed.

    Parameters
    ----------
    device : str, optional
        "cpu" or "cuda:N". By default, the default device.

    Examples
    --------
    >>> total = ib.ones(1000).sum()
    >>> ib.synchronize(total.device)
    """
    _core.synchronize(device)
    if resolve(device) != "cpu":
        from . import compile_queue  # slow to import, and only a GPU needs it

        compile_queue.finish()
