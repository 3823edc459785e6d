"""Matrices and exact oracles for the tests of linear algebra."""

from fractions import Fraction

import numpy as np

EPS = 2.0**-52
ONE_TO_NINE = np.arange(1.0, 10).reshape(3, 3)


def gaussian(shape, dtype=float, seed=0):
    re, im = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return (re + 1j * im if np.dtype(dtype).kind == "c" else re).astype(dtype)


def adjoint(a):
    return a.conj().mT


def positive_definite(shape, dtype=float):
    a = gaussian(shape, dtype)
    return a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)


def of_rank(n, rank, dtype=float, seed=0):
    """Whole numbers, so that the rank is exact."""
    left, right = (np.round(30 * gaussian(shape, dtype, seed)) for shape in ((n, rank), (rank, n)))
    return left @ right


def hilbert(n):
    return 1 / (np.arange(n)[:, None] + np.arange(n) + 1)


def exact_determinant(a):
    rows, product = [[Fraction(x) for x in row] for row in np.asarray(a).tolist()], Fraction(1)
    while rows:
        chosen = next((i for i, row in enumerate(rows) if row[0]), None)
        if chosen is None:
            return Fraction(0)
        pivot, *top = rows.pop(chosen)
        product *= -pivot if chosen % 2 else pivot
        rows = [[x - first / pivot * y for x, y in zip(rest, top, strict=True)] for first, *rest in rows]
    return product


def assert_near(got, want, tolerance):
    """In shape and dtype, and within a share of the largest element."""
    got, want = got.get(), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert abs(got - want).max(initial=0) <= tolerance * abs(want).max(initial=0)
