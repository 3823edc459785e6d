"""Random numbers of any dtype. A seed gives one stream, on every device and however draws are split."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from .._publishing import publish
from . import _legacy
from ._generator import Generator, default_rng

__all__ = ["Generator", "default_rng"]

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        _legacy.refuse("module 'isobit.random'", name, Generator)


publish(__name__)
