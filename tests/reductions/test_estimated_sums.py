"""Sums that the CPU first estimates: a matrix times a vector, and values near the ends of their range.

An estimate counts only where its error bound proves the rounding. The oracle is rational arithmetic.
"""

from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from oracles.reductions import dot, root, variance, whole_numbers
from support import assert_same, rounded

FLOATS = ["float32", "float64"]


def on_cpu(x):
    return ib.asarray(x, device="cpu")


def layouts(matrix):
    """Dense lines, dense rows, and neither."""
    yield on_cpu(matrix)
    yield on_cpu(np.ascontiguousarray(matrix.T)).T
    yield on_cpu(np.repeat(matrix[::-1], 2, axis=1))[::-1, ::2]


def assert_exact_products(matrix, vector, checked=slice(None)):
    want = np.array([rounded(dot(line, vector), matrix.dtype) for line in matrix[checked]])
    for x in layouts(matrix):
        assert_same((x @ on_cpu(vector))[checked], want)
        assert_same((on_cpu(vector) @ x.T)[checked], want)


def spread(shape, dtype, low, high, seed=0):
    rng = np.random.default_rng(seed)
    return np.ldexp(rng.uniform(-1, 1, shape), rng.integers(low, high, shape)).astype(dtype)


@pytest.mark.parametrize("shape", [(2, 12), (3, 20_003), (17, 1), (37, 3), (1100, 11), (53, 301)])
@pytest.mark.parametrize("dtype", FLOATS)
def test_matrix_times_vector(dtype, shape):
    assert_exact_products(spread(shape, dtype, -3, 3), spread(shape[1], dtype, -3, 3, seed=1))


@pytest.mark.parametrize(
    "shape", [(10, 10, 10), (2, 1, 4), (5, 23, 3), (3, 13, 37), (2, 5, 1100), (7, 40, 9)]
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_small_products_of_matrices(dtype, shape):
    rows, length, columns = shape
    a, b = spread((rows, length), dtype, -30, 30), spread((length, columns), dtype, -30, 30, seed=1)
    a[0], b[:, 1], b[-1, 2] = 1, 0, 0
    b[-1, 2] = -b[:, 2].sum()  # so that some estimates are in doubt
    want = np.array([[rounded(dot(row, column), a.dtype) for column in b.T] for row in a])
    for x in layouts(a):
        for y in layouts(b):
            assert_same(x @ y, want)
            assert_same(y.T @ x.T, want.T)


@pytest.mark.parametrize("hard_lines", [1, 3, 600])
@pytest.mark.parametrize("length", [7, 45])
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_speck_that_the_estimate_loses_breaks_a_tie(dtype, length, hard_lines):
    """A few such lines are redone one by one. With many, the whole product is."""
    rng, info = np.random.default_rng(2), np.finfo(dtype)
    matrix = spread((600, length), dtype, -3, 3)
    for line in rng.permutation(600)[:hard_lines]:
        large = np.ldexp(rng.uniform(1, 2, (length - 3) // 2), rng.integers(-60, 20, (length - 3) // 2))
        speck = rng.choice([-1, 0, 1]) * 2.0**-140
        matrix[line] = rng.permutation([*large, *-large, 1, info.eps / 2, speck])
    assert_exact_products(matrix, np.ones(length, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_zeros_and_values_that_are_not_finite(dtype):
    matrix, vector, info = np.ones((400, 20), dtype), np.ones(20, dtype), np.finfo(dtype)
    vector[:2] = 0, info.smallest_subnormal
    matrix[:8] = 0
    matrix[0] = -0.0
    matrix[1, 1] = -info.smallest_subnormal
    matrix[2, 5] = -np.nan
    matrix[3, 5] = -np.inf
    matrix[4, 5:7] = np.inf, -np.inf
    matrix[5, 0] = np.inf
    matrix[6, [3, 11, 19]] = info.max, info.max, -info.max
    matrix[7, 3:5] = info.max
    want = np.array([0, -0.0, np.nan, -np.inf, np.nan, np.nan, info.max, np.inf, 18], dtype)
    for x in layouts(matrix):
        assert_same((x @ on_cpu(vector))[:9], want)


RANGES = {
    "every exponent": (-1074, 1023),
    "huge": (1000, 1012),
    "squares overflow": (500, 510),
    "squares are subnormal": (-536, -526),
    "subnormal": (-1060, -1030),
    "ordinary": (-3, 3),
}


@pytest.mark.parametrize("of_vector", RANGES)
@pytest.mark.parametrize("of_matrix", RANGES)
def test_products_of_extreme_values(of_matrix, of_vector):
    matrix = spread((331, 101), "float64", *RANGES[of_matrix])
    assert_exact_products(matrix, spread(101, "float64", *RANGES[of_vector], seed=1), slice(None, None, 15))


@pytest.mark.parametrize("shape", [(1, 33_001), (331, 101), (6600, 5)])
@pytest.mark.parametrize(
    ("dtype", "exponents"), [("float32", (-149, 127)), *(("float64", each) for each in RANGES.values())]
)
def test_moments_of_extreme_values(dtype, exponents, shape):
    matrix, checked = spread(shape, dtype, *exponents), slice(None, None, shape[0] // 20 + 1)
    if len(matrix) > 1:  # a line that cancels, and one far below the rest
        matrix[0, :-1] = np.resize([1, -1], shape[1] - 1) * matrix[0, 0]
        matrix[checked.step] = spread(shape[1], dtype, -140, -130)
    want = []
    for line in matrix[checked]:
        total, spread_of_line = Fraction(sum(whole_numbers(line)), 2**1074), variance(line, 1)
        exact = total, total / len(line), dot(line, line), spread_of_line
        want.append([*(rounded(value, dtype) for value in exact), root(spread_of_line, dtype)])
    for x in layouts(matrix):
        got = x.sum(1), x.mean(1), ib.vecdot(x, x), x.var(1, ddof=1), x.std(1, ddof=1)
        for k, result in enumerate(got):
            assert_same(result[checked], np.array(want)[:, k], k)


@pytest.mark.parametrize("shape", [(3, 400_001), (1500, 701)])
@pytest.mark.parametrize("dtype", FLOATS)
def test_products_that_threads_share(dtype, shape):
    rng = np.random.default_rng(3)
    matrix, vector = rng.integers(-(2**20), 2**20, shape), rng.integers(-(2**20), 2**20, shape[1])
    want = np.array([rounded(Fraction(int(total)), dtype) for total in matrix @ vector])
    for x in layouts(matrix.astype(dtype)):
        assert_same(x @ on_cpu(vector.astype(dtype)), want)


def complex_dot(a, b):
    parts = dot(a.real, b.real) - dot(a.imag, b.imag), dot(a.real, b.imag) + dot(a.imag, b.real)
    return complex(*(rounded(part, a.real.dtype) for part in parts))


@pytest.mark.parametrize(
    ("dtype", "shape", "exponents"),
    [
        *((dtype, shape, (-3, 3)) for dtype in FLOATS for shape in [(1, 9001), (7, 6), (39, 21)]),
        ("float64", (200, 83), (420, 500)),
    ],
)
def test_complex_products(dtype, shape, exponents):
    matrix, other = (
        spread((shape[0], 2 * shape[1]), dtype, *exponents, seed).view(np.result_type(dtype, 1j))
        for seed in (0, 1)
    )
    matrix[-1, :] *= len(matrix) == 1  # the estimate cannot prove a float64 zero
    other[0, 0] = other[0, 1]
    if len(matrix) > 1:  # nor a sum that cancels, or nearly
        matrix[-2] = 0
        matrix[-2, :3] = matrix[0, 0], -matrix[0, 0], 2.0**-100 + 3j * 2.0**-100
    x, y, checked = on_cpu(matrix), on_cpu(other), slice(-7, None)
    for got, pairs in [
        (x @ y[0], ((line, other[0]) for line in matrix[checked])),
        (y[0] @ x.T, ((line, other[0]) for line in matrix[checked])),
        (ib.vecdot(y[0], x), ((other[0].conj(), line) for line in matrix[checked])),
        (ib.vecdot(x, y), zip(matrix[checked].conj(), other[checked], strict=True)),
        (ib.vecdot(x, x), zip(matrix[checked].conj(), matrix[checked], strict=True)),
    ]:
        assert_same(got[checked], np.array([complex_dot(*pair) for pair in pairs], matrix.dtype))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_an_infinity_does_not_cancel_in_a_squared_norm(dtype):
    x = np.full((2, 20), 1 + 2j, dtype)
    x[1, 3] = complex(np.inf, 1)
    assert_same(ib.vecdot(on_cpu(x), on_cpu(x)), np.array([100, complex(np.inf, np.nan)], dtype))
    x = on_cpu(x)
    assert_same(ib.vecdot(x, x), np.array([100, complex(np.inf, np.nan)], dtype))
