"""Polynomial arithmetic against NumPy, and roots against the ones that the polynomials were made from."""

import pickle

import isobit as ib
import mpmath
import numpy as np
import pytest
from support import assert_same
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals


def close(got, want, note):
    assert (got.dtype, got.shape) == (want.dtype, np.shape(want)), note
    np.testing.assert_allclose(got, want, rtol=1e-5 if want.dtype.char in "fF" else 1e-11, err_msg=note)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    "source",
    lines("""
    np.polyadd(v, w), np.polysub(w, z[0]), np.polyadd(2, f[0])
    np.polymul(np.r_[0, w], v), np.polymul(0 * w, w)
    np.polydiv(v, w), np.polydiv(w, v), np.polydiv(z[0], w), np.polydiv(f[0], f[1, :2])
    np.polydiv(np.asarray([1, 0, -1]), np.asarray([1, 1])), np.polydiv(v, 2)
    np.polyder(v), np.polyder(f[0], 2), np.polyder(w, 5), np.polyder(u[0])
    np.polyint(v), np.polyint(f[0], 2, [1, 2]), np.polyint(w, 3, 1j), np.polyint(w, 0)
    np.poly(v), np.poly(z[0]), np.poly(np.r_[z[0], z[0].conj()])
    np.poly(f[0]), np.poly(m[:, 1:]), np.poly(u[0])
    np.sort(np.roots(z[0])), np.sort(np.roots(np.r_[0, z[1], 0, 0]))
    np.polyval(t, m[:, 0]), np.polyval(m, 2), np.polyval(np.ones(300), w / 9), np.polyval([1] * 25, w / 9)
    np.polyval([1] * 24, w / 9), np.polyval(f[0], np.poly1d(f[1])).c, np.roots(np.r_[f[0, 0], 0])
    np.polyval([1] * 14, np.arange(3)), np.polyval([1] * 16, np.arange(3))
    np.vander(w), np.vander(f[0], 2, True), np.vander(u[0], 3), np.vander(z[0], 0)
    p, q = np.poly1d(v), np.poly1d(w, True); [r.c for r in (p + q, 2 - p, p * q, 2 * p, -p / 2, q**3, *p / q)]
    p = np.poly1d(np.r_[0, w]); p(m), p(0.5), p(p).c, p.deriv().c, p.integ(2, 1).c, p[0], len(p), p.order
    p = np.poly1d(w.copy(), variable="z"); p[4] = 2; p.c *= 2; str(p), repr(p), bool(p == p), bool(p != -p)
    series = np.polynomial.polynomial; series.polyval(t, w), series.polyval(w, m), series.polyval(2.0, f)
    series = np.polynomial.polynomial; series.polyval(m[0], m, False), series.polyvalfromroots(w, m)
    series = np.polynomial.polynomial; series.polyvander(f, 2), series.polycompanion(np.r_[w, 0])
    tools = np.polynomial.polyutils; tools.as_series([u[0], np.r_[f[0], 0]]), tools.trimseq(np.r_[w, 0])
    tools = np.polynomial.polyutils; tools.trimcoef(np.r_[w, 1e-9], 1e-8), tools.trimcoef(0 * w)
    """),
)
def test_numpys_results(device, source):
    assert_matches_numpy(source, compare=close)


@pytest.mark.slow_on_gpu(keep=0)
@pytest.mark.parametrize(
    "roots",
    [[1e-40, 1e-20, 1, 1e20], [-1e100, 1e-100], [1e-30, 2e-30, 3e-30, 1e30], [-3, 2, 0, 0], [5], []],
    ids=str,
)
def test_small_roots_beside_large_ones(device, roots):
    got = ib.roots(ib.asarray(np.atleast_1d(np.poly(roots))))
    close(ib.sort(got), np.sort(np.array(roots, float)), "")


def test_every_root_of_a_wild_polynomial_is_found(cpu):
    rng = np.random.default_rng(0)
    for _ in range(5):
        c = rng.normal(size=7) * 10.0 ** rng.integers(-25, 25, 7)
        got = ib.roots(ib.asarray(c)).get()
        with mpmath.workdps(200):
            companion = mpmath.matrix(np.eye(6, k=-1).tolist())
            companion[0, :] = -mpmath.matrix([c[1:].tolist()]) / c[0]
            want = np.array(mpmath.eig(companion, right=False), complex)
        assert (abs(got[:, None] / want - 1).min(axis=0) < 1e-10).all()


def test_repeated_and_complex_roots(cpu):
    np.testing.assert_allclose(ib.roots(ib.poly(ib.ones(3))), np.ones(3), rtol=1e-9)
    close(ib.roots(ib.asarray([1, 0, 4], "f4")), np.array([-2j, 2j], "c8"), "")
    assert_same(ib.roots(ib.asarray([1, np.nan, 4])), [np.nan, np.nan])


@pytest.mark.slow_on_gpu(keep=0)
@pytest.mark.parametrize(
    ("roots", "error"),
    [(range(1, 18), 1e-15), ([1] * 8, 1e-3), ([2, 2, -3, 5j, -5j, 5j, -5j], 1e-14), ([1j, 1j, 3], 1e-14)],
    ids=str,
)
def test_close_roots_of_exact_coefficients(device, roots, error):
    with ib.strict_transfers():
        got = ib.roots(ib.asarray(np.poly(roots))).get()
    assert np.iscomplexobj(got) == np.iscomplexobj(roots)
    want = np.array(roots, got.dtype)
    np.testing.assert_allclose(*(z[np.argsort(z.real + 9 * z.imag)] for z in (got, want)), rtol=error)


def test_roots_that_cannot_be_told_apart_are_refused(cpu):
    with pytest.raises(np.linalg.LinAlgError, match="too close"):
        ib.roots(ib.asarray(np.poly([1] * 20)))


def test_many_roots_around_a_circle(cpu):
    got = ib.poly(ib.exp(2j * np.pi * ib.arange(100) / 100))
    np.testing.assert_allclose(got, np.r_[1, np.zeros(99), -1], atol=1e-12)


def test_a_small_remainder_is_kept(cpu):
    assert_same(ib.polydiv(ib.asarray([1, 1e-10, 2e-10]), ib.asarray([1, 0, 0]))[1], [1e-10, 2e-10])


def test_a_poly1d_stays_on_its_device(device):
    p = ib.poly1d(np.poly1d([1.0, 2], variable="z"))
    with ib.default_device("cpu"), ib.strict_transfers():
        results = [p(1), (np.float64(2) * p).c, (p + p[0]).c, np.polyder(p).c, p[7], np.polyval(p, 2)]
    assert {x.device for x in results} == {device}
    assert pickle.loads(pickle.dumps(p)).get() == np.poly1d([1.0, 2])


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    refusals("""
    np.polyadd(m, w)  # ValueError: vector of coefficients
    np.polymul(np.poly1d(w), [1, 2])  # TypeError: host array
    w * np.poly1d(w)  # TypeError: poly1d
    np.polydiv(v, 0 * w)  # ZeroDivisionError: divisor
    np.polyint(v, 3, [1, 2])  # ValueError: 3 constants
    np.polyval(2, v)  # TypeError: not a scalar
    np.polyval(host.ones((2, 7)), v)  # TypeError: host array
    np.polyder(v, -1)  # ValueError: negative
    np.poly(m)  # ValueError: square
    np.poly1d(w) ** 0.5  # ValueError: whole number
    np.poly1d([10, 1]) ** 20  # OverflowError: int64
    p = np.poly1d([1, 2]); p[0] = 0.5; p  # TypeError: cannot take a float
    np.vander(np.arange(30))  # OverflowError: int64
    """),
)
def test_refusals(cpu, source, error, cause):
    assert_raises(source, error, cause)
