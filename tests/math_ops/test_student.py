"""Student's t distribution against mpmath."""

import itertools
import math

import isobit as ib
import numpy as np
import pytest
from mpmath import mp

pytestmark = pytest.mark.slow_on_gpu

FREEDOMS = [0.01, 1, 2.5, 30, 1e6, 1e8, 1e17, math.inf]


def true_stdtr(df, t):
    with mp.workdps(100):
        df, t = mp.mpf(df), mp.mpf(t)
        if df > 1000 and abs(t) > 50:
            return float(t > 0)
        if df == math.inf:
            return float(mp.ncdf(t))
        if df > 1000:
            return float((1 + mp.sign(t) * mp.betainc(0.5, df / 2, 0, t * t / (df + t * t), True)) / 2)
        tail = mp.betainc(df / 2, 0.5, 0, df / (df + t * t), True) / 2
        return float(tail if t < 0 else 1 - tail)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 6e-8), (np.float64, 1e-12)])
def test_stdtr(device, dtype, rtol):
    values = [-10, -2, -0.1, -1e-9, 0, 1e-4, 3, 1e30] + [-1e30, -1e200] * (dtype is np.float64)
    df, t = np.array(list(itertools.product(FREEDOMS, values)), dtype).T
    result = ib.special.stdtr(ib.asarray(df), ib.asarray(t))
    assert result.dtype == dtype
    np.testing.assert_allclose(result.get(), list(map(true_stdtr, df.tolist(), t.tolist())), rtol=rtol)


def test_stdtrit(device):
    df, p = np.array(list(itertools.product(FREEDOMS[1:], [1e-20, 0.025, 0.4, 0.7, 0.975]))).T
    t = ib.special.stdtrit(ib.asarray(df), ib.asarray(p)).tolist()
    np.testing.assert_allclose(list(map(true_stdtr, df, t)), p, rtol=1e-12)
    cauchy = ib.special.stdtrit(1, ib.asarray([1e-300, 0.5 + 2**-50, 1 - 2**-50])).get()
    np.testing.assert_allclose(cauchy, [-1e300 / math.pi, math.pi * 2**-50, 2**50 / math.pi], rtol=1e-12)


def test_the_ends_of_the_domain(device):
    inf, nan = math.inf, math.nan
    df = ib.asarray([5, 1, 5, 5, 0, -1, nan])
    np.testing.assert_array_equal(
        ib.special.stdtr(df, ib.asarray([-inf, inf, 0, nan, inf, 1, 1])).get(), [0, 1, 0.5] + [nan] * 4
    )
    np.testing.assert_array_equal(
        ib.special.stdtrit(df, ib.asarray([0, 1, 0.5, 2, 0.1, 0.1, 0.1])).get(), [-inf, inf, 0] + [nan] * 4
    )
    assert ib.special.stdtrit(0.01, 1e-10).item() == -inf
