"""C expressions against NumPy and Python, in whatever instructions the compiler picks for them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from gpusim.harness import run

C_TYPES = {"i1": "signed char", "i2": "short", "i4": "int", "i8": "long long", "f4": "float", "f8": "double"}
C_TYPES |= {f"u{name[1]}": "unsigned " + C_TYPES[name].removeprefix("signed ") for name in list(C_TYPES)[:4]}

rng = np.random.default_rng(0)


def evaluate(expressions, x):
    """Return a row for each expression over `a`, `b` and `c`, the rows of `x`. `U` is their unsigned type."""
    count = x.shape[1]
    statements = "\n".join(f"y[{k * count} + i] = {text};" for k, text in enumerate(expressions))
    source = f"""typedef {C_TYPES[x.dtype.str[1:]]} V;
        typedef {C_TYPES[f"u{x.itemsize}"]} U;
        typedef unsigned long long u64;
        KERNEL k(V *y, const V *x) {{
            for (int i = T; i < {count}; i += 32) {{
                const V a = x[i], b = x[{count} + i], c = x[{2 * count} + i];
                {statements}
            }}
        }}"""
    return run(source, np.zeros((len(expressions), count), x.dtype), x)


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def reversed_bits(a, width):
    return int(f"{a % 2**width:0{width}b}"[::-1], 2)


@pytest.mark.parametrize("dtype", [kind + size for kind in "iu" for size in "1248"])
def test_integers(dtype):
    info = np.iinfo(dtype)
    w, m, big = info.bits, 2**info.bits, 2**64
    divisible = f"b && !(b == (V)-1 && a == (V){info.min % big}ULL)"

    def if_divisible(function):
        return lambda a, b, c: function(a, b) if b and (a, b % m) != (info.min, m - 1) else 0

    def power(a, b, c):
        return pow(a, b % m, m)

    oracles = {
        f"{divisible} ? a / b : 0": if_divisible(quotient),
        f"{divisible} ? a % b : 0": if_divisible(lambda a, b: a - b * quotient(a, b)),
        "a / 7 + a % 10 + a / 16": lambda a, b, c: (
            quotient(a, 7) + a - 10 * quotient(a, 10) + quotient(a, 16)
        ),
        "a < 0 ? -(U)a : a": lambda a, b, c: abs(a),
        "(a > b) - (a < b)": lambda a, b, c: (a > b) - (a < b),
        "a < b ? b : a > c ? c : a": lambda a, b, c: b if a < b else min(a, c),
        "(a & b) | (~a & c)": lambda a, b, c: a & b | ~a & c,
        f"(U)b < {w} ? a >> b : -(a < 0)": lambda a, b, c: a >> min(b % m, w),
        f"(U)a << (b & {w - 1}) | (U)a >> (-(U)b & {w - 1})": lambda a, b, c: a % m * (m + 1) << b % w >> w,
        "(a & ~0x38) | (b >> 2 & 7) << 3": lambda a, b, c: a & ~0x38 | (b >> 2 & 7) << 3,
        "(V)((U)a << 2) >> 5": lambda a, b, c: ((a << 2) - info.min) % m + info.min >> 5,
        "__popcll((U)a) + __popc((U)b)": lambda a, b, c: (a % m).bit_count() + (b % m % 2**32).bit_count(),
        "__clzll((U)a) + __clz((U)b)": lambda a, b, c: (
            96 - (a % m).bit_length() - (b % m % 2**32).bit_length()
        ),
        "__ffsll(a)": lambda a, b, c: (a & -a).bit_length(),
        f"__brevll(a) >> {64 - w}": lambda a, b, c: reversed_bits(a, w),
        "__brev(a)": lambda a, b, c: reversed_bits(a, 32),
        "__byte_perm(a, 0, 0x123)": lambda a, b, c: int.from_bytes((a % 2**32).to_bytes(4, "big"), "little"),
        "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a % 2**32) << c % 32 >> 32 & 2**32 - 1,
        "__umulhi(a, b)": lambda a, b, c: (a % 2**32) * (b % 2**32) >> 32,
        "__umul64hi(a, b)": lambda a, b, c: (a % big) * (b % big) >> 64,
        f"(unsigned __int128)a * b + c >> {w}": lambda a, b, c: a * b + c >> w,
        "((unsigned __int128)(u64)a << 64 | (u64)b) - (u64)c >> 37": lambda a, b, c: (
            (a << 64) + b % big - c % big >> 37
        ),
        "[](u64 x, U n) { u64 r = 1; for (; n; n /= 2, x *= x) if (n & 1) r *= x; return r; }(a, b)": power,
    }
    edges = [0, 1, 2, 7, info.min, info.min + 1, info.max - 1, info.max, -1 if info.min else 100]
    x = np.array(list(itertools.product(edges, repeat=3)), dtype).T
    x = np.hstack([x, rng.integers(info.min, info.max, (3, 200), dtype, endpoint=True)])
    for (text, oracle), got in zip(oracles.items(), evaluate(oracles, x), strict=True):
        assert got.view(f"u{w // 8}").tolist() == [oracle(*row) % m for row in x.T.tolist()], text


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats(dtype):
    info = np.finfo(dtype)
    edges = [0, 0.5, 1, 1.5, 2.5, 1e6, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan]
    x = np.array(list(itertools.product(edges + [-float(edge) for edge in edges], repeat=3)), dtype).T
    x = np.hstack([x, 99 * rng.standard_normal((3, 200), dtype)])
    a, b, c = x
    small, moderate = abs(a) < 1e9, np.all((abs(x) > 1e-3) & (abs(x) < 1e9), axis=0)
    product_errors = [
        float(Fraction(float(p)) * Fraction(float(q)) - Fraction(float(p * q))) if wanted else 0
        for p, q, wanted in zip(a, b, moderate, strict=True)
    ]
    is_moderate = " && ".join(f"fabs({name}) > 1e-3 && fabs({name}) < 1e9" for name in "abc")
    with np.errstate(all="ignore"):
        expected = {
            "rint(a)": np.rint(a),
            "floor(a)": np.floor(a),
            "ceil(a)": np.ceil(a),
            "trunc(a)": np.trunc(a),
            "round(a)": np.trunc(a) + np.copysign(abs(a - np.trunc(a)) >= 0.5, a),
            "sqrt(a)": np.sqrt(a),
            "1 / a": 1 / a,
            "a / b - c * 2": a / b - c * 2,
            f"{is_moderate} ? fma(a, b, -(a * b)) : 0": product_errors,
            "b == b ? copysign(a, b) : 0": np.where(b == b, np.copysign(a, b), 0),
            "a < b ? a : b": np.where(a < b, a, b),
            "fmax(fabs(a), fabs(b))": np.fmax(abs(a), abs(b)),
            "isnan(a) + 2 * isinf(b) + 4 * isfinite(c)": np.isnan(a) + 2 * np.isinf(b) + 4 * np.isfinite(c),
            "(bool)signbit(a)": np.signbit(a),
            "fabs(a) < 1e9 ? (int)a : 0": np.where(small, a, 0).astype(int),
            "fabs(a) < 1e9 ? llrint(a) : 0": np.where(small, np.rint(a), 0).astype(int),
            "fabs(a) < 1e9 ? (long long)floor(a) : 0": np.where(small, np.floor(a), 0).astype(int),
            "(float)((double)a * b)": (a.astype(float) * b).astype(np.float32),
            "__hiloint2double(__double2hiint(fabs(a) < 1e9 ? a : 0), 0)": (
                np.where(small, a, 0).astype(float).view(np.int64) >> 32 << 32
            ).view(float),
        }
    for (text, values), got in zip(expected.items(), evaluate(expected, x), strict=True):
        wanted = np.array(values, dtype)
        np.testing.assert_array_equal(got, wanted, err_msg=text)
        assert np.array_equal(np.signbit(got[got == 0]), np.signbit(wanted[got == 0])), text


def test_a_dense_switch():
    """Large enough for a jump table, where the compiler makes those."""
    arms = " ".join(f"case {k}: return a / {k + 3} ^ c << {k % 7};" for k in range(40))
    x = rng.integers(0, 2**32, (3, 500), np.uint32)
    (got,) = evaluate([f"[=]() -> V {{ switch (b % 43) {{ {arms} }} return 0; }}()"], x)
    a, k, c = x[0], x[1] % 43, x[2]
    assert np.array_equal(got, np.where(k < 40, a // (k + 3) ^ c << k % 7, 0))
