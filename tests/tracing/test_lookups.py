"""Indexing inside a fused function is NumPy's, in one pass, and never reads beyond a table."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from isobit._core import Trace
from support import DTYPES, INTEGERS, assert_same, ordinary, random_bits


def below(length, shape, seed=0, dtype="int64"):
    """Indices of both signs."""
    return np.random.default_rng(seed).integers(-length, length, shape).astype(dtype)


def check(function, *hosts):
    assert_same(ib.fuse(function)(*map(ib.asarray, hosts)), function(*hosts))


def two_taps(t, y, x):
    return t[y, x] + t[y, x + 1]


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    ("y", "x"),
    [
        (5001, 5001),
        ((37, 1), 300),
        ((700, 1), 3),
        (40, (30, 1)),
        ((), 9),
        ((), ()),
        ((3, 1, 5), (4, 1)),
        (0, 1),
    ],
)
def test_only_the_indices_are_broadcast(device, y, x):
    check(two_taps, ordinary("float32", (11, 14)), below(11, y), below(13, x, 1))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_bit_of_every_dtype(device, dtype):
    check(lambda t, i: t[i], random_bits(dtype, 300), below(300, 3001))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_dtype_of_index_up_to_both_ends(device, dtype):
    table, info, lookup = np.arange(100.0), np.iinfo(dtype), ib.fuse(lambda t, i: t[i])
    good = np.arange(max(info.min, -100), 100).astype(dtype)
    check(lambda t, i: t[i], table, good)
    for bad in {100, -101, info.max, info.min, 2**32, 2**61, 2**63, 2**64 - 1} - {0}:
        if info.min <= bad <= info.max:
            indices = good.copy()
            indices[-3] = bad
            with ib.unchecked_integers(), pytest.raises(IndexError, match=r"axis 0 with size 100$"):
                lookup(ib.asarray(table), ib.asarray(indices))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    "view",
    [
        lambda xp, t: t[::-1, ::-2],
        lambda xp, t: t.T,
        lambda xp, t: t[3:, 1::2],
        lambda xp, t: xp.broadcast_to(t[2], (10**12, 20)),
    ],
)
def test_tables_and_indices_may_be_any_view(device, view):
    table, y, x = ordinary("float32", (20, 20)), below(9, (50, 40)), below(9, (40, 100), 1)
    got = ib.fuse(two_taps)(view(ib, ib.asarray(table)), ib.asarray(y).T, ib.asarray(x)[::-1, ::2])
    assert_same(got, two_taps(view(np, table), y.T, x[::-1, ::2]))


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    "function",
    [
        lambda t, u, i: t[u[i], u[u[i]]],
        lambda t, u, i: t[-1, i] - t[i, np.uint8(2)] * t[3, 4],
        lambda t, u, i: t[i, i] + t,
        lambda t, u, i: u[u] * i,
        lambda t, u, i: t[..., i, 0] + t[2][i] + t[::-1, 1:][i, 0],
        lambda t, u, i: t[1:] - t[:-1] + u[None],
        lambda t, u, i: t[u[:, None], i] * u[u[:, None]],
        lambda t, u, i: t[i, u].max(),
        lambda t, u, i: (t[u[:, None], i] * 2).sum(axis=0),
        lambda t, u, i: np.where(u + 1 < 9, t[0, np.minimum(u + 1, 8)], 0),
    ],
)
def test_forms_of_indexing(device, function):
    check(function, ordinary("int64", (9, 9)), below(9, 9) % 9, below(9, 9, 1))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["uint8", "complex128"])
def test_rows_of_every_length(device, dtype):
    rows = below(40, 1500)
    for length in [*range(1, 11), 16, 17, 32, 33, 64, 65, 128, 129, 9000]:
        host = random_bits(dtype, 40 * length).reshape(40, length)
        some = rows[: 3 if length > 1000 else None]
        assert_same(ib.asarray(host)[ib.asarray(some)], host[some])
        assert_same(ib.asarray(host)[:, ::-1][ib.asarray(some)], host[:, ::-1][some])


def test_many_axes(device):
    table = ordinary("int16", (3, 4, 5, 4, 3))
    check(lambda t, i, j: t[i, j, -1, i, j], table, below(3, (20, 1)), below(3, 30, 1))
    check(lambda t, i, j: t[i, j, i], table[0, ..., 0], below(3, 40), below(3, 40, 1))


@pytest.mark.slow_on_gpu
def test_results_of_other_shapes_and_exact_sums(device):
    t, i = ordinary("float32", 50), below(50, 7000)
    doubled, total = ib.fuse(lambda t, i: (t * 2, t[i].sum()))(ib.asarray(t), ib.asarray(i))
    assert_same(doubled, t * 2)
    assert_same(total, t[i].sum(dtype="float64").astype("float32"))
    with pytest.raises(IndexError, match="axis 0 with size 50"):
        ib.fuse(lambda t, i: t[i + 1].sum())(ib.asarray(t), ib.asarray(i))


def test_a_captured_table(device):
    host, i = ordinary("float64", (4, 256)), ordinary("uint8", (30, 20))
    table = ib.asarray(host)
    assert_same(ib.fuse(lambda i: table[1, i] + table[2][i])(ib.asarray(i)), host[1, i] + host[2, i])

    def spoils(i):
        value = table[0, i]
        table[...] = 0
        return value

    with pytest.raises(TypeError, match="cannot change its argument or a table"):
        ib.fuse(spoils)(ib.asarray(i))
    assert_same(table, host)


@pytest.mark.slow_on_gpu
def test_six_by_six_taps_with_weights(device):
    def filtered(t, w, y, x):
        return sum(t[y + j, x + i] * w[j + 2, i + 2] for j in range(-2, 4) for i in range(-2, 4))

    check(
        filtered, ordinary("float32", (20, 30)), ordinary("float32", (6, 6)), below(17, 99), below(27, 99, 1)
    )


@pytest.mark.slow_on_gpu
def test_the_error_names_the_axis_among_many_checks(device):
    taps = ib.fuse(lambda t, y, x: sum(t[y + j, x + i] for j in range(10) for i in range(2)))
    t, fine, late = ib.ones((12, 7)), ib.asarray([0, 2]), ib.asarray([0, 6])
    with pytest.raises(IndexError, match=r"<lambda>: an index is out of bounds for axis 1 with size 7$"):
        taps(t, fine, late)
    with pytest.raises(IndexError, match=r"for axis 0 with size 12$"):
        taps(t, late, fine)


def test_the_first_step_to_fail_is_blamed(device):
    lookup = ib.fuse(lambda t, x: 1 // t[x.astype("int32")])
    with pytest.raises(OverflowError):
        lookup(ib.arange(3), ib.asarray([np.inf]))
    with pytest.raises(IndexError):
        lookup(ib.arange(3), ib.asarray([3.0]))


def test_where_does_not_shield_an_index(device):
    with pytest.raises(IndexError, match=r"size 4\. `where` evaluates both"):
        ib.fuse(lambda t, x: ib.where(x + 1 < 4, t[x + 1], 0))(ib.ones(4), ib.arange(4))


@pytest.mark.parametrize("shape", [(0, 5), (5, 0)])
def test_an_empty_table_takes_only_empty_indices(device, shape):
    check(lambda t, i: t[i, i], np.ones(shape, "complex64"), np.zeros((3, 0), int))
    with pytest.raises(IndexError, match=f"axis {shape.index(0)} with size 0"):
        ib.fuse(lambda t, i: t[i, i])(ib.ones(shape, "complex64"), ib.zeros(3, int))


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        (lambda t, i: (t + 1)[i, i], TypeError, "index the operands"),
        (lambda t, i: t[i], TypeError, "give all 2 axes an index"),
        (lambda t, i: t[i, :], TypeError, "slices"),
        (lambda t, i: t[i, i, None], TypeError, "None"),
        (lambda t, i: t[t > 0], TypeError, "mask"),
        (lambda t, i: t[True, i], TypeError, "mask"),
        (lambda t, i: t[[0, 1], i], TypeError, "pass the indices as an argument"),
        (lambda t, i: t[ib.arange(2), i], TypeError, "pass the indices as an argument"),
        (lambda t, i: t[i, i, i], IndexError, "too many indices"),
        (lambda t, i: t[i, i / 2], IndexError, "integer, not float64"),
        (lambda t, i: t[i, 1.0], IndexError, "integer, not float"),
        (lambda t, i: t[i, 2**70], IndexError, "out of bounds for axis 1 with size 4"),
        (lambda t, i: t[i, t[0].astype(int)], IndexError, r"shapes \(2,\) \(4,\)"),
        (lambda t, i: t + i, ValueError, "could not be broadcast"),
        (lambda t, i: sum(t[0, k % 4] * k for k in range(10**9)), ValueError, "split it"),
    ],
)
def test_what_is_not_one_pass_is_a_clear_error(function, error, cause):
    with pytest.raises(error, match=cause):
        ib.fuse(function)(ib.ones((3, 4)), ib.arange(2))


@pytest.mark.parametrize("length", [7, 70_001])
def test_a_store_into_the_table_reads_it_first_or_leaves_it_whole(device, length):
    host = np.arange(length, dtype="float32")
    table = ib.asarray(host)
    trace = Trace("reverse")
    trace.store(trace.lookup(table[::-1], (trace.value(ib.arange(length), "i"),)), table)
    assert_same(table, host[::-1])
    for out in (table, table.copy()):
        trace = Trace("shift")
        with pytest.raises(IndexError):
            trace.store(trace.lookup(table, (trace.value(ib.arange(length), "i") + 1,)), out)
        assert_same(out, host[::-1])


def test_an_unchecked_or_masked_lookup_still_stays_in_the_table(device):
    table, indices = ib.arange(5.0, 9.0), ib.asarray([3, -1, 4, -5, 2**62])
    trace = Trace("lookup")
    got = trace.evaluate(trace.lookup(table, (trace.value(indices, "i"),), checked=False))
    assert got.tolist() == [8, 8, 5, 5, 5]
    trace = Trace("lookup")
    index = trace.value(indices, "i")
    trace.check_only(abs(index) < 4)
    assert trace.evaluate(trace.lookup(table, (index,))).tolist()[:2] == [8, 8]


@pytest.mark.simulator
def test_one_launch_of_one_kernel_for_every_shape():
    def run(shape):
        t, y = ib.asarray(np.ones(shape, "float32")), ib.asarray(np.zeros(4096, int))
        with control.counting() as used:
            ib.fuse(two_taps)(t, y, y)
        return used

    run((3, 3))
    used = run((40, 70))
    assert (used.launches, used.modules_loaded, used.bytes_stored) == (1, 0, 4 * 4096)


@pytest.mark.simulator
def test_integer_keys_are_one_launch():
    t, i = ib.ones((9, 9, 9), "float32"), ib.arange(9)
    for work in (lambda: t[i], lambda: t[:, i, i], lambda: ib.take(t, i, axis=1), lambda: ib.take(t, i)):
        with control.counting() as used:
            work()
        assert used.launches == 1


def test_a_masked_index_is_refused():
    hidden = np.ma.array(0, mask=True)
    with pytest.raises(TypeError, match="masked"):
        ib.fuse(lambda t, i: t[i, hidden])(ib.ones((2, 2)), ib.arange(2))
