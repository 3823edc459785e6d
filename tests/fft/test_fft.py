"""Transforms against NumPy's in long double."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import DTYPES, assert_same, layouts, ordinary, script

KINDS = ["fft", "ifft", "rfft", "irfft"]
ALL_KINDS = [*KINDS, "hfft", "ihfft"]
FROM_REAL = ("rfft", "ihfft")


def true(name, host, *arguments, **options):
    return getattr(np.fft, name)(host.astype(np.result_type(host, np.longdouble)), *arguments, **options)


def check(name, host, *arguments, x=None, **options):
    x = ib.asarray(host) if x is None else x
    result = getattr(ib.fft, name)(x, *arguments, **options)
    assert result.device == x.device
    assert_same(x, host, "the input is never overwritten")
    got = result.get()
    want = true(name, host, *arguments, **options)
    precision = np.result_type(host, "f4") if host.dtype.kind in "fc" else np.float64
    assert np.finfo(got.dtype).dtype == np.finfo(precision).dtype
    assert (got.dtype.kind, got.shape) == (want.dtype.kind, want.shape)
    bound = 2 * np.finfo(got.dtype).eps * np.log2(max(got.size, host.size, 2))
    assert np.linalg.norm(got - want) <= bound * np.linalg.norm(want), (name, arguments, options)


def dtypes_for(kind):
    return ["float32", "float64"] if kind in FROM_REAL else ["complex64", "complex128"]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_every_dtype(sample, kind):
    for dtype in sample(DTYPES[:-2] if kind in FROM_REAL else DTYPES, 5):
        check(kind, ordinary(dtype, 30))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_lengths_axes_and_norms(device, kind):
    for dtype in dtypes_for(kind):
        for length in (2, 3, 97, 128, 1000):
            check(kind, ordinary(dtype, length))
        for n, axis, norm in itertools.product([None, 1, 4, 11], [0, 1, -1], [None, "ortho", "forward"]):
            check(kind, ordinary(dtype, (5, 6, 7)), n, axis, norm)


@pytest.mark.parametrize("kind", KINDS)
def test_several_axes(device, kind):
    for dtype in dtypes_for(kind):
        host = ordinary(dtype, (3, 4, 1, 5, 6))
        check(f"{kind}2", host)
        check(f"{kind}2", host, (7, 3), (3, 0), "ortho")
        for axes in (None, (0,), (4, 1), (0, 2, 3), (3, 1, 4, 0), (1, 1)):
            check(f"{kind}n", host, axes=axes)
        check(f"{kind}n", host, (2, 2, 9), (1, 2, 4), "forward")
        check(f"{kind}n", host, (6, -1, 3), (1, 0, 1), "ortho")
        check(f"{kind}2", host, (2, 3), (0, -1))


@pytest.mark.parametrize("kind", KINDS)
def test_any_layout(device, kind):
    host = ordinary(dtypes_for(kind)[0], (11, 13))
    for x in layouts(host):
        check(f"{kind}2", host, x=x)


def test_out(device):
    host = ordinary("complex128", (4, 6))
    x, out = ib.asarray(host), ib.zeros((6, 4), "complex64").T
    assert np.fft.fft2(x, out=out) is out
    assert_same(out, ib.fft.fft2(x).astype("complex64"))
    want = ib.fft.ifft(x)
    assert ib.fft.ifft(x, out=x) is x
    assert_same(x, want)


@pytest.mark.parametrize("name", [*ALL_KINDS, *(kind + more for kind in KINDS for more in "2n")])
def test_precise_rounds_once(device, name):
    host = ordinary(dtypes_for(name.rstrip("2n"))[0], (5, 34, 30))
    x = ib.asarray(host)
    got, want = getattr(ib.fft, name)(x, norm="ortho", precise=True).get(), true(name, host, norm="ortho")
    assert got.dtype == getattr(ib.fft, name)(x).dtype
    slack = 2 * np.finfo(float).eps * np.log2(host.size) * np.linalg.norm(want)
    for part in (np.real, np.imag):
        assert (abs(part(got) - part(want)) <= np.spacing(abs(part(got))).astype(float) / 2 + slack).all()
    assert_same(x, host)


def hard_inputs(shape, dtype):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    place = np.indices(shape).sum(0)
    yield from (rng.random(shape), rng.normal(size=shape), np.full(shape, 0.1), (place == 1) / 3)
    yield np.where(np.arange(place.size).reshape(shape), info.eps * 0.49, 1)  # each addition rounds down
    yield np.cos(2 * np.pi * 3 / shape[-1] * place)
    yield rng.normal(size=shape) * 10.0 ** rng.integers(-15, 15, shape)
    yield rng.integers(-99, 99, shape) * float(info.smallest_subnormal)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(
    "shape", [(2,), (3,), (13 * 13,), (127,), (1009,), (4096,), (61 * 67,), (100, 100), (11, 13, 17)]
)
def test_each_element_is_within_half_the_error_bound(device, shape):
    for dtype in ("float32", "float64"):
        for values in hard_inputs(shape, dtype):
            host = values.astype(dtype)
            x = ib.asarray(host)
            for name, norm in (("fftn", None), ("rfftn", None), ("ifftn", "forward"), ("irfftn", None)):
                error = abs(getattr(ib.fft, name)(x, norm=norm).get() - true(name, host, norm=norm)).max()
                assert error <= ib.fft.error_bound(x) / 2 < np.inf, (name, dtype)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("length", [126, 127, 254, 4096])
def test_the_error_bound_of_a_transform_to_real_data(device, length):
    for values in hard_inputs((length // 2 + 1,), "float32"):
        host = values.astype("complex64")
        x = ib.asarray(host)
        for name, norm in (("hfft", None), ("irfft", "forward")):
            error = abs(
                getattr(ib.fft, name)(x, length, norm=norm).get() - true(name, host, length, norm=norm)
            )
            assert error.max() <= ib.fft.error_bound(x, s=[length])


def test_the_error_bound_is_within_300_times_the_usual_difference(device):
    x = ib.asarray(np.random.default_rng(0).random((100, 100), np.float32))
    assert 3e-4 < ib.fft.error_bound(x) <= 300 * 3e-4


@pytest.mark.slow_on_gpu
def test_the_error_bound_follows_axes_padding_and_dtype(device):
    host = ordinary("complex64", (3, 64)) * np.float32([[1], [100], [1]])
    x = ib.asarray(host)
    assert ib.fft.error_bound(x, [-1]) == pytest.approx(2 * 2.0**-23 * (1 + 1.25 * 6) * abs(host[1]).sum())
    norm = np.linalg.norm(true("fft", host[1], 67))
    assert ib.fft.error_bound(x, [-1], s=[67]) == pytest.approx(2 * 2.0**-23 * (1 + 6 * np.log2(268)) * norm)
    assert ib.fft.error_bound(x, 1) == ib.fft.error_bound(x[1]) < ib.fft.error_bound(x[1], s=[256])
    assert ib.fft.error_bound(ib.ones(8, "int8")) == ib.fft.error_bound(ib.ones(8)) < 1e-13
    assert ib.fft.error_bound(ib.zeros(8)) == ib.fft.error_bound(ib.zeros((0, 8)), [1]) == 0
    for value in (np.nan, np.inf, 1e38):
        assert ib.fft.error_bound(ib.full(8, value, "float32")) == np.inf


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(device, name):
    for n, d in itertools.product([1, 2, 7, 100], [1, 0.1, -3.7]):
        want = getattr(np.fft, name)(n, d)
        assert_same(getattr(ib.fft, name)(n, d), want)
        assert_same(getattr(ib.fft, name)(n, d=d, dtype=ib.float32), want.astype("float32"))
    assert getattr(ib.fft, name)(4).device == device
    assert getattr(ib.fft, name)(4, device="cpu").device == "cpu"


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(device, name):
    host = ordinary("float32", (3, 4, 5, 1))
    for axes in (None, 0, -2, (2, 0), [1, 2, 2]):
        assert_same(getattr(np.fft, name)(ib.asarray(host), axes), getattr(np.fft, name)(host, axes))


def test_next_fast_len():
    for real, primes in ((False, (2, 3, 5, 7, 11)), (True, (2, 3, 5))):
        smooth = [n for n in range(1, 1100) if int(np.prod(primes)) ** 11 % n == 0]
        for target in range(1, 1000):
            assert ib.fft.next_fast_len(target, real) == next(n for n in smooth if n >= target)


@pytest.mark.simulator
def test_the_plan_cache_is_bounded_in_bytes():
    source = """
        from gpusim import control
        for n in (1009, 1013, 1019, 1021, 1031, 4099):
            ib.fft.fft(ib.ones(n, complex))
            print(control.counters().live_plans, end=" ")
    """
    # The cache has 512 KiB. The first five count for about 144 KiB each, and the last for 576.
    assert script(source, GPUSIM_MEMORY="16M") == "1 2 3 3 3 3 "


@pytest.mark.simulator
@pytest.mark.parametrize(
    ("function", "nth", "error"),
    [
        ("cufftMakePlanMany64", 1, 2),
        ("cufftMakePlanMany64", 1, 5),  # CUFFT_INTERNAL_ERROR
        ("cuMemAllocFromPoolAsync", 1, 2),  # the result
        ("cuMemAllocFromPoolAsync", 2, 2),  # the work area, while the plan is in use
    ],
)
def test_plans_give_way_to_a_transform_that_is_short_of_memory(function, nth, error):
    host = ordinary("complex128", 700 + 7 * error)
    x = ib.asarray(host)
    ib.fft.fft(x, 10)
    with control.failing(function, nth=nth, error=error):
        check("fft", host, x=x)
    with control.counting() as used:
        ib.fft.fft(x, 10)
    assert used.plans_made == 1


@pytest.mark.simulator
def test_plans_give_way_to_any_allocation():
    source = """
        from gpusim import control
        free = ib.memory_info().free
        ib.fft.fft(ib.ones(4096, complex))
        print(control.counters().live_plans, end=" ")
        whole_card = ib._core.allocate((free,), "uint8", "cuda:0")
        print(control.counters().live_plans)
    """
    assert script(source, GPUSIM_MEMORY="16M") == "1 0\n"


@pytest.mark.simulator
def test_plans_give_way_while_other_threads_use_theirs():
    def work(seed):
        ib.free_cached_memory("cuda:0")
        host = ordinary("complex128", 60 + seed % 3, seed)
        check("fft", host, x=ib.asarray(host, device="cuda:0"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(60)))


def test_an_empty_batch(device):
    assert ib.fft.rfft(ib.zeros((0, 8))).shape == (0, 5)


def test_threads_transform_at_once(device):
    with ThreadPoolExecutor(4) as pool:
        hosts = [ordinary("complex128", 600 + seed % 20, seed) for seed in range(40)]
        list(pool.map(lambda host: check("fft", host, x=ib.asarray(host, device=device)), hosts))


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda x: ib.fft.fft(x, 0), ValueError, "data points"),
        (lambda x: ib.fft.fft(x[:0]), ValueError, "data points"),
        (lambda x: ib.fft.fft2(x), np.exceptions.AxisError, "out of bounds"),
        (lambda x: ib.fft.fft(x, norm="unit"), ValueError, "norm"),
        (lambda x: ib.fft.rfft(x * 1j), TypeError, "real input"),
        (lambda x: ib.fft.fftn(x, (2, 2), (0,)), ValueError, "2 lengths"),
        (lambda x: ib.fft.fftn(x, (None, 5), (0, 0)), ValueError, "named twice"),
        (lambda x: ib.fft.ihfft(x * 1j), TypeError, "real input"),
        (lambda x: ib.fft.hfft(x[:1]), ValueError, "data points"),
        (lambda x: ib.fft.fft(x, -1), ValueError, "data points"),
        (lambda x: ib.fft.fft(x, 4.0), TypeError, "must be integers"),
        (lambda x: ib.fft.fftn(x, 4), TypeError, "`s` must be a sequence of integers"),
        (lambda x: ib.fft.rfftn(x, axes=()), ValueError, "at least one axis"),
        (lambda x: ib.fft.fft(x, out=x), TypeError, "cannot cast"),
        (lambda x: ib.fft.rfft(x, out=x * 1j), ValueError, "shape"),
        (lambda x: ib.fft.fftshift(x, 1), np.exceptions.AxisError, "out of bounds"),
        (lambda x: ib.fft.fftfreq(2.5), ValueError, "must be an integer"),
        (lambda x: ib.fft.fftfreq(4, 0), ZeroDivisionError, "spacing"),
        (lambda x: ib.fft.rfftfreq(4, dtype=int), TypeError, "real floating"),
        (lambda x: ib.fft.next_fast_len(-1), ValueError, "at least 0"),
    ],
)
def test_bad_input_names_its_cause(device, attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt(ib.ones(4))
