"""NumPy's .npy and .npz files."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from .._arguments.operands import require_choice
from .._arrays.conversion import asarray
from .._core import Array
from .._publishing import unexported
from .._runtime.devices import resolve
from .writing import on_the_host, write_file


def _storable(value: Any, function: str, argument: str, allow_pickle: bool) -> np.ndarray[Any, Any]:
    host = on_the_host(value, function, argument)
    if host.dtype.hasobject and not allow_pickle:
        raise ValueError(f"{function}: '{argument}' holds Python objects, which need allow_pickle=True")
    return host


def save(file: Any, arr: Any, allow_pickle: bool = False) -> None:
    """Write an array to a .npy file: a file object, or a path, which gets that suffix if it lacks it.

    Unlike in NumPy, a write to a path that fails leaves the old file whole, and pickles are off by default.
    """
    host = _storable(arr, "save", "arr", allow_pickle)
    write_file(file, ".npy", lambda to: np.save(to, host, allow_pickle=allow_pickle))


def _save_archive(
    write: Callable[..., None], file: Any, args: tuple[Any, ...], named: dict[str, Any], allow_pickle: bool
) -> None:
    function, numbered = write.__name__, {f"arr_{k}": value for k, value in enumerate(args)}
    if taken := sorted(numbered.keys() & named.keys()):
        raise ValueError(f"{function}: {taken[0]!r} is also the name of a positional array")
    hosts = {
        name: _storable(value, function, name, allow_pickle) for name, value in (named | numbered).items()
    }
    write_file(file, ".npz", lambda to: write(to, **hosts))


def savez(file: Any, *args: Any, allow_pickle: bool = False, **kwds: Any) -> None:
    """Write arrays to a .npz file, under their keywords or as arr_0, arr_1 and so on. See `save`."""
    _save_archive(np.savez, file, args, kwds, allow_pickle)


def savez_compressed(file: Any, *args: Any, allow_pickle: bool = False, **kwds: Any) -> None:
    """As `savez`, with compression."""
    _save_archive(np.savez_compressed, file, args, kwds, allow_pickle)


def _on_device(value: Any, device: str) -> Any:
    """Text, dates, records and objects have no place on a device, and stay as NumPy read them."""
    is_numeric = isinstance(value, Array) or (isinstance(value, np.ndarray) and value.dtype.kind in "biufc")
    return asarray(value, device=device) if is_numeric else value


@unexported
class NpzFile(Mapping[str, Any]):
    """The arrays of a .npz file by name, each read when it is asked for. Close it, or use it in `with`."""

    def __init__(self, archive: Any, device: str) -> None:
        self._archive, self._device, self.files = archive, device, archive.files
        self._members = set(archive.zip.namelist())

    def __getitem__(self, name: str) -> Any:
        # NumPy would answer "a.npy" with the array "a", even if another was saved under that very name.
        member = f"{name}.npy" if f"{name}.npy" in self._members else name
        return _on_device(self._archive[member], self._device)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.files))

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return repr(self._archive)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._archive.close()


def load(
    file: Any, mmap_mode: Any = None, allow_pickle: bool = False, *, device: str | None = None, **options: Any
) -> Any:
    """Read the array of a .npy file onto a device, or open a .npz file as a mapping of such arrays.

    Arrays of text, dates or records stay NumPy's. Unlike in NumPy, the result is a copy even with
    `mmap_mode`, which saves host memory, so the modes that write to the file are refused.
    """
    if mmap_mode is not None:
        require_choice("load", mmap_mode, "mmap_mode", "r", "c")
    device = resolve(device)
    found = np.load(file, mmap_mode, allow_pickle, **options)
    return NpzFile(found, device) if isinstance(found, np.lib.npyio.NpzFile) else _on_device(found, device)
