"""Views and layouts: NumPy's elements, in shared memory exactly where NumPy shares it."""

import itertools

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, layouts, ordinary, random_bits
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals

CASES = """
    np.moveaxis(t, 0, -1), np.moveaxis(t, [0, 1], [-1, 0]), np.moveaxis(s, (), ())
    [np.rollaxis(t, axis, start) for axis in range(-3, 3) for start in range(-3, 4)]
    np.squeeze(m[None, :1]), m[None, :1].squeeze(1), np.squeeze(m[:1, :1], (0, -1)), np.squeeze(s, 0)
    np.expand_dims(m, 0), np.expand_dims(m.T, -1), np.expand_dims(m, (3, 0)), np.expand_dims(s, axis=0)
    np.atleast_1d(s), np.atleast_2d(s, v, t), np.atleast_3d(s, v, m, t), np.atleast_1d(2.5), np.atleast_1d()
    np.flip(t), np.flip(t, 1), np.flip(t, (0, -1)), np.fliplr(m), np.flipud(v), np.flip(e)
    [np.rot90(t, k, axes) for k in range(-1, 5) for axes in ((0, 1), (2, 0), (-1, 1))]
    np.broadcast_to(v, (2, 7)), np.broadcast_to(m[:, :1], (2, 4, 0)), np.broadcast_to(1.5, 3)
    np.broadcast_arrays(v[:, None], w, 2.0), np.broadcast_arrays()
    np.broadcast_shapes((1, 2), 2, (3, 1, 1)), np.broadcast_shapes(), np.broadcast_shapes((0,), (1,))
    np.lib.stride_tricks.sliding_window_view(m, (2, 3)), np.lib.stride_tricks.sliding_window_view(v, 0)
    np.lib.stride_tricks.sliding_window_view(t[::-1], (2, 2), (-1, 2))
    np.lib.stride_tricks.as_strided(v, (3, 2), (16, 8))
    np.split(m, 2), np.split(m, [1, 9, 3], 1), np.split(v, np.asarray([2, -1])), np.array_split(v, 3)
    np.array_split(w, 5), np.hsplit(v, 7), np.hsplit(t, 3), np.vsplit(m, [1]), np.dsplit(t, 2)
    np.unstack(t, axis=1), np.unstack(e)
    m.reshape(2, 10, order="F"), np.reshape(m.T, (-1, 2), "F")
    m.T.reshape(20, order="A"), s.reshape(1, order="f")
    v[::2].ravel(), v[::-1].ravel("K"), np.ravel(e, "F")
    np.ascontiguousarray(m), np.ascontiguousarray(m.T), np.asfortranarray(m.T), np.asfortranarray(s)
    np.asanyarray(m), np.array(v, ndmin=3), np.array(s, ndmin=1, copy=False)
    np.shape(m), np.ndim(t), np.size(m), np.size(t, -1), np.shape([[1, 2]]), np.ndim(3), np.shape([v, v])
    m.view(), m.T.view("int64")
    m.view("uint8"), z.view("float64"), m[:, 1:].view("complex128"), e.view("int8")
    m[::-1, ::5].view("float32")
    m.view("int64")[0] = 0; m
    np.copyto(m, v[:5]); np.copyto(f, 0.1); np.copyto(u, m > 0); np.copyto(v[1:], v[:-1]); np.copyto(u, 3); m
    m.flat[7], m.T.flat[2:9:3], m.flat[:], len(m.flat), list(m.T.flat), m.flat.copy()
    m.T.flat[::3] = 1; t.flat[2:12] = w; f.flat = 2; m
    np.shares_memory(v[::2], v[1::2]), np.may_share_memory(v[::2], v[1::2]), np.may_share_memory(v[:2], v[2:])
    np.shares_memory(z.real, z.imag), np.shares_memory(m, m.T), np.shares_memory(e, e), np.shares_memory(m, 1)
"""

REFUSALS = """
    np.moveaxis(t, 3, 0)  # AxisError: source
    np.moveaxis(t, (0, 1), 0)  # ValueError: 2 source axes
    np.rollaxis(t, 0, 4)  # AxisError: start
    np.squeeze(m, 0)  # ValueError: length 1
    np.expand_dims(m, 3)  # AxisError: out of bounds
    np.expand_dims(m, (0, 0))  # ValueError: repeated
    np.fliplr(v)  # ValueError: at least 2-d
    np.rot90(m, 1, (0, 0))  # ValueError: repeated
    np.broadcast_to(m, (5,))  # ValueError: could not broadcast
    np.broadcast_to(s, -1)  # ValueError: negative
    np.broadcast_to(s, (2**40, 2**40))  # ValueError: too big
    np.broadcast_arrays(v, w)  # ValueError: cannot be broadcast
    np.lib.stride_tricks.sliding_window_view(v, 8)  # ValueError: larger
    np.lib.stride_tricks.sliding_window_view(m, 2)  # ValueError: 1 window lengths for 2 axes
    np.split(v, 2)  # ValueError: equal division
    np.array_split(v, 0)  # ValueError: positive
    np.dsplit(m, 1)  # ValueError: 3-d
    m.reshape(20, order="K")  # ValueError: order
    m.reshape(3, -1, order="F")  # ValueError: cannot reshape
    m.ravel("X")  # ValueError: order
    np.zeros(2, order="K")  # ValueError: order
    np.asarray(m, order="F", copy=False)  # ValueError: needs a copy
    m.T.view("float32")  # ValueError: contiguous
    m.view("complex128")  # ValueError: whole number
    s.view("float32")  # ValueError: 0-d
    np.copyto(u, m)  # TypeError: same_kind
    np.copyto(u, 1.5)  # TypeError: same_kind
    np.copyto(u, 300)  # OverflowError: 300
    np.copyto(m, v)  # ValueError: broadcast
    m.flags.writeable = False; m[0].fill(1)  # ValueError: read-only
"""


@pytest.mark.parametrize("source", lines(CASES))
def test_as_numpy(device, source):
    assert_matches_numpy(source)


@pytest.mark.parametrize(("source", "error", "cause"), refusals(REFUSALS))
def test_refused_as_by_numpy(device, source, error, cause):
    assert_matches_numpy(source, raises=error, match=cause)


@pytest.mark.parametrize("order", "CFAK")
def test_orders(device, order):
    for axes in itertools.permutations(range(3)):
        start = f"x = t.transpose({axes}); o = '{order}'"
        assert_matches_numpy(
            f"{start}; x.ravel(o), x.flatten(o), x[:, ::-1].ravel(o), x.flags.c_contiguous, x.flags['F']"
        )
        assert_matches_numpy(f"{start}; x.copy(o), x.copy(o).strides, np.copy(x[::-1], o).strides")
        assert_matches_numpy(f"{start}; np.ones_like(x, order=o).strides, np.full_like(x, 2, order=o)")
        if order in "CF":
            assert_matches_numpy(f"{start}; np.asarray(x, order=o), x.astype('f4', o).strides")
            assert_matches_numpy(f"np.ones((2, 3), order='{order}').strides")


@pytest.mark.parametrize(
    "source",
    [
        "np.broadcast_to(v, v.shape)",
        "np.broadcast_arrays(v, v[:, None])[0]",
        "np.sliding_window_view(v, 2)",
        "np.lib.stride_tricks.as_strided(v, (3, 3), (8, 8))",
        "np.meshgrid(v, w, copy=False)[0]",
        "m.diagonal()",
        "np.broadcast_to(v, (2, 7))[0].view('int64').reshape(7, 1)",
    ],
)
def test_views_that_cannot_be_written_to(device, source):
    assert_raises(f"{source}.fill(0)", ValueError, "read-only")


def test_writeable_can_be_restored_unless_that_is_unsafe(device):
    assert_matches_numpy(
        "m.setflags(write=False); was = m.flags['W']; m.flags.writeable = True; m[0] = 1; was, m"
    )
    assert_raises("np.broadcast_to(v, (2, 7)).setflags(write=True)", ValueError, "overlap")
    assert_raises("np.sliding_window_view(v, 2, writeable=True)", ValueError, "overlap")
    with pytest.raises(ValueError, match="another library"):
        ib.asarray(np.frombuffer(bytes(8)), device="cpu", copy=False).setflags(write=True)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        (((8,), (8,)), "outside"),
        (((2,), (-8,)), "outside"),
        (((1,), (8,), 56), "outside"),
        (((5,), (2**62,)), "outside"),
        (((1,), (8,), 2**63 - 1), "outside"),
        (((2,), (4,)), "multiples of 8"),
        (((1,), (8,), 1), "multiples of 8"),
        (((-1,), (8,)), "negative"),
        (((2, 2), (8,)), "1 strides for 2 axes"),
    ],
    ids=str,
)
def test_a_view_stays_inside_and_aligned(device, layout, cause):
    with pytest.raises(ValueError, match=cause):
        ib.zeros(7)._strided(*layout)


def test_views_that_a_device_cannot_give(device):
    assert_raises("m.view('>f8' if host.little_endian else '<f8')", TypeError, "byteswap")
    assert_raises("u.ravel()[1:9].view('float64')", ValueError, "multiples of 8")


def test_view_between_all_dtypes(device, sample):
    for old, new in sample(itertools.product(DTYPES, DTYPES[1:]), 8):
        host = random_bits(old, 64).reshape(2, 32)
        assert_same(ib.asarray(host)[::-1].view(new), host[::-1].view(new))


def test_flags_of_every_layout(device):
    for x in layouts(ordinary("float64", (2, 1, 3))):
        theirs = np.lib.stride_tricks.as_strided(np.zeros(1), x.shape, x.strides).flags
        assert (x.flags.c_contiguous, x.flags.f_contiguous) == (theirs.c_contiguous, theirs.f_contiguous)
    assert "WRITEABLE : True" in repr(x.flags)
