"""isobit's own FFT: against NumPy's in long double, and the same bits however it is run."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import mpmath
import numpy as np
import pytest
from isobit._runtime import tables
from isobit.fft._error_bound import relative_bound
from isobit.fft._reproducible import passes, stages
from scipy import ndimage
from support import DTYPES, assert_same, layouts, ordinary, with_plain_nans

KINDS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
FROM_REAL = ("rfft", "ihfft")
PRECISIONS = ["float32", "float64"]


def own(name, x, *arguments, **options):
    return getattr(ib.fft, name)(x, *arguments, reproducible=True, **options)


def true(name, host, *arguments, **options):
    return getattr(np.fft, name)(host.astype(np.result_type(host, np.longdouble)), *arguments, **options)


def input_of(name, precision, shape):
    return ordinary(precision if name.startswith(FROM_REAL) else np.result_type(precision, 1j), shape)


def check(name, host, *arguments, **options):
    """The result is near the true one, and has the CPU's bits."""
    x, note = ib.asarray(host), (name, host.shape, arguments, options)
    got, want = own(name, x, *arguments, **options).get(), true(name, host, *arguments, **options)
    assert_same(x, host, "the input is never overwritten")
    assert got.shape == want.shape, note
    assert got.dtype.kind == want.dtype.kind, note
    bound = np.finfo(got.dtype).eps * np.log2(max(got.size, host.size, 4))
    assert np.linalg.norm(got - want) <= bound * np.linalg.norm(want), note
    if x.device != "cpu":
        assert_same(own(name, x.to_device("cpu"), *arguments, **options), got, note)
    return got


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_every_small_length(device, precision):
    lengths = range(1, 131) if device == "cpu" else [1, 2, 4, 15, 17, 34, 56, 143]
    for name, n in itertools.product(KINDS, lengths):
        check(name, input_of(name, precision, (3, n)), n)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((30030,), 0),  # every prime radix
        ((8191,), 0),
        ((2 * 4099,), 0),
        ((3**8,), 0),
        ((9, 4096), 1),  # the longest lines of one pass
        ((9, 2560), 1),
        ((1100, 19), 0),  # columns, whose tiles are not whole
        ((2, 677, 3), 1),
        ((3, 4608, 2), 1),
        ((700, 2), 1),
    ],
)
def test_awkward_shapes(device, shape, axis, precision):
    for name in ("ifft", "rfft", "irfft"):
        check(name, input_of(name, precision, shape), shape[axis], axis)


@pytest.mark.slow
@pytest.mark.parametrize("n", [2**19, 13**5, 131_071])
def test_lengths_of_three_passes(device, n):
    check("fft", ordinary("complex64", n))


def test_the_number_of_passes_changes_no_bit(monkeypatch):
    x = ib.asarray(ordinary("complex64", (2, 8 * 9 * 5 * 7, 3)), device="cpu")
    want = own("fft", x, axis=1).get()
    monkeypatch.setattr(passes, "_CPU_LONGEST_SPAN", 24)
    monkeypatch.setattr(passes, "passes_of", passes.passes_of.__wrapped__)
    assert len(passes.passes_of(stages.radices_of(x.shape[1]), 2, 3, 8, True)) > 2
    assert_same(own("fft", x, axis=1), want)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("kind", KINDS[:4])
def test_axes_lengths_and_norms(device, kind):
    host = input_of(kind, "float32", (5, 6, 17))
    for norm in ("backward", "ortho", "forward"):
        check(f"{kind}2", host, norm=norm)
        check(f"{kind}n", host, (7, 4), (2, 0), norm)
        check(f"{kind}n", host, (1, 9, 1), (0, 2, 1), norm)
        check(kind, host, 8, 1, norm)
    check(f"{kind}n", host, (4, 6, 6), (1, 0, 1))
    check(f"{kind}n", host.real)


@pytest.mark.slow_on_gpu
def test_every_dtype_gives_the_usual_one(sample):
    for dtype, name in itertools.product(sample(DTYPES[:-2], 3), ("fft", "rfft", "hfft")):
        host = ordinary(dtype, 30)
        assert check(name, host).dtype == getattr(ib.fft, name)(ib.asarray(host)).dtype


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", KINDS)
def test_layout_and_batch_change_no_bit(device, name):
    for n in (15, 34, 640):
        host = input_of(name, "float32", (11, n))
        want = own(name, ib.asarray(host), n).get()
        for x in layouts(host):
            assert_same(own(name, x, n), want)
        assert_same(own(name, ib.asarray(host.T.copy()), n, 0).T, want)
        assert_same(own(name, ib.asarray(host[4]), n), want[4])
        misaligned = ib.asarray(np.append(np.float32(0), host.view("float32")))[1:].view(host.dtype)
        assert_same(own(name, misaligned.reshape(host.shape), n), want)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("precision", PRECISIONS)
def test_each_element_is_within_half_the_error_bound(device, precision):
    for n in [*range(1, 41), 64, 127, 143, 1009, 2048] if device == "cpu" else [6, 127]:
        place = np.arange(n)
        lost = np.where(place, 0.49 * np.finfo(precision).eps, 1)
        tiny = ordinary("float64", n) * float(np.finfo(precision).tiny) / 20
        rows = [np.full(n, 0.1), (place == 1) / 3, (place == n - 1) / 3, lost, np.cos(6 * np.pi / n * place)]
        for row, name in itertools.product([*rows, ordinary("float64", n), tiny], ("fft", "rfft", "irfft")):
            host = row.astype(precision)
            x, norm = ib.asarray(host), "forward" if name == "irfft" else "backward"
            want = true(name, host, n, norm=norm)
            error = own(name, x, n, norm=norm).get() - want
            assert abs(error).max() <= ib.fft.error_bound(x) / (1 if name == "irfft" else 2), (name, n)
            if row is not tiny:
                assert np.linalg.norm(error) <= relative_bound([n], host.dtype) * np.linalg.norm(want)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("n", [8, 15, 34, 37])
def test_what_is_not_finite_gives_no_wrong_number(device, name, n):
    host = input_of(name, "float32", (6, n))
    host[0, 1], host[1, 2], host[2, 1], host[3], host[4, 1:3] = -np.nan, np.inf, -np.inf, 3e38, 3e38
    result = own(name, ib.asarray(host), n).get()
    assert_same(result, with_plain_nans(result))
    assert_same(own(name, ib.asarray(host, device="cpu"), n), result)
    assert not np.isfinite(result[:3]).all(axis=1).any()
    # A part that is finite must be right, and so cannot depend on what is not.
    for stand_in in (0, 1e6):
        tame = np.where(np.isfinite(host), host, stand_in)
        want = true(name, tame, n)
        for part in (np.real, np.imag):
            is_near = abs(part(result) - part(want)) <= 1e-6 * abs(tame.astype(complex)).sum(1, keepdims=True)
            assert (is_near | ~np.isfinite(part(result))).all()
    assert np.isfinite(result[5]).all()


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("n", [8, 9, 34, 37, 256])
def test_parts_that_a_real_signal_lacks(device, n):
    spectrum = own("rfft", ib.asarray(ordinary("float64", n)))
    ends = [0] if n % 2 else [0, -1]
    assert not spectrum.get().imag[ends].any()
    want = own("irfft", spectrum, n).get()
    spectrum.imag[ends] = np.nan
    assert_same(own("irfft", spectrum, n), want)


@pytest.mark.slow_on_gpu
def test_precise_out_and_an_empty_batch(device):
    host = ordinary("complex64", (9, 20))
    x, want = ib.asarray(host), own("fft2", ib.asarray(host.astype("complex128"))).astype("complex64").get()
    assert own("fft2", x, out=x, precise=True) is x
    assert_same(x, want)
    for name in KINDS:
        empty = input_of(name, "float32", (0, 6))
        assert_same(own(name, ib.asarray(empty)), getattr(np.fft, name)(empty))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("n", [12, 1000, 2**21 + 3])
def test_roots_of_unity_are_within_three_quarters_of_an_ulp(device, n):
    if device != "cpu" and n > 1000:
        n = 5003
    double = np.dtype(np.complex128)
    half_roots, chirp = stages.half_roots(device, double, n).get(), stages.chirp(device, double, n).get()
    with mpmath.workprec(120):
        for k in {*range(7), *range(0, n // 2 + 1, n // 300 + 1), n // 2}:
            for got, turns in ((half_roots[k], k), (chirp[n - 1 - k], (n - 1 - k) ** 2)):
                want = mpmath.expjpi(-mpmath.mpf(turns) / n)
                for part, exact in ((got.real, want.real), (got.imag, want.imag)):
                    assert abs(part - exact) <= 0.75 * np.spacing(abs(float(exact))), (k, turns)
    ib.free_cached_memory()


def test_the_tables_are_bounded_and_can_be_freed(monkeypatch):
    x, room = ib.ones(5000, "complex128", device="cpu"), 300_000
    ib.free_cached_memory("cpu")
    before = ib.memory_info("cpu").used
    monkeypatch.setattr(tables, "_room", lambda device: room)
    for n in (4096, 4000, 3000, 1009, 3600, 3200, 2**15, 2500):
        own("fft", x, n)
        assert 0 < ib.memory_info("cpu").used - before <= room
    ib.free_cached_memory("cpu")
    assert ib.memory_info("cpu").used == before


@pytest.mark.slow_on_gpu
def test_threads_share_the_tables(device):
    hosts = [ordinary("complex64", n) for n in range(90, 98)] * 3
    arrays = [ib.asarray(host) for host in hosts]
    ib.free_cached_memory()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: own("fft", x), arrays))
    for host, result in zip(hosts, results, strict=True):
        assert_same(result, check("fft", host))


@pytest.mark.slow_on_gpu
def test_no_data_crosses_the_bus(device):
    x = ib.asarray(ordinary("float32", (19, 46)))
    ib.free_cached_memory()
    with ib.strict_transfers():
        back = own("irfft2", own("rfft2", x))
    np.testing.assert_allclose(back.get(), x.get(), atol=1e-4)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("boundary", ["fill", "wrap"])
def test_convolve_fft_has_the_same_bits_everywhere(device, boundary):
    image, kernel = ordinary("float64", (37, 46)), abs(ordinary("float64", (5, 7), 1))
    image[3, 4], image[20, 30] = np.nan, 1e25

    def convolved(device, **options):
        arrays = (ib.asarray(host, device=device) for host in (image, kernel))
        return ib.image.convolve_fft(*arrays, boundary, **options).get()

    got, by_vendor = convolved(device), convolved(device, reproducible=False)
    assert_same(convolved("cpu"), got)
    assert not np.array_equal(got, by_vendor)
    np.testing.assert_allclose(got, by_vendor, rtol=1e-8, atol=1e-8)


@pytest.mark.slow_on_gpu
def test_register_gives_the_same_offset_everywhere(device, monkeypatch):
    sky = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 60)), 1)
    frames = sky[:48, :48], ndimage.shift(sky, (-3.3, -5.6))[:48, :48]

    def offset(device, **options):
        return ib.image.register(*(ib.asarray(x, device=device) for x in frames), 100, **options)

    by_vendor = offset("cpu", reproducible=False)
    for vendor in ("_on_cpu", "_on_gpu"):
        monkeypatch.delattr(ib.fft._fourier, vendor)
    assert offset(device) == offset("cpu") == pytest.approx(by_vendor, abs=1e-3)
    assert by_vendor == pytest.approx((3.3, 5.6), abs=0.1)
    with pytest.raises(NameError, match="_on_cpu"):
        offset("cpu", reproducible=False)
