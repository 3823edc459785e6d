"""Transforms against NumPy's in long double."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, layouts, ordinary

KINDS = ["fft", "ifft", "rfft", "irfft"]


def check(name, host, *arguments, x=None, **options):
    x = ib.asarray(host) if x is None else x
    result = getattr(ib.fft, name)(x, *arguments, **options)
    assert result.device == x.device
    assert_same(x, host, "the input is never overwritten")
    got = result.get()
    want = getattr(np.fft, name)(host.astype(np.result_type(host, np.longdouble)), *arguments, **options)
    precision = np.result_type(host, "f4") if host.dtype.kind in "fc" else np.float64
    assert np.finfo(got.dtype).dtype == np.finfo(precision).dtype
    assert (got.dtype.kind, got.shape) == (want.dtype.kind, want.shape)
    bound = 2 * np.finfo(got.dtype).eps * np.log2(max(got.size, host.size, 2))
    assert np.linalg.norm(got - want) <= bound * np.linalg.norm(want), (name, arguments, options)


def dtypes_for(kind):
    return ["float32", "float64"] if kind == "rfft" else ["complex64", "complex128"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_dtype(sample, kind):
    for dtype in sample(DTYPES[:-2] if kind == "rfft" else DTYPES, 5):
        check(kind, ordinary(dtype, 30))


@pytest.mark.parametrize("kind", KINDS)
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


@pytest.mark.parametrize("kind", KINDS)
def test_any_layout(device, kind):
    host = ordinary(dtypes_for(kind)[0], (11, 13))
    for x in layouts(host):
        check(f"{kind}2", host, x=x)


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
    ],
)
def test_bad_input_names_its_cause(device, attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt(ib.ones(4))
