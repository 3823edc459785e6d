"""What each elementwise op and cast must give, from NumPy and from Python's integers."""

import math
import operator
import re

import isobit as ib
import numpy as np
from support import INTEGERS, ROOT

UFUNCS = ib._core.ufuncs
KEEPS_NAN = {"where", "positive", "copysign"}
ROUNDED_IF_COMPLEX = {"multiply", "square", "divide", "sqrt", "absolute", "sign", "reciprocal"}
# test_libm.py has the values of the rows of libm.def.
ROUNDED = {"hypot", *re.findall(r"^IB_OP\((\w+)", (ROOT / "csrc/math/libm.def").read_text(), re.MULTILINE)}


def ranked_zeros(name, inputs, result):
    """NumPy leaves open which of -0 and +0 is the smaller, and which complex NaN wins."""
    a, b = (x.astype(result.dtype) for x in inputs)
    rank_a, rank_b = (2 * np.signbit(x.real) + np.signbit(x.imag) for x in (a, b))
    result = np.where(a == b, np.where((rank_a > rank_b) == ("min" in name), a, b), result)
    return np.where(np.isnan(result), complex(np.nan, np.nan), result) if result.dtype.kind == "c" else result


def expected(name, inputs):
    if name == "positive" and inputs[0].dtype == bool:
        raise TypeError("as in NumPy before 2.6")
    with np.errstate(all="ignore"):
        result = getattr(np, name)(*inputs)
        if name in ("minimum", "maximum", "fmin", "fmax") and result.dtype.kind in "fc":
            result = ranked_zeros(name, inputs, result)
        if name == "reciprocal" and result.dtype.kind in "iu":
            result[inputs[0] == 0] = 0  # undefined in NumPy
        if name == "nextafter":
            result = np.where(np.equal(*inputs), inputs[1], result)  # unlike NumPy's float16
    return result


def saturated(number, dtype):
    info = np.iinfo(dtype)
    return 0 if math.isnan(number) else int(min(max(number, info.min), info.max))


def expected_cast(host, dtype):
    if host.dtype.kind == "f" and dtype in INTEGERS:
        return np.array([saturated(number, dtype) for number in host.tolist()], dtype)
    return host.astype(dtype)


def _power(base, exponent):
    if exponent < 0:
        raise ValueError
    return base ** min(exponent, 64 + exponent % 2)


INTEGER_OPS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "fmod": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "gcd": math.gcd,
    "lcm": math.lcm,
    "power": _power,
    "negative": operator.neg,
    "absolute": abs,
    "square": lambda x: x * x,
    "reciprocal": lambda x: int(1 / x),
}


def fitted(work, dtype):
    """What `work()` gives in Python's integers, or the type of the error that isobit must raise."""
    try:
        exact = np.array(work(), object)
    except ZeroDivisionError:
        return ib.IntegerDivisionError
    except ValueError:
        return ValueError
    info = np.iinfo(dtype)
    return exact.tolist() if all(info.min <= n <= info.max for n in exact.flat) else ib.IntegerOverflowError
