"""The cases of digests.py for sorts, searches, sets and histograms."""

from functools import partial

import isobit as ib
import numpy as np
from sorting_support import mixed
from support import DTYPES, FLOATS, ordinary


def joined(function, *arguments, **options):
    """The bytes of all the results, as one array."""
    return ib.concatenate([ib.ravel(x).view(np.uint8) for x in function(*arguments, **options)])


def cases():
    for dtype in DTYPES:
        long, short = mixed(dtype, 70_001), mixed(dtype, (50, 130))
        for name in ("sort", "argsort"):
            yield f"{name} long {dtype}", getattr(ib, name), [long]
            yield f"{name} short {dtype}", partial(getattr(ib, name), descending=True), [short]
        yield f"partition {dtype}", partial(ib.partition, kth=30_000), [long]
        yield f"searchsorted {dtype}", ib.searchsorted, [np.sort(long[:999]), short]
        yield f"searchsorted in disorder {dtype}", ib.searchsorted, [long[:999], np.sort(long[:9000])]
        yield f"unique_all {dtype}", partial(joined, ib.unique_all), [short]
        yield f"isin {dtype}", ib.isin, [short, long[:300]]
    for dtype in FLOATS:
        x, weights = ordinary(dtype, 70_001), mixed(dtype, 70_001)
        finite = np.where(np.isfinite(weights), weights, 0)
        tiny = abs(x) * np.finfo(dtype).smallest_subnormal
        yield f"bincount {dtype}", ib.bincount, [np.arange(x.size) % 5000, weights]
        yield f"weighted histogram {dtype}", lambda x, w: joined(ib.histogram, x, 9, weights=w), [x, finite]
        yield f"histogram {dtype}", partial(joined, ib.histogram, bins="doane", density=True), [x]
        yield f"tiny histogram {dtype}", partial(joined, ib.histogram, bins=3), [tiny]
        yield f"histogram2d {dtype}", partial(joined, ib.histogram2d), [x, x[::-1]]
        yield f"interp {dtype}", ib.interp, [x, np.sort(x[:300]), weights[:300]]
