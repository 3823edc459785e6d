"""The jobs of `make gpu-verify` that are not pytest's: the demo, the self-test and cuFFT's errors."""

import os
from functools import partial
from typing import Any

import fft_errors
import isobit as ib
import numpy as np
from isobit import _selftest
from isobit._selftest import cases

from . import DEVICE
from .worker import JobError, Jobs, run_python

# Beyond the manual's table: cuFFT picks other algorithms for long primes, high powers and large factors.
MORE_SHAPES = [(2**21,), (262_147,), (3**12,), (127 * 127, 11), (1000, 1536)]


def demo(quick: bool) -> Jobs:
    """On its own image, and on $FILE."""

    def run(*file: str) -> dict[str, Any]:
        return {"text": run_python("-m", "isobit", "demo", *file)}

    file = os.environ.get("FILE")
    return {"a star field": run} | ({file: partial(run, file)} if file else {})


def _check_case(case: cases.Case) -> None:
    if problem := _selftest.failure(case, DEVICE):
        raise JobError(problem)


def selftest(quick: bool) -> Jobs:
    """Every case of `python -m isobit selftest --all`, beginning with those of its usual sample."""
    families = [cases.of(family) for family in cases.FAMILIES]
    samples = [_selftest.sample(family) for family in families]
    chosen = [sample[:1] for sample in samples] if quick else samples + families
    return {case.name: partial(_check_case, case) for group in chosen for case in group}


def _real_transforms_share(shape: tuple[int, ...]) -> float:
    """The largest error of an element of `rfftn` or `irfftn`, over its bound."""
    shares, axes = [], range(len(shape))
    for values in fft_errors.inputs(shape):
        signal = values.astype(np.float32)
        spectrum = np.fft.rfftn(signal.astype(np.longdouble))
        half = spectrum.astype(np.complex64)
        back = np.fft.irfftn(half.astype(np.clongdouble), shape, axes, "forward")
        for real, whole in ((np.float32, np.complex64), (np.float64, np.complex128)):
            x, y = ib.asarray(signal, real), ib.asarray(half, whole)
            shares.append(abs(ib.fft.rfftn(x).get() - spectrum).max() / (ib.fft.error_bound(x) / 2))
            error = abs(ib.fft.irfftn(y, shape, axes, "forward").get() - back).max()
            shares.append(error / ib.fft.error_bound(y, s=shape))
    return float(np.max(shares))


def _check_transforms(shape: tuple[int, ...]) -> dict[str, Any]:
    worst = fft_errors.worst(shape)
    shares = {
        "the norm of fftn's error": float((worst[:, 0] / worst[:, 1]).max()),
        "an element of fftn": float(worst[:, 2].max()),
        "an element of rfftn or irfftn": _real_transforms_share(shape),
    }
    for what, share in shares.items():
        if not share <= 1:
            raise JobError(f"{what} is at {share:.3g} times its bound")
    return shares | {"text": fft_errors.row(shape, worst)}


def cufft(quick: bool) -> Jobs:
    """Against NumPy in long double. Each job shows its row of the table in docs/guide/fft.md."""
    shapes = [(6, 17)] if quick else fft_errors.SHAPES + MORE_SHAPES
    return {"x".join(map(str, shape)): partial(_check_transforms, shape) for shape in shapes}
