"""isobit's `dask.sizeof` entry point, which every `import dask` loads.

It lies outside the package so that a program which does not use isobit never imports it.
"""

import sys
from typing import Any


def register(sizeof: Any) -> None:
    """Connect Dask to an isobit that is imported already. One that comes later connects itself."""
    if sys.modules.get("isobit"):
        from isobit._interop.dask_chunks import connect

        connect(sizeof)
