"""Data, oracles and comparisons that the tests share."""

import os
import subprocess
import sys
import textwrap
from fractions import Fraction
from pathlib import Path

import isobit as ib
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]

INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]


def _complex(re, im, dtype):
    z = np.empty(len(re), dtype)
    z.real, z.imag = re, im
    return z


def specials(dtype):
    """The values at which a dtype's rules change."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        near = [
            low,
            low + 1,
            -7,
            -2,
            -1,
            0,
            1,
            2,
            3,
            bits - 1,
            bits,
            high // 2,
            high // 2 + 1,
            high - 1,
            high,
        ]
        return np.array([k for k in near if k >= low], dtype)
    info = np.finfo(dtype)
    if dtype.kind == "c":
        parts = np.array([0.0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal])
        return _complex(*all_pairs(parts, parts), dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1.5, 2.5, 3, info.max, np.inf, np.nan]
    return np.array([*sizes, *(-size for size in map(float, sizes))], dtype)


def ordinary(dtype, shape, seed=0):
    """Finite values of modest size, with some zeros and repeats."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "biu":
        return np.asarray(
            rng.integers(-20 * (dtype.kind == "i"), 2 if dtype.kind == "b" else 20, shape), dtype
        )
    re, im = rng.normal(0, 5, (2, *np.broadcast_shapes(shape)))
    return np.asarray(np.where(abs(re) < 0.3, 0, re + 1j * im if dtype.kind == "c" else re), dtype)


def random_bits(dtype, count, seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    return np.frombuffer(rng.bytes(count * dtype.itemsize), dtype).copy()


def awkward(dtype, seed=0):
    """Special, ordinary and arbitrary values."""
    return np.concatenate([specials(dtype), ordinary(dtype, 150, seed), random_bits(dtype, 151, seed)])


def finite_bits(rng, dtype, n):
    values = random_bits(dtype, n, rng.integers(2**32))
    return np.where(np.isfinite(values), values, 0)


def cancelling(rng, dtype, n):
    big = finite_bits(rng, dtype, (n - 1) // 2)
    return rng.permutation(np.concatenate([big, -big, rng.normal(size=n - 2 * len(big))]))


def near_a_tie(rng, dtype, n):
    info, values = np.finfo(dtype), np.zeros(n)
    values[:3] = (
        1 + rng.integers(2) * info.eps,
        info.eps / 2,
        rng.integers(-1, 2) * float(info.smallest_subnormal),
    )
    return rng.permutation(values)


def late_giant(rng, dtype, n):
    values = rng.random(n)
    values[-1] *= 2.0 ** rng.integers(15)
    return values


# Kinds of data that trouble a sum: each takes a generator, a dtype and a length.
DATA = {
    "uniform": lambda rng, dtype, n: rng.random(n),
    "zero mean": lambda rng, dtype, n: rng.normal(size=n),
    "whole": lambda rng, dtype, n: rng.integers(0, 2 ** np.finfo(dtype).nmant, n),
    "spread": lambda rng, dtype, n: rng.normal(size=n) * 2.0 ** -rng.integers(0, rng.integers(1, 120), n),
    "subnormal": lambda rng, dtype, n: rng.integers(-50, 99, n) * float(np.finfo(dtype).smallest_subnormal),
    "near overflow": lambda rng, dtype, n: rng.uniform(-1, 1, n) * float(np.finfo(dtype).max),
    "any bits": finite_bits,
    "cancelling": cancelling,
    "near a tie": near_a_tie,
    "late giant": late_giant,
    "far from zero": lambda rng, dtype, n: (
        2451.545 + rng.normal(size=n) * 1e5 * np.finfo(dtype).eps ** 0.9 % 9
    ),
}


def all_pairs(first, second):
    return np.repeat(first, len(second)), np.tile(second, len(first))


def operands(*dtypes):
    """One array for each dtype. The last two meet in every pair of special values."""
    if len(dtypes) == 1:
        return [awkward(dtypes[0])]
    pairs = all_pairs(*map(specials, dtypes[-2:]))
    last = [
        np.concatenate([special, ordinary(dtype, 300, seed), random_bits(dtype, 301, seed)])
        for seed, (dtype, special) in enumerate(zip(dtypes[-2:], pairs, strict=True))
    ]
    return [*(np.resize(awkward(dtype), len(last[0])) for dtype in dtypes[:-2]), *last]


def layouts(host):
    """Yield the elements of a host array on the default device, laid out in memory in several ways."""
    every = (slice(None, None, -1),) * host.ndim
    yield ib.asarray(host)
    yield ib.asarray(host.T).T
    yield ib.asarray(host[(*every, ...)])[(*every, ...)]
    yield ib.asarray(np.stack([host, host], axis=-1))[..., 1]
    yield ib.asarray(np.append(host.dtype.type(0), host))[1:].reshape(host.shape)


def with_plain_nans(host):
    """Every NaN as np.nan, as arithmetic must give it."""
    host = np.array(host)
    if host.dtype.kind in "fc":
        for part in (host.real, host.imag) if host.dtype.kind == "c" else (host,):
            part[np.isnan(part)] = np.nan
    return host


def assert_same(got, want, note=""):
    """The same dtype, shape and bits."""
    got, want = (x.get() if isinstance(x, ib.Array) else np.asarray(x) for x in (got, want))
    want = want.astype(want.dtype.newbyteorder("="))
    assert (got.dtype, got.shape) == (want.dtype, want.shape), note
    if got.tobytes() != want.tobytes():
        got, want = got.ravel(), want.ravel()
        wrong = np.flatnonzero(got.view(f"V{got.itemsize}") != want.view(f"V{got.itemsize}"))
        first = wrong[:5]
        raise AssertionError(f"{note}: {len(wrong)} differ. At {first}: got {got[first]}, not {want[first]}")


def rounded(exact, dtype):
    """A Fraction rounded to a float dtype, to nearest even."""
    info, size = np.finfo(dtype), abs(exact)
    if size == 0:
        return np.dtype(dtype).type(0)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > size
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    nearest = round(size / step) * step
    magnitude = float(nearest) if nearest <= Fraction(float(info.max)) else np.inf
    return np.dtype(dtype).type(-magnitude if exact < 0 else magnitude)


def python(*arguments, status=0, **environment):
    """Run a fresh interpreter, and return all that it printed. A value of None unsets a variable.

    It can import from tests/, as the tests can.
    """
    environment = {
        name: str(value) for name, value in (os.environ | environment).items() if value is not None
    }
    search_path = environment.get("PYTHONPATH"), str(ROOT / "tests")
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def script(source, **options):
    """`python`, on source that may use `np` and `ib`."""
    return python("-c", f"import numpy as np, isobit as ib\n{textwrap.dedent(source)}", **options)


def with_eight_cores():
    """The environment in which a process sees eight cores, whatever the machine has."""
    library = ROOT / "build" / "many_cores.so"
    library.parent.mkdir(exist_ok=True)
    partial = library.with_suffix(f".{os.getpid()}")
    plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", partial, ROOT / "tests/scripts/many_cores.c"], env=plain, check=True
    )
    partial.replace(library)
    return {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}".strip()}


def assert_each_raises(*cases):
    """Each case is a call, its error and a pattern for the message."""
    for call, error, message in cases:
        with pytest.raises(error, match=message):
            call()
