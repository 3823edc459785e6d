"""The reproducible FFT against scipy.fft and JAX."""

from collections.abc import Iterator
from functools import partial

import isobit as ib
import numpy as np
from harness import Row, close
from image_workloads import THREADS, transform
from jax_peer import jitted
from scipy import fft


def rows(n: int) -> Iterator[Row]:
    """Arrays have at most `n` elements, and at most 2048²."""
    side, rng = min(2 ** ((n.bit_length() - 1) // 2), 2048), np.random.default_rng(0)
    for name, shape, dtype in (
        ("rfft2", (side, side), "float32"),
        ("fft2", (side, side), "complex64"),
        ("fft2", (side // 2 - 3, side // 2 + 7), "float64"),
        ("fft", (side // 2, 17 * 64), "complex128"),
        ("rfft", (side // 2, 2025), "float32"),
        ("rfft", (side * side,), "float32"),
        ("fft", (side * side // 4 - 3,), "complex64"),
        ("fft", (64,), "complex128"),
    ):
        host = rng.random(shape).astype(dtype)
        yield Row(
            f"reproducible `{name}`, {' × '.join(map(str, shape))} {dtype}",
            partial(getattr(ib.fft, name), ib.asarray(host), reproducible=True),
            {"scipy.fft": partial(getattr(fft, name), host, workers=THREADS)}
            | jitted(partial(transform, name), host),
            close,
        )
