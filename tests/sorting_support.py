"""Data and comparisons that the tests of sorts, searches, sets and histograms share."""

import isobit as ib
import numpy as np
import pytest
from support import assert_same, awkward, random_bits, with_plain_nans


def mixed(dtype, shape, seed=1):
    """Special and arbitrary values, most of which repeat."""
    rng, size = np.random.default_rng(seed), int(np.prod(shape))
    return rng.choice(np.concatenate([awkward(dtype), random_bits(dtype, size // 4)]), shape)


def _leaves(result):
    return (
        [leaf for item in result for leaf in _leaves(item)] if isinstance(result, list | tuple) else [result]
    )


def agrees(name, *arguments, **options):
    """NumPy's function gives the same bits, NaN's apart, when its arrays are moved to the device."""

    def moved(value):
        return ib.asarray(value) if isinstance(value, np.ndarray) else value

    function, note = getattr(np, name), f"{name} {[getattr(a, 'dtype', a) for a in arguments]} {[*options]}"
    with np.errstate(all="ignore"):
        wanted = function(*arguments, **options)
    with ib.strict_transfers():
        results = function(*map(moved, arguments), **{key: moved(value) for key, value in options.items()})
    for got, want in zip(_leaves(results), _leaves(wanted), strict=True):
        assert isinstance(got, ib.Array), note
        assert_same(with_plain_nans(got.get()), with_plain_nans(want), note)


def refuses(*cases):
    """Each case is a call, its error and a pattern for the message."""
    for call, error, message in cases:
        with pytest.raises(error, match=message):
            call()
