"""Calls into other libraries get the default floating-point mode, and leave the caller's as it was."""

import pytest
from support import python

ROUND_UPWARDS = """
import ctypes, platform
libm, upwards = ctypes.CDLL("libm.so.6"), 0x800 if platform.machine() == "x86_64" else 0x400000
assert libm.fesetround(upwards) == 0
"""


def test_long_doubles_round_to_nearest():
    before = """
import numpy as np
from isobit._runtime import library_calls
one = np.longdouble(1)
tiny = np.finfo(one).eps / 4
"""
    after = """
for is_long in (False, True):
    assert library_calls.call(lambda: one + tiny, is_long) == one
    assert one + tiny > one and libm.fegetround() == upwards
"""
    python("-c", before + ROUND_UPWARDS + after, ISOBIT_DEVICE="cpu")


@pytest.mark.slow
def test_the_vendors_twiddles_do_not_follow_the_rounding_mode():
    """Two processes, since SciPy keeps its plans."""
    before = "import isobit as ib, scipy.fft; x = ib.arange(1009.0)\n"
    after = "print(ib.fft.fft(x).tobytes().hex())"
    plain, upwards = (
        python("-c", before + mode + after, ISOBIT_DEVICE="cpu") for mode in ("", ROUND_UPWARDS)
    )
    assert plain == upwards != ""
