"""Work for which a CPU has a faster peer than NumPy."""

from collections.abc import Iterator
from functools import partial

import bottleneck
import isobit as ib
import numexpr
import numpy as np
from harness import Row, close
from workloads import fused_calibration


def rows(n: int) -> Iterator[Row]:
    raw, bias, flat = np.random.default_rng(0).random((3, n), np.float32)
    raw[bias < 0.01], flat = np.nan, flat + 1
    arrays = {"raw": raw, "bias": bias, "flat": flat}
    yield Row(
        "fused calibration",
        partial(fused_calibration, *map(ib.asarray, arrays.values())),
        partial(numexpr.evaluate, "where(isfinite(raw), (raw - bias) / flat, 0)", arrays),
        peer="numexpr",
    )
    for name in ("nanmean", "nanstd"):
        # bottleneck's float32 sums drift far off at this size, so NumPy's float64 result is the check.
        want = np.asarray(getattr(np, name)(raw, dtype=np.float64))
        yield Row(
            f"exact `{name}`, 1% NaN",
            partial(getattr(ib, name), ib.asarray(raw)),
            partial(getattr(bottleneck, name), raw),
            lambda ours, _, want=want: close(ours, want),
            "bottleneck",
        )
