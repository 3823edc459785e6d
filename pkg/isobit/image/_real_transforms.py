"""The transforms that `register` is built on. One call's choice of FFT holds for all of its steps."""

from contextvars import ContextVar

from .. import fft
from .._core import Array
from .._runtime.blocks import Block

_IS_REPRODUCIBLE = ContextVar("isobit_reproducible_registration", default=True)


def choice_of_fft(reproducible: bool) -> Block[bool]:
    return Block(_IS_REPRODUCIBLE, reproducible)


def rfft2(images: Array, shape: tuple[int, ...] | None = None) -> Array:
    return fft.rfft2(images, shape, reproducible=_IS_REPRODUCIBLE.get())


def irfft2(spectra: Array, shape: tuple[int, ...]) -> Array:
    return fft.irfft2(spectra, shape, reproducible=_IS_REPRODUCIBLE.get())
