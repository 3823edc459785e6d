"""Libraries that are built on NumPy give its results on isobit arrays."""

import astropy.units as u
import ccdproc
import dask.array as da
import isobit as ib
import numpy as np
import pandas as pd
import pint
import pytest
import xarray as xr
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from support import python

pytestmark = [pytest.mark.no_asan, pytest.mark.slow_on_gpu]

DATA = np.random.default_rng(0).normal(size=(12, 4))


def assert_on_device(result, expected, device):
    assert (type(result), result.device) == (ib.Array, device)
    np.testing.assert_allclose(result.get(), expected, rtol=1e-12, atol=1e-14)


@pytest.mark.slow
def test_scipy_and_scikit_learn_with_array_api_dispatch(device):
    """In a child process, since SciPy reads its switch on import."""
    python("-W", "error", "tests/scripts/array_api_clients.py", SCIPY_ARRAY_API=1, ISOBIT_DEVICE=device)


def test_scikit_learn_without_dispatch_works_on_a_host_copy(device):
    x, y = DATA[:, :3], DATA[:, 3]
    on_device = ib.asarray(x)
    # PLSRegression centres its input in place, after it has asked whether it needs a copy.
    for model in (Ridge(), PLSRegression(), ExtraTreesRegressor(2, random_state=0)):
        result = clone(model).fit(on_device, ib.asarray(y)).predict(on_device)
        assert type(result) is np.ndarray
        np.testing.assert_allclose(result, model.fit(x, y).predict(x), rtol=1e-12)
    assert on_device.tolist() == x.tolist()


def test_overlap_with_a_numpy_array(device):
    host = np.zeros(4)
    x = ib.asarray(host)
    assert not np.shares_memory(host, x)
    assert not np.may_share_memory(x, host)
    shared = ib.asarray(host, device="cpu", copy=False)
    assert np.shares_memory(host[::2], shared)
    assert not np.shares_memory(host[::2], shared[1::2])
    assert np.may_share_memory(host[::2], shared[1::2])


def test_xarray(device):
    def results(data):
        a = xr.DataArray(data, dims=["t", "x"], coords={"x": np.arange(4.0), "kind": ("t", list("abc") * 4)})
        groups = a.groupby("kind")
        yield from (a.where(a > 0), a.rolling(t=3).mean(), groups.mean(), groups.first())
        with ib.allow_host_operands():  # a coordinate is a NumPy array
            mixed = a.where(a.x > 1), a.weighted(a.x).mean("x")
        yield from mixed

    data = np.where(DATA < -0.6, np.nan, DATA)
    for result, expected in zip(results(ib.asarray(data)), results(data), strict=True):
        assert_on_device(result.data, expected.data, device)


def test_pandas_does_not_take_an_array_for_a_scalar(device):
    x = ib.asarray([1, np.nan])
    assert pd.isna(x).tolist() == [False, True]
    assert pd.isna(x.sum())


def test_pint(device):
    units, x = pint.UnitRegistry(), ib.asarray(DATA)
    length = x * units.m
    results = [length + x * units.km, x / length, np.multiply(x, length), np.mean(length.to("cm"), axis=0)]
    expected = [(1001 * DATA, "m"), (np.ones((12, 4)), "1/m"), (DATA**2, "m"), (100 * DATA.mean(0), "cm")]
    for result, (values, unit) in zip(results, expected, strict=True):
        assert result.units == units.Unit(unit)
        assert_on_device(result.magnitude, values, device)
    for drop_the_unit in (ib.asarray, x.__imul__, lambda q: ib.add(x, q)):
        with ib.allow_host_operands(), pytest.raises(TypeError, match="unit"):
            drop_the_unit(length)


def test_ccdproc(device):
    def reduced(convert):
        raw, bias, flat = (ccdproc.CCDData(convert(a), unit=u.adu) for a in (DATA + 9, DATA / 9, DATA + 5))
        return ccdproc.flat_correct(ccdproc.subtract_bias(raw, bias), flat, norm_value=5).data

    np.testing.assert_allclose(np.asarray(reduced(ib.asarray)), reduced(np.array), rtol=1e-12)


def test_dask_array(device):
    def results(data):
        d = da.from_array(data, 6)
        with ib.allow_host_operands():
            lazy = (d - DATA[0]).std(axis=0), da.percentile(d[:, 0], [25, 50]), da.argtopk(d[:, 0], 2)
            return [each.compute(scheduler="synchronous") for each in lazy]

    for result, expected in zip(results(ib.asarray(DATA)), results(DATA), strict=True):
        assert_on_device(result, expected, device)
