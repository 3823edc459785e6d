"""What medians and clipping cost: memory on each device, and reads on the simulator."""

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from isobit import stats
from support import script

WORKS = [
    "ib.nanmedian(x.reshape(16, -1), axis=0)",
    "ib.nanmedian(x.reshape(128, -1), axis=0)",
    "ib.nanmedian(x)",
    "ib.stats.combine(x.reshape(16, -1), sigma=3)",
    "ib.stats.sigma_clipped_stats(x)",
    "ib.median(ib.sliding_window_view(x[: x.size // 16].reshape(128, -1), (5, 5)), axis=(2, 3))",
]
SKY = """
    def sky(n):
        x, rng = ib.zeros(n, ib.float32), np.random.default_rng(0)
        for part in x.reshape(-1, 2**14):
            host = rng.random(part.size, np.float32) ** 9
            host[host > 0.91] = np.nan
            part[...] = ib.asarray(host)
        return x
"""


@pytest.mark.slow
@pytest.mark.no_asan
def test_the_cpu_takes_under_a_quarter_of_the_input():
    """The results count too. Each work has a process of its own, since freed blocks are pooled."""
    for work in WORKS:
        source = f"""{SKY}
    def kilobytes(field):
        return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field))

    import scipy.special  # combine loads it, and code is no working memory
    x = sky(2**24)
    before = kilobytes("VmRSS")
    {work}
    print(1024 * (kilobytes("VmHWM") - before) / x.nbytes)
    """
        assert float(script(source, ISOBIT_DEVICE="cpu", ISOBIT_NUM_THREADS=2)) < 0.25, work


@pytest.mark.slow
@pytest.mark.simulator
def test_a_card_with_a_quarter_to_spare_is_enough():
    source = "\n    ".join([SKY, "x = sky(2**18)", *WORKS, "print('done')", "x[: x.size // 3].copy()"])
    output = script(source, GPUSIM_MEMORY=5 * 2**18, status=1)
    assert output.startswith("done\n")
    assert "MemoryError" in output


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize(
    ("frames", "dtype"), [(2, "float32"), (16, "float32"), (64, "float32"), (13, "float64")]
)
def test_a_stack_is_read_once_in_whole_sectors(frames, dtype):
    host = np.random.default_rng(0).standard_t(2, (frames, 8, 64)).astype(dtype)
    host[1, 0], host[0, 1] = np.nan, 1e-30  # the sums of these pixels take the slower ways
    stack = ib.asarray(host)
    for work in (lambda: ib.nanmedian(stack, axis=0), lambda: stats.combine(stack, sigma=3)):
        with control.counting() as used:
            work()
        assert (used.launches, used.bytes_loaded) == (1, stack.nbytes)
        assert used.sector_bytes == used.bytes_loaded + used.bytes_stored
        assert used.bytes_to_host <= 4  # the word that says whether to warn
