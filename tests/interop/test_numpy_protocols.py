"""NumPy's functions, and libraries that are built on them, given isobit arrays."""

from types import SimpleNamespace

import isobit as ib
import numpy as np
import numpy.fft  # its functions are listed as overridable only once it is loaded
import pytest
from numpy.testing import overrides
from support import assert_same

HOST = np.arange(12.0).reshape(3, 4)


def counterparts():
    """Each NumPy function or ufunc that dispatches, with the module in which isobit has its name."""
    dispatching = overrides.get_overridable_numpy_array_functions() | overrides.get_overridable_numpy_ufuncs()
    for theirs, ours in ((np, ib), (np.fft, ib.fft), (np.lib.stride_tricks, ib.lib.stride_tricks)):
        for name, function in vars(theirs).items():
            shared = callable(function) and function in dispatching and hasattr(ours, name)
            if (
                shared
                and name == function.__name__
                and getattr(function, "__module__", "numpy") == theirs.__name__
            ):
                yield function, ours


def test_every_function_that_isobit_has_is_the_one_that_runs(monkeypatch):
    x, pairs = ib.ones(2), list(counterparts())
    expected = {np.sum, np.add, np.fft.fft, np.result_type, np.lib.stride_tricks.sliding_window_view}
    assert expected <= {function for function, _ in pairs}
    for function, module in pairs:
        with monkeypatch.context() as patch:
            patch.setattr(module, function.__name__, lambda *args: args)
            if isinstance(function, np.ufunc):
                result = function(*[x] * function.nin)
            else:
                result = x.__array_function__(function, (ib.Array,), (x,), {})
        assert result[0] is x, function


def test_results_stay_on_the_device(device):
    x = ib.asarray(HOST)
    with ib.strict_transfers(), ib.default_device("cpu"):
        results = [np.amax(x), np.abs(x), np.mean(a=x), np.linalg.matrix_transpose(x), np.fft.rfft2(x)]
        results += [np.zeros(3, like=x), np.asarray([1, 2], like=x), np.arange(3, like=x)]
        assert np.add(x, 1, out=x) is x
    assert {result.device for result in results} == {device}
    assert_same(x, HOST + 1)


@pytest.mark.parametrize("method", ["reduce", "accumulate", "outer", "at", "reduceat"])
def test_a_ufuncs_method_goes_to_ours_or_says_why_not(monkeypatch, method):
    x = ib.ones(2)
    arguments = {"outer": (x, x), "at": (x, [0], 1), "reduceat": (x, [0])}.get(method, (x,))
    monkeypatch.setattr(ib, "add", SimpleNamespace(**{method: lambda *args: args}))
    assert getattr(np.add, method)(*arguments) == arguments
    monkeypatch.setattr(ib, "add", SimpleNamespace())
    with pytest.raises(TypeError, match=rf"no add\.{method}.*x\.get\(\)"):
        getattr(np.add, method)(*arguments)


def test_a_namesake_with_another_meaning_is_not_ours(monkeypatch):
    special, x = pytest.importorskip("scipy.special"), ib.ones((2, 2))
    monkeypatch.setattr(ib, "expm1", lambda *args: None)
    for function in (np.emath.sqrt, special.expm1):
        with pytest.raises(TypeError, match="isobit has no"):
            function(x)


def test_numpys_assertions(device):
    x = ib.asarray(HOST)
    for check in (np.testing.assert_allclose, np.testing.assert_array_equal):
        for first, second in ((x, HOST), (HOST, x), (x, x), (x.sum(), 66)):
            check(first, second)
            with pytest.raises(AssertionError, match="Mismatched elements"):
                check(first, second + 1)


def test_matplotlib(device):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    axes, x = figure.subplots(), ib.asarray(HOST)
    assert_same(axes.imshow(x, vmax=x.max()).get_array().data, HOST)
    assert_same(axes.plot(x[0], x[1])[0].get_xydata(), HOST[:2].T)
    assert_same(axes.plot(x[2])[0].get_ydata(), HOST[2])
    assert axes.hist(x.ravel(), bins=2)[0].tolist() == [6, 6]
    figure.draw_without_rendering()
