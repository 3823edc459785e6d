"""NumPy's less common arguments and attributes."""

import gc
import weakref
from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.against_numpy import assert_matches_numpy, assert_raises, lines, refusals


def nearly(got, want, note):
    tolerance = 8 * np.finfo(want.dtype).eps if want.dtype.kind in "fc" else 0
    scale = np.abs(np.nan_to_num(want)).max(initial=0)
    np.testing.assert_allclose(ib.asarray(got).get(), want, 0, tolerance * scale, strict=True, err_msg=note)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    "source",
    lines("""
        np.clip(m, -1, f, out=m, where=b)
        np.clip(u, 3, 300, dtype="int16")
        np.clip(m, 0, None, dtype="float32")
        np.clip(u / 3, 1, 50, out=u, casting="unsafe")
        m.clip(0, 1, order="F").strides
        np.add(m, m, order="F").strides, np.add(m.T, 1, order="C").strides
        np.add(m.T, m.T, order="A").strides, np.add(m.T, m.T.copy(), order="A").strides
        np.modf(m, order="F")[1].strides
        np.add(m, 1, out=m, order="F")
        np.logical_or.at(u, ([0, 0, 1], [1, 1, 2]), np.asarray([0.0, 0.5, 0]))
        np.logical_xor.at(m, [1, 1, 2], True)
        np.logical_not.at(u, [1, 1, 2])
        np.copyto(m, f, where=0.5)
        np.unravel_index(np.asarray([5, 7]), (3, 4), order=None)
        m == ..., m != object()
        flat = m.T.flat; next(flat), next(flat), flat.index, iter(flat) is flat, list(flat)
        list(s.flat), list(e.flat)
        np.zeros_like(m, None, "C", False, (2, 3))
        np.array(m, subok=True), np.copy(m, subok=True), m.astype("f", subok=False)
    """),
)
def test_the_same_bits_as_numpy(device, source):
    assert_matches_numpy(source)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize(
    "source",
    lines("""
        np.var(t, axis=1, mean=t.mean(1, keepdims=True), ddof=1)
        np.std(m, axis=0, mean=m[:1], keepdims=True)
        np.var(z, mean=1j, keepdims=True)
        m.var(mean=0, where=b)
        np.var(u, axis=1, mean=200.0)
        m[0, 0] = np.nan; np.nanstd(m, 1, mean=1.0)
        np.matmul(t, t, axes=[(2, 0), (0, 2), (0, 1)])
        np.matmul(t, w, axes=[(0, 1), 0, 0])
        np.matmul(m, m, axes=[(1, 0), (0, 1), (1, 0)], out=np.zeros((5, 5)))
        np.matmul(m, m.T, out=b[:, :4], casting="unsafe")
        np.matmul(u / 7, u.T, dtype="int64", casting="unsafe")
        np.vecdot(z, m.T, axes=[0, 1])
        np.vecdot(m, m.T, axes=[(0,), (1,), (0,)], keepdims=True)
        np.median(z, axis=0), np.median(z, axis=1, keepdims=True), np.median(z.astype("F"))
        z[0, 1] = np.nan; np.nanmedian(z, axis=1), np.isnan(np.median(z, axis=1)) * 1
        np.quantile(m, [0, 0.3, 1], 1, method="inverted_cdf", weights=np.asarray([0, 1, 2, 0, 4]))
        np.percentile(u, 40, method="inverted_cdf", weights=abs(m), keepdims=True)
        np.quantile(t, [[0.5, 0.1]], (2, 0), method="inverted_cdf", weights=abs(m[:, :2]))
        m[0, 1] = np.nan; np.quantile(m, 0.6, 1, method="inverted_cdf", weights=u)
        m[0, 1] = np.nan; np.nanquantile(m, 0.6, 1, method="inverted_cdf", weights=u)
        np.linalg.lstsq(m.T, v[:5])[2]
    """),
)
def test_nearly_as_numpy(device, source):
    assert_matches_numpy(source, compare=nearly)


@pytest.mark.slow_on_gpu
def test_matvec_and_vecmat_take_axes(device):
    a, v = np.arange(24).reshape(2, 3, 4), np.arange(6).reshape(2, 3)
    want = np.einsum("ijk,ij->kj", a, v)
    assert_same(ib.matvec(ib.asarray(a), ib.asarray(v), axes=[(2, 0), 0, 0]), want)
    assert_same(ib.vecmat(ib.asarray(v), ib.asarray(a), axes=[0, (0, 2), 0]), want)


@pytest.mark.slow_on_gpu
def test_a_variance_about_a_given_mean_keeps_small_deviations(device):
    assert ib.var(ib.asarray([2**62 + 1, 2**62 + 2]), mean=2**62).item() == Fraction(5, 2)
    assert ib.std(ib.asarray([1e-200, -1e-200]), mean=0).item() == 1e-200
    fused = ib.fuse(lambda x, centre: (2 * x).var(axis=1, mean=centre))
    assert fused(ib.asarray([[1.0, 2], [3, 5]]), ib.asarray([[2.0], [0]])).tolist() == [2, 68]


def test_clip_checks_only_where_it_is_asked_to(device):
    x, out = ib.asarray([np.nan, 300]), ib.ones(2, "uint8")
    assert ib.clip(x, 0, 255, out, where=x == x, casting="unsafe").tolist() == [1, 255]
    with pytest.raises(ib.IntegerOverflowError):
        ib.clip(x, 0, 255, out, casting="unsafe")


def test_a_median_of_only_complex_nan_warns():
    with pytest.warns(RuntimeWarning, match="All-NaN"):
        result = ib.nanmedian(ib.asarray([[1j, 3j], [np.nan, np.nan]], device="cpu"), axis=1)
    assert_same(result, np.array([2j, complex(np.nan, np.nan)]))


@pytest.mark.parametrize(
    ("name", "arguments"),
    {
        **dict.fromkeys(["zeros", "ones", "empty", "arange", "eye", "identity", "tri"], (2,)),
        **dict.fromkeys(["array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray"], ([1],)),
        "full": (2, 1),
        "fromfunction": (abs, (2,)),
    }.items(),
)
def test_like_chooses_the_device(device, name, arguments):
    function, on_cpu = getattr(ib, name), ib.zeros(1, device="cpu")
    assert function(*arguments, like=on_cpu).device == "cpu"
    with pytest.raises(TypeError, match="not both"):
        function(*arguments, like=on_cpu, device=device)


def test_base_is_the_array_that_owns_the_memory(device):
    x = ib.zeros((2, 3))
    view = x.T[1:].view("int64")
    assert view.base is x
    assert (x.base, x.flags.owndata, view.flags["OWNDATA"], view.copy().base) == (None, True, False, None)
    alive = weakref.ref(x)
    del x, view
    gc.collect()
    assert alive() is None


def test_shared_memory_has_a_base():
    host = np.zeros(3)
    assert ib.asarray(host, copy=False, device="cpu").base is host
    imported = ib.from_dlpack(host)
    assert not imported.flags.owndata
    assert imported[1:].base is imported


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    refusals("""
        np.add(m, m, order="X")  # ValueError: order must be one of
        np.fuse(lambda x: np.add(x, x, order="F"))(m)  # TypeError: has no layout
        np.clip(m, 0, 1, dtype="int32")  # TypeError: cannot cast from float64 to int32
        np.clip(f, m, None, casting="no")  # TypeError: casting rule 'no'
        np.var(m, mean=t[:, :1, :1])  # ValueError: `mean` does not broadcast
        np.matmul(m, m, axes=[0, 0, 0])  # ValueError: entries of .2, 2, 2. axes
        np.matmul(m, m, axes=((0, 1),) * 3)  # TypeError: must be a list
        np.matmul(m, f.T, casting="no")  # TypeError: casting rule 'no'
        np.vecdot(m, m, axis=0, axes=[0, 0])  # TypeError: not both
        np.quantile(v, 0.5, weights=v)  # ValueError: only the method 'inverted_cdf'
        np.quantile(v, 0.5, method="inverted_cdf", weights=w)  # ValueError: fit neither
        np.quantile(v, 0.5, method="inverted_cdf", weights=-abs(v))  # ValueError: not negative
        np.quantile(v, 0.5, method="inverted_cdf", weights=0 * v)  # ValueError: add up to 0
        np.polyfit(w, w, 3, w=v)  # TypeError: `w` has shape
        np.take(s, [0], axis=2)  # AxisError: axis 2
    """),
)
def test_refusals(source, error, cause):
    with ib.default_device("cpu"):
        assert_raises(source, error, cause)


@pytest.mark.parametrize(("q", "least"), [(1.0, 1e-20), (np.float32(1), 1e-9)])
def test_the_last_weighted_quantile_is_the_largest_value_with_a_weight(cpu, q, least):
    values, weights = ib.asarray([3, 2, 1]), ib.asarray([0, least, 1])
    assert ib.quantile(values, q, weights=weights, method="inverted_cdf").item() == 2


def test_unwrap_does_not_round_wide_integers(cpu):
    x = ib.asarray([0, 2**60 + 1])
    assert ib.unwrap(x, period=10).tolist() == [0, -3]
    with pytest.raises(ValueError, match="would round"):
        ib.unwrap(x, period=10.0)
