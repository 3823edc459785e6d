"""Running out of memory, and what `memory_info` reports."""

import gc
import os
import re
import subprocess

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import ROOT, assert_same, python, script, with_eight_cores

pytestmark = pytest.mark.no_asan

MIB = 2**20
SIZES = r"(\d+) of its (\d+) bytes are free"


def compile_c(output, *arguments, source=None):
    command = [os.environ.get("CC", "cc"), f"-I{ROOT / 'csrc'}", "-o", output, *arguments]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def test_memory_info_follows_an_array_into_the_pool_and_out(device):
    gc.collect()  # earlier tests' arrays
    ib.free_cached_memory()
    before = ib.memory_info()
    x = ib.zeros(8 * MIB, "uint8")
    assert ib.memory_info(device).used == before.used + x.nbytes
    del x
    ib.synchronize()
    pooled = ib.memory_info()
    assert pooled.used == before.used
    assert 0 < pooled.free <= pooled.total
    assert pooled.cached >= 8 * MIB
    ib.free_cached_memory(device)
    assert ib.memory_info().cached <= before.cached


def test_a_memory_error_gives_the_sizes(device):
    with pytest.raises(MemoryError, match=f"cannot allocate {2**60} bytes on {device}: {SIZES}") as caught:
        ib.zeros(2**57)
    assert int(re.search(SIZES, str(caught.value))[2]) == ib.memory_info().total
    assert_same(ib.ones(3), np.ones(3))


@pytest.mark.slow
@pytest.mark.parametrize("work", ["ib.ones(x.size, 'uint8')", "x.get()", "ib.fft.rfft(y)"])
def test_the_hosts_pool_gives_way_under_ulimit(work):
    """Arrays are too large for malloc's arenas, whose addresses are reserved already."""
    source = f"""
        import resource
        x, y = ib.ones(70 << 20, "uint8"), ib.ones((9 << 10, 1 << 10))
        ib.fft.rfft(y)
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + (120 << 20), resource.RLIM_INFINITY))
        ib.zeros(112 << 20, "uint8")
        print(ib.memory_info().cached >> 20, ib.memory_info().free < 20 << 20)
        kept = {work}
        print(ib.memory_info().cached)
        try:
            {work}
        except MemoryError as error:
            print(error, x.sum() >> 20, sep="\\n")
    """
    output = script(source, ISOBIT_DEVICE="cpu", ISOBIT_NUM_THREADS=1)
    assert re.fullmatch(rf"112 True\n0\ncannot allocate .*7\d{{7}} bytes on cpu: {SIZES}\n70\n", output)


def test_an_fft_of_a_copy_is_tried_again_too():
    """The copy of the integers fits beside the pool, and then the spectrum does not."""
    source = """
        import gc, resource
        x = ib.ones((9 << 10, 1 << 10), "int32")
        ib.fft.rfft(x), ib.free_cached_memory(), gc.disable()
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + (200 << 20), resource.RLIM_INFINITY))
        ib.zeros(112 << 20, "uint8")
        print(ib.fft.rfft(x)[-1, :2], ib.memory_info().used == x.nbytes)
    """
    assert script(source, ISOBIT_DEVICE="cpu", ISOBIT_NUM_THREADS=1) == "[1024.+0.j    0.+0.j] True\n"


def test_an_fft_needs_no_room_for_threads():
    """Each has a stack of megabytes. SciPy's pool, once it has failed to start, refuses all work."""
    source = """
        import resource
        x = ib.ones((256, 256))
        ib.fft.fft(x[0, :4])
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        for limit in (size + (4 << 20), resource.RLIM_INFINITY):
            resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
            print(ib.fft.rfft2(x).real[0, :2].tolist())
    """
    output = script(source, ISOBIT_DEVICE="cpu", ISOBIT_NUM_THREADS=2, **with_eight_cores())
    assert output == "[65536.0, 0.0]\n" * 2


MEASURE_UNDER_A_FOLDER = """
#define _GNU_SOURCE
#include <stdio.h>
#define fopen(path, mode) fopen((path) + 1, mode)
#include "cpu/runtime/host_memory.c"
int main(void) { printf("%zu %zu", ib_measure_host_memory().free, ib_measure_host_memory().total); }
"""
V1, V2 = "sys/fs/cgroup/memory", "sys/fs/cgroup"
CONTROL_GROUPS = {
    "container": {
        "proc/self/cgroup": "0::/\n",
        f"{V2}/memory.max": "9000\n",
        f"{V2}/memory.current": "5000\n",
        f"{V2}/memory.stat": "anon 1\ninactive_file 700\nactive_file 300\n",
    },
    "batch job": {
        "proc/self/cgroup": "0::/job/step\n",
        f"{V2}/job/step/memory.max": "max\n",
        f"{V2}/job/memory.max": "9000\n",
        f"{V2}/job/memory.current": "4000\n",
    },
    "version 1, mounted at its own group": {
        "proc/self/cgroup": "5:cpu:/other\n4:memory:/docker/abc\n0::/\n",
        f"{V1}/memory.limit_in_bytes": "9000\n",
        f"{V1}/memory.usage_in_bytes": "4500\n",
        f"{V1}/memory.stat": "inactive_file 1\ntotal_inactive_file 500\n",
    },
}


@pytest.mark.parametrize("kind", CONTROL_GROUPS)
def test_a_control_groups_limit_is_heeded(kind, tmp_path):
    for name, text in {
        "proc/meminfo": "MemFree: 1 kB\nMemAvailable:   20 kB\n",
        **CONTROL_GROUPS[kind],
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    program = compile_c(tmp_path / "measure", "-xc", "-", source=MEASURE_UNDER_A_FOLDER)
    assert subprocess.check_output(program, cwd=tmp_path) == b"5000 9000"
    (tmp_path / "proc/self/cgroup").unlink()
    assert subprocess.check_output(program, cwd=tmp_path).startswith(b"20480 ")


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize("function", ["cuMemAllocFromPoolAsync", "cuLaunchKernel", "cuMemcpyHtoDAsync"])
def test_a_call_that_lacks_memory_is_made_again_after_a_trim(function):
    gc.collect()  # earlier tests' arrays
    ib.zeros(MIB)
    with control.failing(function, error=2):
        assert_same(ib.asarray([1, 2]) * 2, np.array([2, 4]))
    assert ib.memory_info().cached < MIB


@pytest.mark.simulator
def test_a_kernel_loads_when_the_pool_has_the_whole_card():
    source = """
        ib._core.allocate((ib.memory_info().free,), "uint8", "cuda:0")
        print(ib.memory_info().free, ib.ones(2))
    """
    assert script(source, GPUSIM_MEMORY="16M") == "0 [1. 1.]\n"


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize(
    "settings",
    [
        {"GPUSIM_POOLS": 0},
        {"GPUSIM_FAIL": "cuMemPoolCreate:1:2:-1"},
        {"GPUSIM_FAIL": "cuMemPoolCreate:1:801:-1"},
        {"GPUSIM_FAIL": "cuMemAllocFromPoolAsync:1:2:-1"},
    ],
    ids=["no pools", "no addresses", "not supported", "no first block"],
)
def test_a_gpu_without_a_pool_reuses_its_blocks(settings):
    source = """
        from gpusim import control
        x = ib.arange(2000.0)
        def work(n):
            return ib.sort(x[:n] * -2 + 1).cumsum()
        work(2000)
        with control.counting() as used:
            last = [work(n)[-1].copy() for n in range(1990, 2000)]
        assert used.host_waits == 0 and used.allocations <= len(last)
        assert [each.item() for each in last] == [n - n * (n - 1) for n in range(1990, 2000)]

        del last
        info = ib.memory_info()
        assert info.used == x.nbytes < info.cached == control.counters().live_bytes - 2**14
        del x
        ib.free_cached_memory()
        info = ib.memory_info()  # only the loaded kernels' constants are left
        assert (info.used, info.cached, control.counters().live_bytes) == (0, 0, 0)

        for size in (3 << 20, 5 << 20, info.free - 512):  # each fits only once the pool is trimmed
            assert ib.ones(size // 8)[-1].item() == 1
        try:
            ib.ones(1 << 19), ib.ones(1 << 19)
        except MemoryError as error:
            print(ib.default_device(), error)
    """
    output = script(source, GPUSIM_MEMORY="7000K", ISOBIT_DEVICE=None, **settings)
    assert re.fullmatch(f"cuda:0 cannot allocate {4 * MIB} bytes on cuda:0: {SIZES}\n", output)


def swept(*arguments, **settings):
    """How many failures the jobs survived, and how many they raised."""
    return tuple(map(int, python("tests/scripts/fault_injection.py", *arguments, **settings).split()))


@pytest.fixture(scope="module")
def allocator(tmp_path_factory):
    library = tmp_path_factory.mktemp("allocator") / "failing.so"
    return compile_c(library, "-shared", "-fPIC", ROOT / "tests/scripts/failing_allocator.c")


@pytest.mark.slow
@pytest.mark.parametrize("lasting", ["once", "lasting"])
def test_every_host_allocation_may_fail(allocator, lasting):
    survived, raised = swept("host_allocations", allocator, lasting, ISOBIT_DEVICE="cpu")
    assert raised > 30
    assert survived > 30 or lasting == "lasting"


@pytest.mark.slow
@pytest.mark.simulator
def test_every_host_allocation_for_a_gpu_may_fail(allocator):
    assert swept("host_allocations", allocator, "once")[1] > 15


@pytest.mark.slow
@pytest.mark.simulator
@pytest.mark.parametrize(("function", "pools"), [("cuMemAllocFromPoolAsync", 1), ("cuMemAlloc", 0)])
def test_every_device_allocation_may_fail(function, pools):
    assert swept("device_allocations", function, GPUSIM_POOLS=pools)[1] > 30


@pytest.mark.slow
@pytest.mark.simulator
@pytest.mark.parametrize("start", ["cold", "warm"])
def test_every_driver_call_may_fail(start):
    assert min(swept("driver_calls", start)) > 40


@pytest.mark.parametrize("start", [0, 3])
def test_a_result_that_is_written_around_the_cache(start):
    """Over 32 MiB, it takes non-temporal stores on some processors, but for its unaligned ends."""
    host = np.resize(np.arange(251, dtype=np.uint8), 2**25 + 1001)
    padded = ib.zeros(host.size + 4, np.uint8, device="cpu")
    ib.invert(ib.asarray(host, device="cpu"), out=padded[start : start + host.size])
    assert np.array_equal(padded.get(), np.pad(~host, (start, 4 - start)))
