"""Ctrl-C during long work on the CPU. Time is the process's own, so a busy machine changes nothing."""

import contextlib
import gc
import inspect
import itertools
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import isobit as ib
import numpy as np
import pytest
from support import assert_same, script

pytestmark = pytest.mark.no_asan

VAST = 2**40  # more elements than any machine can finish


@pytest.fixture(autouse=True)
def _on_the_cpu():
    with ib.default_device("cpu"):
        yield


@contextlib.contextmanager
def signalled(handler, after=0.02):
    """Calls the handler once this process has worked for so many seconds."""
    before = signal.signal(signal.SIGPROF, handler)
    signal.setitimer(signal.ITIMER_PROF, after)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def noise(*shape):
    return ib.random.default_rng(0).random(shape)


def repeated(rows, length):
    return ib.broadcast_to(noise(length), (rows, length))


def windows(rows, length):
    """Rows that take little memory and yet differ, so that a reduction cannot skip any."""
    return ib.sliding_window_view(noise(rows + length - 1), length)


@ib.fuse
def costly(x):
    for _ in range(30):
        x = ib.sin(x) ** x
    return x


def indexed_sums():
    target, places = ib.zeros((1, 2**18)), ib.zeros(2**18, int)
    return lambda: ib.add.at(target, places, 1.0)


# Each prepares a call that takes many seconds.
WORK = {
    "map": lambda: partial(costly, repeated(2**14, 2**12)),
    "reduce to one": lambda: partial(ib.sum, repeated(VAST >> 12, 2**12)),
    "reduce to many": lambda: partial(ib.max, windows(2**20, 2**20), axis=1),
    "matmul": lambda: partial(ib.matmul, windows(2**10, 2**20), repeated(2**20, 2**10)),
    "scatter": indexed_sums,
    "lines": lambda: partial(ib.median, repeated(2**25, 2**8), axis=1),
    "select in one line": lambda: partial(ib.median, repeated(VAST >> 20, 2**14)),
    "select in many": lambda: partial(ib.median, repeated(2**20, 2**17), axis=1),
}


@pytest.mark.parametrize("name", WORK)
def test_ctrl_c_ends_long_work_within_a_second(name):
    work = WORK[name]()
    start = time.thread_time()
    with signalled(signal.default_int_handler, after=0.1), pytest.raises(KeyboardInterrupt):
        work()
    assert time.thread_time() - start < 1
    assert ib.arange(10**6).sum() == sum(range(10**6))


# Calls whose length is bound by memory.
BOUNDED_WORK = {
    "sort": lambda: partial(ib.sort, noise(2**25)),
    "sort in lines": lambda: partial(ib.argsort, noise(2**15, 2**10)),
    "argsort": lambda: partial(ib.argsort, noise(2**25)),
    "search": lambda: partial(ib.searchsorted, ib.linspace(0, 1, 2**22), noise(2**23)),
    "histogram": lambda: partial(ib.histogram, noise(2**23), ib.linspace(0, 1, 2**22) ** 2),
    "scan": lambda: partial(ib.cumprod, noise(2**25)),
    "compact": lambda: partial(ib.flatnonzero, ib.broadcast_to(ib.arange(2**20) == 0, (2**12, 2**20))),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BOUNDED_WORK)
def test_ctrl_c_spares_the_rest_of_the_work(name):
    work = BOUNDED_WORK[name]()
    gc.collect()  # earlier tests' arrays
    used, start = ib.memory_info().used, time.thread_time()
    work()
    whole, start = time.thread_time() - start, time.thread_time()
    with signalled(signal.default_int_handler, after=whole / 10), pytest.raises(KeyboardInterrupt):
        work()
    assert time.thread_time() - start < max(whole / 2, 0.15)  # signals are handled every 50 ms
    assert ib.memory_info().used == used


def _power_in_place(x):
    x **= 1.001


def _add_many_times(x):
    ib.add.at(x[None, : 2**12], ib.zeros(2**18, int), 1.0)


def _assign_by_index(x):
    x[ib.arange(x.size)[::-1]] = 3.0


@pytest.mark.parametrize("write", [_power_in_place, _add_many_times, _assign_by_index])
def test_ctrl_c_leaves_no_array_half_written(write):
    x = ib.full(2**21, 2 + 1j)

    def work():
        write(x)
        while True:  # a write that cannot be undone finishes first
            pass

    with signalled(signal.default_int_handler, after=0.01), pytest.raises(KeyboardInterrupt):
        work()
    assert (x == x[0]).all()


def test_ctrl_c_leaves_a_long_fft_to_finish_by_itself():
    x = ib.ones(2**22 + 15, "complex64")  # a prime
    ib.fft.fft(x[:2])  # imports SciPy
    with signalled(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        ib.fft.fft(x)
    (left,) = (thread for thread in threading.enumerate() if thread.name == "isobit.call")
    left.join()
    assert_same(ib.fft.rfft(ib.ones(2**22))[:2], np.array([2**22, 0j]))


def test_a_handler_may_use_isobit_and_the_work_goes_on():
    rows = 2**16 * 2 ** ib._core.cpu_info()[0].bit_length()
    x, seen = repeated(rows, 2**12), []

    def handler(*_):
        seen.append((time.process_time(), ib.arange(10**6).sum().item()))

    start = time.process_time()
    with signalled(handler):
        total = x.sum()
    ((when, value),) = seen
    assert when - start < 0.9 * (time.process_time() - start)
    assert value == sum(range(10**6))
    assert_same(total, x[0].sum() * rows)


def test_a_child_that_a_handler_forked_gets_no_partial_result():
    source = """
        import os, signal, warnings
        warnings.simplefilter("ignore")
        rows, children = 2**16 * 2 ** ib._core.cpu_info()[0].bit_length(), []
        x = ib.broadcast_to(ib.ones(2**12), (rows, 2**12))
        signal.signal(signal.SIGPROF, lambda *_: children.append(os.fork()))
        signal.setitimer(signal.ITIMER_PROF, 0.02)
        try:
            total = x.sum()
        except RuntimeError as error:
            print("forked" in str(error), ib.ones(10**6).sum())
            raise SystemExit
        if children != [0]:
            print(os.wait()[1], total.item() == x.size)
    """
    assert script(source, ISOBIT_DEVICE="cpu") == "True 1000000.0\n0 True\n"


@pytest.mark.parametrize("draw", [lambda rng: rng.normal(size=3), lambda rng: rng.choice(9, 3, False)])
def test_ctrl_c_at_any_call_of_a_draw_leaves_the_generator_as_it_was(draw):
    """Python runs handlers as a function starts, and so may do it in an `__exit__`."""
    want = draw(ib.random.default_rng(1))
    for nth in itertools.count():
        rng, calls = ib.random.default_rng(1), itertools.count()

        def interrupt(frame, event, _, nth=nth, calls=calls):
            if event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR and next(calls) == nth:
                raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            draw(rng)
            break
        except KeyboardInterrupt:
            assert not rng._stream.lock._is_owned()
        finally:
            sys.setprofile(None)
        assert_same(draw(rng), want)
        with pytest.raises(OverflowError):  # a draw may have turned the checks off for a while
            ib.zeros(1, ib.uint8) - 1
    assert nth > 10


@pytest.mark.parametrize(
    "write",
    [lambda x, out: ib.stack([x, x], out=out), lambda x, out: ib.divmod(x, 2, out=(out[0], out[1]))],
    ids=["stack", "divmod"],
)
def test_ctrl_c_at_any_call_leaves_an_output_of_several_parts_whole(write):
    x = ib.full(2, 3)
    for nth in itertools.count():
        out, calls = ib.zeros((2, 2), int), itertools.count()

        def interrupt(frame, event, _, nth=nth, calls=calls):
            if event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR and next(calls) == nth:
                raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            write(x, out)
            break
        except KeyboardInterrupt:
            assert out.all() or not out.any()
        finally:
            sys.setprofile(None)
    assert nth > 3


@pytest.mark.simulator
def test_ctrl_c_while_a_part_of_a_join_compiles_leaves_the_output_whole():
    source = """
        import isobit as ib
        from isobit._runtime import kernel_cache

        first, second, out = ib.ones(2), ib.asarray([2, 2], "i2"), ib.zeros(4)
        ib.concatenate([first, first], out=ib.zeros(4))
        find = kernel_cache.find_cubin

        def interrupted(*arguments):
            kernel_cache.find_cubin = find
            raise KeyboardInterrupt

        kernel_cache.find_cubin = interrupted
        try:
            ib.concatenate([first, second], out=out)
        except KeyboardInterrupt:
            print(out.tolist())
    """
    assert script(source) == "[1.0, 1.0, 2.0, 2.0]\n"


def test_other_threads_are_not_interrupted():
    x = repeated(2**18, 2**12)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(x.sum)
        with signalled(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
            repeated(VAST >> 12, 2**12).sum()
        assert_same(other.result(), x[0].sum() * 2**18)


def test_a_real_ctrl_c_in_a_child_that_another_thread_forked():
    source = f"""
        import os, signal, threading, warnings
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def fork():
            if os.fork() == 0:
                signal.alarm(600)
                try:
                    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                    ib.broadcast_to(ib.ones(2**12), ({VAST >> 12}, 2**12)).sum()
                except KeyboardInterrupt:
                    os._exit(0)
            print(os.wait()[1])
        thread = threading.Thread(target=fork)
        thread.start(), thread.join()
    """
    assert script(source, ISOBIT_DEVICE="cpu") == "0\n"
