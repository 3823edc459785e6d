"""isobit's CUDA back end beside CuPy, PyTorch and the card's buses, on the first GPU."""

import cupy
import cupyx
import harness
import isobit as ib
import numpy as np
import suites
import torch


def buses(n: int) -> dict[str, harness.Bus]:
    """CUB's plain sum, and the driver's copies. The bytes of a copy on the device count twice."""
    pinned = cupyx.empty_pinned(n, np.float32)
    np.random.default_rng(0).random(dtype=np.float32, out=pinned)
    source, target = cupy.asarray(pinned), cupy.empty(n, np.float32)
    return {
        "read": harness.Bus(source.sum, source.nbytes),
        "copy": harness.Bus(lambda: cupy.copyto(target, source), 2 * source.nbytes),
        "link": harness.Bus(lambda: target.set(pinned), pinned.nbytes),
    }


if __name__ == "__main__":
    with ib.default_device("cuda:0"):
        card, _, _ = ib._core.cuda_describe(0)
        machine = f"{card}, CuPy {cupy.__version__}, PyTorch {torch.__version__}"
        # All three use the primary context, so CuPy's wait covers the others' streams too.
        harness.main(suites.beside(cupy), machine, buses, cupy.cuda.Device(0).synchronize)
