"""isobit's CPU back end beside NumPy."""

from functools import partial

import harness
import isobit as ib
import numpy as np
import workloads

if __name__ == "__main__":
    threads, isa, _ = ib._core.cpu_info()
    with ib.default_device("cpu"):
        harness.main(partial(workloads.rows, np), f"NumPy {np.__version__}", f"{threads} threads, {isa}")
