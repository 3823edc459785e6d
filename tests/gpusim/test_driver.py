"""The driver's rules: contexts, memory, streams, modules, launches, settings and injected failures."""

import ctypes
import ctypes.util
import platform
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from gpusim import control
from gpusim import harness as h
from gpusim.harness import caught, cu, result_of

FILL = "KERNEL k(int *y) { y[T] = T; }"
FILLED = np.arange(32, dtype=np.int32)


def passes_in_new_process(code, **settings):
    done = h.in_new_process(code, **settings)
    assert done.returncode == 0, done.stderr
    assert "gpusim:" not in done.stderr or "caught" in code


def pinned(size):
    address = result_of(cu.cuMemHostAlloc, size, 0)
    return np.frombuffer((ctypes.c_char * size).from_address(address), np.uint8)


def from_pool(size, pool, stream):
    return result_of(cu.cuMemAllocFromPoolAsync, size, pool, stream)


def free_bytes():
    return result_of(cu.cuMemGetInfo_v2, None)


def test_the_current_context_is_per_thread():
    with ThreadPoolExecutor(1) as thread:
        thread.submit(result_of, cu.cuDevicePrimaryCtxRetain, 0).result()
        with caught(h.INVALID_CONTEXT, "cuMemAlloc_v2: this thread has no current context"):
            thread.submit(h.allocate, 8).result()
        with caught(h.INVALID_CONTEXT, "no current context"):
            thread.submit(cu.cuCtxPopCurrent_v2, None).result()


def test_only_versioned_names_exist():
    library = ctypes.CDLL("libcuda.so.1")
    for name in ("cuMemAlloc", "cuMemFree", "cuCtxPushCurrent", "cuMemcpyHtoDAsync", "cuEventDestroy"):
        assert hasattr(library, name + "_v2")
        assert not hasattr(library, name)


def test_error_names():
    assert ctypes.string_at(result_of(lambda out: cu.cuGetErrorName(2, out))) == b"CUDA_ERROR_OUT_OF_MEMORY"
    assert ctypes.string_at(result_of(lambda out: cu.cuGetErrorString(2, out))) == b"out of memory"


def test_calls_before_init_and_after_fork():
    passes_in_new_process("""
        with caught(NOT_INITIALIZED, "before cuInit"):
            result_of(cu.cuDeviceGetCount)
        with context():
            address = allocate(8)
            if os.fork() == 0:
                with caught(NOT_INITIALIZED, "forked"):
                    cu.cuMemFree_v2(address)
                os._exit(7)
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
            cu.cuMemFree_v2(address)
    """)


def test_the_host_cannot_read_device_memory():
    done = h.in_new_process("""
        import resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with context():
            ctypes.string_at(upload(np.zeros(8)), 8)
    """)
    assert done.returncode == -signal.SIGSEGV


def test_bad_allocations_and_frees():
    with caught(h.INVALID_VALUE, "0 bytes"):
        h.allocate(0)
    with pytest.raises(h.CudaError, match=r"returned 2$"):
        h.allocate(2**63)
    address = h.allocate(512)
    with caught(h.INVALID_VALUE, "not the start"):
        cu.cuMemFree_v2(address + 256)
    cu.cuMemFree_v2(address)
    with caught(h.INVALID_VALUE, "double free"):
        cu.cuMemFree_v2(address)
    h.launch(h.kernel(FILL), address)
    with caught(h.ILLEGAL_ADDRESS, "use after free"):
        cu.cuStreamSynchronize(0)


def test_bad_copies():
    address, host = h.allocate(64), np.zeros(65, np.uint8)
    with caught(h.INVALID_VALUE, "out of bounds"):
        cu.cuMemcpyHtoDAsync_v2(address, host, 65, 0)
    with caught(h.INVALID_VALUE, "out of bounds"):
        cu.cuMemcpyHtoDAsync_v2(address, pinned(32), 64, 0)
    with caught(h.INVALID_VALUE, "out of bounds"):
        cu.cuMemsetD8Async(address + 1, 0, 64, 0)
    with caught(h.INVALID_VALUE, "not a host address"):
        cu.cuMemcpyDtoHAsync_v2(address, address, 8, 0)
    with caught(h.INVALID_VALUE, "overlap"):
        cu.cuMemcpyDtoDAsync_v2(address, address + 8, 16, 0)
    cu.cuMemsetD8Async(address + 1, 9, 20, 0)
    cu.cuMemcpyDtoDAsync_v2(address + 21, address + 1, 20, 0)
    assert h.download(address + 1, 40, np.uint8).tolist() == [9] * 40
    for start in (0, 2):
        with caught(h.LAUNCH_FAILED, "uninitialised"):
            h.download(address + start, 40, np.uint8)


def test_a_huge_allocation_commits_little():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    function, before, size = h.kernel(FILL), resident(), 9 << 30
    address = h.allocate(size)
    cu.cuMemsetD8Async(address, 0, size, 0)
    h.launch(function, address + size - 128)
    assert h.download(address + size - 136, 34, np.int32).tolist() == [0, 0, *range(32)]
    assert resident() - before < 64 << 20
    cu.cuMemFree_v2(address)


@pytest.mark.parametrize(("waits", "arrives"), [(True, 1), (False, 2)])
def test_reusing_a_staging_buffer_early_shows(waits, arrives):
    staging, address, stream = pinned(8), h.allocate(8), h.new_stream()
    staging[:] = 1
    cu.cuMemcpyHtoDAsync_v2(address, staging, 8, stream)
    if waits:
        cu.cuEventSynchronize(h.recorded_event(stream))
    staging[:] = 2
    assert h.download(address, 8, np.uint8, stream).tolist() == [arrives] * 8


def test_freeing_a_staging_buffer_early():
    staging = pinned(8)
    cu.cuMemcpyHtoDAsync_v2(h.allocate(8), staging, 8, 0)
    with caught(h.INVALID_VALUE, "still uses this buffer"):
        cu.cuMemFreeHost(staging)
    cu.cuStreamSynchronize(0)
    cu.cuMemFreeHost(staging)


@pytest.mark.parametrize(("late", "arrives"), [("0", 1), ("1", 2)])
def test_when_a_pageable_source_is_read(late, arrives):
    code = f"""
        with context():
            host, address = np.ones(1), allocate(8)
            cu.cuMemcpyHtoDAsync_v2(address, host, 8, 0)
            host[0] = 2
            assert download(address, 1, float)[0] == {arrives}
    """
    passes_in_new_process(code, late_pageable=late)


def test_results_arrive_only_with_a_wait():
    flags, host = pinned(128), np.zeros(32, np.int32)
    flags[:] = 0
    address = h.upload(FILLED)
    h.launch(h.kernel(FILL), flags.ctypes.data)
    cu.cuMemcpyDtoHAsync_v2(host, address, 128, 0)
    event = h.recorded_event(0)
    with pytest.raises(h.CudaError, match=str(h.NOT_READY)):
        cu.cuEventQuery(event)
    assert not flags.any()
    assert not host.any()
    cu.cuEventQuery(event)
    assert np.array_equal(flags.view(np.int32), FILLED)
    assert np.array_equal(host, FILLED)


def test_an_event_of_the_context_covers_every_stream_so_far():
    address, streams = h.upload(FILLED), [h.new_stream(), h.new_stream()]
    *earlier, later = np.zeros((3, 32), np.int32)
    for host, stream in zip(earlier, streams, strict=True):
        cu.cuMemcpyDtoHAsync_v2(host, address, 128, stream)
    cu.cuStreamDestroy_v2(streams[0])
    event = h.result_of(cu.cuEventCreate, 0)
    with h.context() as context:
        cu.cuCtxRecordEvent(context, event)
    cu.cuMemcpyDtoHAsync_v2(later, address, 128, streams[1])
    cu.cuEventSynchronize(event)
    assert np.array_equal(earlier, [FILLED, FILLED])
    assert not later.any()
    with control.counting() as used:
        cu.cuCtxSynchronize()
    assert used.context_waits == 1


@pytest.mark.parametrize("order", ["event", "legacy", "none", "non-blocking"])
def test_order_between_streams(order):
    address = h.upload(np.zeros(32, np.int32))
    producer = h.new_stream(blocking=order == "legacy")
    consumer = 0 if order in ("legacy", "non-blocking") else h.new_stream()
    h.launch(h.kernel(FILL), address, stream=producer)
    if order == "event":
        cu.cuStreamWaitEvent(consumer, h.recorded_event(producer), 0)
    cu.cuStreamDestroy_v2(producer)
    seen = h.download(address, 32, np.int32, consumer)
    assert np.array_equal(seen, FILLED * (order in ("event", "legacy")))


def test_destroyed_handles():
    stream = h.new_stream()
    event = h.recorded_event(stream)
    cu.cuStreamDestroy_v2(stream)
    cu.cuEventDestroy_v2(event)
    with caught(h.INVALID_HANDLE, "not a live stream"):
        cu.cuStreamSynchronize(stream)
    with caught(h.INVALID_HANDLE, "not a live event"):
        cu.cuEventSynchronize(event)
    module = result_of(cu.cuModuleLoadData, h.compile_cubin(FILL, h.architecture()))
    function = result_of(cu.cuModuleGetFunction, module, b"k")
    cu.cuModuleUnload(module)
    with caught(h.INVALID_HANDLE, "not a function"):
        h.launch(function, 0)


@pytest.mark.parametrize("omitted", [None, "after the allocation", "before the free"])
def test_pool_memory_on_a_second_stream(omitted):
    def use():
        owner, user = h.new_stream(), h.new_stream()
        address = from_pool(128, h.new_pool(), owner)
        if omitted != "after the allocation":
            cu.cuStreamWaitEvent(user, h.recorded_event(owner), 0)
        h.launch(h.kernel(FILL), address, stream=user)
        if omitted != "before the free":
            cu.cuStreamWaitEvent(owner, h.recorded_event(user), 0)
        cu.cuMemFreeAsync(address, owner)
        cu.cuStreamSynchronize(user)

    if omitted:
        with caught(h.ILLEGAL_ADDRESS, f"not ordered {omitted}"):
            use()
    else:
        use()


@pytest.mark.parametrize(("threshold", "kept"), [(0, 0), (2**64 - 1, 1 << 20)])
def test_a_pool_keeps_memory_only_up_to_its_threshold(threshold, kept):
    cu.cuCtxSynchronize()  # lets other pools shrink first
    pool, before = h.new_pool(), free_bytes()
    cu.cuMemPoolSetAttribute(pool, 4, np.array(threshold, np.uint64))
    for _ in range(3):
        cu.cuMemFreeAsync(from_pool(1 << 20, pool, 0), 0)
    cu.cuMemPoolTrimTo(pool, 0)
    assert before - free_bytes() == 1 << 20, "a free that is still queued cannot be trimmed"
    cu.cuStreamSynchronize(0)
    assert before - free_bytes() == kept
    cu.cuMemPoolTrimTo(pool, 0)
    assert free_bytes() == before


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ({"grid": 1}, {"grid": 0}, "extent 0 along x"),
        ({"grid": (1, 65535, 1), "block": 1}, {"grid": (1, 65536, 1)}, "extent 65536 along y"),
        ({"grid": 2}, {"grid": 2**31}, "extent 2147483648 along x"),
        ({"block": (1, 1, 64)}, {"block": (1, 1, 65)}, "extent 65 along z"),
        ({"block": 256}, {"block": (129, 2, 1)}, "allows 256 threads"),
        ({"shared": 47 << 10}, {"shared": (47 << 10) + 1}, "dynamic shared memory"),
    ],
)
def test_launch_limits(good, bad, cause):
    source = "KERNEL __launch_bounds__(256) k() { __shared__ volatile int s[256]; s[T] = 1; }"
    h.launch(h.kernel(source), **good)
    with caught(h.INVALID_VALUE, cause):
        h.launch(h.kernel(source), **bad)


def test_opting_in_to_more_shared_memory():
    function = h.kernel("KERNEL k() { extern __shared__ char s[]; s[60000 + T] = 1; }")
    limit = result_of(cu.cuDeviceGetAttribute, 97, 0)
    with caught(h.INVALID_VALUE, "at most"):
        cu.cuFuncSetAttribute(function, 8, limit + 1)
    cu.cuFuncSetAttribute(function, 8, limit)
    h.launch(function, shared=limit)


def test_registers_limit_the_block():
    function = h.kernel("""KERNEL k(volatile int *y) {
        int v[100];
        _Pragma("unroll") for (int i = 0; i < 100; i++) v[i] = y[i];
        _Pragma("unroll") for (int i = 0; i < 100; i++) y[i] = v[99 - i];
    }""")
    threads, registers = (result_of(cu.cuFuncGetAttribute, attribute, function) for attribute in (0, 4))
    assert registers > 100
    assert threads * registers <= 65536
    address = h.upload(np.zeros(100, np.int32))
    h.launch(function, address, block=threads)
    with caught(h.OUT_OF_RESOURCES, "do not fit"):
        h.launch(function, address, block=threads + 1)


def test_images_that_do_not_load():
    arch = h.architecture()
    with pytest.raises(h.CudaError, match=str(h.INVALID_IMAGE)):
        result_of(cu.cuModuleLoadData, b".version 9.0")
    with pytest.raises(h.CudaError, match=str(h.NO_BINARY_FOR_GPU)):
        result_of(cu.cuModuleLoadData, h.compile_cubin(FILL, 90 if arch < 90 else 80))
    with caught(h.INVALID_IMAGE, "-lineinfo"):
        result_of(cu.cuModuleLoadData, h.compile_cubin(FILL, arch, ()))
    h.kernel("struct P { char c[4096]; }; KERNEL k(P p) {}")
    with caught(h.INVALID_IMAGE, "4097 bytes"):
        h.kernel("struct P { char c[4097]; }; KERNEL k(P p) {}")


def test_two_devices():
    code = f"""
        with context(0) as first:
            source, function, stream = upload(np.arange(4.0)), kernel({FILL!r}), new_stream()
        with context(1) as second:
            assert result_of(cu.cuDeviceGetAttribute, 75, 1) == 8
            assert result_of(cu.cuDeviceGetAttribute, 76, 1) == 6
            target = allocate(32)
            cu.cuMemcpyPeerAsync(target, second, source, first, 32, 0)
            assert download(target, 4, float).tolist() == [0, 1, 2, 3]
            assert control.counters().bytes_between_devices == 32
            with caught(INVALID_VALUE, "another device"):
                cu.cuMemcpyPeerAsync(target, first, source, second, 32, 0)
            with caught(INVALID_HANDLE, "current context"):
                launch(function, target)
            with caught(INVALID_HANDLE, "another context"):
                cu.cuStreamSynchronize(stream)
            with caught(ILLEGAL_ADDRESS, "another device"):
                launch(kernel({FILL!r}), source, block=1)
                cu.cuStreamSynchronize(0)
    """
    passes_in_new_process(code, devices="2", arch="sm_80,sm_86")


def test_a_small_old_card():
    code = f"""
        with context():
            assert result_of(cu.cuDriverGetVersion) == 11080
            assert result_of(cu.cuDeviceTotalMem_v2, 0) == 1 << 20
            assert result_of(cu.cuDeviceGetAttribute, 115, 0) == 0
            with caught(801, "no memory pools"):
                new_pool()
            with pytest.raises(CudaError, match="returned 200"):
                kernel({FILL!r})
            address = allocate(1 << 20)
            with pytest.raises(CudaError, match="returned 2$"):
                allocate(1)
            cu.cuMemFree_v2(address)
            allocate(1)
    """
    passes_in_new_process(code, memory="1M", pools="0", driver_version="11080")


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"devices": "0"}, "cuInit returned 100"),
        ({"fail": "cuMemFree:1,cuInit:1:34"}, "cuInit returned 34"),
        ({"memory": "plenty"}, "GPUSIM_MEMORY=plenty is not valid"),
        ({"fail": "cuInit"}, "GPUSIM_FAIL=cuInit is not valid"),
    ],
)
def test_settings_that_stop_init(settings, message):
    assert message in h.in_new_process("cu.cuInit(0)", **settings).stderr


def test_injected_failures():
    with control.failing("cuMemAlloc", nth=2):
        h.allocate(8)
        with pytest.raises(h.CudaError, match=r"returned 2$"):
            h.allocate(8)
        h.allocate(8)
    with control.failing("*", error=4, times=None):
        for _ in range(2):
            with pytest.raises(h.CudaError, match=r"returned 4$"):
                cu.cuStreamSynchronize(0)
    with control.failing("cuStreamSynchronize", error=700), pytest.raises(h.CudaError, match="700"):
        cu.cuStreamSynchronize(0)
    with pytest.raises(h.CudaError, match="700"):
        h.allocate(8)
    control.recover()
    h.allocate(8)


def test_counters():
    source = """KERNEL k(double *y) {
        double x = y[T];
        _Pragma("unroll 1") for (int i = 0; i < T; i++) x = fma(x, x, 0.25);
        y[T] = x;
    }"""
    function, address = h.kernel(source), h.upload(np.zeros(32))
    control.reset_counters()
    live = control.counters().live_bytes
    h.allocate(1000)
    h.launch(function, address)
    cu.cuStreamSynchronize(0)
    now = control.counters()
    assert (now.launches, now.host_waits, now.allocations, now.live_bytes - live) == (1, 1, 1, 1000)
    assert now.float64_instructions == sum(range(32))
    assert 3 * sum(range(32)) < now.instructions < 5 * sum(range(32)) + 32 * 20


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(("claim", "status"), [("", 70), ("control.claim_reports()", 0)])
def test_an_unclaimed_violation_fails_the_run(claim, status):
    code = f"""
        with context():
            launch(kernel({FILL!r}), allocate(8))
            {claim}
    """
    done = h.in_new_process(code, wrapper=(str(Path(__file__).with_name("run")),))
    assert done.returncode == status, done.stderr
    assert "out of bounds" in done.stderr


def test_the_callers_floating_point_mode_is_ignored_and_kept():
    # The control register's offset in fenv_t, and its bits for flushing to zero and rounding towards zero.
    offset, bits = {"x86_64": (7, 0xE040), "aarch64": (0, 0x1C00000)}[platform.machine()]
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    x = np.array([1e-40, 1, 0, 0, 2**-24 + 2**-30], np.float32)
    function = h.kernel("KERNEL k(float *y) { y[2] = y[0] + y[0]; y[3] = y[1] + y[4]; }")
    address = h.upload(x)
    usual, odd, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(usual)
    libm.fegetenv(odd)
    odd[offset] |= bits
    libm.fesetenv(odd)
    try:
        h.launch(function, address, block=1)
        y = h.download(address, 5, np.float32)
        libm.fegetenv(after)
    finally:
        libm.fesetenv(usual)
    assert after[offset] & bits == bits
    assert y[2:4].tolist() == [x[0] + x[0], x[1] + x[4]]


def test_threads_share_the_driver():
    function = h.kernel("KERNEL k(int *y, int step) { y[T] += step; }")

    def work(step):
        with h.context():
            stream, address = h.new_stream(), h.upload(FILLED)
            for _ in range(1500):  # more than a queue holds
                h.launch(function, address, np.int32(step), stream=stream)
            return h.download(address, 32, np.int32, stream)

    with ThreadPoolExecutor(4) as threads:
        for step, result in enumerate(threads.map(work, range(4))):
            assert np.array_equal(result, FILLED + 1500 * step)
