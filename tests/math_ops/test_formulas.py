"""Grids, matrices and differences follow NumPy's formulas, step for step."""

import itertools

import numpy as np
import pytest
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals

CASES = """
    np.diff(m), np.diff(m, 2, 0), np.diff(v, 9), np.diff(m, 0), np.diff(b), np.diff(e, axis=0)
    np.diff(m, prepend=0), np.diff(m, axis=0, prepend=m[:2], append=s), np.diff(u, append=1)
    np.ediff1d(m), np.ediff1d(m, v, 1), np.ediff1d(f, to_begin=0.1), np.ediff1d(s, to_end=1)
    np.diff(np.sort(u))
    np.gradient(m), np.gradient(t, 0.3, axis=(2, 0)), np.gradient(v[:2]), np.gradient(m, 2, s, edge_order=2)
    np.gradient(u, axis=0), np.gradient(f, 0.3, axis=1, edge_order=2)
    np.gradient(f, host.float64(0.3), axis=1)
    np.gradient(m, v[:4], 0.1), np.gradient(m, v[:5], axis=1, edge_order=2)
    np.gradient(v, np.arange(7) * 3, edge_order=2)
    np.meshgrid(v, w), np.meshgrid(v, w, m, indexing="ij"), np.meshgrid(v, u, w, sparse=True), np.meshgrid(v)
    np.meshgrid(v, w, copy=False), np.meshgrid(), np.meshgrid(s, e)
    np.indices((2, 3)), np.indices((2, 3), float, sparse=True), np.indices(()), np.indices((0, 3))
    np.fromfunction(lambda i, j, k: i * k + j, (2, 3), k=2)
    np.mgrid[:3, 1:8:2], np.mgrid[-1:1:7j, 0.1:1:0.3], np.mgrid[2:5], np.mgrid[0.1:1:0.2], np.mgrid[0:1:7j]
    np.ogrid[:3, 5:1:-2], np.ogrid[-1:1:7j, :2], np.ogrid[3:4:1j], np.ogrid[:2,]
    np.linspace(0, 1), np.linspace(0.1, -7.3, 1001, False), np.linspace(2, 3, 1), np.linspace(2, 3, 0)
    np.linspace(0.1, 0.7, 7, retstep=True), np.linspace(0, 1, 1, retstep=True), np.linspace(2, 3, 1, False)
    np.linspace(0, 5e-324 * 3, 11), np.linspace(1, 1, 3), np.linspace(0, 2**62, 4), np.linspace(-0.0, 0, 2)
    np.linspace(host.float32(0.1), 7, 33), np.linspace(0.1, 7, 33, dtype="float32"), np.linspace(1j, 3.3, 12)
    np.linspace(-3, 4, 12, dtype=int)
    np.linspace(w, 7, 9), np.linspace(w, v[:, None], 4, axis=-1, retstep=True)
    np.linspace(v.min(), v.max(), 9)
    np.linspace(w, w * np.asarray([1, 2, 3]), 7), np.linspace(f, 1, 6, False, axis=1), np.linspace(u, 1, 3)
    np.bartlett(8), np.bartlett(11), np.bartlett(1), np.bartlett(0), np.bartlett(-3), np.bartlett(4.7)
    np.eye(3), np.eye(3, 5, 1, "uint8"), np.eye(4, 2, -3), np.eye(2, k=5), np.eye(0), np.identity(2, bool)
    np.eye(2, 3, order="F"), np.eye(2, 3, order="F").strides
    [(m.diagonal(k), np.diag(m.T[::-1], k), np.diag(w, k)) for k in range(-6, 7)], np.diagflat(m, 1)
    np.diagonal(t, 1, 2, 0), np.diagonal(t, axis1=-1, axis2=1), np.trace(u), u.reshape(2, 2, 5).trace(1, 1, 2)
    np.fill_diagonal(m, 1); np.fill_diagonal(f.T, w); np.fill_diagonal(t[:, :2, 1:3], s); m
    np.fill_diagonal(m[:, ::-1], m[0] + 1); np.fill_diagonal(u, 2.7); np.fill_diagonal(f, v[:0]); m
    np.fill_diagonal(m.reshape(10, 2), v, wrap=True); np.fill_diagonal(t.reshape(2, 12).T, 0, True); m
    [(np.tri(3, 4, k), np.tril(t, k), np.triu(m.T, k)) for k in range(-6, 7)], np.tri(2, dtype=bool)
    np.tril(v), np.triu(e), np.tri(0, 3), np.tril(b), np.triu(z)
    np.outer(m, v), np.outer(2, f), np.outer(w, v[:4], np.zeros((3, 4)))
    np.kron(m, m.T), np.kron(v, t), np.kron(m, 2), np.kron(e, m), np.kron(s, s)
    np.cross(w, v[:3]), np.cross(m[:, :3], w)
    np.cross(t, t[::-1], axis=1), np.cross(m[:3], u[0, :3], 0, axisc=0)
"""

APPROXIMATE = """
    [window(n) for window in (np.hanning, np.hamming, np.blackman) for n in (-1, 0, 1, 2, 9, 64)]
    np.logspace(0, 3, 7), np.logspace(-1, 2, 5, False, 2)
    np.logspace(0, w, 4, base=abs(m[:, :1]) + 1, axis=1)
    np.geomspace(1, 1000, 4), np.geomspace(-3, -0.1, 6, False), np.geomspace(abs(w) + 1, 9, 4, axis=1)
    np.geomspace(1j, 100j, 3), np.geomspace(2, 3, 1), np.geomspace(2, 3, 0)
"""

REFUSALS = """
    np.diff(s)  # ValueError: 1-d
    np.diff(v, -1)  # ValueError: non-negative
    np.diff(m, append=v)  # ValueError: match
    np.ediff1d(u // 99, 1.5)  # TypeError: same_kind
    np.gradient(v[:1])  # ValueError: at least 2
    np.gradient(v, w)  # ValueError: 7 coordinates
    np.gradient(m, 1, 2, 3)  # TypeError: 3 spacings
    np.gradient(v, edge_order=3)  # ValueError: edge_order
    np.meshgrid(v, indexing="yx")  # ValueError: indexing
    np.indices((2, -1))  # ValueError: negative
    np.mgrid[0:1:0, :2]  # ZeroDivisionError: zero
    np.linspace(0, 1, -1)  # ValueError: non-negative
    np.linspace(0, 1, 2.0)  # TypeError: integer
    np.linspace(v, w)  # ValueError: broadcast
    np.geomspace(0, 1)  # ValueError: zero
    np.eye(-1)  # ValueError: negative
    np.diag(t)  # ValueError: 1-d or 2-d
    np.diagonal(v)  # ValueError: 2-d
    np.diagonal(m, 0, 1, -1)  # ValueError: same
    np.fill_diagonal(t, 0)  # ValueError: equal length
    np.fill_diagonal(v, 0)  # ValueError: 2-d
    np.cross(v, v)  # ValueError: 3 elements
"""


@pytest.mark.slow_on_gpu(keep=4)
@pytest.mark.parametrize("source", lines(CASES))
def test_as_numpy(device, source):
    assert_matches_numpy(source)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("source", lines(APPROXIMATE))
def test_as_numpy_but_for_the_last_bits_of_its_libm(device, source):
    def close(got, want, note):
        np.testing.assert_allclose(got.get(), want, 1e-14, 1e-15, err_msg=note, strict=True)

    assert_matches_numpy(source, compare=close)


@pytest.mark.parametrize(("source", "error", "cause"), refusals(REFUSALS))
def test_refused_as_by_numpy(device, source, error, cause):
    assert_matches_numpy(source, raises=error, match=cause)


def test_linspace_between_any_bounds(device, sample):
    rng = np.random.default_rng(0)
    kinds = ["float", "host.float32", "host.float16", "int", "complex"]
    for kind, endpoint in sample(itertools.product(kinds, [True, False]), 3):
        for (start, stop), num in zip(rng.normal(0, 30, (20, 2)), rng.integers(0, 300, 20), strict=True):
            assert_matches_numpy(f"np.linspace({kind}({start}), {stop}, {num}, {endpoint})")


@pytest.mark.parametrize(
    "call",
    ["eye(2**32)", "tri(2**32)", "indices((2**31, 2**31))", "linspace(0, 1, 2**62)", "mgrid[:2**31, :2**31]"],
)
def test_absurd_sizes(device, call):
    assert_raises(f"np.{call}", ValueError, "too big")
