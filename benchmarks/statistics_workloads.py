"""Medians and sigma clipping on the CPU, beside NumPy, JAX, bottleneck and astropy."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import astropy.stats
import bottleneck
import isobit as ib
import numpy as np
from common_work import nearly_all_close, sky
from harness import Row, equal
from jax_peer import jitted

SIGMA = 3  # astropy's default

Peers = dict[str, Callable[[Any], Any]]


def _frames(values: Any, count: int, pixels: int) -> Any:
    return values[: count * pixels].reshape(count, 2 ** (pixels.bit_length() // 2), -1)


def _median_row(title: str, host: Any, axis: int | None) -> Row:
    peers: Peers = {
        "NumPy": partial(np.nanmedian, axis=axis),
        "bottleneck": lambda x: np.asarray(bottleneck.nanmedian(x, axis=axis), x.dtype),
    }
    row = _beside(peers, title, partial(ib.nanmedian, axis=axis), host)
    row.peers = {**row.peers, **jitted(lambda xp, x: xp.nanmedian(x, axis=axis), host)}
    return row


def _mostly_close(ours: Any, theirs: Any) -> bool:
    """No peer has the forward search. It and astropy's rule differ only over values near their limits."""
    return np.isclose(ours, theirs, rtol=1e-5, equal_nan=True).mean() > 0.9


def _beside(
    peers: Peers, title: str, ours: Callable[[Any], Any], host: Any, agree: Callable[..., bool] = equal
) -> Row:
    works = {name: partial(work, host) for name, work in peers.items()}
    return Row(title, partial(ours, ib.asarray(host)), works, agree, traffic=("read", host.nbytes))


def rows(n: int) -> Iterator[Row]:
    """With n = 2^25, the stacks are 16 × 1024² and 100 × 512², and the image is 4096²."""
    warnings.filterwarnings("ignore", "Input data contains invalid values")
    values = sky(n)
    short, tall, image = (
        _frames(values, 16, n // 32),
        _frames(values, 100, n // 128),
        _frames(values, 1, n // 2)[0],
    )

    for stack in (short, tall):
        yield _median_row(f"`nanmedian` down {len(stack)} frames", stack, 0)
    yield _median_row("`nanmedian` of all", values, None)
    yield _beside(
        {"astropy": lambda x: astropy.stats.sigma_clip(x, axis=0).mean(0).filled(np.nan)},
        "`combine` of 16 frames by astropy's rule",
        lambda x: ib.stats.combine(x, sigma=SIGMA, cenfunc="median", stdfunc="std", maxiters=5).image,
        short,
        nearly_all_close,
    )
    yield _beside(
        {"astropy": lambda x: astropy.stats.sigma_clip(x, axis=0).mean(0).filled(np.nan)},
        "clipped `combine` of 16 frames",
        lambda x: ib.stats.combine(x, sigma=SIGMA).image,
        short,
        _mostly_close,
    )
    yield _beside(
        {"astropy": lambda x: np.array(astropy.stats.sigma_clipped_stats(x))},
        "`sigma_clipped_stats`",
        lambda x: ib.stack(ib.stats.sigma_clipped_stats(x)),
        image,
        partial(np.allclose, rtol=1e-4),
    )
