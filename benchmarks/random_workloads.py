"""Random draws beside a peer's Generator and, if that peer is on a GPU, beside libcurand too."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import isobit as ib
import numpy as np
import torch_peer
from cuda import pathfinder
from harness import Row, alike, name_of

PHILOX = 161  # CURAND_RNG_PSEUDO_PHILOX4_32_10

DRAWS: dict[str, Callable[[Any, int], Any]] = {
    "`random`, float32": lambda rng, n: rng.random(n, np.float32),
    "`random`, float64": lambda rng, n: rng.random(n),
    "`integers`, int16": lambda rng, n: rng.integers(-500, 500, n, np.int16),
    "`standard_normal`, float32": lambda rng, n: rng.standard_normal(n, np.float32),
    "`standard_normal`, float64": lambda rng, n: rng.standard_normal(n),
    "`standard_exponential`": lambda rng, n: rng.standard_exponential(n),
    "`gamma(3)`": lambda rng, n: rng.gamma(3, 1, n),
    "`beta(2, 3)`": lambda rng, n: rng.beta(2, 3, n),
    "`binomial(1000, 0.3)`": lambda rng, n: rng.binomial(1000, 0.3, n),
    "`poisson(100)`": lambda rng, n: rng.poisson(100, n),
}

IN_TORCH = {"random": "rand", "standard_normal": "randn"}

# For some of those: libcurand's function, the dtype that it writes, and its parameters.
CURAND: dict[str, tuple[str, type, list[Any]]] = {
    "`random`, float32": ("Uniform", np.float32, []),
    "`random`, float64": ("UniformDouble", np.float64, []),
    "`standard_normal`, float32": ("Normal", np.float32, [ctypes.c_float(0), ctypes.c_float(1)]),
    "`standard_normal`, float64": ("NormalDouble", np.float64, [ctypes.c_double(0), ctypes.c_double(1)]),
    "`poisson(100)`": ("Poisson", np.uint32, [ctypes.c_double(100)]),
}


def _curand_rows(cupy: ModuleType, n: int) -> Iterator[Row]:
    """libcurand fills an array that exists already, while isobit's time includes making one."""
    curand = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("curand").abs_path)
    rng, generator = ib.random.default_rng(1), ctypes.c_void_p()

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(curand, f"curand{name}")(*arguments):
            raise RuntimeError(f"curand{name} failed with status {status}")

    def fill(name: str, out: Any, parameters: list[Any]) -> Any:
        call(f"Generate{name}", generator, ctypes.c_void_p(out.data.ptr), ctypes.c_size_t(n), *parameters)
        return out

    call("CreateGenerator", ctypes.byref(generator), PHILOX)
    for title, (name, dtype, parameters) in CURAND.items():
        ours = partial(rng.poisson, 100, n, dtype) if name == "Poisson" else partial(DRAWS[title], rng, n)
        yield Row(title, ours, {"libcurand": partial(fill, name, cupy.empty(n, dtype), parameters)}, alike)


def rows(peer: ModuleType, n: int) -> Iterator[Row]:
    ours, theirs, name = ib.random.default_rng(1), peer.random.default_rng(1), name_of(peer)
    for title, draw in DRAWS.items():
        row = Row(title, partial(draw, ours, n), {name: partial(draw, theirs, n)}, alike)
        if title.startswith(("`random`", "`standard_")):
            out = draw(theirs, n)
            row.peers_with_out = {
                name: partial(getattr(theirs, title.split("`")[1]), n, dtype=out.dtype, out=out)
            }
            if function := IN_TORCH.get(title.split("`")[1]):
                torch_peer.beside(peer, row, partial(torch_peer.draw, function, n, out.dtype.name))
        yield row
    for low, high in ((0, 2), (0, 30), (100, 10_000)):
        scene = np.random.default_rng(0).uniform(low, high, n).astype(np.float32)
        yield Row(
            f"`poisson`, a rate from {low} to {high} for each pixel",
            partial(ours.poisson, ib.asarray(scene)),
            {name: partial(theirs.poisson, peer.asarray(scene))},
            alike,
        )
    if peer is not np:
        yield from _curand_rows(peer, n)
