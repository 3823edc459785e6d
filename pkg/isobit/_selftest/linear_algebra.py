"""The self-test's cases for solvers and decompositions.

Small matrices have digests. The vendors' results are compared with the factors that made the input.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Work, call
from .inputs import Host

BATCH = 37
LARGE = 20
TOLERANCE = 2.0**-40


def _dominant(dtype: str, n: int) -> Host:
    """Hermitian and well conditioned, from whole numbers, so that every machine makes the same."""
    re, im = inputs.below(19, 2 * BATCH * n * n, n).reshape(2, BATCH, n, n).astype(float) - 9
    a = re + 1j * im if np.dtype(dtype).kind == "c" else re
    return np.asarray(a + a.conj().mT + 40 * n * np.eye(n), dtype)


def _known(subject: str, work: Work, a: Host, answer: Host) -> Case:
    def checked(xp: Any, x: Any, truth: Any) -> Any:
        return truth if xp is np else work(xp.linalg, x)

    return Case(subject, a.dtype.name, checked, (a, answer), TOLERANCE)


def _large(turn: complex) -> Iterator[Case]:
    """Each column of the reflection has its largest element on the diagonal, so its signs are ours."""
    v, values = 1 + turn * np.arange(LARGE) / LARGE, np.arange(1.0, LARGE + 1)
    q = np.eye(LARGE) - 2 * np.outer(v, v.conj()) / np.vdot(v, v)
    a, lower = q * values @ q, np.tril(q, -1) + np.eye(LARGE)
    yield _known("large inv", call("inv"), a, q / values @ q)
    yield _known("large cholesky", call("cholesky"), lower @ lower.conj().T, lower)
    yield _known("qr", lambda linalg, x: linalg.qr(x).Q, q @ lower.T, q)
    yield _known("svd", lambda linalg, x: linalg.svd(x).U, a, q[:, ::-1])
    yield _known("eigh", lambda linalg, x: linalg.eigh(x).eigenvectors, a, q)
    yield _known("eigh of a batch", lambda linalg, x: linalg.eigh(x).eigenvectors, np.stack([a, 2 * a]), q)
    yield _known("eig", lambda linalg, x: linalg.eig(x).eigenvectors, a, q)


def solvers() -> Iterator[Case]:
    for dtype, n in (("float32", 4), ("float64", 7), ("complex128", 3)):
        a = _dominant(dtype, n)
        shuffled = np.roll(a, 1, axis=1)  # so that rows must be swapped
        yield Case("solve", dtype, call("linalg.solve"), (shuffled, a[::-1, :, :2]))
        yield Case("det", dtype, call("linalg.det"), (shuffled,))
        yield Case("cholesky", dtype, call("linalg.cholesky"), (a,))


def decompositions() -> Iterator[Case]:
    for turn in (1.0, 1j):
        yield from _large(turn)
