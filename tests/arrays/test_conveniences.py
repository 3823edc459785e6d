"""NumPy's small helpers: bits, phases, index tricks, trimming, layouts and printing."""

import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.against_numpy import assert_matches_numpy, assert_raises, call, lines, refusals


@pytest.mark.slow_on_gpu(keep=3)
@pytest.mark.parametrize(
    "source",
    lines("""
    np.r_[0, v, 1:4, 0:1:5j, s]
    np.r_[f[0], 1, 2.5]
    np.r_[u[0], 1]
    np.r_[1, 2.5, True]
    np.r_[m, f]
    np.r_["-1", m, m]
    np.r_["0,2", w, w]
    np.r_["0,3,1", w, 1:4]
    np.r_["1,2,0", w, w]
    np.c_[w, 0:3]
    np.c_[m, m[:, 0]]
    np.c_[1, 2]
    np.trim_zeros(np.r_[0, -0.0, v, 0, v, 0])
    np.trim_zeros(np.r_[0, v, 0], "B")
    np.trim_zeros(np.r_[0, v, 0], "f")
    np.trim_zeros(0 * v, "f")
    np.tril_indices_from(m, 1), np.triu_indices_from(m, -1), np.diag_indices_from(m[:, 1:])
    np.mask_indices(4, np.triu, 1)
    np.array_equiv(m[0], np.stack([m[0], m[0]])), np.array_equiv(m, v), np.array_equiv(m, m[0])
    np.sort_complex(z), np.sort_complex(u), np.sort_complex(f)
    np.real_if_close(m + 1e-15j), np.real_if_close(m + 1e-9j), np.real_if_close(m + 1e-9j, 1e-8)
    np.real_if_close(m), np.real_if_close(np.zeros(2, complex))
    np.isfortran(m), np.isfortran(m.T), np.isfortran(v)
    np.require(m), np.require(m, "f"), np.require(m, None, "F"), np.require(m.T, None, ["f_contiguous"])
    np.require(np.broadcast_to(v, 7), None, "W"), np.require(m[1:], None, "CO")
    np.asarray_chkfinite(m), np.asarray_chkfinite([1, 2], "f")
    np.common_type(f), np.common_type(f, u), np.common_type(z, f)
    np.min_scalar_type(-200), np.min_scalar_type(u[0, 0] * 0), np.min_scalar_type(m)
    both = np.broadcast(m[:, :1], v, 1); both.shape, both.size, both.ndim, both.numiter
    np.array2string(m, 30, 2, separator=", "), np.array2string(t, threshold=5, edgeitems=1)
    np.array2string(np.arange(2000), threshold=3000), np.array_str(m, 30, 2), np.array_str(s)
    np.iterable(s), np.iterable(v), np.binary_repr(np.asarray(5), 4)
    np.unwrap(np.asarray([0, 3, 6, 1, 4, 0, 3]), period=6), np.unwrap(np.asarray([0, 3, 7, 1, -9]), period=5)
    np.unwrap(np.asarray([[0, 350, 10.0], [180, 90, 300]]), axis=0, period=360)
    np.unwrap(np.asarray([0, 200, 500, -40.0]), 250, period=360), np.unwrap(m[:, :1])
    np.unwrap(np.asarray([0, np.pi, 0, -np.pi], "f"))
    """),
)
def test_numpys_results(device, source):
    assert_matches_numpy(source)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("order", ["big", "little"])
def test_packing_bits(device, order):
    rng = np.random.default_rng(0)
    for shape, axis in [((), None), ((0,), 0), ((300,), None), ((9, 16), 0), ((9, 16), -1), ((3, 0, 2), 0)]:
        a = np.asarray(rng.integers(-1, 2, shape) * 256)
        assert_matches_numpy(call("packbits"), a, axis, order)
        assert_matches_numpy(call("packbits"), np.asarray(a.T != 0), axis, order)
        for count in [None, 3, -3, 2500] if a.size else [None]:
            assert_matches_numpy(call("unpackbits"), rng.integers(0, 256, shape, "u1"), axis, count, order)


def test_the_error_of_unwrap_does_not_grow(cpu):
    phase = np.arange(100_000) * 2.5
    wrapped = np.angle(np.exp(1j * phase))
    for dtype in (np.float32, np.float64):
        np.testing.assert_allclose(ib.unwrap(ib.asarray(wrapped, dtype)), phase, rtol=2 * np.finfo(dtype).eps)
    assert_same(ib.unwrap(ib.asarray([0, np.nan, 1, 2])), [0, np.nan, np.nan, np.nan])


def test_tiny_complex_numbers_are_not_close_to_real(cpu):
    assert_same(ib.real_if_close(ib.asarray([1e-20 + 1e-20j])), [1e-20 + 1e-20j])


def test_trimming_several_axes(cpu):
    x = ib.pad(ib.asarray([[1, 0], [0, np.nan]]), ((1, 2), (3, 1)))
    assert [ib.trim_zeros(x, axis=axis).shape for axis in (None, 0, -1)] == [(2, 2), (2, 6), (5, 2)]


def test_array_repr_and_the_device_of_scalars(device):
    x = ib.asarray([0.126])
    assert np.array_repr(x, precision=2) == f"Array([0.13], dtype=float64, device={device!r})"
    with ib.default_device("cpu"):
        assert ib.r_[1, x, 2:4].device == device


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    refusals("""
    np.r_[v, host.ones(2)]  # TypeError: host array
    np.r_[u[0], -1]  # OverflowError: uint8
    np.r_["r", v]  # ValueError: directive
    np.r_["0,2,5", v]  # ValueError: cannot lie
    np.packbits(v)  # TypeError: bools or integers
    np.packbits(b, bitorder="b")  # ValueError: bitorder
    np.unpackbits(b)  # TypeError: uint8
    np.unpackbits(u, count=-161)  # ValueError: cannot drop
    np.unwrap(z)  # TypeError: must be real
    np.unwrap(v, period=0)  # ValueError: positive
    np.unwrap(np.asarray([1, 9], "u1"), period=10)  # OverflowError: uint8
    np.trim_zeros(v, "x")  # ValueError: trim
    np.diag_indices_from(m)  # ValueError: equal length
    np.tril_indices_from(v)  # ValueError: 2-d
    np.require(m, None, "CF")  # ValueError: both
    np.require(m, None, "X")  # ValueError: one of
    np.asarray_chkfinite([1e300], "f")  # ValueError: infs or NaNs
    """),
)
def test_refusals(cpu, source, error, cause):
    assert_raises(source, error, cause)


def test_packbits_takes_any_nonzero_byte_of_a_bool_as_1(device):
    flags = ib.asarray([[2, 0], [0, 1], [255, 128]], np.uint8).view(bool)
    assert ib.packbits(flags).tolist() == [0b10011100]
    assert ib.packbits(flags, axis=0).tolist() == [[0b10100000, 0b01100000]]
