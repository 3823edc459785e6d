"""The CPU's own loops for some casts and divisions, at the edges of each type."""

import isobit as ib
import numpy as np
import pytest


@pytest.mark.parametrize("dtype", ["uint32", "int64", "uint64"])
def test_wide_integers_are_rounded_once(dtype):
    limits = np.iinfo(dtype)
    steps = (0, 1, 2, 3, 511, 512, 513, 1023, 1024, 1025, 3072, 2**32 - 1)
    near = {
        sign * 2**k + side * step for k in range(65) for step in steps for sign in (1, -1) for side in (1, -1)
    }
    values = sorted(n for n in near if limits.min <= n <= limits.max)
    got = ib.asarray(np.array(values, dtype), device="cpu").astype("float64").get()
    assert got.tobytes() == np.array([float(n) for n in values]).tobytes()


def test_float16_casts_do_not_depend_on_an_elements_place():
    """Pieces of 7 elements are too short for a vector."""
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        bits = halves.astype(np.float32).view(np.uint32)
        singles = (bits[:, None] + np.uint32([0, 1, 0xFFF, 0x1000, 0x1001])).ravel().view(np.float32)
        for x, to in ((halves, np.float32), (singles, np.float16)):
            ours, is_nan = ib.asarray(x, device="cpu"), np.isnan(x)
            got = ours.astype(to).get()
            assert got[~is_nan].tobytes() == x[~is_nan].astype(to).tobytes()
            for first in np.flatnonzero(is_nan)[::97]:
                assert ours[first : first + 7].astype(to).get().tobytes() == got[first : first + 7].tobytes()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32"])
def test_floor_division_by_one_number(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    divisors = {*range(-9, 256), *(2**k + step for k in range(33) for step in (-1, 0, 1))} - {0, -1}
    for divisor in (d for d in divisors if low <= d <= high):
        centres = (low, low // divisor * divisor, 0, divisor, high // divisor * divisor, high)
        x = np.add.outer(centres, np.arange(-128, 129)).clip(low, high).astype(dtype)
        np.testing.assert_array_equal((ib.asarray(x, device="cpu") // divisor).get(), x // divisor)
    x, mixed = np.full(100, high, dtype), np.array([7] * 99 + [9], dtype)
    np.testing.assert_array_equal(
        (ib.asarray(x, device="cpu") // ib.asarray(mixed, device="cpu")).get(), x // mixed
    )
