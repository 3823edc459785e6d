"""Inputs for the elementary functions. `oracle` is tools/libm/oracle.py."""

import hashlib
import sys

import numpy as np

from support import ROOT, all_pairs, random_bits, specials

sys.path.append(str(ROOT / "tools" / "libm"))
import oracle


def complex_of(re, im, dtype):
    return np.stack([re, im], axis=-1).astype(np.finfo(dtype).dtype).view(dtype)[..., 0]


def edges(dtype):
    """Zeros, infinities, NaN, branch points and the ends of the range, with both signs."""
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 0.5, 1, 2, 3, 1000, info.max, np.inf, np.nan]
    if np.dtype(dtype).kind == "f":
        sizes += [info.tiny, 1 - info.epsneg, 1 + info.eps, 2.5, 1 / info.eps - 0.5]
        sizes += [scale / info.eps + step for scale in (1, 2) for step in (-1, 0, scale)]
    values = np.array(sizes, info.dtype)
    values = np.concatenate([values, -values])
    return values if np.dtype(dtype).kind == "f" else complex_of(*all_pairs(values, values), dtype)


def edge_operands(name, dtype):
    if getattr(np, name).nin == 1:
        return [edges(dtype)]
    values = edges(dtype) if np.dtype(dtype).kind == "f" else specials(dtype)
    return list(all_pairs(values, values))


def every_kind_of_input(name, dtype, count):
    parts = zip(edge_operands(name, dtype), oracle.inputs(name, dtype, count), strict=True)
    return [np.concatenate([*pair, random_bits(dtype, count, seed)]) for seed, pair in enumerate(parts)]


def digests():
    results = (
        oracle.compute(name, every_kind_of_input(name, dtype, 2000), "cpu") for name, dtype in oracle.CASES
    )
    return [f"{case}: {hashlib.sha256(y).hexdigest()}" for case, y in zip(oracle.CASES, results, strict=True)]
