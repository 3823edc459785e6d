"""The calls that C answers by itself give NumPy's results and errors, and stay out of Python."""

import itertools
import sys

import isobit as ib
import numpy as np
import pytest
from support.against_numpy import assert_matches_numpy

# How many Python functions a call may enter. That is most of its time, and unlike time it can be counted.
PYTHON_CALLS = {
    "x[3]; x[1:]; x[i]; x.T; x + x; float(x[0]); x[0] = 1; x[mask] = 1; x[i] = 2; x[i] = y; x[mask]": 0,
    "ib.zeros(5); ib.asarray(x); ib.asarray(host); x.reshape(1, -1)": 1,
    "x.copy(); x.ravel(); x.squeeze(); x.astype('f4'); x.argmax(); x.cumsum(); ib.arange(5); ib.dot(x, y)": 2,
    "x.sum(); x.mean(); x.max(); x.std(); ib.concatenate([x, y]); ib.stack([x, y]); x.take(i)": 6,
}


@pytest.mark.parametrize(("calls", "most"), PYTHON_CALLS.items())
def test_small_calls_stay_out_of_python(calls, most):
    with ib.default_device("cpu"):
        x = ib.arange(5.0)
        scope = {"ib": ib, "x": x, "y": x + 1, "i": ib.arange(5)[::-1], "mask": x > 2, "host": np.ones(5)}
        for call in calls.split("; "):
            code, events = compile(call, call, "exec"), []
            exec(code, scope)
            sys.setprofile(lambda frame, event, _, events=events: events.append(event))
            try:
                exec(code, scope)
            finally:
                sys.setprofile(None)
            assert events.count("call") - 1 <= most, call


def test_three_dtypes_are_joined_as_in_numpy():
    for codes in itertools.combinations("?bBhHiIlLefdFD", 3):
        parts = [ib.zeros(1, code, device="cpu") for code in codes]
        assert ib.concatenate(parts).dtype == np.result_type(*codes), codes


@pytest.mark.slow_on_gpu(keep=4)
@pytest.mark.parametrize(
    "work",
    [
        "np.concatenate([m.T, w], axis=None, out=np.zeros(46)[::-2])",
        "np.stack([m, m + 1], axis=-1)",
        "np.stack([s, s])",
        "np.concatenate([e, m, e])",
        "v[1:] = v[:-1]; v",
        "m[1:3] = 2.5; m",
        "m[np.array([[3, -4], [0, 3]])]",
        "t.T[np.array([3, 0, 3], 'u1')]",
        "v[np.array([1, 1, -6])] = w; v",
        "v[np.array([2, 1, 0])] = v[:3]; v",
        "m[np.array([3, 0, 3])] = w[:, None]; m",
        "m[np.array([3, 0])] = v[:5]; m",
        "m.T[np.array([4, 4, 1])] = t[0]; m",
        "u[np.array([1])] = 7; u",
        "m[b] = s; m",
        "b[b] = False; b",
        "np.take(t, -1, axis=1)",
        "np.take(m, np.array([[19, -20]]))",
    ],
)
def test_copies_and_selections_match_numpy(device, work):
    assert_matches_numpy(work)


@pytest.mark.parametrize(
    ("work", "error", "message"),
    [
        ("v[np.array([0, 7])]", IndexError, "index 7 is out of bounds for axis 0 with size 7"),
        ("v[np.array([0, -8])] = 1; v", IndexError, "index -8 is out of bounds for axis 0 with size 7"),
        ("v[np.array([0, 1])] = w; v", ValueError, r"shape \(3,\) does not fit a selection of shape \(2,\)"),
        ("u[np.array([0])] = 256; u", OverflowError, "256 out of bounds for uint8"),
        ("u[b] = -1; u", OverflowError, "-1 out of bounds for uint8"),
        ("np.stack([v, v, w])", ValueError, r"same shape, but got \[\(7,\), \(3,\)\]"),
        ("np.concatenate([m, m, t[0]])", ValueError, r"array 0 has \(4, 5\) and array 2 has \(3, 4\)"),
        ("np.zeros(3, order='K')", ValueError, "order must be one of 'C', 'F', not 'K'"),
    ],
)
def test_faults_are_named(device, work, error, message):
    assert_matches_numpy(work, raises=error, match=message)


def test_parts_are_read_before_the_output_is_written(device):
    x = ib.arange(6)
    assert ib.concatenate([x[4:], x[:4]], out=x).tolist() == [4, 5, 0, 1, 2, 3]
    assert ib.stack([x[3:], x[:3]], out=x.reshape(2, 3)).tolist() == [[1, 2, 3], [4, 5, 0]]


def test_a_value_that_does_not_fit_leaves_the_rows_whole(device):
    x = ib.zeros(3, "u1")
    with pytest.raises(ib.IntegerOverflowError):
        x[ib.asarray([0, 1])] = ib.asarray([1, 256])
    assert x.tolist() == [0, 0, 0]


@pytest.mark.parametrize("dtype", [None, "i1", "u1", "u8", "f2", "f4", "f8"])
def test_ranges_of_integers_match_numpy_at_their_limits(dtype):
    edge = {"i1": 127, "u1": 255, "f2": 2**10, "f4": 2**23, "f8": 2**52}.get(dtype, 2**61)
    low = 0 if dtype in ("u1", "u8") else -edge
    with ib.default_device("cpu"):
        for bounds in [(edge - 9, edge, 2), (edge, edge - 9, -1), (low, edge, edge), (edge, low, -edge)]:
            assert_matches_numpy(lambda xp, bounds=bounds: xp.arange(*bounds, dtype=dtype))


def test_a_join_longer_than_any_array_is_refused():
    part = ib.broadcast_to(ib.zeros((), bool, device="cpu"), 2**62)
    with pytest.raises(ValueError, match="too big"):
        ib.concatenate([part] * 4)


@pytest.mark.parametrize("order", "CF")
def test_a_new_0d_array_is_updated_in_place(order):
    x = same = ib.zeros((), order=order, device="cpu")
    x += 1
    assert same.item() == 1
