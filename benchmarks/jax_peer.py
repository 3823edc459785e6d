"""JAX as a peer on the CPU: jitted, with 64-bit types on, and with its operands already on its device."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
from harness import Work

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)


def jitted(work: Callable[..., Any], *hosts: Any) -> dict[str, Work]:
    """The peer's entry for a row. `work` takes `jax.numpy`, and then its copy of each host array.

    The first call compiles and copies, and the harness does not time that one.
    """
    function, operands = jax.jit(partial(work, jnp)), cache(lambda: jax.device_put(hosts))
    return {"JAX": lambda: jax.block_until_ready(function(*operands()))}
