"""Joining, editing, tiling and padding give NumPy's bits."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, layouts, ordinary, random_bits
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals

CASES = """
    np.concatenate([m, e, m[::-1]]), np.concat((m, m[:, :2]), axis=-1), np.concatenate(t), np.concatenate([v])
    np.concatenate([m.T, s, v], axis=None), np.concatenate([f, 0.1], axis=None), np.concatenate([f, m, u])
    np.concatenate([m, f], dtype="float32"), np.concatenate([u, b], dtype="int8", casting="unsafe")
    np.concatenate([w, v[:4] + 1], out=v), np.concatenate([m, m], None, np.zeros(80)[::2])
    [np.stack([m, m + 1], axis) for axis in range(-3, 3)], np.stack([s, 1.0]), np.stack(v), np.stack([e, e])
    np.hstack([v, s, 2]), np.hstack([m, f]), np.vstack([m, v[:5]]), np.vstack([s, s]), np.dstack([m, m])
    np.dstack([v, v]), np.column_stack([m, v[:4]]), np.column_stack([s, s])
    np.append(m, v), np.append(m, m, 1), np.append(f, host.float64(0.1)), np.append(e, 1)
    np.block([[m, m[:, :2]], [v]]), np.block([1.0, v, s]), np.block([[[s]], [[2.0]]]), np.block(m)
    np.block([t, t]), np.block([[t], [t]]), np.block([[w, 1.0], [m[:, :4]]])
    np.delete(m, 1), np.delete(m, -1, 1), np.delete(m, [1, 2, 1], 0), np.delete(v, []), np.delete(s, 0)
    np.delete(m, [0, 3], 1), np.delete(v, v > 0), np.delete(v, np.asarray([6, -7, 2]))
    np.insert(m, 2, 9.5), np.insert(m, -1, v[:4], 1), np.insert(m, [4], m, 0), np.insert(v, 7, w)
    np.insert(m, 1, m.T, 1), np.insert(u, 0, 2.7, 0), np.insert(v, 1, v[:0]), np.insert(f, 1, s)
    np.insert(v, [5, 0, 5], w), np.insert(m, [-1, 1], 0, 1), np.insert(v, [], 1)
    np.roll(m, 3), np.roll(m.T, -23), np.roll(t, (1, -1, 6), (0, 1, 2)), np.roll(m, 1, (0, 1)), np.roll(s, 1)
    np.roll(m, (1, 2), 1), np.roll(m, (2, 3), (0, 0)), np.roll(e, 2, 0), np.roll(v, 0), np.roll(v, (1, 2))
    np.roll(t.reshape(2, 3, 2, 2), 1, (0, 1, 2, 3)), np.roll(m, (np.asarray(1), 2), (0, 1)), np.roll(m, 1, ())
    np.tile(v, 2), np.tile(v, (2, 1, 2)), np.tile(t, 2), np.tile(m.T, (2, 3)), np.tile(m, 0), np.tile(s, ())
    np.tile(m, 1), np.tile(m, (1,) * 40), np.tile(2.5, host.array([2, 2]))
    np.repeat(m.T, 2), m.repeat(3, 0)
    np.repeat(t, 2, -2), np.repeat(m, 0, 1), np.repeat(s, 3, 0), m.repeat(1)
    np.repeat(m, [1, 0, 2, 3], 0), np.repeat(w, np.asarray([2]))
    np.resize(m.T, (3, 9)), np.resize(m, 3), np.resize(e, (2, 2)), np.resize(v, (0, 2)), np.resize(v, ())
    np.pad(m, 1), np.pad(m, (1, 2), constant_values=(7, 8)), np.pad(e, 1), np.pad(s, 1), np.pad(v, 0, "wrap")
    np.pad(m, [[1], [2]], constant_values=((1, 2), (3, 4))), np.pad(m, host.array([[0, 1], [2, 0]]), "edge")
    np.pad(m, 2, constant_values=m.max()), np.pad(m, 1, constant_values=m[:2, :2])
    np.pad(e, ((0, 0), (1, 1)), "edge")
    np.pad(u, 1, constant_values=2.7), np.pad(f, 1, constant_values=np.nan)
    np.pad(v, 9, "reflect", reflect_type="odd"), np.pad(b, 1, constant_values=True)
"""

REFUSALS = r"""
    np.concatenate([])  # ValueError: at least one
    np.concatenate([s, s])  # ValueError: zero-dimensional
    np.concatenate([m, v])  # ValueError: array 1 has \(7,\)
    np.concatenate([m, m.T], 1)  # ValueError: except along axis 1
    np.concatenate([m, m], 2)  # AxisError: out of bounds
    np.concatenate([m, m], dtype="int8")  # TypeError: same_kind
    np.concatenate([m, m], out=m)  # ValueError: `out` has
    np.concatenate([m], out=m, dtype=float)  # TypeError: not both
    np.hstack(x for x in [v])  # TypeError: generator
    np.stack([v, w])  # ValueError: same shape
    np.stack([])  # ValueError: at least one
    np.block([v, (v, v)])  # TypeError: tuple
    np.block([[v], v])  # ValueError: depths
    np.block([[]])  # ValueError: empty
    np.block([[v], [w]])  # ValueError: must match
    np.delete(v, 7)  # IndexError: 7 is out of bounds
    np.delete(v, [1.5])  # IndexError: integers
    np.delete(v, [True])  # ValueError: mask
    np.insert(v, -8, 0)  # IndexError: out of bounds
    np.insert(v, [[1]], 0)  # ValueError: 1-d
    np.insert(m, 1, w, 0)  # ValueError: broadcast
    np.roll(m, (1, 2, 3), (0, 1))  # ValueError: do not match
    np.tile(v, -1)  # ValueError: negative
    np.repeat(v, -1)  # ValueError: negative
    np.resize(v, -1)  # ValueError: negative
    np.pad(v, -1)  # ValueError: negative
    np.pad(v, 1.5)  # TypeError: integers
    np.pad(m, (1, 2, 3))  # ValueError: broadcast
    np.pad(v, 1, "mirror")  # ValueError: mirror
    np.pad(v, 1, "edge", constant_values=1)  # ValueError: constant_values
    np.pad(e, 1, "wrap")  # ValueError: empty axis 0
"""


@pytest.mark.slow_on_gpu(keep=8)
@pytest.mark.parametrize("source", lines(CASES))
def test_as_numpy(device, source):
    assert_matches_numpy(source)


@pytest.mark.parametrize(("source", "error", "cause"), refusals(REFUSALS))
def test_refused_as_by_numpy(device, source, error, cause):
    assert_matches_numpy(source, raises=error, match=cause)


@pytest.mark.parametrize(
    "call",
    [
        "tile(m, (2**31, 2**31))",
        "repeat(m, 2**62)",
        "resize(m, (2**31, 2**31))",
        "pad(m, 2**31)",
        "tile(v, 10**30)",
    ],
)
def test_absurd_sizes(device, call):
    assert_raises(f"np.{call}", ValueError, "too big|[Mm]aximum allowed")


def test_slices_deleted_and_inserted(device, sample):
    ends = [None, -9, 0, 2, 4, 9]
    for key in sample(itertools.product(ends, ends, [1, 2, 3, -1, -2, 10**20]), 25):
        start = f"key = slice{key}; count = len(range(7)[key]); x = v[:, None] + w"
        assert_matches_numpy(f"{start}; np.delete(x, key, 0), np.delete(x.T, key, 1)")
        if key[2] < 10:
            assert_matches_numpy(f"{start}; np.insert(x, key, x[:count] + 1, 0), np.insert(x.T, key, 0.5, 1)")


@pytest.mark.parametrize(
    "options",
    [
        "'edge'",
        "'wrap'",
        *(f"'{m}', reflect_type='{r}'" for m in ("reflect", "symmetric") for r in ("even", "odd")),
    ],
)
def test_pad_of_any_width(device, sample, options):
    for length, before, after in sample(itertools.product([1, 2, 3, 5], *[[0, 1, 2, 4, 5, 11, 40]] * 2), 15):
        assert_matches_numpy(f"np.pad(v[:{length}], ({before}, {after}), {options})")
    assert_matches_numpy(f"np.pad(t, ((3, 0), (1, 7), (2, 2)), {options})")


def test_pad_of_integers_never_wraps(device):
    x = ib.asarray([200, 210, 220], "uint8")
    assert ib.pad(x, 2, "reflect", reflect_type="odd").tolist() == [180, 190, 200, 210, 220, 230, 240]
    with pytest.raises(OverflowError, match="-1 out of bounds"):
        ib.pad(x, 1, constant_values=-1)


def test_a_fraction_is_no_shift_and_no_number_of_sections(device):
    x = ib.arange(5)
    assert ib.roll(x, 2.0).tolist() == [3, 4, 0, 1, 2]
    for call in (lambda: ib.roll(x, 0.9), lambda: ib.array_split(x, 2.5)):
        with pytest.raises(ValueError, match="whole"):
            call()


def test_pad_by_axis(device):
    host = ordinary("float64", (2, 3, 4))
    assert_same(ib.pad(ib.asarray(host), {-1: (1, 2), 0: 1}), np.pad(host, ((1, 1), (0, 0), (1, 2))))
    assert ib.pad(ib.ones((2, 3)), {0: 4}).shape == (10, 3)


COPIES = [
    lambda np, x: np.concatenate([x, x], 1),
    lambda np, x: np.roll(x, (1, 2), (0, 1)),
    lambda np, x: np.tile(x, (2, 2)),
    lambda np, x: np.repeat(x, 2, 1),
    lambda np, x: np.pad(x, 7, "symmetric"),
    lambda np, x: np.delete(x, slice(1, None, 3), 1),
    lambda np, x: np.triu(x),
]


def test_copies_keep_every_bit_in_every_layout(device, sample):
    for dtype in sample(DTYPES, 2):
        host = random_bits(dtype, 6 * 37).reshape(6, 37)
        for x, function in itertools.product(layouts(host), COPIES):
            assert_same(function(ib, x), function(np, host))


def test_an_output_that_is_also_an_input(device):
    x = ib.arange(4.0)
    assert ib.concatenate([x[2:], x[:2]], out=x).tolist() == [2, 3, 0, 1]


JOINS = ["concatenate", "concat", "stack", "hstack", "vstack", "dstack", "column_stack", "block"]


@pytest.mark.parametrize("name", JOINS)
def test_a_host_array_among_the_parts(device, name):
    for parts in itertools.permutations([ib.ones(2), np.ones(2)]):
        with pytest.raises(TypeError, match=rf"{name}: argument '\w+' is a host array.*isobit\.asarray"):
            getattr(ib, name)(list(parts))


@pytest.mark.parametrize("name", JOINS)
def test_a_part_of_another_device(gpu, name):
    with pytest.raises(TypeError, match=f"{name}: argument .* is on cpu.*to_device"):
        getattr(ib, name)([ib.ones(2), ib.ones(2, device="cpu")])


def test_results_and_scalars_follow_the_array_not_the_default_device(gpu):
    x = ib.ones(2, device="cpu")
    results = [ib.hstack([0, x]), ib.block([0, x]), ib.append(1, x), ib.diff(x, prepend=0), ib.linspace(0, x)]
    results += [ib.pad(x, 1), ib.tril(x), ib.diag(x), ib.resize(x[:0], 2), ib.outer(2, x), ib.insert(x, 0, 1)]
    assert {result.device for result in results} == {"cpu"}
