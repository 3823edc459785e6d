"""The special functions against scipy.special and JAX."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import isobit as ib
import jax.scipy.special
import numpy as np
from harness import Row, each_close
from jax_peer import jitted
from scipy import special

# The range of each operand.
OPERANDS = {
    "erf": [(-4, 4)],
    "ndtr": [(-6, 6)],
    "ndtri": [(0.0001, 0.9999)],
    "expit": [(-10, 10)],
    "gammaln": [(0.01, 30)],
    "digamma": [(2, 30)],
    "betaln": [(2, 7), (2, 7)],
    "gammainc": [(0.1, 30), (0, 30)],
    "betainc": [(0.1, 30), (0.1, 30), (0, 1)],
    "j0": [(0, 50)],
    "i0e": [(0, 50)],
    "k0": [(0.01, 20)],
    "voigt_profile": [(-10, 10), (0.5, 2), (0, 2)],
    "logsumexp": [(-10, 10)],
}


def in_jax(name: str, _: Any, *operands: Any) -> Any:
    return getattr(jax.scipy.special, name)(*operands)


def rows(n: int) -> Iterator[Row]:
    """Each operand has `n` elements."""
    rng = np.random.default_rng(0)
    cases = [(name, "float64") for name in OPERANDS] + [("erf", "float32"), ("expit", "float32")]
    for name, dtype in cases:
        hosts = [rng.uniform(low, high, n).astype(dtype) for low, high in OPERANDS[name]]
        peers = {"SciPy": partial(getattr(special, name), *hosts)}
        yield Row(
            f"`special.{name}`, {dtype}",
            partial(getattr(ib.special, name), *map(ib.asarray, hosts)),
            peers | (jitted(partial(in_jax, name), *hosts) if hasattr(jax.scipy.special, name) else {}),
            each_close,
        )
