"""The transforms that `register` is built on. One call's choice of FFT holds for all of its steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .. import fft
from .._core import Array

_IS_REPRODUCIBLE = ContextVar("isobit_reproducible_registration", default=True)


@contextmanager
def choice_of_fft(reproducible: bool) -> Iterator[None]:
    token = _IS_REPRODUCIBLE.set(reproducible)
    try:
        yield
    finally:
        _IS_REPRODUCIBLE.reset(token)


def rfft2(images: Array, shape: tuple[int, ...] | None = None) -> Array:
    return fft.rfft2(images, shape, reproducible=_IS_REPRODUCIBLE.get())


def irfft2(spectra: Array, shape: tuple[int, ...]) -> Array:
    return fft.irfft2(spectra, shape, reproducible=_IS_REPRODUCIBLE.get())
