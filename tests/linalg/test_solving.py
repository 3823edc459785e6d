"""Square systems, determinants and powers, against NumPy and exact arithmetic."""

import math
import pickle

import isobit as ib
import numpy as np
import pytest
from isobit import linalg
from numpy.linalg import LinAlgError
from support import assert_same, python
from support.matrices import (
    EPS,
    ONE_TO_NINE,
    assert_near,
    exact_determinant,
    gaussian,
    hilbert,
    of_rank,
    positive_definite,
)

SIZES = [1, 2, 3, 4, 5, 16, 17, 40]


def bound(a):
    return max(a.shape[-1] * EPS * np.linalg.cond(a.astype(complex), 1).max(), np.finfo(a.dtype).eps) * 2


def test_small_batches(device):
    a, b = gaussian((9, 4, 4)), gaussian((9, 4, 1))
    with ib.strict_transfers():
        x = np.linalg.solve(ib.asarray(a), ib.asarray(b))
    assert_near(x, np.linalg.solve(a, b), bound(a))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_against_numpy(device, sample, dtype):
    for n in sample(SIZES, 4):
        a = gaussian((5, n, n), dtype)
        x = ib.asarray(a)
        for shape in [(n,), (5, n, 1), (2, 1, n, 3), (n, 35)]:
            b = gaussian(shape, dtype, seed=1)
            assert_near(linalg.solve(x, ib.asarray(b)), np.linalg.solve(a, b), bound(a))
            assert_near(linalg.solve(x[0].T, ib.asarray(b)), np.linalg.solve(a[0].T, b), bound(a))
        assert_near(linalg.inv(x[::-1]), np.linalg.inv(a[::-1]), bound(a))
        sign, logarithm = np.linalg.slogdet(a)
        assert_near(linalg.det(x), np.linalg.det(a), bound(a) * (1 + abs(logarithm).max()))
        assert_near(linalg.slogdet(x).sign, sign, bound(a))
        assert_near(linalg.slogdet(x).logabsdet, logarithm, bound(a))
        assert_same(x, a)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [float, complex])
def test_small_matrices_have_the_same_bits_everywhere(gpu, dtype):
    for n in (2, 3, 4, 7, 16):
        a, b = gaussian((37, n, n), dtype), gaussian((37, n, 2), dtype)
        a[1] *= 1e300
        a[2, 0, 0], b[3, 0, 0] = np.nan, -np.nan
        rough = np.stack([hilbert(n), of_rank(n, n - 1)]).astype(dtype)
        for function, operands in [
            (linalg.solve, (a, b)),
            (linalg.inv, (a,)),
            (linalg.det, (np.concatenate([a, rough]),)),
            (linalg.cholesky, (positive_definite(a.shape, dtype),)),
        ]:
            here, there = (function(*(ib.asarray(x, device=d) for x in operands)) for d in ("cpu", gpu))
            assert here.tobytes() == there.tobytes()


@pytest.mark.slow_on_gpu
def test_singular_matrices_are_refused(device):
    a = ib.asarray(ONE_TO_NINE)
    for call in [
        lambda: linalg.solve(a, ib.ones(3)),
        lambda: linalg.inv(a.astype(np.float32) / 10),
        lambda: linalg.inv(a * 1e-310),
        lambda: linalg.inv(ib.zeros((1, 1))),
        lambda: linalg.tensorinv(a, 1),
        lambda: linalg.tensorsolve(a, ib.ones(3)),
        lambda: linalg.matrix_power(a, -2),
        lambda: linalg.inv(ib.asarray(hilbert(14))),
        lambda: linalg.inv(ib.zeros((20, 20))),
    ]:
        with pytest.raises(LinAlgError, match="the matrix is singular"):
            call()
    for n in (3, 30):
        batch = gaussian((2, 3, n, n), complex)
        batch[1, 2] = of_rank(n, n - 1, complex)
        with pytest.raises(LinAlgError, match=r"solve: the matrix at index \[1, 2\] is singular"):
            linalg.solve(ib.asarray(batch), ib.ones(n))


@pytest.mark.parametrize("n", [2, 3, 4, 8, 16, 17, 60])
def test_no_rounding_error_makes_a_singular_matrix_pass(n):
    from isobit.linalg._factoring import systems

    count = 20_000 // n**2 + 20
    left, right = gaussian((count, n, n - 1)), gaussian((count, n - 1, n))
    a = ib.asarray(left, device="cpu") @ ib.asarray(right, device="cpu")
    assert systems.solve(a, a[..., :1], systems.SINGULAR)[0].doubt.all()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("n", [3, 6, 24])
def test_badly_scaled_systems_are_solved(device, n):
    rng = np.random.default_rng(n)
    dense, x = gaussian((8, n, n)), gaussian((8, n, 1))
    for plain in (dense, np.eye(n) * 4 + np.triu(np.tril(dense, 1)), np.eye(n) * 9 + dense * (dense > 0)):
        for reach in (60, 480):
            rows, columns = 2.0 ** rng.integers(-reach, reach, (2, 8, n, 1))
            a = ib.asarray(rows * plain * columns.mT)
            assert_near(linalg.solve(a, ib.asarray(plain @ x * rows)) * ib.asarray(columns), x, 2.0**-20)
            logarithm = np.linalg.slogdet(plain)[1] + np.log(rows * columns).sum(axis=(1, 2))
            assert_near(linalg.slogdet(a).logabsdet, logarithm, 2.0**-30)


@pytest.mark.slow_on_gpu
def test_the_ends_of_the_range(device):
    assert_same(linalg.solve(ib.eye(2), ib.asarray([1e300, 1e-300])), np.array([1e300, 1e-300]))
    assert_same(linalg.solve(ib.eye(2) * 5e-324, ib.asarray([5e-324, 1e-323])), np.array([1.0, 2]))
    a = ib.asarray([[2.0**300, 1], [2.0**300, 2]])
    assert_same(linalg.solve(a, ib.asarray([1.0, 2]) * 2.0**-1000), np.array([0, 2.0**-1000]))
    turned = np.kron(np.diag([2.0**500] * 3 + [2.0**-500] * 3), [[1, -1], [1, 1]])
    assert float(linalg.det(ib.asarray(turned))) == 64
    assert float(linalg.det(ib.eye(3) * 1e200)) == math.inf


@pytest.mark.slow_on_gpu
def test_wilkinsons_growth_loses_no_digits(device):
    for scale in (1, 1j):
        a = np.eye(70) - np.tri(70, k=-1)
        a[:, -1] = 1
        a, x = a * scale, gaussian((70,), a.dtype) * scale
        assert_near(linalg.solve(ib.asarray(a), ib.asarray(a @ x)), x, bound(a))
        assert_near(linalg.det(ib.asarray(a)), 2.0**69 * scale**70, bound(a))


@pytest.mark.slow_on_gpu
def test_determinants_of_nearly_singular_matrices(device):
    cases = [ONE_TO_NINE / 10, hilbert(13), hilbert(18), np.tril(gaussian((12, 12))) + np.tri(12, k=-1) * 1e6]
    for a in [*cases, [[1, 1], [1, 1 + EPS]], [[10**8 + 1, 10**8], [10**8, 10**8 - 1]]]:
        assert_near(linalg.det(ib.asarray(a)), float(exact_determinant(a)), 2.0**-20)
    for a in [ONE_TO_NINE, np.zeros((2, 2)), of_rank(7, 6), of_rank(6, 5, complex), of_rank(20, 18) / 2**70]:
        assert_same(linalg.det(ib.asarray(a)), np.zeros((), a.dtype))
        assert [x.item() for x in linalg.slogdet(ib.asarray(a))] == [0, -math.inf]
    pascal = ib.asarray([[float(math.comb(i + j, i)) for i in range(28)] for j in range(28)])
    assert not abs(float(linalg.det(pascal)) - 1) > 2.0**-10


@pytest.mark.slow_on_gpu
def test_nearly_singular_complex_determinants(device):
    """The sum of the parts of these elements passes a power of two that neither part reaches."""
    for turn in (1 + 1j, 1 - 0.5j):
        a = np.array([[10**8 + 1, 10**8], [10**8, 10**8 - 1]]) * turn
        assert_near(linalg.det(ib.asarray(a)), -(turn**2), 2.0**-20)


@pytest.mark.slow_on_gpu
def test_the_first_scaling_that_passes_is_not_settled_for(device):
    rng, n = np.random.default_rng(0), 20
    plain = np.round(1024 * (np.triu(np.tril(rng.standard_normal((60, n, n)), 1), -1) + 4 * np.eye(n)))
    x = np.round(1024 * rng.standard_normal((60, n, 1)))
    rows, columns = 2.0 ** rng.integers(-50, 50, (2, 60, n, 1))
    got = linalg.solve(ib.asarray(rows * plain * columns.mT), ib.asarray(plain @ x * rows))
    assert_near(got * ib.asarray(columns), x, 2.0**-30)


def test_a_long_product_of_pivots():
    sign, logarithm = linalg.slogdet(ib.eye(1100, device="cpu") * -1.99)
    assert (float(sign), float(logarithm)) == (1, pytest.approx(1100 * math.log(1.99), rel=1100 * EPS))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("n", [3, 20])
def test_nan_stays_in_its_own_system(device, n):
    a, b = positive_definite((4, n, n)), np.ones((4, n, 2))
    a[1, 0, 0], a[2, 1, 1], b[3, 0, 1] = np.nan, np.inf, np.nan
    x = ib.asarray(a)
    for result in (linalg.inv(x), linalg.det(x), *linalg.slogdet(x), linalg.cholesky(x), linalg.cond(x, 1)):
        assert np.isnan(result.get()).reshape(4, -1).mean(axis=1).tolist() == [0, 1, 1, 0]
    assert np.isnan(linalg.solve(x, ib.asarray(b)).get()).mean(axis=1).tolist() == [
        [0, 0],
        [1, 1],
        [1, 1],
        [0, 1],
    ]


@pytest.mark.slow_on_gpu
def test_integers(device):
    a = ib.asarray([[1, 1], [1, 0]], dtype=np.uint8)
    assert_same(linalg.solve(a, ib.asarray([3, 1], dtype=np.float32)), np.array([1.0, 2]))
    assert_same(linalg.matrix_power(a, 12), np.array([[233, 144], [144, 89]], np.uint8))
    assert_same(linalg.matrix_power(a, 0), np.eye(2, dtype=np.uint8))
    assert_same(linalg.matrix_power(a, -3), np.array([[-1.0, 2], [2, -3]]))
    assert not ib.shares_memory(linalg.matrix_power(a, 1), a)
    with pytest.raises(ib.IntegerOverflowError):
        linalg.matrix_power(a, 13)
    with pytest.raises(ValueError, match=r"beyond 2\*\*53"):
        linalg.det(ib.asarray([[2**53 + 1, 2**53], [1, 1]]))


@pytest.mark.slow_on_gpu
def test_tensors_and_chains(device):
    a, b = gaussian((2, 3, 3, 2)), gaussian((3, 2))
    tolerance = bound(a.reshape(6, 6)) + bound(a.reshape(2, 3, 6).transpose(2, 0, 1).reshape(6, 6))
    assert_near(linalg.tensorinv(ib.asarray(a)), np.linalg.tensorinv(a), tolerance)
    got = linalg.tensorsolve(ib.asarray(a), ib.asarray(b), axes=(0, 1))
    assert_near(got, np.linalg.tensorsolve(a, b, axes=(0, 1)), tolerance)
    chain = [np.round(3 * gaussian(shape)) for shape in [(4,), (4, 9), (9, 2), (2, 7), (7,)]]
    for part in (chain, chain[1:], chain[:-1], chain[1:3]):
        assert_near(linalg.multi_dot([ib.asarray(x) for x in part]), np.linalg.multi_dot(part), 0)


def test_bad_shapes(device):
    for error, text, call in [
        (LinAlgError, "at least two dimensions", lambda: linalg.det(ib.ones(3))),
        (LinAlgError, "must be square", lambda: linalg.inv(ib.ones((2, 3)))),
        (ValueError, r"b\[..., None\]", lambda: linalg.solve(ib.ones((5, 2, 2)), ib.ones((5, 2)))),
        (ValueError, "broadcast", lambda: linalg.solve(ib.ones((5, 2, 2)), ib.ones((4, 2, 1)))),
        (LinAlgError, "as many elements", lambda: linalg.tensorsolve(ib.ones((2, 3)), ib.ones(2))),
        (TypeError, "integer", lambda: linalg.matrix_power(ib.ones((2, 2)), 2.0)),
        (ValueError, "at least two", lambda: linalg.multi_dot([ib.ones((2, 2))])),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_results_pickle_and_the_standard_finds_them():
    a = ib.eye(2, device="cpu")
    assert set(np.linalg.__all__) <= set(a.__array_namespace__().linalg.__all__)
    for function in (np.linalg.slogdet, np.linalg.qr, np.linalg.svd, np.linalg.eigh, np.linalg.eig):
        stored = pickle.dumps(result := function(a))
        assert b"linalg._" not in stored
        assert type(pickle.loads(stored)) is type(result)
        assert result._fields == function(np.eye(2))._fields


def test_small_systems_need_no_scipy():
    python(
        "-c",
        "import sys, isobit as ib; ib.linalg.inv(ib.eye(3)); assert 'scipy' not in sys.modules",
        ISOBIT_DEVICE="cpu",
    )
