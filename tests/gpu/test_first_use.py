"""A GPU interprets a map until its kernel has been compiled, on another thread.

The self-test also runs every op through the interpreter, against the recorded digests.
"""

import itertools
import operator
import threading

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from isobit import _core
from isobit._runtime import compile_queue, kernel_cache
from isobit._runtime.devices import interpreter_use
from support import python, script

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
REALS = [np.dtype(bool), *INTEGERS, *map(np.dtype, "efd")]


@pytest.fixture
def interpreted(gpu, monkeypatch):
    """Any map that the interpreter does not take fails the test, unless its kernel is loaded already."""
    request = compile_queue.request

    def only_the_interpreter(source, architecture, urgency):
        if "/map.cu" not in source:
            return request(source, architecture, urgency)
        assert urgency != _core.IB_COMPILE_NOW, source
        return None

    monkeypatch.setattr(compile_queue, "request", only_the_interpreter)
    with interpreter_use("always"):
        yield


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        return np.array(
            [0, -0.0, 0.5, -1.5, 255.5, -129, 3e4, info.max, info.smallest_subnormal, np.inf, np.nan], dtype
        )
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array(
        [n for n in (low, low + 1, -9, -1, 0, 1, 2, 7, 8, 33, 64, high // 2 + 1, high) if n >= low], dtype
    )


def outcome(work, device):
    """The result's bytes, or the error."""
    with ib.default_device(device):
        try:
            return work().get().tobytes()
        except (ArithmeticError, IndexError, ValueError) as error:
            return type(error), str(error)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_ops_are_right_or_raise(interpreted, dtype):
    """Narrow integers are computed in 64 bits, so the oracle is Python's."""
    info, values = np.iinfo(dtype), edges(dtype)
    x = ib.asarray(values)
    for op in (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod):
        for (i, a), (k, b) in itertools.product(enumerate(values.tolist()), repeat=2):
            if b == 0 and op in (operator.floordiv, operator.mod):
                with pytest.raises(ZeroDivisionError):
                    op(x[i], x[k])
            elif info.min <= op(a, b) <= info.max:
                assert op(x[i], x[k]).item() == op(a, b)
            else:
                with pytest.raises(OverflowError):
                    op(x[i], x[k])


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_wrapping_ops_match_numpy(interpreted, dtype):
    a, b = np.meshgrid(edges(dtype), edges(dtype))
    names = "add multiply left_shift right_shift bitwise_xor minimum fmod less negative absolute invert sign"
    for name in [*names.split(), "square", "bitwise_count"]:
        operands = (a, b)[: getattr(np, name).nin]
        with ib.unchecked_integers(), np.errstate(all="ignore"):
            got, want = getattr(ib, name)(*map(ib.asarray, operands)).get(), getattr(np, name)(*operands)
        np.testing.assert_array_equal(got, want, name, strict=True)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("source", REALS, ids=str)
def test_casts_give_the_bits_and_errors_of_the_cpu(interpreted, gpu, source):
    for target, value in itertools.product(REALS, edges(source)):

        def work(target=target, value=value):
            return ib.asarray(np.array([value])).astype(target)

        assert outcome(work, gpu) == outcome(work, "cpu"), (target, value)


def test_layouts_gathers_and_puts(interpreted):
    host = np.arange(360, dtype=np.int16).reshape(3, 4, 5, 6) - 100
    x, picks = ib.asarray(host), np.array([-1, 0, 2], np.int8)
    np.testing.assert_array_equal((x[::-1, ::2, 1:, ::3].T * 2).get(), host[::-1, ::2, 1:, ::3].T * 2)
    np.testing.assert_array_equal(ib.arange(5, 700, 3).get(), np.arange(5, 700, 3))
    np.testing.assert_array_equal(x[:, ib.asarray(picks)].get(), host[:, picks])
    with pytest.raises(IndexError, match="axis 0"):
        x[ib.asarray(picks + 1)]
    x[x > 7] += 1
    np.testing.assert_array_equal(x.get(), host + (host > 7))


def test_a_long_function_reuses_registers(interpreted):
    def horner(x):
        total = x
        for _ in range(110):
            total = total * x + x
        return total

    host = np.linspace(-1, 1, 50)
    np.testing.assert_array_equal(ib.fuse(horner)(ib.asarray(host)).get(), horner(host))


def test_what_the_interpreter_lacks_is_compiled(gpu):
    def many_at_once(x):
        return sum(reversed([x + k for k in range(40)]))

    host = np.arange(3.0)
    with interpreter_use("always"):
        np.testing.assert_array_equal(ib.fuse(many_at_once)(ib.asarray(host)).get(), many_at_once(host))
        np.testing.assert_array_equal((ib.asarray(host) * 1j).get(), host * 1j)
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
            1 / ib.asarray(host)


@pytest.mark.simulator
def test_a_call_does_not_wait_for_its_kernel_and_later_ones_get_it(gpu, monkeypatch, tmp_path):
    with interpreter_use("always"):
        x = ib.ones(4096, np.int8)
    may_compile, find, threads = threading.Event(), kernel_cache.find_cubin, []

    def held_back(*arguments):
        threads.append(threading.current_thread())
        assert threads[-1] is not threading.main_thread()
        may_compile.wait()
        return find(*arguments)

    def instructions():
        control.reset_counters()
        assert ib.fuse(lambda x: ((x ^ 5) | 16) ^ (x << 6))(x).get().tolist() == [84] * 4096
        return control.counters().instructions

    monkeypatch.setenv("ISOBIT_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernel_cache, "find_cubin", held_back)
    with interpreter_use("auto"):
        try:
            first, second = instructions(), instructions()
        finally:
            may_compile.set()
        ib.synchronize()
        assert first == second > 4 * instructions()
    assert len(threads) == len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("joins", [False, True], ids=["update", "stack"])
def test_ctrl_c_while_asking_for_a_kernel_leaves_the_output_whole(gpu, monkeypatch, joins):
    """An update that raises has written nothing, so it can be tried again."""
    parts, request = [ib.asarray(np.full(3, 7, dtype)) for dtype in "bB"], compile_queue.request
    for nth in itertools.count():
        out, calls = ib.asarray(np.zeros((2, 3), np.int16)), itertools.count()

        def interrupt(source, architecture, urgency, nth=nth, calls=calls):
            if "/map.cu" not in source:
                return request(source, architecture, _core.IB_COMPILE_NOW)
            if next(calls) == nth:
                raise KeyboardInterrupt
            return request(source, architecture, urgency) if urgency == _core.IB_COMPILE_NOW else None

        monkeypatch.setattr(compile_queue, "request", interrupt)
        try:
            with interpreter_use("auto"):
                ib.stack(parts, out=out) if joins else ib.bitwise_xor(out, 7, out=out)
            break
        except KeyboardInterrupt:
            assert not out.get().any() or (joins and out.get().all())
    assert (out.get() == 7).all()


def test_exit_does_not_wait_for_kernels_that_are_only_queued():
    source = """
        import threading, time
        from isobit._runtime import compile_queue, kernel_cache
        kernel_cache.cached_cubin = lambda *key: None
        kernel_cache.find_cubin = lambda *key: print("compiled", flush=True) or time.sleep(0.3)
        for k in range(50):
            compile_queue.request(str(k), 80, ib._core.IB_COMPILE_LATER)
    """
    assert script(source).count("compiled") <= 8


def test_a_thread_that_outlives_the_main_one_gets_its_first_kernel(gpu):
    source = """
        import threading
        def work():
            threading.main_thread().join()
            print((ib.asarray([1, 2]) + 1).tolist(), ib.synchronize())
        threading.Thread(target=work).start()
    """
    assert script(source, ISOBIT_DEVICE=gpu, ISOBIT_INTERPRETER="auto") == "[2, 3] None\n"


def test_an_error_in_the_background_reaches_the_caller(monkeypatch):
    def fail(*key):
        raise ib.DeviceError("no room")

    monkeypatch.setattr(kernel_cache, "cached_cubin", lambda *key: None)
    monkeypatch.setattr(kernel_cache, "find_cubin", fail)
    assert compile_queue.request("source", 80, _core.IB_COMPILE_LATER) is None
    compile_queue.finish()
    with pytest.raises(ib.DeviceError, match="no room"):
        compile_queue.request("source", 80, _core.IB_LOOK_ONLY)


def test_a_bad_setting_is_named():
    assert "ISOBIT_INTERPRETER is 'on'" in python("-c", "import isobit", status=1, ISOBIT_INTERPRETER="on")


@pytest.mark.simulator
def test_a_checked_op_allocates_only_its_result(gpu):
    x = ib.arange(100)
    x + x
    control.reset_counters()
    x + x
    assert control.counters().allocations == 1
    with pytest.raises(OverflowError):
        x * 2**62
    assert (x + x)[-1] == 198


@pytest.mark.heavy
def test_warm_leaves_nothing_to_compile(gpu):
    assert "kernels" in python("-m", "isobit", "warm", "--dtype", "float32", "--device", gpu)
    source = """
        ib._core.compile_kernel = None
        x = ib.asarray(np.arange(70_000, dtype="f4")).reshape(14, -1)
        print(ib.median(x, axis=0)[0].item(), (x - x).max().item(), x[x > 69_998].item())
    """
    assert script(source, ISOBIT_DEVICE=gpu) == "32500.0 0.0 69999.0\n"


def test_warm_needs_a_gpu():
    assert "needs a GPU" in python("-m", "isobit", "warm", "--device", "cpu", status=1)
