"""Many updates of one element, and long lines that must be taken in order. NumPy is the oracle."""

import contextlib
import math
import signal

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import assert_same

PIECE = 8192  # the most steps that a thread takes in order in one launch
# How many updates each element gets. Sorted by element, these runs begin and end on or just beside
# the boundaries of a piece, and of the nodes of the reduction tree.
RUNS = [64, 1, 63, 4096, 65, 0, 4095, PIECE + 1, 3, PIECE, 2 * PIECE + 1, 2, 2 * PIECE, 127]


def shuffled_runs(rng):
    return rng.permutation(np.repeat(np.arange(len(RUNS)), RUNS))


def terms(rng, op, dtype, shape):
    """Values chosen so that losing any one of them changes the result, as far as the op allows."""
    if op in ("logical_and", "logical_or"):
        return ((rng.random(shape) < 1e-4) ^ (op == "logical_and")).astype(dtype)
    if dtype == "?":
        return rng.random(shape) < 0.5
    if op == "multiply":
        return rng.choice([-1, 1], shape).astype(dtype)
    if np.dtype(dtype).kind in "iu":
        return (rng.integers(0, 50, shape) * (6 if op == "gcd" else 1)).astype(dtype)
    values = rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)
    if op in ("minimum", "maximum", "fmin", "fmax"):
        values[rng.random(shape) < 5e-5] = np.nan
    return values.astype(dtype)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("op", "own", "given"),
    [
        ("maximum", "f4", "f4"),
        ("minimum", "f4", "f8"),
        ("fmax", "f2", "f2"),
        ("fmin", "c8", "c8"),
        ("maximum", "u1", "u1"),
        ("add", "i4", "i8"),
        ("subtract", "i8", "i8"),
        ("multiply", "i2", "i2"),
        ("bitwise_xor", "u2", "u2"),
        ("gcd", "i4", "i4"),
        ("logical_and", "?", "?"),
        ("logical_or", "?", "?"),
        ("equal", "?", "?"),
    ],
)
def test_updates_whose_order_cannot_show_are_shared_out(gpu, op, own, given):
    rng = np.random.default_rng(0)
    indices = shuffled_runs(rng)
    want, values = terms(rng, op, own, (len(RUNS), 2)), terms(rng, op, given, (len(indices), 2))
    x, operands = ib.asarray(want), (ib.asarray(indices), ib.asarray(values))
    before = control.ACTIVE and control.counters().span
    getattr(ib, op).at(x, *operands)
    assert not control.ACTIVE or control.counters().span - before < 60_000  # in order, over 300,000
    with np.errstate(invalid="ignore"):
        getattr(np, op).at(want, indices, values)
    np.testing.assert_array_equal(x.get(), want, strict=True)


@pytest.mark.parametrize("pitch", [1, 64, -1])
def test_the_last_of_repeated_indices_is_assigned(device, pitch):
    rng = np.random.default_rng(0)
    for size, count in (1, 700), (2, 2), (256, 3000), (4096, 4096):
        indices, values = rng.integers(-size, size, count), rng.random((3, count)).astype("f4")
        want, x = (xp.zeros((3, size * abs(pitch)), "f4") for xp in (np, ib))
        for place, column in zip(indices, values.T, strict=True):
            want[:, ::pitch][:, place] = column
        x[:, ::pitch][:, ib.asarray(indices)] = ib.asarray(values)
        assert_same(x, want)


@pytest.mark.simulator
def test_a_million_maxima_into_one_bin_leave_no_thread_a_long_run():
    host = np.random.default_rng(0).normal(size=2**20).astype("f4")
    x, indices, values = ib.zeros(16, "f4"), ib.zeros(2**20, "i8"), ib.asarray(host)
    with control.counting() as used:
        ib.maximum.at(x, indices, values)
    assert x.tolist() == [host.max()] + [0] * 15
    assert used.span <= 50_000


@pytest.mark.simulator
def test_an_assignment_that_checks_its_values_leaves_no_thread_a_long_run():
    x, indices, values = ib.zeros(2, "i4"), ib.zeros(2**15, "i8"), ib.arange(2.0**15)
    with control.counting() as used:
        x[indices] = values
    assert x.tolist() == [2**15 - 1, 0]
    assert used.span < 10_000


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("dtype", "start", "factors", "fits"),
    [
        ("i2", 100, [2, -3, 5], True),
        ("i2", 1093, [2, -3, 5], False),
        ("i2", -(2**15), [-1, -1], True),
        ("i2", -(2**15), [-1], False),
        ("i8", 2**62, [-2], True),
        ("i8", 2**62, [2], False),
        ("u1", 1, [255], True),
        ("u1", 1, [-1, -1], True),
        ("u1", 1, [-1], False),
        ("u1", 1, [16, 16, 0], True),
        ("u1", 1, [16, 16], False),
    ],
)
def test_a_long_product_is_judged_by_its_end(device, dtype, start, factors, fits):
    x, values = ib.full(1, start, dtype), ib.asarray([1] * PIECE + factors)
    with contextlib.nullcontext() if fits else pytest.raises(OverflowError):
        ib.multiply.at(x, ib.zeros(values.size, "i8"), values)
    assert x.item() == (start * math.prod(factors) if fits else start)


@pytest.mark.parametrize(("start", "value"), [(-128, 0), (0, -128), (0, 128)])
def test_a_long_run_of_divisors_must_fit(device, start, value):
    x = ib.full(1, start, "i1")
    with pytest.raises(OverflowError):
        ib.gcd.at(x, ib.zeros(PIECE + 1, "i8"), value)
    assert x.item() == start


@pytest.mark.slow_on_gpu
def test_a_long_difference_of_integers_is_shared_out(device):
    host = np.random.default_rng(3).integers(0, 3, (2, 3 * PIECE)).astype("u2")
    host[:, 0] = host[:, 1:].sum(1)
    x, before = ib.asarray(host), control.ACTIVE and control.counters().span
    assert_same(ib.subtract.accumulate(x, axis=1), np.subtract.accumulate(host, axis=1))
    assert not control.ACTIVE or control.counters().span - before < 60_000  # in order, over 100,000
    assert ib.subtract.reduce(x, axis=1).tolist() == [0, 0]
    x[1, 0] -= 1
    with pytest.raises(OverflowError):
        ib.subtract.reduce(x, axis=1)
    with ib.unchecked_integers():
        assert ib.subtract.reduce(x, axis=1).tolist() == [0, 2**16 - 1]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(("op", "dtype"), [("lcm", "i2"), ("equal", "?"), ("not_equal", "?")])
def test_long_multiples_and_parities_are_shared_out(device, op, dtype):
    host = np.ones((2, 3 * PIECE), dtype)
    host[:, 5::1001] = np.random.default_rng(4).choice([-4, 3, 5, 7] if op == "lcm" else [0, 1], (2, 25))
    x, before = ib.asarray(host), control.ACTIVE and control.counters().span
    assert_same(getattr(ib, op).accumulate(x, axis=1), getattr(np, op).accumulate(host, axis=1))
    assert not control.ACTIVE or control.counters().span - before < 100_000
    assert_same(getattr(ib, op).reduce(x, axis=1), getattr(np, op).reduce(host, axis=1))


@pytest.mark.slow_on_gpu
def test_a_long_multiple_must_fit_until_it_meets_a_zero(device):
    x = ib.asarray([1] * 600 + [251, 257] + [1] * 300, "i2")
    x[-1] = 0
    with pytest.raises(OverflowError):
        ib.lcm.reduce(x)
    x[1] = 0
    assert ib.lcm.accumulate(x).tolist() == [1] + [0] * 901


@pytest.mark.parametrize(("op", "dtype"), [("add", "f4"), ("subtract", "c16")])
def test_updates_in_order_keep_their_order_across_launches(gpu, op, dtype):
    rng = np.random.default_rng(1)
    indices = shuffled_runs(rng)
    want, values = terms(rng, op, dtype, (len(RUNS), 3)), terms(rng, op, dtype, (len(indices), 3))
    x = ib.asarray(want)
    getattr(ib, op).at(x, ib.asarray(indices), ib.asarray(values))
    getattr(np, op).at(want, indices, values)
    assert_same(x, want)


@pytest.mark.parametrize("length", [PIECE, PIECE + 1, 2 * PIECE + 3])
def test_a_scan_in_order_goes_on_across_launches(gpu, length):
    host = np.random.default_rng(2).normal(size=(3, length)).astype("f4")
    want = np.subtract.accumulate(host, axis=1)
    assert_same(ib.subtract.accumulate(ib.asarray(host), axis=1), want)
    assert_same(ib.subtract.reduce(ib.asarray(host), axis=1), want[:, -1])


IN_ORDER = {
    "add.at": lambda x, values: ib.add.at(x, ib.minimum(ib.arange(values.size), 1), values),
    "accumulate": lambda x, values: ib.subtract.accumulate(values, out=values),
    "reduce": lambda x, values: ib.subtract.reduce(values, out=x[0, ...]),
}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize("name", IN_ORDER)
def test_ctrl_c_is_heard_between_launches_and_leaves_the_target_whole(name):
    pieces = 128
    x, values = ib.zeros(2, "f4"), ib.ones(pieces * PIECE, "f4")
    before = control.counters()

    def interrupt_once_under_way(*_):
        if control.counters().launches > before.launches + 12:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_PROF, 0.001)

    previous = signal.signal(signal.SIGPROF, interrupt_once_under_way)
    try:
        signal.setitimer(signal.ITIMER_PROF, 0.001)
        with pytest.raises(KeyboardInterrupt):
            IN_ORDER[name](x, values)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    assert control.counters().launches < before.launches + pieces
    assert x.tolist() == [0, 0]
    assert (values.get() == 1).all()
