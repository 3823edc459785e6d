"""A block's threads share a few superaccumulators, to keep their stacks small. The oracle is fractions."""

import math
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from gpusim import control, harness
from support import assert_same, rounded


def exact(host):
    return np.vectorize(Fraction, [object])(host.astype(float))


def some_cancel(length, results):
    """In two of three columns, values of three far-apart sizes cancel and leave the small ones."""
    host = np.random.default_rng(length).normal(size=(length, results))
    doubtful = np.arange(results) % 3 > 0
    host[:3, doubtful] *= 2.0 ** np.array([[400], [250], [100]])
    host[-3:, doubtful] = -host[:3, doubtful]
    return host


@pytest.mark.parametrize(("length", "results"), [(7, 300), (200, 40), (3000, 5), (40_000, 2)])
def test_more_sums_need_a_superaccumulator_than_a_block_has(gpu, length, results):
    host = some_cancel(length, results)
    want = np.array([math.fsum(column) for column in host.T])
    assert_same(ib.asarray(host).sum(0), want)
    assert_same(ib.asarray(host.T.copy()).sum(1), want)


@pytest.mark.slow
@pytest.mark.parametrize("frames", [7, 70])
def test_more_pixels_need_a_superaccumulator_than_a_block_has(gpu, frames):
    host = some_cancel(frames, 300)
    want = [rounded(total / frames, "float64") for total in exact(host).sum(0)]
    assert_same(ib.stats.combine(ib.asarray(host)).image, want)


@pytest.mark.slow
def test_many_weighted_frames_need_no_large_stack(gpu):
    """After every test, conftest.py checks the size of the kernels' stacks."""
    host, weights = np.random.default_rng(0).integers(0, 99, (64, 5)), np.arange(1.0, 65)
    assert_same(ib.stats.combine(ib.asarray(host, float), "sum", 99, weights).image, weights @ host)


@pytest.mark.parametrize("ddof", [1.5, 1 / 3])
def test_a_fractional_ddof(device, ddof):
    host = np.random.default_rng(0).normal(size=(5, 300))
    values = exact(host)
    want = ((values**2).sum(0) - values.sum(0) ** 2 / 5) / Fraction(5 - ddof)
    assert_same(ib.asarray(host).var(0, ddof=ddof), [rounded(x, "float64") for x in want])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_spill_that_breaks_a_tie_counts(device, dtype):
    """The first two values sum to a tie. The rest fill a double-double, and the last spills."""
    half = np.finfo(dtype).eps / 2
    host = np.array([[1, half, 2.0**-60, last, -(2.0**-60)] for last in (2.0**-140, -(2.0**-140))], dtype)
    assert_same(ib.asarray(host).sum(1), np.array([1 + 2 * half, 1], dtype))


@pytest.mark.simulator
def test_values_of_every_size_are_read_once_unless_they_cancel():
    y, x = np.mgrid[-30:30, -128:128]
    star = ib.asarray(np.exp(-(y**2 + (x / 40) ** 2) / 4.1))
    with control.counting() as used:
        total = star.sum(0)
    assert (used.launches, used.bytes_loaded) == (1, star.nbytes)
    assert_same(total, [math.fsum(column) for column in star.get().T])


@pytest.mark.simulator
def test_the_simulator_sees_a_callees_stack():
    source = """
        __device__ __noinline__ int f(int k) { volatile int own[100]; own[k] = 1; return own[k]; }
        KERNEL k(int *x) { x[1] = f(x[0]); }
    """
    with harness.context():
        harness.launch(harness.kernel(source), harness.upload(np.zeros(2, np.int32)), block=1)
        assert control.counters().largest_stack == 400
    control.reset_counters()
