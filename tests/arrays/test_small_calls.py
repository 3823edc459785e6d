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
    "m[i, i]; m[:, i]; m[i, 1:]; x[mask] = pair": 0,
    "ib.asarray(2.5); ib.asarray([1, 2.5]); m.transpose(1, 0); np.add(x, y); ib.ascontiguousarray(x)": 1,
    "x.prod(); ib.count_nonzero(mask); m.argmax(axis=1)": 2,
    "m @ m; m @ x; ib.add.at(x, i, y); ib.arange(0, 1, 0.25)": 6,
    "ib.zeros(5); ib.asarray(x); ib.asarray(host); x.reshape(1, -1)": 1,
    "x.copy(); x.ravel(); x.squeeze(); x.astype('f4'); x.argmax(); x.cumsum(); ib.arange(5); ib.dot(x, y)": 2,
    "x.sum(); x.mean(); x.max(); x.std(); ib.concatenate([x, y]); ib.stack([x, y]); x.take(i)": 6,
}


@pytest.mark.parametrize(("calls", "most"), PYTHON_CALLS.items())
def test_small_calls_stay_out_of_python(calls, most):
    with ib.default_device("cpu"):
        x = ib.arange(5.0)
        scope = {"ib": ib, "x": x, "y": x + 1, "i": ib.arange(5)[::-1], "mask": x > 2, "host": np.ones(5)}
        scope |= {"np": np, "m": ib.eye(5), "pair": ib.ones(2)}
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
        "m[np.array([[3], [-4]]), np.array([4, 0, -1], 'i1')]",
        "m[::-2, np.array([[4, 0]])]",
        "t[1:, np.array([2, 0]), ::-3]",
        "t[:, np.array([[2], [0]]), np.array([1, -1, 1])]",
        "t[np.array([1, 0]), np.array([2])]",
        "t[np.array([1, 0]), :, np.array([2, 3])]",
        "m[2:2, np.array([1])]",
        "m[b] = f[b]; m",
        "m.T[b.T] = m.copy().ravel()[: int(b.sum())]; m",
        "m[b] = v[:1]; m",
        "b[b] = u[b] > 99; b",
        "np.add.at(v, np.array([1, 1, -6]), w); v",
        "np.subtract.at(m, np.array([3, 0, 3]), f[0]); m",
        "np.multiply.at(m.T, np.array([4, 4]), 1.5); m",
        "np.negative.at(f, np.array([2, 2, 1])); f",
        "np.add.at(v, np.array([1, 2, 1]), v[:3].copy()); v",
        "t.transpose(2, 0, 1), t.transpose(-1, 0, 1)",
        "np.asarray(True), np.asarray(2**63), np.asarray([True, 2, 2.5]), np.array((1, 2)), np.asarray([])",
        "np.rint(m * 9).T @ np.rint(m * 5), np.rint(m * 9) @ np.rint(v[:5] * 5)",
        "np.dot(np.rint(v[:4] * 5), np.rint(m * 9))",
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
        ("m[:, np.array([5])]", IndexError, "index 5 is out of bounds for axis 1 with size 5"),
        ("m[np.array([1]), np.array([-6])]", IndexError, "index -6 is out of bounds for axis 1 with size 5"),
        ("m[np.array([1, 2]), np.array([0, 1, 2])]", IndexError, r"shapes \(2,\) \(3,\) could not be"),
        ("v[:, np.array([0])]", IndexError, "too many indices"),
        ("v[v == v] = w; v", ValueError, r"shape \(3,\) does not fit a selection of shape \(7,\)"),
        ("np.add.at(v, np.array([0, 7]), 1.0)", IndexError, "index 7 is out of bounds for axis 0"),
        ("m.transpose(0, 0)", ValueError, "repeated axis"),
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


def test_masked_values_are_read_before_they_are_overwritten(device):
    x = ib.arange(5)
    x[x > 0] = x[:4]
    assert x.tolist() == [0, 0, 1, 2, 3]


def test_a_value_that_does_not_fit_leaves_the_rows_whole(device):
    x = ib.zeros(3, "u1")
    with pytest.raises(ib.IntegerOverflowError):
        x[ib.asarray([0, 1])] = ib.asarray([1, 256])
    with pytest.raises(ib.IntegerOverflowError):
        x[ib.asarray([True, False, True])] = ib.asarray([1, 256])
    assert x.tolist() == [0, 0, 0]


def test_ranges_of_floats_match_numpy():
    rng = np.random.default_rng(0)
    cases = [
        (-0.0, 1, 0.25),
        (0, -1, -0.1),
        (0.0, 5, 1),
        (1, 9.5, 2),
        (1e-20, 1, 0.1),
        (0, 0.1, 0.1),
        (3, 1, 0.5),
    ]
    for start, step in (rng.standard_normal((200, 2)) * 10.0 ** rng.integers(-3, 3, (200, 2))).tolist():
        cases.append((start, start + 7.5 * step, step))
    with ib.default_device("cpu"):
        for bounds in cases:
            assert_matches_numpy(lambda xp, bounds=bounds: xp.arange(*bounds))


def test_a_traced_scan_serves_other_shapes_and_devices(device):
    for place, shape in [("cpu", (3,)), (device, (2, 7)), (device, (1,)), ("cpu", (300,))]:
        host = np.random.default_rng(0).choice([0.5, -1.0, 2.0], shape)
        x = ib.asarray(host, device=place)
        assert (x.prod(-1).device, x.prod(-1).tolist()) == (x.device, host.prod(-1).tolist())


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
