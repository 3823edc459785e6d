"""Decompositions and least squares, against their definitions and NumPy."""

import gc
import math

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from isobit import linalg
from numpy.linalg import LinAlgError
from support import assert_same, python
from support.matrices import EPS, ONE_TO_NINE, adjoint, assert_near, gaussian, of_rank, positive_definite

SHAPES = [(1, 1), (2, 1, 4), (2, 4, 1), (2, 2, 5, 3), (3, 5), (2, 20, 20), (40, 7)]
SQUARES = [(1, 1), (2, 2, 4, 4), (16, 16), (2, 35, 35)]
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])

pytestmark = pytest.mark.slow_on_gpu


def bound(a):
    return max(16 * max(a.shape[-2:]) * EPS, 4 * np.finfo(a.dtype).eps)


def assert_orthonormal(columns):
    product = ib.asarray(adjoint(host := columns.get()) @ host)
    assert_near(
        product, np.broadcast_to(np.eye(host.shape[-1], dtype=host.dtype), product.shape), bound(host)
    )


def assert_leading_is_positive(columns):
    sizes = abs(host := columns.get())
    first = (sizes >= 0.9137 * sizes.max(axis=-2, keepdims=True)).argmax(axis=-2, keepdims=True)
    leading = np.take_along_axis(host, first, -2)
    assert (leading.real > 0).all()
    assert (leading.imag == 0).all()


@each_dtype
def test_cholesky(device, dtype):
    for shape in SQUARES:
        a = positive_definite(shape, dtype)
        want, tolerance = np.linalg.cholesky(a), bound(a) * np.linalg.cond(a).max()
        assert_near(linalg.cholesky(ib.asarray(a)), want, tolerance)
        assert_near(linalg.cholesky(ib.asarray(np.tril(a)), upper=False), want, tolerance)
        assert_near(linalg.cholesky(ib.asarray(np.triu(a)), upper=True), adjoint(want), tolerance)
        assert_near(linalg.cholesky(ib.asarray(a), upper=True), adjoint(want), tolerance)


@pytest.mark.parametrize("n", [3, 20])
def test_what_cholesky_refuses(device, sample, n):
    good = positive_definite((n, n))
    factors = [np.round(9 * gaussian((n, n - 1), seed=seed)) for seed in sample(range(30), 3)]
    for bad in [
        -good,
        0 * good,
        np.ones((n, n)),
        good - 2 * good.max() * np.eye(n)[::-1],
        *(x @ x.T for x in factors),
    ]:
        with pytest.raises(LinAlgError, match=r"index \[1\] is not positive definite"):
            linalg.cholesky(ib.asarray([good, bad]))
    for function in (linalg.cholesky, linalg.eigh, linalg.eigvalsh):
        for bad in (np.tril(good), good * (1 + 0.1j)):
            with pytest.raises(LinAlgError, match="not symmetric or Hermitian"):
                function(ib.asarray(bad))
    scales = 2.0 ** np.linspace(-500, 500, n).round()[:, None]
    assert_same(
        linalg.cholesky(ib.asarray(scales * good * scales.T)),
        scales * linalg.cholesky(ib.asarray(good)).get(),
    )


@each_dtype
def test_qr(device, sample, dtype):
    for shape in sample(SHAPES, 4):
        a = gaussian(shape, dtype)
        for mode in ("reduced", "complete"):
            q, r = linalg.qr(ib.asarray(a), mode)
            assert [q.shape, r.shape] == [x.shape for x in np.linalg.qr(a, mode)]
            assert_orthonormal(q)
            assert_near(q @ r, a, bound(a))
            assert_same(r, np.triu(r.get()))
            assert_same(linalg.diagonal(r), abs(linalg.diagonal(r)).get().astype(dtype))
        assert_same(linalg.qr(ib.asarray(a), "r"), r.get()[..., : min(shape[-2:]), :])


def test_raw_qr(device):
    from scipy.linalg.lapack import dorgqr

    a = gaussian((5, 3)) * 100
    packed, tau = (x.get() for x in linalg.qr(ib.asarray(a), "raw"))
    assert_near(ib.asarray(dorgqr(packed.T, tau)[0] @ np.triu(packed.T[:3])), a, bound(a))


@each_dtype
def test_svd(device, sample, dtype):
    for shape in sample(SHAPES, 4):
        a, k = gaussian(shape, dtype), min(shape[-2:])
        for full in (True, False):
            left, values, right = linalg.svd(ib.asarray(a), full)
            assert [left.shape, values.shape, right.shape] == [x.shape for x in np.linalg.svd(a, full)]
            assert_orthonormal(left)
            assert_orthonormal(right.mT)
            assert_leading_is_positive(right.mT)
            assert_near(left[..., :k] * values[..., None, :] @ right[..., :k, :], a, bound(a))
        assert_near(linalg.svdvals(ib.asarray(a)), np.linalg.svdvals(a), bound(a))
        for order in (2, -2, "nuc"):
            want = np.linalg.norm(a, order, (-1, -2), keepdims=True)
            assert_near(
                linalg.norm(ib.asarray(a), order, (-1, -2), True), want, bound(a) * np.linalg.cond(a).max()
            )


@each_dtype
def test_eigenvalues(device, dtype):
    for shape in SQUARES:
        a = gaussian(shape, dtype)
        for triangle in "Lu":
            want = np.linalg.eigvalsh(a, triangle)
            assert_near(linalg.eigvalsh(ib.asarray(a), triangle), want, bound(a))
        values, vectors = linalg.eigh(ib.asarray(hermitian := a + adjoint(a)))
        assert_near(values, np.linalg.eigvalsh(hermitian), bound(a))
        assert_orthonormal(vectors)
        assert_leading_is_positive(vectors)
        assert_near(vectors * values[..., None, :], hermitian @ vectors.get(), bound(a))
        values, vectors = linalg.eig(ib.asarray(a))
        assert_near(vectors * values[..., None, :], a @ vectors.get(), bound(a))
        assert_near(linalg.vector_norm(vectors, axis=-2), np.ones(shape[:-1], a.real.dtype), bound(a))
        assert_leading_is_positive(vectors)
        want = np.sort(np.linalg.eigvals(a).astype(values.dtype))
        assert_near(linalg.eigvals(ib.asarray(a)), want, 100 * bound(a))


@pytest.mark.parametrize("turn", [1, 1j])
def test_ties_survive_rounding_and_a_change_of_device(device, turn):
    """These vectors have elements of equal size, and these eigenvalues have equal real parts."""
    shift = np.eye(6, k=1) * turn
    chain, cycle = 3 * np.eye(6) + shift + adjoint(shift), np.roll(np.eye(6), 1, 0) * turn
    cases = [(linalg.eigh, chain), (linalg.svd, chain), (linalg.qr, chain), (linalg.svd, ONE_TO_NINE * turn)]
    for function, a in [*cases, (linalg.eig, cycle), (linalg.eig, np.eye(6) + shift - adjoint(shift))]:
        want = function(ib.asarray(a, device="cpu"))
        for seed in range(3):
            for got, same in zip(
                function(ib.asarray(a + EPS * gaussian(a.shape, seed=seed))), want, strict=True
            ):
                assert_near(got, same.get(), 2.0**-40)


@pytest.mark.parametrize("scale", [2.0**1015, 2.0**-1010])
def test_the_ends_of_the_range(device, scale):
    a = positive_definite((4, 4))
    for function in (linalg.svdvals, linalg.eigvalsh, linalg.eigvals, lambda x: linalg.qr(x, "r")):
        assert_near(function(ib.asarray(a * scale)) / scale, function(ib.asarray(a)).get(), bound(a))
    assert_near(linalg.pinv(ib.asarray(a * scale)) * scale, np.linalg.inv(a), bound(a) * np.linalg.cond(a))


def test_nan_stays_in_its_own_matrix(device):
    a = positive_definite((3, 4, 4))
    a[0, 0, 0], a[2, 1, 1] = np.nan, np.inf
    x = ib.asarray(a)
    for result in (
        *linalg.qr(x),
        *linalg.svd(x),
        *linalg.eigh(x),
        *linalg.eig(x),
        linalg.pinv(x),
        linalg.cond(x),
    ):
        assert np.isnan(result.get()).reshape(3, -1).mean(axis=1).tolist() == [1, 0, 1]
    for call in (lambda: linalg.matrix_rank(x), lambda: linalg.lstsq(x, ib.ones(4))):
        with pytest.raises(LinAlgError, match=r"index \[0\] holds NaN or inf"):
            call()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (0, 3), (3, 0), (0, 20, 20), (2, 0, 3)])
def test_empty_shapes(device, shape):
    calls = [
        (np.linalg.qr, "complete"),
        (np.linalg.qr,),
        (np.linalg.svd,),
        (np.linalg.svd, False),
        (np.linalg.pinv,),
    ]
    if shape[-1] == shape[-2]:
        names = ["inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "eig", "eigvals"]
        calls += [(np.linalg.matrix_power, -2), *((getattr(np.linalg, name),) for name in names)]
    a = np.zeros(shape, np.complex64)
    for function, *arguments in calls:
        results = [function(x, *arguments) for x in (ib.asarray(a), a)]
        for got, want in zip(*(x if isinstance(x, tuple) else [x] for x in results), strict=True):
            assert_near(got, want, 0)
    assert_same(linalg.matrix_rank(ib.asarray(a)), np.zeros(shape[:-2], np.int64))
    if a.ndim == 2:
        b = np.ones((shape[0], 2), a.dtype)
        assert_near(linalg.lstsq(ib.asarray(a), ib.asarray(b))[0], np.linalg.lstsq(a, b)[0], 0)


@each_dtype
def test_least_squares(device, dtype):
    for a in (gaussian((9, 3), dtype), gaussian((3, 9), dtype), of_rank(8, 3, dtype)[:, :5]):
        tolerance = 1000 * bound(a)
        for b in (gaussian((len(a),), dtype), gaussian((len(a), 4), dtype)):
            x, residuals, rank, values = linalg.lstsq(ib.asarray(a), ib.asarray(b))
            want = np.linalg.lstsq(a, b, 1e-6)
            assert int(rank) == want[2] == int(linalg.matrix_rank(ib.asarray(a))) == 3
            for got, same in [(x, want[0]), (residuals, want[1]), (values, want[3])]:
                assert_near(got, same, tolerance)
        assert_near(linalg.pinv(ib.asarray(a)), np.linalg.pinv(a, 1e-6), tolerance)
    a, b = gaussian((2, 6, 3), dtype), gaussian((2, 6, 1), dtype)
    assert_near(linalg.lstsq(ib.asarray(a), ib.asarray(b))[0], np.linalg.pinv(a) @ b, 100 * bound(a))
    assert_near(linalg.lstsq(ib.asarray(a[0]), ib.asarray(b))[0], np.linalg.pinv(a[0]) @ b, 100 * bound(a))


def test_a_polynomial_in_pixel_coordinates_loses_no_term(device):
    a, want = np.vander(np.linspace(0, 4096, 50), 6), 4096.0 ** np.arange(-5, 1)
    assert np.linalg.lstsq(a, a @ want)[2] < 6
    x, _, rank, _ = linalg.lstsq(ib.asarray(a), ib.asarray(a @ want))
    assert int(rank) == 6
    assert_near(x / ib.asarray(want), np.ones(6), 2.0**-30)
    with pytest.raises(LinAlgError, match="too badly scaled"):
        linalg.lstsq(ib.asarray(np.c_[a, a[:, 0]]), ib.ones(50))


def test_heavy_rows_do_not_hide_the_light_ones(device):
    square = ib.asarray([[1e20, 1e20], [1, 2]])
    assert_near(linalg.lstsq(square, ib.asarray([1e20, 2]))[0], [0.0, 1], 16 * EPS)
    a, x = np.round(9 * gaussian((12, 3))), np.array([[1.0], [2], [3]])
    a[7] *= 2.0**42
    assert_near(linalg.lstsq(ib.asarray(a), ib.asarray([a @ x] * 2))[0], [x, x], 2.0**-40)
    a[7] *= 2.0**30
    for bad in (a, a.T):
        with pytest.raises(LinAlgError, match="too badly scaled"):
            linalg.lstsq(ib.asarray(bad), ib.ones(len(bad)))


@pytest.mark.parametrize("n", [3, 20])
def test_a_faint_triangle_is_not_taken_for_rounding_errors(device, n):
    lower = (np.eye(n) + 1e-4 * np.eye(n, k=-1)).astype(np.float32)
    got = linalg.cholesky(ib.asarray(lower), upper=False)
    assert_near(got.diagonal(-1), np.linalg.cholesky(lower).diagonal(-1), 2.0**-22)
    assert_near(linalg.eigvalsh(ib.asarray(lower)), np.linalg.eigvalsh(lower), 2.0**-22)
    lopsided = np.diag([1e12, *[1] * (n - 1)])
    lopsided[1, 2] = 5
    with pytest.raises(LinAlgError, match="not symmetric"):
        linalg.eigvalsh(ib.asarray(lopsided))


def test_computed_matrices_count_as_symmetric():
    q = np.linalg.qr(gaussian((30, 30), "float32")).Q
    for a in (q * np.logspace(0, -9, 30, dtype="float32") @ q.T, np.linalg.inv(positive_definite((30, 30)))):
        assert (a != a.T).any()
        assert_near(linalg.eigvalsh(ib.asarray(a, device="cpu")), np.linalg.eigvalsh(a), bound(a))


def test_tolerances(device):
    a = ib.asarray([np.diag([100, 1, 0.01])] * 2)
    assert linalg.matrix_rank(a, ib.asarray([0.5, 2])).tolist() == [2, 1]
    assert linalg.matrix_rank(a, rtol=0.005).tolist() == [2, 2]
    assert [int(linalg.matrix_rank(x)) for x in (ib.ones(3), ib.zeros(3), ib.asarray(2.0))] == [1, 0, 1]
    assert_near(linalg.pinv(a[0], 0.005), np.diag([0.01, 1, 0]), 4 * EPS)
    assert int(linalg.lstsq(a[0], ib.ones(3), 0.5)[2]) == 1
    with pytest.raises(ValueError, match="only one of"):
        linalg.pinv(a, 0.1, rtol=0.1)
    with pytest.raises(ValueError, match="not NaN"):
        linalg.matrix_rank(a, math.nan)


@pytest.mark.parametrize("p", [None, -2, 1, -1, math.inf, "fro", "nuc"])
def test_condition_numbers(device, p):
    a = gaussian((3, 4, 4), complex)
    assert_near(linalg.cond(ib.asarray(a), p), np.linalg.cond(a, p), bound(a) * np.linalg.cond(a).max())
    assert float(linalg.cond(ib.asarray(ONE_TO_NINE), p)) == (0 if p == -2 else math.inf)
    graded = np.diag([1, 2.0**-70])
    assert_near(linalg.cond(ib.asarray(graded), p), np.linalg.cond(graded, p), 8 * EPS)


def test_no_data_goes_through_the_host(device):
    for a in (ib.asarray(ONE_TO_NINE), ib.asarray(positive_definite((17, 17)))):
        with ib.strict_transfers():
            results = [f(a) for f in (linalg.det, linalg.cond, linalg.eigvals, linalg.matrix_rank)]
            results += [linalg.pinv(a, 0.1), linalg.inv(a + ib.eye(len(a))), linalg.lstsq(a[:, :2], a)[0]]
        assert {x.device for x in results} == {device}


@pytest.mark.simulator
def test_a_failure_of_cusolver_leaks_nothing(gpu):
    a = ib.asarray(gaussian((3, 4, 4)))
    want = linalg.svdvals(a)
    with control.counting() as used, control.failing("cusolverDnXgesvd", nth=2):
        with pytest.raises(ib.DeviceError, match="gesvd failed with cuSOLVER error 6"):
            linalg.svdvals(a)
        gc.collect()
    assert used.live_allocations == 0
    assert_same(linalg.svdvals(a), want)


@pytest.mark.slow
def test_the_rounding_mode_of_the_process_changes_nothing():
    source = """
import ctypes, platform, isobit as ib
from support.matrices import positive_definite
functions = [ib.linalg.inv, ib.linalg.det, ib.linalg.cholesky, ib.linalg.pinv, ib.linalg.eigvals]
matrices = [ib.asarray(positive_definite((n, n))) for n in (4, 20)]
results = lambda: [f(a).tobytes() for f in functions for a in matrices]
libm = ctypes.CDLL("libm.so.6")
assert libm.fesetround(0x800 if platform.machine() == "x86_64" else 0x400000) == 0
upwards = results()
assert libm.fegetround() != 0
libm.fesetround(0)
assert upwards == results()
"""
    python("-c", source, ISOBIT_DEVICE="cpu")
