"""isobit's CPU back end beside its peers."""

import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import alignment_workloads
import cosmic_ray_workloads
import fft_workloads
import filter_workloads
import fits_workloads
import harness
import image_workloads
import isobit as ib
import jax
import label_workloads
import linalg_workloads
import measurement_workloads
import morphology_workloads
import numpy as np
import photometry_workloads
import product_workloads
import random_workloads
import resampling_workloads
import sorting_workloads
import special_workloads
import stacking_workloads
import statistics_workloads
import workloads

THREADS, ISA, _ = ib._core.cpu_info()
IMPORT = "import numpy, time; start = time.perf_counter(); import isobit; print(time.perf_counter() - start)"

SUITES = {
    "arrays": workloads.rows,
    "statistics": statistics_workloads.rows,
    "sorting": lambda n: sorting_workloads.rows(n // 8),  # some of NumPy's would take minutes
    "images": image_workloads.rows,
    "fft": fft_workloads.rows,
    "special": lambda n: special_workloads.rows(n // 8),
    "filters": filter_workloads.rows,
    "morphology": morphology_workloads.rows,
    "products": product_workloads.rows,
    "linalg": linalg_workloads.rows,
    "resampling": resampling_workloads.rows,
    "labels": label_workloads.rows,
    "measurements": measurement_workloads.rows,
    "photometry": photometry_workloads.rows,
    "cosmics": cosmic_ray_workloads.rows,
    "alignment": alignment_workloads.rows,
    "random": random_workloads.rows,
    "fits": fits_workloads.rows,
    "stacking": stacking_workloads.rows,
}


def buses(n: int) -> dict[str, harness.Bus]:
    """NumPy's plainest loops, on as many threads as isobit has. A copy's bytes count twice."""
    source, target = np.ones((2, THREADS, n // THREADS), np.int32)
    pool = ThreadPoolExecutor(THREADS)

    def each(function: Callable[..., Any], *arrays: Any) -> harness.Bus:
        return harness.Bus(lambda: list(pool.map(function, *arrays)), sum(x.nbytes for x in arrays))

    return {"read": each(np.max, source), "copy": each(np.copyto, target, source)}


def import_seconds() -> float:
    return min(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(harness.ROUNDS))


if __name__ == "__main__":
    with ib.default_device("cpu"):
        harness.main(
            SUITES,
            f"NumPy {np.__version__}, JAX {jax.__version__}, {THREADS} threads, {ISA}",
            buses,
        )
    print(f"\n`import isobit` after NumPy: {harness.time_text(import_seconds())}")
