"""`combine`'s default rule for one pixel, as docs/guide/statistics.md words it."""

import functools
import math
import statistics

import numpy as np
import scipy.stats


@functools.cache
def _t(sigma, kept, rarer):
    if sigma == math.inf:
        return sigma
    return min(scipy.stats.t.isf(scipy.stats.norm.sf(sigma) / rarer, kept - 1), 100 * sigma)


def _passes(x, kept, count, sigma, step, guess):
    m, mean = len(kept), statistics.fmean(kept)
    if step == 0 and min(kept) == max(kept):
        step = guess
    std = max(float(np.std(np.subtract(kept, kept[0]), ddof=1)), step / math.sqrt(12))
    t = _t(sigma, m, 1 if count - m <= max(1, count / 8) else 10)
    return not abs(x - mean) - step / 2 > t * std * math.sqrt(1 + 1 / m)


def kept_by_search(line, sigma_lower, sigma_upper):
    """The line as float64, with NaN for what is rejected."""
    values = sorted(x for x in map(float, line) if math.isfinite(x))
    if not values:
        return np.full(len(line), np.nan)
    median, middle = statistics.median(values), statistics.median_low(values)
    nearest = sorted(values, key=lambda x: abs(x - median))
    kept, rest = nearest[: len(values) // 2 + 1], nearest[len(values) // 2 + 1 :]
    sides = [[x for x in rest if x >= median], [x for x in rest if x < median]]
    step = next((s for s in (16, 8, 4, 2, 1) if all(x % s == 0 and (x or s == 1) for x in values)), 0)
    others = [abs(x - middle) for x in kept if abs(x - middle) > np.ptp(kept) * 2.0**-140]  # in float32
    if step == 0 and len(kept) - len(others) > 1:
        step = min(others, default=0)
    gap = min([abs(x - middle) for x in rest if x != middle] + [2**20])
    guess = 1 if abs(gap - max(round(gap), 1)) < 2**-10 else min(1, abs(middle) / 256)
    sigmas = sigma_upper, sigma_lower

    def distance(side):
        """From the mean, in units of that side's t."""
        own, other = (min(_t(sigmas[k], len(kept), 10), 1e15) for k in (side, 1 - side))
        lean = other / own if side else 1
        return abs(sides[side][0] * len(kept) - math.fsum(kept)) * lean if sides[side] else math.inf

    while len(kept) < len(values):
        side = min((0, 1), key=distance)
        x = sides[side].pop(0)
        if not _passes(x, kept, len(values), sigmas[side], step, guess):
            break
        if step == 0 and min(kept) == max(kept):
            step = abs(x - kept[0])
        kept.append(x)
    line = np.asarray(line, float)
    return np.where((line >= min(kept)) & (line <= max(kept)), line, np.nan)
