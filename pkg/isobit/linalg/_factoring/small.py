"""Calls the tasks of csrc/math/linalg/small_matrices.h, which give the same bits on every device."""

from typing import NamedTuple

import numpy as np

from ..._arrays.broadcasting import broadcast_to
from ..._arrays.conversion import ascontiguousarray
from ..._arrays.creation import zeros
from ..._core import IB_SMALL_MATRIX, Array, allocate, run_task

REACH = 2.0**400  # the tasks scale by plain products, which is safe within this


class Solved(NamedTuple):
    x: Array
    doubt: Array  # where the rest must not be used
    determinant: Array  # times 2**exponent. Both are empty if there are right-hand sides and U is kept
    exponent: Array


def _batch_last(x: Array) -> Array:
    return x.transpose(1, 2, 0).copy()


def _task(stem: str, a: Array) -> str:
    return f"{stem}_small_{'complexes' if a.dtype.kind == 'c' else 'reals'}"


def _solve_wide(a: Array, b: Array, limit: float, reach: float) -> Solved:
    """Each group of right-hand sides becomes a system of its own, so that one matrix can fill a device."""
    (count, n, k), width = b.shape, IB_SMALL_MATRIX
    groups = -(-k // width)
    padded = zeros((count, n, groups * width), b.dtype, device=b.device)
    padded[..., :k] = b
    x, doubt, *rest = solve(
        broadcast_to(a[:, None], (count, groups, n, n)).reshape(-1, n, n),
        padded.reshape(count, n, groups, width).swapaxes(1, 2).reshape(-1, n, width),
        limit,
        reach,
    )
    x = x.reshape(count, groups, n, width).swapaxes(1, 2).reshape(count, n, -1)[..., :k]
    return Solved(x, doubt.reshape(count, groups).any(axis=1), *rest)


def solve(a: Array, b: Array, limit: float, reach: float, drops_upper: bool = False) -> Solved:
    """Equilibrates and solves. The arguments are those of `ib_small_systems`."""
    (count, n, k), dtype, device = b.shape, a.dtype, a.device
    if k > IB_SMALL_MATRIX:
        return _solve_wide(a, b, limit, reach)
    doubt = allocate(count, bool, device)
    wanted = count if drops_upper or not k else 0
    determinant = allocate(wanted, dtype, device), allocate(wanted, np.int64, device)
    shares_b = b.strides[0] == 0
    arrays: tuple[Array | None, ...]
    if device == "cpu":
        x = allocate(b.shape, dtype, device)
        arrays = ascontiguousarray(a), ascontiguousarray(b[0] if shares_b else b), x, None
    else:
        planes = _batch_last(b)
        x = planes.transpose(2, 0, 1)
        arrays = _batch_last(a), None, planes, allocate((2 * n, count), dtype, device)
    run_task(
        "solve_tiny_reals" if 2 <= n <= 4 and dtype.kind == "f" else _task("solve", a),
        count,
        *arrays,
        *(determinant if wanted else (None, None)),
        doubt,
        *(count, n, k, shares_b, drops_upper, limit, reach, 0),
        cost=n * n * (n + k),
    )
    return Solved(x, doubt, *determinant)


def cholesky(a: Array, limit: float, reach: float, asymmetry: float) -> tuple[Array, Array]:
    """L, and where it must not be used."""
    (count, n, _), device = a.shape, a.device
    doubt = allocate(count, bool, device)
    arrays: tuple[Array | None, ...]
    if device == "cpu":
        lower = allocate(a.shape, a.dtype, device)
        arrays = ascontiguousarray(a), None, lower, None
    else:
        planes = _batch_last(a)
        lower = planes.transpose(2, 0, 1)
        arrays = None, None, planes, allocate((2 * n, count), a.dtype, device)
    numbers = count, n, 0, False, False, limit, reach, asymmetry
    run_task(_task("cholesky", a), count, *arrays, None, None, doubt, *numbers, cost=n**3)
    return lower, doubt
