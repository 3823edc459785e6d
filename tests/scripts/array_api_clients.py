"""With SCIPY_ARRAY_API=1, SciPy and scikit-learn give NumPy's results and leave them on the device."""

import isobit as ib
import numpy as np
import sklearn
from scipy import integrate, special, stats
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import MinMaxScaler, StandardScaler


def results(x, y):
    yield stats.zscore(x)
    yield stats.ttest_1samp(x, 0.5).statistic
    yield stats.ttest_1samp(x, 0.5).pvalue
    yield stats.ttest_1samp(x, 0.5).confidence_interval().low
    yield special.stdtr(y * 0 + 1e17, y)
    yield special.softmax(x, axis=1)
    yield integrate.trapezoid(y)
    yield PCA(2, svd_solver="full").fit_transform(x)
    yield Ridge(solver="svd").fit(x, y).predict(x)
    yield StandardScaler().fit_transform(x)
    yield MinMaxScaler().fit_transform(x)


data = np.random.default_rng(0).normal(size=(12, 4))
x, y = data[:, :3], data[:, 3]
with sklearn.config_context(array_api_dispatch=True):
    for result, expected in zip(results(ib.asarray(x), ib.asarray(y)), results(x, y), strict=True):
        assert (type(result), result.device) == (ib.Array, ib.default_device())
        np.testing.assert_allclose(result.get(), expected, rtol=1e-11, atol=1e-13)
