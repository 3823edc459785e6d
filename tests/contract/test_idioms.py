"""Everyday forms of NumPy code, at the edges of promotion, casting and Python's protocols."""

import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals

CASES = """
    np.clip(u, 300.5, 1000), np.clip(u, 300, 1000.0), np.clip(u, -1, 9)
    np.clip(u, u.astype("int16") * 3, 500)
    v == None, v != None, u == "text", v[v != None]
    list(reversed(m)), m.tobytes(), m.tobytes("F"), v[np.s_[1:4]], b ^ np.True_
    np.max([v, -v], axis=0), np.maximum.reduce([v, -v]), np.sum((u, u), 0), np.argmax([v.min(), v.max()])
    np.choose(b, [f, 0.5]), np.choose(b, [1, u]), np.choose(b, [1, 2.5])
    x = np.zeros(3, "uint64"); np.add.at(x, [0, 0], 1); np.maximum.at(x, [1], 2**63); x
    np.divmod(v, 2, dtype="float32"), np.modf(v, dtype="float32")
    np.floor_divide(u, 0, where=b & False, out=u)
    np.power(u.astype(int), -1, where=False, out=np.ones((4, 5)))
    np.nextafter.accumulate(np.asarray([1, 2, 2], "float16"))
    np.copyto(m, v[:5], where=b); np.copyto(u, 3, where=b[0]); np.copyto(f, u, where=~b); m
    u //= 3; np.matvec(u, u[0]), np.vecmat(u[:, 0], u), np.vecdot(u, u, axis=0, keepdims=True)
    np.linalg.diagonal(t, offset=1), np.linalg.trace(u.reshape(2, 2, 5)), np.linalg.cross(t, t[::-1], axis=-2)
    np.searchsorted(np.asarray([1, 2**64 - 1], "uint64"), 2**63), np.ravel(2**63)
    np.trapezoid(u), np.trapezoid(u, dx=0.5, axis=0), np.trapezoid(u, np.arange(4) ** 2, axis=0)
"""

BOTH_REFUSE = """
    np.ones((2, 3, 3)) @ np.ones((4, 3, 3))  # ValueError: shapes .2, 3, 3. and .4, 3, 3.
    np.sum(m, axis=1.0)  # TypeError: must be an integer
    np.divmod(v, 2, bogus=1)  # TypeError: divmod.*bogus
"""


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("source", lines(CASES))
def test_as_in_numpy(device, source):
    assert_matches_numpy(source)


@pytest.mark.parametrize(("source", "error", "cause"), refusals(BOTH_REFUSE))
def test_refused_as_in_numpy(device, source, error, cause):
    assert_matches_numpy(source, raises=error, match=cause)


def test_what_would_lose_values_is_refused(device):
    for name in ("dot", "vecdot", "matmul"):
        assert_raises(f"np.{name}(v, v, out=np.zeros((), int))", TypeError, "cannot cast")
    assert_raises("np.matmul(v, v, dtype=int)", TypeError, "cannot cast")
    assert_raises("np.matmul(z, z.T, dtype=float)", TypeError, "cannot cast")
    assert_raises("v + [v, v]", TypeError, "isobit.stack")
    with pytest.raises(TypeError, match="Fraction, which has no dtype"):
        ib.ones(2) == Fraction(1)  # noqa: B015


def test_python_protocols(device):
    assert math.trunc(ib.asarray(-2.5)) == -2
    assert ib.Array[float].__origin__ is ib.Array
    assert np.sum(ib.ones(2), keepdims=np._NoValue).shape == ()


def test_a_nan_that_passes_through_arithmetic_is_plain(device):
    x = ib.asarray([-np.nan, 1])
    for result in (ib.round(x, 2), x.cumsum(), ib.maximum.accumulate(x), ib.subtract.reduce(x[None, :1], 1)):
        assert_same(result[:1].view("uint64"), np.array([np.nan]).view("uint64"))


@pytest.mark.parametrize("beta", [0, 0.5, 14, -5, 600])
def test_kaiser_windows(device, beta):
    mpmath = pytest.importorskip("mpmath")
    with mpmath.workprec(100):
        arch = [mpmath.sqrt(1 - mpmath.mpf(n * n) / 64) for n in range(-8, 9, 2)]
        want = [float(mpmath.besseli(0, beta * x) / mpmath.besseli(0, beta)) for x in arch]
    # I0 magnifies a relative error in its argument by beta.
    np.testing.assert_allclose(ib.kaiser(9, beta).get(), want, rtol=(4 + abs(beta)) * 2.0**-52)
    assert [ib.kaiser(n, beta).tolist() for n in (0, 1)] == [[], [1]]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    "cause",
    [
        lambda x: np.nanmean(x),
        lambda x: ib.nanmedian(x),
        lambda x: ib.nanmax(x),
    ],
)
def test_a_warning_names_the_line_that_caused_it(device, cause):
    with pytest.warns(RuntimeWarning) as caught:
        cause(ib.full(2, np.nan))
    assert {(w.filename, w.lineno) for w in caught} == {(__file__, cause.__code__.co_firstlineno)}
