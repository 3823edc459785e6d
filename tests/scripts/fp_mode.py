"""Sets the floating-point mode as a library built with -ffast-math, or a careless one, would."""

import contextlib
import ctypes
import platform

# The word of glibc's fenv_t that holds the mode, and its bits for flushing to zero and rounding upwards.
WORD, BITS = {"x86_64": (7, 0x8040 | 0x4000), "aarch64": (0, 1 << 24 | 1 << 22)}[platform.machine()]
LIBM = ctypes.CDLL("libm.so.6")


def flushes():
    tiny = float.fromhex("0x1p-1022")
    return tiny / 2 * 2 != tiny


@contextlib.contextmanager
def flushing_and_rounding_up():
    before = (ctypes.c_uint32 * 8)()
    LIBM.fegetenv(before)
    during = type(before)(*before)
    during[WORD] |= BITS
    LIBM.fesetenv(during)
    try:
        assert flushes()
        yield
        assert flushes(), "the mode was not put back"
    finally:
        LIBM.fesetenv(before)
