"""Random draws on the CPU, beside NumPy's Generator and `jax.random`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import isobit as ib
import jax
import numpy as np
from harness import Row, Work, alike
from jax_peer import jitted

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
    "`laplace`": lambda rng, n: rng.laplace(0, 1, n),
    "`standard_t(9)`": lambda rng, n: rng.standard_t(9, n),
    "`vonmises(0, 4)`": lambda rng, n: rng.vonmises(0, 4, n),
    "`geometric(0.1)`": lambda rng, n: rng.geometric(0.1, n),
    "`hypergeometric(700, 900, 300)`": lambda rng, n: rng.hypergeometric(700, 900, 300, n),
    "`multinomial(100, 8 outcomes)`": lambda rng, n: rng.multinomial(100, [0.125] * 8, n // 8),
}


# Each takes a key and a shape. JAX's rejection samplers are left out, since they take minutes.
JAX_DRAWS: dict[str, Callable[[Any, tuple[int]], Any]] = {
    "`random`, float32": partial(jax.random.uniform, dtype=np.float32),
    "`random`, float64": jax.random.uniform,
    "`integers`, int16": partial(jax.random.randint, minval=-500, maxval=500, dtype=np.int16),
    "`standard_normal`, float32": partial(jax.random.normal, dtype=np.float32),
    "`standard_normal`, float64": jax.random.normal,
    "`standard_exponential`": jax.random.exponential,
}


def _in_jax(draw: Callable[..., Any]) -> dict[str, Work]:
    """The seed is an operand, so that the compiler cannot draw the values itself."""
    return jitted(lambda xp, seed: draw(jax.random.key(seed)), np.int64(1))


def rows(n: int) -> Iterator[Row]:
    ours, theirs = ib.random.default_rng(1), np.random.default_rng(1)
    for title, draw in DRAWS.items():
        peers: dict[str, Work] = {"NumPy": partial(draw, theirs, n)}
        if title in JAX_DRAWS:
            peers |= _in_jax(partial(JAX_DRAWS[title], shape=(n,)))
        row = Row(title, partial(draw, ours, n), peers, alike)
        if title.startswith(("`random`", "`standard_")):
            out = draw(theirs, n)
            row.peers_with_out = {
                "NumPy": partial(getattr(theirs, title.split("`")[1]), n, dtype=out.dtype, out=out)
            }
        yield row
    for low, high in ((0, 2), (0, 30), (100, 10_000)):
        scene = np.random.default_rng(0).uniform(low, high, n).astype(np.float32)
        yield Row(
            f"`poisson`, a rate from {low} to {high} for each pixel",
            partial(ours.poisson, ib.asarray(scene)),
            {"NumPy": partial(theirs.poisson, scene)},
            alike,
        )
