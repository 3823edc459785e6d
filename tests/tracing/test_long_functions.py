"""A fused function of any length runs or is refused."""

import isobit as ib
import numpy as np
import pytest
from isobit._runtime import kernel_cache
from support import assert_same

# Bytes in and out make the packs longest, and each step is as much code as a step can be.
STEPS = {
    "float64": [ib.power, ib.arctan2, lambda x, _: ib.tan(x), ib.remainder, ib.hypot, ib.logaddexp],
    "complex128": [ib.power, ib.divide, lambda x, _: ib.arcsin(x), lambda x, _: ib.sqrt(x), ib.multiply],
    "int64": [ib.lcm, ib.floor_divide, ib.add, ib.remainder],
}


def chain(dtype, count):
    def function(a, b):
        x, y = a.astype(dtype), b.astype(dtype)
        for k in range(count):
            x = STEPS[dtype][k % len(STEPS[dtype])](x, y)
        return (x.real if x.dtype.kind == "c" else x) > y.real

    return function


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize(("dtype", "count"), [("float64", 240), ("complex128", 240), ("int64", 60)])
def test_the_longest_functions_make_small_kernels(device, dtype, count, monkeypatch):
    """Compile time follows the code's size, which would be many megabytes if every op were inlined."""
    find_cubin, cubins = kernel_cache.find_cubin, []
    monkeypatch.setattr(
        kernel_cache, "find_cubin", lambda *key: cubins.append(find_cubin(*key)) or cubins[-1]
    )
    hosts = np.arange(1, 41, dtype=np.uint8), np.arange(40, dtype=np.uint8) % 3 + 1
    got = ib.fuse(chain(dtype, count))(*map(ib.asarray, hosts))
    assert bool(cubins) == (device != "cpu")
    assert sum(map(len, cubins)) < 2**21, [len(cubin) for cubin in cubins]
    assert_same(got, chain(dtype, count)(*(ib.asarray(host, device="cpu") for host in hosts)))


@pytest.mark.parametrize("count", [256, 100_000])
def test_a_longer_one_is_refused(device, count):
    with pytest.raises(ValueError, match=r"at most 255 operations.*split it"):
        ib.fuse(chain("float64", count))(ib.ones(3), ib.ones(3))
