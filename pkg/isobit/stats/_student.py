"""The limits of `combine`'s forward search (csrc/math/order/forward_search.h), from Student's t."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

# A search also ends early by chance, where the middle values lie close. That loses many values at once, so
# they must be this many times less likely than a few would have to be.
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
    kept, sides = np.arange(float(frames)), (sigma_lower, sigma_upper)
    few, many = ([_limits(kept, sigma, rarer) for sigma in sides] for rarer in (1, _RARER_FOR_MANY))
    below, above = np.clip(many, 1e-30, 1e30)
    with np.errstate(all="ignore"):
        return np.stack([*few, *many, np.sqrt(above / below)], 1).astype(np.float32).tobytes()
