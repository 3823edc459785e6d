"""Transforms and image functions on the CPU, beside SciPy, JAX and astropy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import isobit as ib
import numpy as np
from astropy.convolution import convolve_fft
from harness import Row, close
from jax_peer import jitted
from scipy import fft, ndimage

THREADS = ib._core.cpu_info()[0]


def transform(name: str, xp: Any, x: Any) -> Any:
    return getattr(xp.fft, name)(x)


def _transforms(side: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for name, shape, dtype in (
        ("rfft2", (side, side), "float32"),
        ("irfft2", (side, side // 2 + 1), "complex64"),
        ("fft2", (side, side), "complex64"),
        ("fft2", (side // 2 - 3, side // 2 + 7), "float64"),
        ("fft", (side, side), "complex128"),
        ("hfft", (side, side // 2 + 1), "complex64"),
        ("rfftn", (16, side // 4, side // 4), "float32"),
        ("fft2", (100, 100), "float32"),
        ("fft", (4096,), "complex128"),
        ("fft", (64,), "complex128"),
    ):
        host = rng.random(shape).astype(dtype)
        if name in ("irfft2", "hfft"):  # a real signal's spectrum
            signal = rng.random((side, side))
            host = (np.fft.rfft2(signal) if name == "irfft2" else np.fft.ihfft(signal)).astype(dtype)
        yield Row(
            f"`{name}`, {' × '.join(map(str, shape))} {dtype}",
            partial(getattr(ib.fft, name), ib.asarray(host)),
            {"scipy.fft": partial(getattr(fft, name), host, workers=THREADS)}
            | jitted(partial(transform, name), host),
            close,
        )


def _fourier_shift(image: Any, offset: Any) -> Any:
    spectrum = ndimage.fourier_shift(fft.rfft2(image, workers=THREADS), offset, image.shape[1])
    return fft.irfft2(spectrum, image.shape, workers=THREADS)


def _images(side: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    image = rng.normal(100, 10, (side, side)).astype(np.float32)
    holed = np.where(rng.random(image.shape) < 0.01, np.nan, image)
    profile = np.exp(-(np.arange(-12, 13) ** 2) / 18)
    kernel = (np.outer(profile, profile) / profile.sum() ** 2).astype(np.float32)
    yield Row(
        f"`convolve_fft`, {side}² float32 with NaN, 25² kernel",
        partial(ib.image.convolve_fft, ib.asarray(holed), ib.asarray(kernel)),
        {"astropy": partial(convolve_fft, holed, kernel)},
        close,
    )
    smooth = np.sin(np.indices(image.shape).sum(0) * (8 * np.pi / side)).astype(np.float32)
    yield Row(
        f"`shift` with wrap, {side}² float32",
        partial(ib.image.shift, ib.asarray(smooth), (3.25, -7.5), boundary="wrap"),
        {"scipy.ndimage": partial(_fourier_shift, smooth, (3.25, -7.5))},
        close,
    )


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    yield from _transforms(side)
    yield from _images(side)
