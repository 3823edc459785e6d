"""The suites that run on any device."""

from functools import partial
from types import ModuleType

import image_workloads
import random_workloads
import sorting_workloads
import statistics_workloads
import workloads
from harness import Suite


def beside(peer: ModuleType) -> dict[str, Suite]:
    return {
        "arrays": partial(workloads.rows, peer),
        "statistics": partial(statistics_workloads.rows, peer),
        "sorting": lambda n: sorting_workloads.rows(peer, n // 8),  # some of NumPy's would take minutes
        "images": partial(image_workloads.rows, peer),
        "random": partial(random_workloads.rows, peer),
    }
