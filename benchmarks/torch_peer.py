"""PyTorch as a second peer, in the rows that CuPy runs too."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from harness import Row

DEVICE = "cuda:0"


def beside(peer: ModuleType, row: Row, work: Callable[..., Any], *hosts: Any) -> Row:
    """`work` takes the `torch` module, then a tensor for each host array. A CPU's row is left as it is."""
    if peer is not np:
        import torch

        tensors = (torch.from_numpy(host).to(DEVICE) for host in hosts)
        row.peers = {**row.peers, "PyTorch": partial(work, torch, *tensors)}
    return row


def ingest(raw: Any, torch: ModuleType) -> Any:
    """`from_numpy` takes only the native byte order. Narrow data is widened on the device."""
    return torch.from_numpy(raw.astype(raw.dtype.newbyteorder("="))).to(DEVICE).float()


def nanmedian_down(torch: ModuleType, stack: Any) -> Any:
    """`torch.nanmedian` gives the lower of two middle values. A sort puts NaN last."""
    ordered, count = stack.sort(0).values, (~stack.isnan()).sum(0, keepdim=True)
    return (ordered.gather(0, (count - 1).clamp(min=0) // 2) + ordered.gather(0, count // 2))[0] / 2


def draw(name: str, n: int, dtype: str, torch: ModuleType) -> Any:
    return getattr(torch, name)(n, dtype=getattr(torch, dtype), device=DEVICE)
