"""Host data with the same bits on every platform and release of NumPy.

It is made from a hash, by integer arithmetic and single IEEE operations: no libm, no NumPy generator, and no
sort that could reorder zeros or NaNs. The arrays are shared, and must not be changed.
"""

import hashlib
from functools import cache
from typing import Any

import numpy as np

Host = np.ndarray[Any, np.dtype[Any]]

INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]


@cache
def any_bits(dtype: str, count: int, seed: int = 0) -> Host:
    data = hashlib.shake_128(f"{dtype} {seed}".encode()).digest(count * np.dtype(dtype).itemsize)
    values = np.frombuffer(data, np.uint8 if dtype == "bool" else dtype)
    return values < 128 if dtype == "bool" else values


def below(limit: int, count: int, seed: int = 0) -> Host:
    return (any_bits("uint32", count, seed) % limit).astype(np.int64)


def _part(dtype: str) -> str:
    return np.finfo(dtype).dtype.name


def _complex(real: Host, imaginary: Host, dtype: str) -> Host:
    return np.stack([real, imaginary], axis=-1).view(dtype).ravel()


def _all_pairs(first: Host, second: Host) -> tuple[Host, Host]:
    return np.repeat(first, len(second)), np.tile(second, len(first))


def specials(dtype: str) -> Host:
    """The values at which a dtype's rules change."""
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).bits
        ends = [low, low + 1, high // 2, high // 2 + 1, high - 1, high]
        return np.array([k for k in [*ends, -7, -2, -1, 0, 1, 2, 3, bits - 1, bits] if k >= low], dtype)
    info = np.finfo(dtype)
    least, normal, most = float(info.smallest_subnormal), float(info.tiny), float(info.max)
    if dtype in COMPLEXES:
        parts = np.array([0.0, -0.0, 1, -2, np.inf, -np.inf, np.nan, most, least], _part(dtype))
        return _complex(*_all_pairs(parts, parts), dtype)
    sizes = [0.0, least, normal, 0.5, 1, 1.5, 2.5, 3, most, np.inf, np.nan]
    return np.array([*sizes, *(-size for size in sizes)], dtype)


@cache
def ordinary(dtype: str, count: int, seed: int = 0) -> Host:
    """Values between -20 and 20, with some zeros."""
    if dtype in COMPLEXES:
        return ordinary(_part(dtype), 2 * count, seed).view(dtype)
    if dtype in FLOATS:
        values = (any_bits("int64", count, seed) >> 11) * (20 / 2**52)
        return np.where(abs(values) < 0.5, 0, values).astype(dtype)
    low, high = (0, 2) if dtype == "bool" else (0, 20) if dtype.startswith("u") else (-20, 20)
    return (low + below(high - low, count, seed)).astype(dtype)


def finite(values: Host) -> Host:
    return np.where(np.isfinite(values), values, values.dtype.type(0))


def _after(start: Host, seed: int) -> Host:
    return np.concatenate(
        [start, ordinary(start.dtype.name, 300, seed), any_bits(start.dtype.name, 301, seed)]
    )


def awkward(dtype: str) -> Host:
    """Special, ordinary and arbitrary values."""
    return _after(specials(dtype), 0)


def awkward_pairs(first: str, second: str) -> tuple[Host, Host]:
    """Two awkward arrays, which meet in every pair of special values."""
    a, b = _all_pairs(specials(first), specials(second))
    return _after(a, 1), _after(b, 2)


@cache
def repeating(dtype: str, count: int) -> Host:
    """Awkward values, most of which come more than once."""
    pool = np.concatenate([awkward(dtype), any_bits(dtype, count // 4, 3)])
    return pool[below(len(pool), count)]


def in_order(values: Host) -> Host:
    return values[np.argsort(values, kind="stable")]


def sky(dtype: str, count: int) -> Host:
    """Noise, with outliers and a few special values."""
    values = ordinary("float64", count) * np.where(below(12, count, 1), 1, 30)
    odd = np.array([np.nan, np.inf, -np.inf, -0.0, np.finfo(dtype).smallest_subnormal])
    return np.where(below(40, count, 2), values, odd[below(len(odd), count, 3)]).astype(dtype)


def spread(bits: int, count: int, seed: int = 0) -> Host:
    """Values from 2^-bits to 2^bits, about as many in each binade."""
    fractions = 1 + below(2**30, count, seed) / 2**30
    values: Host = np.ldexp(fractions, below(2 * bits, count, seed + 1) - bits)
    return values
