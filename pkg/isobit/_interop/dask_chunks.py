"""Makes isobit arrays chunks that Dask knows, in every process that imports both: a client or a worker.

Whichever library comes second makes the connection: isobit by `register`, or Dask by the `dask.sizeof` entry
point in _isobit_dask_plugin.py.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np

from .._arrays.creation import full
from .._core import Array


def _register_chunk_type() -> None:
    from dask.array import register_chunk_type
    from dask.array.dispatch import nannumel_lookup, numel_lookup, percentile_lookup, to_numpy_dispatch

    def refuse_float16(options: dict[str, Any]) -> None:
        if options.get("dtype") is not None and np.dtype(options["dtype"]) == np.float16:
            raise TypeError(
                "Dask would count the elements of this mean in float16, which is wrong from 2049 on. "
                "Pass dtype=isobit.float32, or use isobit.dask.mean"
            )

    def count_numbers(x: Array, **options: object) -> object:
        refuse_float16(options)
        return nannumel_lookup.dispatch(object)(x, **options)

    def count(x: Array, **options: object) -> Array:
        """Dask's own count is a host array, which could not divide a total."""
        refuse_float16(options)
        counts = numel_lookup.dispatch(object)(x, **options)
        return full(counts.shape, counts.flat[0] if counts.size else 0, counts.dtype, device=x.device)

    register_chunk_type(Array)
    numel_lookup.register(Array, count)
    nannumel_lookup.register(Array, count_numbers)
    percentile_lookup.register(Array, percentile_lookup.dispatch(np.ndarray))
    to_numpy_dispatch.register(Array, lambda x, **_: x.get())


class _AfterDaskArray:
    """Registers the chunk type once `dask.array` has been imported, and then leaves `sys.meta_path`.

    Dask has no entry point for chunk types. Its `sizeof` one runs in the middle of `import dask`, when
    `dask.array` cannot be imported yet, and a worker may need the chunk type in its very first task.
    """

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "dask.array" or (spec := PathFinder.find_spec(name, path)) is None:
            return None
        loader: Any = spec.loader

        def execute_and_register(module: ModuleType) -> None:
            del loader.exec_module
            loader.exec_module(module)
            sys.meta_path.remove(cls)
            _register_chunk_type()

        loader.exec_module = execute_and_register
        return spec


def connect(sizeof: Any) -> None:
    """Tell Dask the size of an array and, as soon as it can be told, that an array may be a chunk."""
    sizeof.register(Array, lambda x: x.nbytes)
    if sys.modules.get("dask.array"):
        _register_chunk_type()
    elif _AfterDaskArray not in sys.meta_path:
        sys.meta_path.insert(0, _AfterDaskArray)


def register() -> None:
    """Connect to a Dask that is imported already."""
    if sys.modules.get("dask"):
        from dask.sizeof import sizeof

        connect(sizeof)
