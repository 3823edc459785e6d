"""The self-test's cases for the special functions. Their operands reach both paths of each."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Work
from .inputs import Host

COUNT = 40
EDGES = [0.0, -0.0, 1, -1, np.inf, np.nan]
# Beside zeros of gammaln, digamma, j0 and j1.
ZEROS = [-2.45702473822, -0.5040830082644554, 2.404825557695773, 44.75931899765282]


def _each(names: str) -> Work:
    return lambda xp, *arrays: tuple(getattr(xp.special, name)(*arrays) for name in names.split())


def _sums(xp: Any, x: Any) -> tuple[Any, Any]:
    return xp.special.logsumexp(x, 1), xp.special.softmax(x)


def _operands() -> dict[str, tuple[str, tuple[Host, ...]]]:
    plain, wide = inputs.ordinary("float64", COUNT), inputs.spread(45, COUNT)
    reals = np.concatenate([EDGES, ZEROS, plain, plain / 8, wide])
    chances = np.concatenate([EDGES, abs(plain) / 20, wide / 2**46])
    a, b = inputs.spread(10, COUNT, 2), inputs.spread(10, COUNT, 4)
    near_one = 1 + plain / 64
    return {
        "error functions": ("erf erfc erfcx ndtr log_ndtr expit log_expit entr", (reals,)),
        "inverse error functions": ("erfinv erfcinv ndtri logit", (chances,)),
        "gamma functions": ("gamma gammaln gammasgn digamma", (reals,)),
        "Bessel functions": ("j0 j1 i0 i1 i0e i1e k0 k1 k0e k1e", (reals[reals != np.inf],)),
        "special functions of two": (
            "beta betaln gammainc gammaincc xlogy xlog1py rel_entr",
            (a, a * near_one),
        ),
        "special functions of three": (
            "betainc betaincc voigt_profile",
            (a, b, a / (a + b) * np.minimum(near_one, 1)),
        ),
    }


def cases() -> Iterator[Case]:
    for dtype in ("float32", "float64"):
        for subject, (names, operands) in _operands().items():
            yield Case(subject, dtype, _each(names), tuple(x.astype(dtype) for x in operands))
        yield Case("sums of exponentials", dtype, _sums, (inputs.ordinary(dtype, 300).reshape(3, 100),))
