"""Determinants that keep their leading digits however nearly singular the matrix is, or else are NaN."""

import math
from typing import Any

import numpy as np

from ... import _ufuncs as u
from ..._arrays.conversion import asarray
from ..._arrays.creation import arange, ones
from ..._core import Array
from ..._indexing.diagonals import tril, triu
from ..._indexing.take_put import take_along_axis
from ..._tracing.fusion import fuse
from .._contraction import matmul
from .._stacks import exponents, or_zero, scaled
from . import large, systems

_TRUSTED_AT_LAST = 2.0**42
# Primes below 2**31, each with a square root of -1, which stands for the imaginary unit.
_FIELDS = ((1918273697, 1024238675), (2064738197, 1905753192))
_EXPONENTS = 1074 + 1024


def _of_triangles(a: Array) -> tuple[Array, Array, Array]:
    is_full = (tril(a, -1) != 0).any(axis=(1, 2)) & (triu(a, 1) != 0).any(axis=(1, 2))
    return *large.scaled_product(large.diagonals(a)), is_full


def _preconditioned(a: Array) -> tuple[Array, Array, Array]:
    """Ogita's method. With exact products, inv(L) P A has the same determinant up to sign, and shows in full
    precision what cancelled in U. Once its rows are scaled, it is about 2**53 times better conditioned."""
    a, rows, columns = systems.equilibrated(a)
    eliminates, sign = systems.elimination(a)
    _, doubt, value, exponent = systems.solve(matmul(eliminates, a), a[..., :0], _TRUSTED_AT_LAST)[0]
    return value * sign, exponent - rows.sum(axis=(1, 2)) - columns.sum(axis=(1, 2)), doubt | u.isnan(value)


def _residues(x: Array, prime: int) -> Array:
    """Of the whole numbers x * 2**1126."""
    exponent = or_zero(exponents(x))
    powers = asarray([pow(2, e, prime) for e in range(_EXPONENTS)], device=x.device)
    return scaled(x, 52 - exponent).astype(np.int64) % prime * powers[exponent + 1074] % prime


@fuse
def _eliminated(rest: Any, pivot: Any, column: Any, row: Any, prime: int) -> Any:
    return (rest * pivot + column * (prime - row)) % prime


def _vanishes_modulo(a: Array, prime: int, unit: int) -> Array:
    """Gaussian elimination in a finite field, where nothing rounds."""
    rest = _residues(a.real, prime)
    if a.dtype.kind == "c":
        rest = (rest + unit * _residues(a.imag, prime)) % prime
    is_regular, matrices = ones(len(a), bool, device=a.device), arange(len(a), device=a.device)
    while rest.size:
        chosen = rest[:, :, 0].argmax(axis=1)
        row = take_along_axis(rest, chosen[:, None, None], 1)
        is_regular &= row[:, 0, 0] != 0
        rest[matrices, chosen] = rest[:, 0]
        rest = _eliminated(rest[:, 1:, 1:], row[..., :1], rest[:, 1:, :1], row[..., 1:], prime)
    return ~is_regular


def _zero_or_nan(a: Array) -> tuple[Array, Array, Array]:
    """Only an exact test can tell a singular matrix from one with a condition number of 1e30."""
    first, second = (_vanishes_modulo(a, *field) for field in _FIELDS)
    is_zero = first & second
    return u.where(is_zero, 0, math.nan).astype(a.dtype), is_zero.astype(np.int64), ~is_zero


def determinants(a: Array) -> tuple[Array, Array]:
    """A value, and the power of two that it is to be multiplied by."""
    (_, doubt, value, exponent), is_sure = systems.solve(a, a[..., :0], systems.TRUSTED)
    for method in (_of_triangles, _preconditioned, _zero_or_nan):
        if is_sure or not doubt.any().item():
            break
        again = doubt.copy()
        for whole, part in zip((value, exponent, doubt), method(a[again]), strict=True):
            whole[again] = part
    return value, exponent
