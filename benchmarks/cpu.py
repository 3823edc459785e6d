"""isobit's CPU back end beside NumPy."""

from functools import partial

import harness
import numpy as np
import workloads

import isobit as ib

if __name__ == "__main__":
    threads, isa, _ = ib._core.cpu_info()
    with ib.default_device("cpu"):
        harness.main(partial(workloads.rows, np), f"NumPy {np.__version__}", f"{threads} threads, {isa}")
