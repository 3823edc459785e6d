"""The self-test's cases for the reproducible FFT."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import inputs
from .case import Case


def _transforms(xp: Any, image: Any, rows: Any) -> tuple[Any, ...]:
    """Between them they take every radix, Bluestein's algorithm, and lines that are too long for one pass."""
    return (
        xp.fft.fft2(rows, (3, 7 * 11 * 13), norm="ortho", reproducible=True),
        xp.fft.ifft(rows, reproducible=True),
        xp.fft.hfft(rows, 30, reproducible=True),
        xp.fft.irfft(rows, 2 * 19, reproducible=True),
        xp.fft.rfft2(image, reproducible=True),
        xp.fft.irfft2(image, (16, 45), reproducible=True),
        xp.fft.ihfft(image[0], 45, reproducible=True),
        xp.fft.rfft(image.reshape(-1), 2 * 5120, reproducible=True),
    )


def _not_finite(xp: Any, rows: Any) -> Any:
    return xp.fft.fft(rows, reproducible=True)


def cases() -> Iterator[Case]:
    for dtype, complex_dtype in (("float32", "complex64"), ("float64", "complex128")):
        image = inputs.ordinary(dtype, 17 * 128).reshape(17, 128)
        rows = inputs.ordinary(complex_dtype, 3 * 101).reshape(3, 101)
        yield Case("reproducible transforms", dtype, _transforms, (image, rows))
        holed = rows[:, :24].copy()
        holed[1, 5] = complex(-np.nan, -np.nan)
        yield Case("reproducible fft of NaN", complex_dtype, _not_finite, (holed,))
