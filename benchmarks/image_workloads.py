"""Transforms and image functions, beside SciPy and astropy on the CPU and beside CuPy on a GPU."""

from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

import isobit as ib
import numpy as np
import torch_peer
from harness import Row, close


def _transforms(peer: ModuleType, side: int) -> Iterator[Row]:
    if peer is np:
        import scipy.fft as theirs

        who, options = "scipy.fft", {"workers": ib._core.cpu_info()[0]}
    else:
        theirs, who, options = peer.fft, "CuPy", {}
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
        if name in ("irfft2", "hfft"):  # cuFFT leaves the result open unless this is a real signal's spectrum
            signal = rng.random((side, side))
            host = (np.fft.rfft2(signal) if name == "irfft2" else np.fft.ihfft(signal)).astype(dtype)
        row = Row(
            f"`{name}`, {' × '.join(map(str, shape))} {dtype}",
            partial(getattr(ib.fft, name), ib.asarray(host)),
            {who: partial(getattr(theirs, name), peer.asarray(host), **options)},
            close,
        )
        yield torch_peer.beside(peer, row, lambda torch, x, name=name: getattr(torch.fft, name)(x), host)


def _cupy_convolve(cupy: ModuleType, image: Any, kernel: Any) -> Any:
    """CuPy has no convolution that leaves NaN out, so this divides by the weight as astropy does."""
    from cupyx.scipy.signal import fftconvolve

    holes = cupy.isnan(image)
    lost = fftconvolve(holes.astype(image.dtype), kernel, "same")
    return fftconvolve(cupy.where(holes, 0, image), kernel, "same") / (1 - lost)


def _fourier_shift(ndimage: ModuleType, fft: ModuleType, image: Any, offset: Any) -> Any:
    options = {"workers": ib._core.cpu_info()[0]} if isinstance(image, np.ndarray) else {}
    spectrum = ndimage.fourier_shift(fft.rfft2(image, **options), offset, image.shape[1])
    return fft.irfft2(spectrum, image.shape, **options)


def _images(peer: ModuleType, side: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    image = rng.normal(100, 10, (side, side)).astype(np.float32)
    holed = np.where(rng.random(image.shape) < 0.01, np.nan, image)
    profile = np.exp(-(np.arange(-12, 13) ** 2) / 18)
    kernel = (np.outer(profile, profile) / profile.sum() ** 2).astype(np.float32)
    if peer is np:
        from astropy.convolution import convolve_fft
        from scipy import fft, ndimage

        convolver, filterer = "astropy", "scipy.ndimage"
    else:
        from cupyx.scipy import fft, ndimage

        convolve_fft, convolver, filterer = partial(_cupy_convolve, peer), "CuPy", "CuPy"
    yield Row(
        f"`convolve_fft`, {side}² float32 with NaN, 25² kernel",
        partial(ib.image.convolve_fft, ib.asarray(holed), ib.asarray(kernel)),
        {convolver: partial(convolve_fft, peer.asarray(holed), peer.asarray(kernel))},
        close,
    )
    smooth = np.sin(np.indices(image.shape).sum(0) * (8 * np.pi / side)).astype(np.float32)
    yield Row(
        f"`shift` with wrap, {side}² float32",
        partial(ib.image.shift, ib.asarray(smooth), (3.25, -7.5), boundary="wrap"),
        {filterer: partial(_fourier_shift, ndimage, fft, peer.asarray(smooth), (3.25, -7.5))},
        close,
    )
    part = image[: side // 2, : side // 2].copy()
    for size in (3, 5, 9):
        yield Row(
            f"`median_filter`, {len(part)}² float32, size {size}",
            partial(ib.image.median_filter, ib.asarray(part), size),
            {filterer: partial(ndimage.median_filter, peer.asarray(part), size)},
        )


def rows(peer: ModuleType, n: int) -> Iterator[Row]:
    """`peer` is NumPy or CuPy. Images have at most `n` pixels, and at most 2048 a side."""
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    yield from _transforms(peer, side)
    yield from _images(peer, side)
