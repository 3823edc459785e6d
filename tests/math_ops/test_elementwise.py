"""The elementwise functions that are not rows of the op table."""

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, FLOATS, INTEGERS, assert_same, awkward, operands, ordinary, with_plain_nans


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("name", ["divmod", "modf", "frexp"])
@ib.unchecked_integers()
def test_ufuncs_with_two_results(sample, name):
    for dtype in sample(DTYPES[:-2], 4):
        inputs = operands(*[dtype] * getattr(ib, name).nin)
        with np.errstate(all="ignore"):
            results = getattr(ib, name)(*map(ib.asarray, inputs)), getattr(np, name)(*inputs)
        for got, want in zip(*results, strict=True):
            assert_same(got, with_plain_nans(want), dtype)


def test_two_results_by_operator_by_numpy_and_into_outputs(device):
    x, out = ib.asarray([7.5, -7.5]), ib.zeros(2)
    for pair in (divmod(x, 2), np.divmod(x, 2), ib.divmod(x, 2, out=(None, out)), ib.divmod(x, 2, x, out)):
        assert [part.tolist() for part in pair] == [[3, -4], [1.5, 0.5]]
    assert pair[0] is x
    assert [part.tolist() for part in divmod(7, ib.asarray([2]))] == [[3], [1]]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32"])
def test_clip(device, dtype):
    host = np.append(ordinary(dtype, 50), np.array([np.nan] * ("float" in dtype), dtype))
    x, bound = ib.asarray(host), ordinary(dtype, len(host), 1) + 1
    for bounds in ((2, 7), (7, 2), (None, 3), (2.5, None), (-1000, 1000), (None, None)):
        assert_same(x.clip(*bounds), np.clip(host, *bounds), bounds)
    assert_same(ib.clip(x, max=ib.asarray(bound)), np.minimum(host, bound))
    assert ib.clip(x, 2, 7, out=x) is x
    assert_same(x, host.clip(2, 7))


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_round_floats(device, dtype):
    host = np.append(ordinary(dtype, 500) * 30, np.array([0.5, 1.5, 2.5, -0.125, np.inf, np.nan], dtype))
    for decimals in (0, 2, -1):
        assert_same(ib.round(ib.asarray(host), decimals), np.round(host, decimals))
    large = np.finfo(dtype).max
    assert ib.asarray([large, 1.5], dtype).round(400).tolist() == [large, 1.5]
    assert ib.asarray([large, 1.5], dtype).round(-400).tolist() == [0, 0]


@pytest.mark.slow_on_gpu
@ib.unchecked_integers()
def test_round_integers_exactly(sample):
    for dtype in sample(INTEGERS, 3):
        host, bits = awkward(dtype), np.iinfo(dtype).bits
        for decimals in (1, -1, -2, -9, -19, -20):
            want = [round(k, decimals) % 2**bits for k in host.tolist()]
            assert_same(ib.asarray(host).round(decimals), np.array(want, f"uint{bits}").view(dtype), decimals)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["int16", *FLOATS, "complex64"])
def test_nan_to_num(device, dtype):
    host = awkward(dtype)
    x = ib.asarray(host)
    assert_same(ib.nan_to_num(x), np.nan_to_num(host))
    assert ib.nan_to_num(x, False, nan=np.inf, posinf=2, neginf=-3) is x
    assert_same(x, np.nan_to_num(host, nan=np.inf, posinf=2, neginf=-3))


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64", "complex128"])
def test_parts_and_bytes(device, dtype):
    host = ordinary(dtype, 99)
    x = ib.asarray(host)
    assert_same(x.byteswap(), host.byteswap())
    assert_same(ib.isreal(x), np.isreal(host))
    assert_same(ib.iscomplex(x), np.iscomplex(host))
    for deg in (False, True):
        want = np.angle(host, deg)
        assert ib.angle(x, deg).dtype == want.dtype
        exact = np.angle(host.astype(np.clongdouble), deg)
        np.testing.assert_allclose(ib.angle(x, deg).get(), exact, (1 + deg) * np.finfo(want.dtype).eps)


def test_numpys_i0_stays_on_the_device(cpu):
    with ib.strict_transfers():
        result = np.i0(ib.arange(-3, 20))
    np.testing.assert_allclose(result.get(), np.i0(np.arange(-3, 20)), 8 * np.finfo("float64").eps)


@pytest.mark.slow_on_gpu
def test_select_polyval_fix_and_sinc(device):
    host = ordinary("float32", 99)
    x = ib.asarray(host)
    assert_same(ib.select([x < 0, x < 3], [-x, 1], 7), np.select([host < 0, host < 3], [-host, 1], 7))
    assert_same(ib.polyval([2, -1, 0.5], x), np.polyval([2, -1, 0.5], host))
    assert_same(ib.fix(x), np.trunc(host))
    np.testing.assert_allclose(ib.sinc(x).get(), np.sinc(host), 4 * np.finfo("float32").eps)
