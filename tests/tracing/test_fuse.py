"""A fused function gives the bits that it gives unfused, in one pass, and is never stale."""

import collections
import gc
import pickle
import types
import weakref

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import assert_same, awkward, ordinary

Pair = collections.namedtuple("Pair", "first second")


def calibrate(raw, bias, flat):
    return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)


def in_place(a, b, c):
    total = alias = a * 2
    total += b.astype("float64") / 3
    ib.sqrt(total, out=total, where=total > 1)
    return alias


FUNCTIONS = [
    calibrate,
    in_place,
    lambda a, b, c: np.exp(-np.abs(a)) * np.float32(0.1) + b**2 // c,
    lambda a, b, c: ib.nan_to_num(a).clip(-5, c).round(1) + ib.isclose(a, b) + a.shape[-1],
    lambda a, b, c: ib.angle(a + 1j * b) + (a * 1j).imag + a.real + a.imag,
    lambda a, b, c: (a + b, b * 2, c, a > c),
    lambda a, b, c: Pair(*divmod(a, c)),
    lambda a, b, c: ib.where(ib.isfinite(a), a * b, 0).sum(),
    lambda a, b, c: [(b * c).mean(-1, keepdims=True), b.max(), np.sum(c), ib.count_nonzero(a > b, 0), a * c],
    lambda a, b, c: (b / 9).prod(),
    lambda a, b, c: a + ib.ndim(b) * np.size(c) if isinstance(a, ib.Array) else -a,
    lambda a, b, c: a.__array_namespace__().divide(1, a, out=ib.ones_like(a), where=a != 0),
    lambda a, b, c: (b.sum(where=b > 0), ib.nanstd(a.clip(-9, 9) * c, 1), b.var()),
    lambda a, b, c: ib.fuse(calibrate)(a, b, c) + 1,
]


@pytest.mark.slow_on_gpu(keep=3)
@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_same_bits_as_without(device, function):
    a = np.resize(awkward("float32"), (7, 50))
    arrays = [ib.asarray(host) for host in (a, ordinary("int16", 50), ordinary("float32", (7, 1)))]
    fused, want = ib.fuse(function), function(*arrays)
    for got in (fused(*arrays), fused(*arrays)):
        assert type(got) is type(want)
        for pair in [(got, want)] if isinstance(want, ib.Array) else zip(got, want, strict=True):
            assert_same(*pair)


@pytest.mark.slow
@pytest.mark.simulator
def test_one_launch_that_moves_each_byte_once():
    x = ib.ones(2**16, "float32")
    for function, stored in ((calibrate, 4), (lambda *arrays: (calibrate(*arrays), arrays[0] > 0), 5)):
        with control.counting() as used:
            ib.fuse(function)(x, x, x)
        assert (used.launches, used.bytes_loaded, used.bytes_stored) == (1, 3 * x.nbytes, stored * x.size)
    with control.counting() as used:
        ib.fuse(lambda a, unused: (a * a).sum())(x, x)
    assert used.bytes_loaded + used.bytes_stored < 1.05 * x.nbytes


def test_the_function_runs_at_every_call_and_may_change_its_state(device):
    state, calls = {"n": 0}, 0

    @ib.fuse
    def running_mean(mean, x, log):
        nonlocal calls
        calls += 1
        state["n"] += 1
        log.append(state["n"])
        return mean + (x - mean) / state["n"]

    for _ in range(2):
        state["n"], mean = 0, ib.zeros(1)
        for value in (10.0, 20.0, 60.0):
            mean = running_mean(mean, ib.full(1, value), log := [])
            assert log == [state["n"]]
        assert mean.item() == 30
    assert calls == 6


def test_arguments_that_compare_equal_but_differ(device):
    rate = ib.fuse(lambda x, step: x / (step / np.timedelta64(1, "s")))
    assert [rate(ib.full(1, 1800.0), np.timedelta64(30, unit)).item() for unit in "sm"] == [60, 1]
    scale = ib.fuse(lambda x, factor: x * factor)
    assert [str(scale(ib.ones(1), factor).item()) for factor in (0.0, -0.0)] == ["0.0", "-0.0"]


@ib.fuse
def doubled(x):
    return x * 2


def test_a_fused_function_pickles_after_a_call(device):
    doubled(ib.ones(1))
    assert pickle.loads(pickle.dumps(doubled))(ib.ones(1)).item() == 2


def test_a_local_fused_function_pickles_by_value_after_a_call(device):
    cloudpickle = pytest.importorskip("cloudpickle")
    tripled = ib.fuse(lambda x: x * 3)
    tripled(ib.ones(1))
    assert pickle.loads(cloudpickle.dumps(tripled))(ib.ones(1)).item() == 3


def test_an_argument_cannot_be_changed_by_another_name(device):
    frame, log = ib.ones(4), ib.zeros(1)

    @ib.fuse
    def work(x, key):
        result = x + 1
        log[0] += 1
        frame[key] = 0
        return result

    for key in (slice(None), [3]):
        with pytest.raises(TypeError, match="cannot change its argument"):
            work(frame[2:], key)
    assert work(frame.copy(), 0).tolist() == [2] * 4
    assert (frame.tolist(), log.item()) == ([0, 1, 1, 1], 3)


def test_a_reduction_keeps_the_integer_mode_of_its_line(device):
    @ib.fuse
    def total(x, wraps):
        with ib.unchecked_integers(wraps):
            return x.sum()

    x = ib.full(4, 2**62)
    assert total(x, True).item() == 0
    with ib.unchecked_integers(), pytest.raises(OverflowError):
        total(x, False)


def test_0d_values_rebind_as_they_do_unfused(device):
    def bounds(centre):
        low = high = centre * 2
        low -= 0.5
        return low, high

    for function in (bounds, ib.fuse(bounds)):
        assert [x.item() for x in function(ib.arange(3).sum())] == [5.5, 6]


GAIN = 1


def by_global():
    return GAIN


def test_whatever_a_function_captured_may_change(device, monkeypatch):
    gain, options, table, array, host = (
        1,
        types.SimpleNamespace(gain=1),
        {"gain": [1]},
        ib.ones(()),
        np.ones(1),
    )
    counter = iter([1, 2])
    sources = [
        lambda: gain,
        by_global,
        lambda: options.gain,
        lambda: table["gain"][0],
        lambda: vars(options)["gain"],
    ]
    sources += [lambda: array.item(), lambda: float(array.sum()), lambda: host[0], lambda: next(counter)]
    sources += [lambda: sum(gain for _ in range(1)), lambda held=options: held.gain]
    functions = [ib.fuse(lambda x, source=source: x * source()) for source in sources]
    assert [function(ib.ones(())).item() for function in functions] == [1] * len(sources)
    gain = options.gain = table["gain"][0] = array[...] = host[0] = 2
    monkeypatch.setitem(globals(), "GAIN", 2)
    assert [function(ib.ones(())).item() for function in functions] == [2] * len(sources)


def test_a_function_serves_any_device_and_holds_no_array(device):
    fused, x = ib.fuse(lambda x: x + 1), ib.ones(2, device="cpu")
    fused(x)
    reference = weakref.ref(x)
    del x
    gc.collect()
    assert reference() is None
    assert fused(ib.ones(2)).device == device


def test_faults_are_reported_at_each_call(device):
    fused = ib.fuse(lambda a, b: a // b)
    assert fused(ib.ones(2, int), ib.ones(2, int)).tolist() == [1, 1]
    with pytest.raises(ZeroDivisionError):
        fused(ib.ones(2, int), ib.zeros(2, int))


def changes_a_view(x):
    whole = x * 1j
    part = whole.imag
    whole += 1j
    return part


def adds_in_place(x):
    x += 1
    return x


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        (lambda x: x + ib.ones(2), TypeError, "pass it as an argument"),
        (lambda x: x if x > 0 else -x, TypeError, "branch.*isobit.where"),
        (lambda x: x * float(x), TypeError, "values"),
        (lambda x: x - x.mean(), TypeError, "last step"),
        (lambda x: x.sum() / 2, TypeError, "last step"),
        (lambda x: abs(x.sum()), TypeError, "last step"),
        (lambda x: x.sum().astype(int), AttributeError, "last step"),
        (lambda x: ib.allclose(x, x), TypeError, "only elementwise ops fuse"),
        (changes_a_view, TypeError, "shares .real or .imag"),
        (lambda x: (x + 1)[0], TypeError, "index"),
        (lambda x: ib.cumsum(x), TypeError, "cumsum cannot be fused"),
        (lambda x: x.T, AttributeError, "fused"),
        (lambda x: 1, TypeError, "not int"),
        (lambda x: x + np.ones(2), TypeError, "host array"),
        (lambda x: sum([x] * 1000), ValueError, "split it"),
        (adds_in_place, TypeError, "cannot change its argument"),
    ],
)
def test_what_cannot_be_fused_is_a_clear_error(device, function, error, cause):
    with pytest.raises(error, match=cause):
        ib.fuse(function)(ib.ones(2))


def test_host_arguments_and_escaped_values_are_refused(device):
    with pytest.raises(TypeError, match="argument 'b' is a host array"):
        ib.fuse(lambda a, b: a + b)(ib.ones(2), b=np.ones(2))
    escaped = []
    ib.fuse(lambda x: escaped.append(x) or x)(ib.ones(2))
    with pytest.raises(ValueError, match="kept after"):
        escaped[0] + 1
