"""How the CUDA back end uses the driver, as the simulator sees it."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import ordinary, script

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


@pytest.mark.slow
def test_nothing_takes_a_detour_through_the_host():
    x = ib.ones((64, 48), "float32")
    with control.counting() as used:
        ib.fft.irfft2(ib.fft.rfft2(x.T)).mean(0)
        ib.random.default_rng(1).integers(0, 9, 100).astype("float32").reshape(10, 10).T.copy()[3, 4]
        x[x[0].astype(int)] = x.cumsum(0)[:48]
        ib.add.at(x, x[0].astype(int), 1)
    assert used.bytes_to_device == 0
    assert used.bytes_to_host == 4 * 4  # a 4-byte fault word for each cast and index check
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
    ib.free_cached_memory()
    with control.counting() as used:
        for n in range(2, 40):
            ib.fft.fft(ib.ones(n))
    assert (used.plans_made, used.live_plans) == (38, 16)


def test_a_card_with_no_memory_pools():
    assert script("print(ib.fft.fft(ib.ones(99_999)).real.sum().item() > 0)", GPUSIM_POOLS=0) == "True\n"


COUNT_COMPILATIONS = """
    compile_kernel, calls = ib._core.compile_kernel, []
    ib._core.compile_kernel = lambda *arguments: calls.append(1) or compile_kernel(*arguments)
    print(ib.ones(2), len(calls))
"""


@pytest.mark.slow
def test_the_disk_cache_is_used_keyed_by_card_and_healed(tmp_path):
    def run(**settings):
        return script(COUNT_COMPILATIONS, ISOBIT_CACHE_DIR=tmp_path / "cache", **settings)

    assert [run(), run()] == ["[1. 1.] 1\n", "[1. 1.] 0\n"]
    (cubin,) = (tmp_path / "cache").iterdir()
    cubin.write_bytes(cubin.read_bytes()[:-100])
    assert [run(), run(), run(GPUSIM_ARCH="sm_89")] == ["[1. 1.] 1\n", "[1. 1.] 0\n", "[1. 1.] 1\n"]
