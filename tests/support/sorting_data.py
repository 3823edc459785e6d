"""Data that the tests of sorts, searches, sets and histograms share."""

import numpy as np

from support import awkward, random_bits


def mixed(dtype, shape, seed=1):
    """Special and arbitrary values, most of which repeat."""
    rng, size = np.random.default_rng(seed), int(np.prod(shape))
    return rng.choice(np.concatenate([awkward(dtype), random_bits(dtype, size // 4)]), shape)


def near_2_to_the_53_and_beyond():
    """Sorted values of several dtypes, which promotion to float64 would confuse with each other."""
    near = [base + k for base in (2**53, 2**60) for k in (-1, 0, 1, 2, 255, 256, 257)]
    floats = [-np.inf, -(2.0**64), -(2.0**63), -(2.0**60), -0.5, 0, 0.5, 2**53, 2**53 + 2, 2**60, 2**60 + 256]
    return [
        np.int64([-(2**63), -(2**60) - 1, -(2**60) + 1, -1, 0, 1, *near, 2**63 - 1]),
        np.uint64([0, *near, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 1]),
        *(np.array([*floats, 2.0**63, 2.0**64, np.inf], dtype) for dtype in ("float64", "float32")),
        np.int8([-128, -1, 0, 127]),
    ]
