"""isobit's CUDA back end beside CuPy, on the first GPU."""

import cupy
import harness
import isobit as ib
import suites

if __name__ == "__main__":
    with ib.default_device("cuda:0"):
        card, _, _ = ib._core.cuda_describe(0)
        # Both use the primary context, so CuPy's wait covers isobit's stream too.
        wait = cupy.cuda.Device(0).synchronize
        harness.main(suites.beside(cupy), f"CuPy {cupy.__version__}", card, wait)
