"""Variances, means without NaN and sums of products, against rational arithmetic."""

import itertools
import math

import isobit as ib
import numpy as np
import pytest
from oracles.reductions import dot, root, variance
from support import DATA, DTYPES, FLOATS, assert_same, layouts, ordinary, random_bits, rounded

SIZES = [(130, 2), (130, 16), (9, 200), (2, 3001)]


def lines_of(kind, dtype, seed=1):
    rng = np.random.default_rng(seed)
    for lines, length in SIZES:
        yield np.array([DATA[kind](rng, dtype, max(length, 3)) for _ in range(lines)]).astype(dtype)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("dtype", FLOATS)
def test_variance_and_std_along_either_axis(device, dtype, kind):
    for host, ddof in zip(lines_of(kind, dtype), [0, 1, 0.25, -2], strict=True):
        exact = [variance(line, ddof) for line in host]
        for x, axis in ((ib.asarray(host), 1), (ib.asarray(host.T), 0)):
            assert_same(x.var(axis, ddof=ddof), [rounded(value, dtype) for value in exact], host.shape)
            assert_same(x.std(axis, ddof=ddof), [root(value, dtype) for value in exact], host.shape)
        assert_same(x.var(), rounded(variance(host.ravel()), dtype), host.shape)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("dtype", FLOATS)
def test_dot_and_norm_along_either_axis(device, dtype, kind):
    for a, b in zip(
        lines_of(kind, dtype), lines_of("any bits" if kind == "subnormal" else kind, dtype, 2), strict=True
    ):
        for x, y, axis in ((ib.asarray(a), ib.asarray(b), 1), (ib.asarray(a.T), ib.asarray(b.T), 0)):
            assert_same(
                ib.vecdot(x, y, axis=axis), [rounded(dot(*pair), dtype) for pair in zip(a, b, strict=True)]
            )
            assert_same(ib.linalg.norm(x, axis=axis), [root(dot(line, line), dtype) for line in a])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nan_is_left_out(device, dtype):
    for host in lines_of("zero mean", dtype):
        host[:, 2:][np.random.default_rng(3).random(host[:, 2:].shape) < 0.3] = np.nan
        kept = [line[~np.isnan(line)] for line in host]
        totals = [dot(line, np.ones(len(line))) for line in kept]
        for x, axis in ((ib.asarray(host), 1), (ib.asarray(host.T), 0)):
            means = [rounded(total / len(line), dtype) for total, line in zip(totals, kept, strict=True)]
            assert_same(ib.nansum(x, axis), [rounded(total, dtype) for total in totals])
            assert_same(ib.nanmean(x, axis), means)
            assert_same(x.mean(axis, where=x == x), means)
            assert_same(ib.nanvar(x, axis, ddof=1), [rounded(variance(line, 1), dtype) for line in kept])
            assert_same(ib.nanstd(x, axis), [root(variance(line), dtype) for line in kept])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    ("dtype", "kind"), [("float32", "zero mean"), ("float64", "far from zero"), ("float64", "any bits")]
)
def test_what_threads_and_blocks_share(device, dtype, kind):
    host = DATA[kind](np.random.default_rng(4), dtype, 150_000).astype(dtype)
    x = ib.asarray(np.append(host, np.array([np.nan], dtype)))
    assert_same(ib.nanstd(x), root(variance(host), dtype))
    assert_same(ib.linalg.norm(x[:-1]), root(dot(host, host), dtype))


@pytest.mark.slow_on_gpu
def test_a_million_values_give_the_same_norm_and_cross_entropy_everywhere(device):
    rng = np.random.default_rng(5)
    p, label = rng.uniform(0.01, 0.99, 10**6).astype("float32"), rng.random(10**6) < 0.5
    entropy = ib.fuse(lambda p, label: ib.where(label, -ib.log(p), -ib.log1p(-p)).mean())
    got = entropy(ib.asarray(p), ib.asarray(label))
    assert_same(got, entropy(ib.asarray(p, device="cpu"), ib.asarray(label, device="cpu")))
    assert float(got) == pytest.approx(-np.log(np.where(label, p, 1 - p.astype(float))).mean(), rel=2**-22)
    assert_same(ib.linalg.norm(ib.asarray(p)), np.float32(math.sqrt(math.fsum(p.astype(float) ** 2))))


@pytest.mark.slow_on_gpu
def test_tenths_have_their_own_mean(device):
    x = ib.broadcast_to(ib.asarray(0.1, "float32"), (2**21, 2))
    assert_same(ib.nanmean(x), np.float32(0.1))
    assert_same(x.mean(0), np.float32([0.1, 0.1]))
    assert_same(x.std(), np.float32(0))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["bool", "int16", "uint32", "int64", "uint64"])
def test_integers_keep_every_digit(device, dtype):
    host = random_bits(dtype, 700).reshape(100, 7)
    assert_same(ib.asarray(host).var(1), [rounded(variance(line), "float64") for line in host])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_values(device, dtype):
    a, b, part = ordinary(dtype, 500), ordinary(dtype, 500, 1), np.finfo(dtype).dtype
    x, y = ib.asarray(a), ib.asarray(b)
    assert_same(x.var(), rounded(variance(a.real) + variance(a.imag), part))
    assert_same(ib.linalg.norm(x), root(dot(a.view(part), a.view(part)), part))
    for got, sign in ((x @ y, 1), (ib.vdot(x, y), -1)):
        assert_same(got.real, rounded(dot(a.real, b.real) - sign * dot(a.imag, b.imag), part))
        assert_same(got.imag, rounded(dot(a.real, b.imag) + sign * dot(a.imag, b.real), part))
    assert_same((x.real @ y).imag, rounded(dot(a.real, b.imag), part))


def test_infinities_and_nan(device):
    x = ib.asarray([[1, np.inf, 0], [1, np.nan, 2], [1e200, -1e200, 0]])
    assert_same(x.var(1), [np.nan, np.nan, np.inf])
    assert_same(x @ ib.asarray([1e200, 1e200, 0]), [np.inf, np.nan, 0])
    assert_same(x @ ib.asarray([1.0, 0, 0]), [np.nan, np.nan, 1e200])


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_an_infinity_times_a_long_integer_is_infinite(device, dtype):
    """It is multiplied in two 32-bit halves. A half of zero, or of the other sign, must not give NaN."""
    whole = np.array([3, 2**40, -3, 2**62 + 1, 0]).astype(dtype)
    floats = ib.asarray([[np.inf, 1]])
    pairs = ib.asarray(np.stack([whole, whole]))
    want = [np.inf, np.inf, -np.inf if dtype is np.int64 else np.inf, np.inf, np.nan]
    np.testing.assert_array_equal((floats @ pairs).get()[0], want)
    np.testing.assert_array_equal((pairs.T @ floats.T).get()[:, 0], want)


@pytest.mark.slow_on_gpu
def test_too_few_values_warn_and_give_nan(device):
    x = ib.asarray([[np.nan, np.nan], [1, np.nan], [1, 3]])
    for attempt, want in (
        (lambda: ib.nanmean(x, 1), [np.nan, 1, 2]),
        (lambda: ib.nanvar(x, 1, ddof=1), [np.nan, np.nan, 2]),
        (lambda: ib.nanmax(x, 1), [np.nan, 1, 3]),
        (lambda: x[2].std(ddof=2), np.nan),
        (lambda: x[:0].var(0), [np.nan, np.nan]),
    ):
        with pytest.warns(RuntimeWarning, match="slice"):
            assert_same(attempt(), want)


@pytest.mark.slow_on_gpu
def test_result_dtypes_and_shapes_are_numpys(sample):
    names = [
        "var",
        "nanstd",
        "nanmean",
        "nansum",
        "nanprod",
        "nanmin",
        "nanargmax",
        "argmin",
        "average",
        "nancumsum",
    ]
    for name, dtype in sample(itertools.product(names, DTYPES), 14):
        host = np.array([[[1, 3], [0, 2]]], dtype) if name != "nanprod" else np.ones((1, 2, 2), dtype)
        assert_same(getattr(ib, name)(ib.asarray(host), 1), getattr(np, name)(host, 1), (name, dtype))


@pytest.mark.slow_on_gpu
def test_nan_as_the_identity(device):
    host = np.array([[2, np.nan, 4], [np.nan, np.nan, -1]], "float32")
    for name in ("nanprod", "nancumsum", "nancumprod", "nanmin", "nanmax", "nanargmin", "nanargmax"):
        assert_same(getattr(ib, name)(ib.asarray(host), 1), getattr(np, name)(host, 1), name)
    assert_same(ib.ptp(ib.asarray(host), 0), np.ptp(host, 0))


@pytest.mark.slow_on_gpu
def test_weighted_averages(device):
    for dtype in ("float32", "float64"):
        a, w = ordinary(dtype, (200, 7)), abs(ordinary(dtype, 7, 1))
        got, total = ib.average(ib.asarray(a), 1, ib.asarray(w), returned=True)
        assert_same(got, [rounded(dot(line, w) / dot(w, np.ones(7)), dtype) for line in a])
        assert_same(total, np.full(200, rounded(dot(w, np.ones(7)), dtype)))
    x = ib.asarray([[1, 2], [3, 4]])
    assert ib.average(x, (1, 0), ib.asarray([[0, 1], [0, 0]]) * 2).item() == 2
    with pytest.raises(ZeroDivisionError):
        ib.average(x, weights=x * 0)
    with pytest.raises(TypeError, match="axis"):
        ib.average(x, weights=x[0])


@pytest.mark.slow_on_gpu
def test_weighted_averages_whose_sums_leave_the_range(device):
    sizes = [1e-310, 1e-200, 1e-160, 1, 1e160, 1e308]
    a = np.array([[x, x * 1.5, x * 0.7] for x in sizes for _ in sizes] + [[0, 1e308, 0]])
    w = np.array([[x, x * 1.1, x * 0.9] for _ in sizes for x in sizes] + [[1e300, 1e-300, 0]])
    want = [rounded(dot(x, y) / dot(y, np.ones(3)), "float64") for x, y in zip(a, w, strict=True)]
    np.testing.assert_array_max_ulp(ib.average(ib.asarray(a), 1, ib.asarray(w)).get(), np.array(want), 1)
    assert ib.average(ib.full(2, 1e308j), weights=ib.ones(2)).item() == 1e308j


@pytest.mark.slow_on_gpu
def test_a_norm_of_any_order_stays_in_range(device):
    x = ib.asarray([[0, 3e-120], [1e120, 0]])
    for order in (3, 2000, 0.5):
        assert ib.linalg.norm(x, order, 1).tolist() == [3e-120, 1e120]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("shape", [(5,), (40, 70), (40_000,), (2, 36_864), (16, 2100), (33_000, 2)], ids=str)
def test_the_first_extreme_is_found(device, shape):
    rng = np.random.default_rng(6)
    for host in (
        rng.integers(0, 9000, shape).astype("float32"),
        np.arange(math.prod(shape), dtype="float32").reshape(shape),
        np.full(shape, np.inf, "float32"),
    ):
        holes = np.where(rng.random(shape) < 2 / host.size, np.nan, host)
        for values, name, axis in itertools.product([host, holes], ["argmin", "argmax"], [None, 0, -1]):
            assert_same(getattr(ib.asarray(values), name)(axis), getattr(values, name)(axis))
    for x in layouts(host := ordinary("int8", shape)):
        assert_same(x.argmax(keepdims=True), host.argmax(keepdims=True))


def test_extremes_that_do_not_exist(device):
    with pytest.raises(ValueError, match="All-NaN"):
        ib.nanargmax(ib.asarray([[1, 2], [np.nan, np.nan]]), 1)
    with pytest.raises(ValueError, match="zero-size"):
        ib.argmin(ib.zeros((2, 0)), 1)
    assert ib.argmin(ib.zeros((2, 0)), 0).shape == (0,)


PRODUCTS = [
    "a @ b",
    "a[0] @ b",
    "a[0, 0] @ b",
    "a @ b[:, 0]",
    "a[:, None] @ xp.stack([b] * 3)",
    "a[..., :0] @ b[:0]",
]
PRODUCTS += [
    "xp.dot(a, xp.stack([b] * 3))",
    "a.dot(b[0, 0])",
    "xp.inner(a, b.T)",
    "xp.vdot(a[0], a[1].T)",
    "xp.vecdot(a, b[:, 1])",
]
PRODUCTS += [
    "xp.tensordot(a, b, 1)",
    "xp.tensordot(a, a.T, ([0, 2], [2, 0]))",
    "xp.tensordot(b, b, 0)",
    "np.matmul(a, b)",
]


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["bool", "int8", "float32"])
@pytest.mark.filterwarnings("ignore:numpy.dot received arrays:DeprecationWarning")
@ib.unchecked_integers()
def test_the_shapes_of_products(device, dtype):
    a, b = (np.round(ordinary(dtype, shape)).astype(dtype) for shape in ((2, 3, 4), (4, 5)))
    for text in PRODUCTS:
        got, want = (
            eval(text, {"np": np, "xp": xp, "a": xp.asarray(a), "b": xp.asarray(b)}) for xp in (ib, np)
        )
        assert_same(got, want + want.dtype.type(0), text)
    with pytest.raises(ValueError, match=r"lengths \(4,\) and \(2,\)|lengths \(4,\) and \(3,\)"):
        ib.asarray(a) @ ib.asarray(a)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("order", [None, 0, 1, -1, 3, np.inf, -np.inf, "fro"])
def test_other_norms(device, order):
    host = ordinary("float64", (4, 6)) + 0.1
    for axis in [0] * (order != "fro") + [None, (1, 0)] * (order not in (0, 3)):
        want = np.linalg.norm(host, order, axis, keepdims=True)
        np.testing.assert_allclose(
            np.linalg.norm(ib.asarray(host), order, axis, keepdims=True).get(), want, 8 * np.finfo(float).eps
        )
