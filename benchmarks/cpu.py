"""isobit's CPU back end beside its peers."""

import fits_workloads
import harness
import isobit as ib
import numpy as np
import specialist_workloads
import suites

if __name__ == "__main__":
    threads, isa, _ = ib._core.cpu_info()
    with ib.default_device("cpu"):
        harness.main(
            suites.beside(np) | {"specialists": specialist_workloads.rows, "fits": fits_workloads.rows},
            f"NumPy {np.__version__}",
            f"{threads} threads, {isa}",
        )
