"""Medians and sigma clipping: beside NumPy, bottleneck and astropy on the CPU, and CuPy on a GPU."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import isobit as ib
import numpy as np
import torch_peer
from harness import Row, equal, name_of

SIGMA, ROUNDS = 3, 5  # astropy's defaults

Peers = dict[str, Callable[[Any], Any]]


def sky(n: int) -> Any:
    """Float32 noise, with 0.5% of outliers and 1% of NaN."""
    rng = np.random.default_rng(0)
    values = 100 + 5 * rng.standard_normal(n, np.float32)
    chance = rng.random(n, np.float32)
    values[chance < 0.005] += 500
    values[chance > 0.99] = np.nan
    return values


def _frames(values: Any, count: int, pixels: int) -> Any:
    return values[: count * pixels].reshape(count, 2 ** (pixels.bit_length() // 2), -1)


def _clipped(xp: ModuleType, data: Any, axis: int | None) -> Any:
    """astropy's steps, for a peer that has only NumPy's interface."""
    kept = data
    for _ in range(ROUNDS):
        centre, reach = xp.nanmedian(kept, axis=axis), SIGMA * xp.nanstd(kept, axis=axis)
        gone = abs(kept - centre) > reach
        if not gone.any():
            break
        kept = xp.where(gone, xp.nan, kept)
    return kept if axis is None else xp.where(abs(data - centre) > reach, xp.nan, data)


def _device_peers(xp: ModuleType) -> tuple[Callable[[int | None], Peers], Peers, Peers]:
    def stats(x: Any) -> Any:
        kept = _clipped(xp, x, None)
        return xp.stack([xp.nanmean(kept), xp.nanmedian(kept), xp.nanstd(kept)])

    return (
        lambda axis: {name_of(xp): partial(xp.nanmedian, axis=axis)},
        {name_of(xp): lambda x: xp.nanmean(_clipped(xp, x, 0), axis=0)},
        {name_of(xp): stats},
    )


def _host_peers() -> tuple[Callable[[int | None], Peers], Peers, Peers]:
    import astropy.stats
    import bottleneck

    warnings.filterwarnings("ignore", "Input data contains invalid values")
    return (
        lambda axis: {
            "NumPy": partial(np.nanmedian, axis=axis),
            "bottleneck": lambda x: np.asarray(bottleneck.nanmedian(x, axis=axis), x.dtype),
        },
        {"astropy": lambda x: astropy.stats.sigma_clip(x, axis=0).mean(0).filled(np.nan)},
        {"astropy": lambda x: np.array(astropy.stats.sigma_clipped_stats(x))},
    )


def _nearly_all_close(ours: Any, theirs: Any) -> bool:
    """A peer that finds its bounds in float32 puts a few values on the other side of them."""
    return ours.shape == theirs.shape and np.isclose(ours, theirs, rtol=1e-5).mean() > 0.9999


def rows(peer: ModuleType, n: int) -> Iterator[Row]:
    """With n = 2^25, the stacks are 16 × 1024² and 100 × 512², and the image is 4096²."""
    medians, clipped_means, clipped_stats = _host_peers() if peer is np else _device_peers(peer)
    values = sky(n)
    short, tall, image = (
        _frames(values, 16, n // 32),
        _frames(values, 100, n // 128),
        _frames(values, 1, n // 2)[0],
    )

    def beside(
        peers: Peers, title: str, ours: Callable[[Any], Any], host: Any, agree: Callable[..., bool] = equal
    ) -> Row:
        theirs = peer.asarray(host)
        works = {name: partial(work, theirs) for name, work in peers.items()}
        return Row(title, partial(ours, ib.asarray(host)), works, agree, traffic=("read", host.nbytes))

    for stack in (short, tall):
        row = beside(
            medians(0), f"`nanmedian` down {len(stack)} frames", partial(ib.nanmedian, axis=0), stack
        )
        yield torch_peer.beside(peer, row, torch_peer.nanmedian_down, stack)
    yield beside(medians(None), "`nanmedian` of all", ib.nanmedian, values)
    yield beside(
        clipped_means,
        "clipped `combine` of 16 frames",
        lambda x: ib.stats.combine(x, sigma=SIGMA).image,
        short,
        _nearly_all_close,
    )
    yield beside(
        clipped_stats,
        "`sigma_clipped_stats`",
        lambda x: ib.stack(ib.stats.sigma_clipped_stats(x)),
        image,
        partial(np.allclose, rtol=1e-4),
    )
