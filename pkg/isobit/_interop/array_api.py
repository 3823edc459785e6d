"""How code written for the array API standard finds isobit, and asks what it can do."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from .._core import IB_MAX_AXES, Array
from .._runtime.devices import devices, resolve

__array_api_version__ = "2025.12"

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__)
_STANDARD_DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float32", "float64", "complex64", "complex128"),
)


def array_namespace(x: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The module `isobit`, which serves every version of the standard up to its own."""
    if api_version is not None and api_version not in _VERSIONS:
        raise ValueError(f"isobit has no array API version {api_version!r}: it has {', '.join(_VERSIONS)}")
    return sys.modules["isobit"]


class __array_namespace_info__:
    """The array API standard's inspection functions. Every device has the same dtypes."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional features there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": IB_MAX_AXES}

    def default_device(self) -> str:
        """The device that new arrays go to."""
        return resolve(None)

    def devices(self) -> tuple[str, ...]:
        """The usable devices."""
        return tuple(devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, np.dtype[Any]]:
        """The dtypes that Python's numbers and indices get."""
        dtypes = self.dtypes(device=device)
        return {
            "real floating": dtypes["float64"],
            "complex floating": dtypes["complex128"],
            "integral": dtypes["int64"],
            "indexing": dtypes["int64"],
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, np.dtype[Any]]:
        """The standard's dtypes by name, or those of a kind as in `isdtype`. float16 is not among them."""
        if device is not None:
            resolve(device)
        dtypes = map(np.dtype, _STANDARD_DTYPES)
        return {dtype.name: dtype for dtype in dtypes if kind is None or np.isdtype(dtype, kind)}
