"""Threads, forks, two GPUs and the end of the process."""

import ctypes
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from support import assert_same, script
from support.dropped_exports import take_over


@pytest.mark.slow_on_gpu
def test_many_threads_share_arrays_and_a_generator(device):
    size = 100_000 if device == "cpu" else 600
    host = np.random.default_rng(0).integers(0, 999, size).astype(float)
    x, rows, generator = ib.asarray(host), ib.zeros((24, size)), ib.random.default_rng(5)
    gc.collect()  # earlier tests' arrays
    ib.free_cached_memory()  # and their FFTs' tables
    used, start = ib.memory_info().used, threading.Barrier(8)

    def work(k):
        start.wait()
        with ib.default_device(device):
            rows[k] = ib.sort(x + k)
            rows[k] += x.sum() + ib.median(x) + ib.asarray(host).max()
            assert abs(ib.fft.rfft(x).item(0) - host.sum()) < 1e-3
            ib.free_cached_memory()
            return generator.integers(0, 2**32, size // 3, dtype="uint32").get()

    with ThreadPoolExecutor(8) as pool:
        draws = list(pool.map(work, range(24)))
    assert ib.memory_info().used == used
    assert_same(rows, np.sort(host) + np.arange(24)[:, None] + (host.sum() + np.median(host) + host.max()))
    stream = ib.random.default_rng(5).integers(0, 2**32, (24, size // 3), dtype="uint32").get()
    assert sorted(map(bytes, draws)) == sorted(map(bytes, stream))


@pytest.mark.no_asan
def test_a_child_forked_amid_other_threads_work_has_the_cpu():
    source = """
        import os, signal, threading, warnings
        warnings.simplefilter("ignore")
        x, generator, done = ib.arange(10**6), ib.random.default_rng(1), threading.Event()
        def work():
            return (x + 1).sum().item(), generator.random(10**5).size, ib.sort(-x).item(0)
        def churn():
            while not done.is_set():
                generator.normal(size=10**6), work()
        threads = [threading.Thread(target=churn) for _ in range(2)]
        for thread in threads:
            thread.start()
        for _ in range(6):
            if os.fork() == 0:
                signal.signal(signal.SIGALRM, signal.SIG_DFL), signal.alarm(600)
                os._exit(work() != (500000500000, 10**5, -999999))
            print(os.wait()[1], end="")
        done.set()
    """
    assert script(source, ISOBIT_DEVICE="cpu") == "0" * 6


def test_a_fork_waits_for_another_threads_fft():
    """Else SciPy's pool may fail that transform, or leave the child with a lock that is held for ever."""
    source = """
        import os, threading, time, warnings
        import scipy.fft
        warnings.simplefilter("ignore")
        x, entered, ended, transform = ib.ones((64, 64)), threading.Event(), [], scipy.fft.rfftn
        def slow(*arguments):
            entered.set(), time.sleep(0.3)
            ended.append(transform(*arguments))
            return ended[-1]
        scipy.fft.rfftn = slow
        threading.Thread(target=ib.fft.rfft2, args=(x,)).start()
        entered.wait()
        if os.fork() == 0:
            print(len(ended), ib.fft.rfft2(x).real.item(0))
            raise SystemExit
        print(os.wait()[1], ib.fft.rfft2(x).real.item(0))
    """
    assert script(source, ISOBIT_DEVICE="cpu") == "1 4096.0\n0 4096.0\n"


FORK_AND_TRY = """
    import os, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    if os.fork() == 0:
        try:
            ib.ones(2, device="cuda:0")
        except ib.DeviceError as error:
            print("'spawn'" in str(error), ib.ones(10**6, device="cpu").sum())
        raise SystemExit
    print(os.wait()[1], ib.ones(2))
"""


@pytest.mark.parametrize(
    "starter", ["x = ib.ones(2); y = x.__dlpack__()", "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"]
)
def test_a_child_forked_after_cuda_started_is_told_to_spawn(gpu, starter):
    assert script(f"\n    {starter}{FORK_AND_TRY}", ISOBIT_DEVICE=gpu) == "True 1000000.0\n0 [1. 1.]\n"


def test_work_on_the_cpu_does_not_start_cuda(gpu):
    assert script(f"\n    ib.ones(9, device='cpu').sum(){FORK_AND_TRY}", ISOBIT_DEVICE=gpu) == "0 [1. 1.]\n"


@pytest.mark.slow
@pytest.mark.simulator
def test_two_gpus_work_at_once_and_keep_apart():
    source = """
        from concurrent.futures import ThreadPoolExecutor
        def work(k):
            x = ib.arange(3.0, device=f"cuda:{k % 2}")
            y = (x * 2).to_device(f"cuda:{1 - k % 2}")
            return y.device, y.sum().item(), ib.fft.fft(x).item(0)
        with ThreadPoolExecutor(4) as pool:
            print(ib.devices(), sorted(set(pool.map(work, range(16)))))
        x, y = ib.zeros(500, device="cuda:0"), ib.zeros(500_000, device="cuda:1")
        print(ib.memory_info("cuda:0").used, ib.memory_info("cuda:1").used)
        for call in (lambda: x + y[:500], lambda: y + 1):
            try:
                call()
            except (TypeError, MemoryError) as error:
                print(type(error).__name__, "cuda:1" in str(error))
        print(ib.zeros(500_000, device="cuda:0").size)
    """
    assert script(source, GPUSIM_DEVICES=2, GPUSIM_ARCH="sm_80,sm_90", GPUSIM_MEMORY="6M").splitlines() == [
        "['cpu', 'cuda:0', 'cuda:1'] [('cuda:0', 6.0, (3+0j)), ('cuda:1', 6.0, (3+0j))]",
        "4000 4000000",
        "TypeError True",
        "MemoryError True",
        "500000",
    ]


IN_FLIGHT = {
    "queued": "ib.sort(x + 1).sum().item()",
    "transfers": "ib.asarray(x.get())",
    "fft": "ib.fft.rfft(x)",
}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("work", IN_FLIGHT)
def test_the_process_may_end_with_work_in_flight(device, work):
    source = f"""
        import threading
        x, started = ib.arange({10**6 if device == "cpu" else 2000}.0), threading.Event()
        def churn():
            while True:
                {IN_FLIGHT[work]}
                started.set()
        for _ in range(3):
            threading.Thread(target=churn, daemon=True).start()
        started.wait()
        last = x + 1
    """
    assert script(source, ISOBIT_DEVICE=device) == ""


@pytest.mark.slow
def test_the_process_may_end_while_threads_compile(gpu):
    """NVRTC crashes about half of the processes that exit under it."""
    source = """
        import threading, time
        version = ib._runtime.nvidia_libraries.nvrtc().version
        options = [b"-arch=sm_80"] + [b"--no-cache"] * (version > (12, 8))
        kernel = "__global__ void ib_kernel(double *x) {" + "x[0] = x[1] * x[2] + x[3] / x[0];" * 300 + "}"
        def churn():
            while True:
                ib._core.compile_kernel(kernel, tuple(options))
        for _ in range(3):
            threading.Thread(target=churn, daemon=True).start()
        time.sleep(0.2)
    """
    assert [script(source) for _ in range(4)] == [""] * 4


def test_a_dlpack_consumer_outlives_the_array_and_lets_go_on_a_thread_of_its_own(device):
    gc.collect()  # earlier tests' arrays
    ib.free_cached_memory()  # and their FFTs' tables
    used, size = ib.memory_info().used, 2**16
    tensor, deleter = take_over(ib.arange(size).__dlpack__(max_version=(1, 0)))
    ib.free_cached_memory()
    ib.zeros(size, int)
    assert ib.memory_info().used == used + 8 * size
    assert_same(ib._core.import_memory(None, device, tensor[4], int, (size,), (8,), True), np.arange(size))
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    assert libc.pthread_create(ctypes.byref(thread), None, deleter, tensor) == 0
    libc.pthread_join(thread, None)
    assert ib.memory_info().used == used


def test_a_dlpack_consumer_outlives_python(device):
    source = """
        import ctypes
        from support.dropped_exports import take_over
        tensor, deleter = take_over(ib.ones(9999).__dlpack__(max_version=(1, 0)))
        print(getattr(ctypes.CDLL(None), "__cxa_atexit")(deleter, tensor, None))
    """
    assert script(source, ISOBIT_DEVICE=device) == "0\n"
