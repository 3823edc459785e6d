"""How the CUDA back end uses the driver, as the simulator sees it."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import assert_same, ordinary, script

pytestmark = pytest.mark.simulator
N = 2**16


@pytest.mark.parametrize(
    ("work", "loaded", "stored"),
    [(lambda x, y: x + y, 8, 4), (lambda x, y: ib.isfinite(x), 4, 1), (ib.isclose, 8, 1)],
)
def test_a_program_is_one_launch_that_moves_each_byte_once_in_vectors(work, loaded, stored):
    x, y = ib.ones(N, "float32"), ib.ones(N, "float32")
    with control.counting() as used:
        work(x, y)
    assert (used.launches, used.host_waits, used.bytes_to_host) == (1, 0, 0)
    assert (used.bytes_loaded, used.bytes_stored) == (loaded * N, stored * N)
    assert used.loads_16 * 16 == used.bytes_loaded


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_a_transposed_copy_uses_whole_sectors(dtype):
    x = ib.ones((256, 3, 512), dtype)
    with control.counting() as used:
        x.T.copy()
    assert used.bytes_loaded == used.bytes_stored == x.nbytes
    assert used.sector_bytes == (3 if dtype == "uint8" else 2) * x.nbytes  # a warp stores 16 bytes a row


def test_an_exact_sum_reads_its_input_once():
    x = ib.asarray(ordinary("float32", 16 * N))
    with control.counting() as used:
        x.sum()
    assert x.nbytes <= used.bytes_loaded < 1.01 * x.nbytes
    assert used.host_waits == used.bytes_to_host == 0


def test_nothing_takes_a_detour_through_the_host():
    x = ib.ones((64, 48), "float32")
    with control.counting() as used:
        ib.fft.irfft2(ib.fft.rfft2(x.T)).mean(0)
        ib.random.default_rng(1).integers(0, 9, 100).astype("float32").reshape(10, 10).T.copy()[3, 4]
        x[x[0].astype(int)] = x.cumsum(0)[:48]
        ib.add.at(x, x[0].astype(int), 1)
    assert used.bytes_to_device == 0
    assert used.bytes_to_host == 4 * 4  # a word of faults for each cast and each index
    assert used.transforms > 0


def test_the_narrower_type_crosses_the_bus():
    for source, target in ((">i2", "float32"), (">f8", "float16")):
        with control.counting() as used:
            ib.asarray(np.ones(N, source), target)
        assert used.bytes_to_device == 2 * N


def test_only_a_kernel_that_can_fault_is_waited_for():
    x = ib.ones(4)
    with control.counting() as safe:
        x.astype("float32")
    with control.counting() as checked:
        x.astype("int32")
    assert (safe.host_waits, checked.host_waits) == (0, 1)


def test_printing_fetches_only_what_it_shows():
    x = ib.zeros((1000, 1000))
    with control.counting() as used:
        repr(x)
    assert used.bytes_to_host < 1000


def test_scalars_shapes_and_strides_are_no_part_of_a_kernel():
    x = ib.ones((9, 9, 9))
    x * 2
    with control.counting() as used:
        x.T[::2] * 3.5, x[0] * -1
    assert used.modules_loaded == 0


def test_fft_plans_are_reused_and_bounded():
    ib.fft.fft(ib.ones(50))
    with control.counting() as used:
        ib.fft.fft(ib.ones(50))
    assert (used.transforms, used.plans_made) == (1, 0)
    ib._core.cuda_free_bytes("cuda:0")  # empties the cache
    with control.counting() as used:
        for n in range(2, 40):
            ib.fft.fft(ib.ones(n))
    assert (used.plans_made, used.live_plans) == (38, 16)


def main_job():
    x = ib.asarray(np.arange(2.0**14).astype(">f4").reshape(128, -1))
    x = ib.where(ib.isfinite(x), x, 0)
    noise = ib.random.default_rng(1).integers(0, 9, 5)
    return float(x.sum()), abs(ib.fft.rfft2(x)).astype("int64").item(1), noise.tolist()


FALLIBLE = [
    "cuCtxPushCurrent",
    "cuMemAllocFromPoolAsync",
    "cuMemcpyHtoDAsync",
    "cuMemcpyDtoHAsync",
    "cuMemsetD8Async",
    "cuLaunchKernel",
    "cuEventRecord",
    "cuEventSynchronize",
    "cuStreamSynchronize",
    "cufftExecR2C",
]


@pytest.mark.parametrize("function", FALLIBLE)
def test_a_failed_call_is_an_exception_and_leaks_nothing(function):
    want = main_job()
    with control.counting() as used:
        with (
            control.failing(function, times=None),
            pytest.raises((ib.DeviceError, MemoryError), match="cuda:0"),
        ):
            main_job()
        assert main_job() == want
    assert used.live_allocations == 0


def test_an_allocation_is_tried_again_after_trimming():
    with control.failing("cuMemAllocFromPoolAsync"):
        assert_same(ib.ones(3), np.ones(3))


def test_a_card_with_no_memory_pools():
    assert script("print(ib.fft.fft(ib.ones(99_999)).real.sum().item() > 0)", GPUSIM_POOLS=0) == "True\n"


def test_running_out_of_memory_gives_the_sizes():
    output = script("ib.zeros(2**20)", GPUSIM_MEMORY="4M", status=1)
    assert f"MemoryError: cannot allocate {2**23} bytes on cuda:0" in output


def test_a_sticky_error_says_to_restart():
    source = """
        x = ib.ones(2)
        for attempt in range(2):
            try:
                (x + x).get()
            except ib.DeviceError as error:
                print(error)
        print(ib.ones(2, device="cpu"))
    """
    output = script(source, GPUSIM_FAIL="cuEventSynchronize:1:700")
    assert output.count("until the process restarts") == 2
    assert output.endswith("[1. 1.]\n")


def test_two_gpus():
    source = """
        x = ib.arange(3, device="cuda:1")
        print(ib.devices(), (x * 2).device, (x.to_device("cuda:0") + ib.ones(3)).sum(), ib.fft.fft(x).device)
    """
    output = script(source, GPUSIM_DEVICES=2, GPUSIM_ARCH="sm_80,sm_90")
    assert output == "['cpu', 'cuda:0', 'cuda:1'] cuda:1 6.0 cuda:1\n"


def test_a_forked_child_is_told_to_spawn_and_keeps_the_cpu():
    source = """
        import os, warnings
        warnings.simplefilter("ignore")
        x, big = ib.ones(2), ib.ones(10**6, device="cpu")
        if os.fork() == 0:
            try:
                x + 1
            except ib.DeviceError as error:
                print("spawn" in str(error), big.sum(), flush=True)
            del x
            os._exit(0)
        os.wait()
        print(x + 1)
    """
    assert script(source) == "True 1000000.0\n[2. 2.]\n"


@pytest.mark.parametrize(
    ("setting", "cure"),
    [
        ({"GPUSIM_ARCH": "sm_70"}, "sm_75"),
        ({"GPUSIM_ARCH": "sm_990"}, "--upgrade"),
        ({"GPUSIM_DRIVER_VERSION": 11080}, "Update"),
    ],
)
def test_an_unusable_gpu_warns_once_and_cuda_never_falls_back(setting, cure):
    output = script("print(ib.ones(1).device, ib.devices())", ISOBIT_DEVICE=None, **setting)
    assert output.count("RuntimeWarning") == output.count(cure) == 1
    assert output.endswith("cpu ['cpu']\n")
    assert cure in script("ib.ones(1, device='cuda')", status=1, **setting)


COUNT_COMPILATIONS = """
    compile_kernel, calls = ib._core.compile_kernel, []
    ib._core.compile_kernel = lambda *arguments: calls.append(1) or compile_kernel(*arguments)
    print(ib.ones(2), len(calls))
"""


def test_the_disk_cache_is_used_keyed_by_card_and_healed(tmp_path):
    def run(**settings):
        return script(COUNT_COMPILATIONS, ISOBIT_CACHE_DIR=tmp_path / "cache", **settings)

    assert [run(), run()] == ["[1. 1.] 1\n", "[1. 1.] 0\n"]
    (cubin,) = (tmp_path / "cache").iterdir()
    cubin.write_bytes(cubin.read_bytes()[:-100])
    assert [run(), run(), run(GPUSIM_ARCH="sm_89")] == ["[1. 1.] 1\n", "[1. 1.] 0\n", "[1. 1.] 1\n"]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert script(COUNT_COMPILATIONS, ISOBIT_CACHE_DIR=tmp_path / "file" / "cache") == "[1. 1.] 1\n"
