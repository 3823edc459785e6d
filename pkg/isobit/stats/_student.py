"""The limits of `combine`'s forward search (csrc/math/order/forward_search.h), from Student's t."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from .. import _core

# Where the middle values lie close together by chance, a search can fail early and lose many values at once.
# So while many are left, the tail probability is divided by this.
_RARER_FOR_MANY = 10
_MOST_T_OVER_SIGMA = 100  # among 3 frames, t for sigma=5 is a million, which would keep every cosmic ray
_MOST_SIGMA = 30  # whose tail probability float64 still holds


def _limits(kept: NDArray[np.float64], sigma: float, rarer: float) -> NDArray[np.float64]:
    from scipy.special import betaincinv  # takes longer to import than all of isobit

    tails = math.erfc(min(sigma, _MOST_SIGMA) / math.sqrt(2)) / rarer
    freedom = np.maximum(kept - 1, 1)
    with np.errstate(all="ignore"):
        t = np.sqrt(freedom * (1 / betaincinv(freedom / 2, 0.5, tails) - 1)) * max(sigma / _MOST_SIGMA, 1)
        t = np.minimum(t, _MOST_T_OVER_SIGMA * sigma)
        return np.where(kept > 1, t * t * (kept + 1) / freedom, np.inf)


@functools.lru_cache(16)
def search_limits(frames: int, sigma_lower: float, sigma_upper: float) -> bytes:
    """One ib_search_limits (csrc/math/order/request.h) for each number of values kept so far.

    Rounding them to float32 also hides SciPy's last digits, which may differ between machines.
    """
    kept, table = np.arange(float(frames)), np.zeros((frames, _core.IB_LIMIT_COUNT))
    table[:, _core.IB_FEW_BELOW] = _limits(kept, sigma_lower, 1)
    table[:, _core.IB_FEW_ABOVE] = _limits(kept, sigma_upper, 1)
    table[:, _core.IB_MANY_BELOW] = below = _limits(kept, sigma_lower, _RARER_FOR_MANY)
    table[:, _core.IB_MANY_ABOVE] = above = _limits(kept, sigma_upper, _RARER_FOR_MANY)
    with np.errstate(all="ignore"):
        table[:, _core.IB_LEAN] = np.sqrt(np.clip(above, 1e-30, 1e30) / np.clip(below, 1e-30, 1e30))
        return table.astype(np.float32).tobytes()
