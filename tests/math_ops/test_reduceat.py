"""`ufunc.reduceat`: each result is that of `reduce` on its slice."""

import itertools
import math

import isobit as ib
import numpy as np
import pytest
from isobit._math import segments
from support import assert_same
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals


def slices(indices, length):
    return [slice(i, max(j, i + 1)) for i, j in itertools.pairwise([*indices, length])]


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    "source",
    lines("""
        np.add.reduceat(u, [0, 3, 1, 1], axis=1)
        np.maximum.reduceat(t, np.asarray([1, 3, 0], "uint8"), -1)
        np.add.reduceat(b, [0, 1])
        np.multiply.reduceat(u.T[::-1], [0, 3])
        np.fmin.reduceat(t, [2, 0], 1)
        np.subtract.reduceat(v, [0, 3, 3, 1])
        np.logical_and.reduceat(b, [0, 3], 1)
        np.logical_xor.reduceat(m, [0, 3])
        np.bitwise_xor.reduceat(u, [0, 3], 1)
        np.bitwise_or.reduceat(u, [1])
        np.add.reduceat(u, [0, 2], dtype="float32")
        np.add.reduceat(u, [0, 2], out=m[:2])
        np.add.reduceat(m, [])
        np.maximum.reduceat(e, [0, 2], 1)
        host.add.reduceat(u, [0, 2])
    """),
)
def test_as_in_numpy(device, source):
    assert_matches_numpy(source)


@pytest.mark.slow_on_gpu
def test_float_sums_are_exact(device, monkeypatch):
    monkeypatch.setattr(segments, "_LONG", 64)
    monkeypatch.setattr(segments, "_BATCH", 40)
    rng = np.random.default_rng(0)
    values = rng.standard_normal(600) * 10.0 ** rng.integers(-20, 20, 600)
    indices = [*np.sort(rng.integers(0, 400, 60)), 5, 300, 299]
    want = [math.fsum(values[part]) for part in slices(indices, 600)]
    assert ib.add.reduceat(ib.asarray(values), indices).tolist() == want


def test_a_special_value_stays_in_its_slice(device):
    x = ib.asarray([1, 2, np.inf, 1e308, 1e308, -1e308, np.nan, 4])
    assert_same(ib.add.reduceat(x, [0, 3, 6, 7]), np.array([np.inf, 1e308, np.nan, 4]))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["multiply", "hypot", "logaddexp"])
def test_ops_that_round_have_the_bits_of_reduce(device, name):
    op, x = getattr(ib, name), ib.asarray(np.random.default_rng(1).uniform(-2, 2, 700))
    indices = [0, 300, 600, 603, 603]
    assert op.reduceat(x, indices).tolist() == [op.reduce(x[part]).item() for part in slices(indices, 700)]


@pytest.mark.slow_on_gpu
def test_only_each_total_must_fit(device):
    x = ib.asarray([2**62, 2**62, -(2**62), 2**62, 2**62])
    assert ib.add.reduceat(x, [0, 3, 4]).tolist() == [2**62] * 3
    out = ib.ones(2, int)
    with pytest.raises(ib.IntegerOverflowError, match=r"add\.reduceat"):
        ib.add.reduceat(x, [0, 3], out=out)
    assert out.tolist() == [1, 1]
    with ib.unchecked_integers():
        assert ib.add.reduceat(x, [0, 3]).tolist() == [2**62, -(2**63)]


def test_errstate_is_heeded():
    with np.errstate(over="raise"), pytest.raises(FloatingPointError, match="reduceat"):
        ib.add.reduceat(ib.full(2, 1e308, device="cpu"), [0])


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    refusals("""
        np.add.reduceat(v, [0, 7])  # IndexError: index 7 is out of bounds
        np.add.reduceat(v, [-1])  # IndexError: index -1 is out of bounds
        np.add.reduceat(e, [0])  # IndexError: length 0
        np.add.reduceat(v, [0.5])  # TypeError: float64
        np.add.reduceat(v, [[0]])  # ValueError: 1 axis
        np.add.reduceat(s, [0])  # TypeError: 0-d
        np.add.reduceat(v, [0], axis=1)  # AxisError: axis 1
        np.add.reduceat(host.ones(3), [0])  # TypeError: host array
        np.add.reduceat(v, [0], out=w)  # ValueError: shape
        np.negative.reduceat(v, [0])  # ValueError: two operands
    """),
)
def test_refusals(source, error, cause):
    with ib.default_device("cpu"):
        assert_raises(source, error, cause)
